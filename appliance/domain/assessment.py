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


class Location(Field[str]):
    match: Match = "unchecked"
    candidates: list[str] = []


class Alert(Message):
    kind: str
    evidence: list[Evidence] = []


class Situation(Message):
    type: str
    urgent: bool


class Assessment(Message):
    language: str | None = None
    location: Location = Location()
    type: Field[str] = Field(value="unknown")
    urgency: Field[Urgency] = Field()
    caller_name: Field[str] = Field()
    callback: Field[str] = Field()
    conscious: Field[bool] = Field()
    breathing: Field[bool] = Field()
    weapons: Field[list[str]] = Field()
    situations: list[Situation] = []
    alerts: list[Alert] = []
