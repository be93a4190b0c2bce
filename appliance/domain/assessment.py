"""What the dialogue says about the emergency: the heart of the public incident."""

from typing import Generic, Literal, TypeVar

from pydantic import BaseModel, ConfigDict

from appliance.domain.turns import Speaker

T = TypeVar("T")
Status = Literal["unknown", "heard", "confirmed", "conflicting", "operator_set"]
Match = Literal["exact", "near", "street_only", "ambiguous", "none", "unchecked"]
Urgency = Literal["critical", "high", "medium", "low"]


class Message(BaseModel):
    model_config = ConfigDict(frozen=True, json_schema_serialization_defaults_required=True)


class Evidence(Message):
    """The words that a value came from. A transcript file gives no times."""

    speaker: Speaker
    quote: str
    start: float | None = None
    end: float | None = None


class Field(Message, Generic[T]):
    """One fact about the call. Unknown is not "no": its value is null."""

    value: T | None = None
    status: Status = "unknown"
    confidence: float = 0.0
    evidence: list[Evidence] = []
    superseded: list[T] = []
    alternatives: list[T] = []  # what else it may be, while the status is conflicting


class Location(Field[str]):
    match: Match = "unchecked"
    candidates: list[str] = []
    parts: dict[str, str] = {}  # num, street, cross, unit, town, road, marker, landmark


class Callback(Field[str]):
    valid: bool | None = None  # by the numbering plan; the digits are kept either way


class RunnerUp(Message):
    value: str
    confidence: float


class IncidentType(Field[str]):
    code: str | None = None
    runners_up: list[RunnerUp] = []


class Alert(Message):
    kind: str
    evidence: list[Evidence] = []


class Situation(Message):
    """A LORELEI frame. Only a need has a resolution."""

    type: str
    urgent: bool
    status: Literal["current", "past", "not_current"] = "current"
    resolution: Literal["sufficient", "insufficient"] | None = None
    place: str | None = None
    confidence: float = 0.0
    evidence: list[Evidence] = []


class Question(Message):
    """What the call-taker has yet to learn, or should ask again."""

    key: str
    text: str
    again: bool = False


class Keyword(Message):
    """A word from one of the site's lists."""

    name: str
    evidence: list[Evidence] = []


class Assessment(Message):
    language: str | None = None
    location: Location = Location()
    type: IncidentType = IncidentType(value="unknown")
    urgency: Field[Urgency] = Field()
    caller_name: Field[str] = Field()
    callback: Callback = Callback()
    age: Field[str] = Field()
    conscious: Field[bool] = Field()
    breathing: Field[bool] = Field()
    weapons: Field[list[str]] = Field()
    situations: list[Situation] = []
    alerts: list[Alert] = []
    keywords: list[Keyword] = []
    services: list[str] = []
    questions: list[Question] = []
