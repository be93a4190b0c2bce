"""The messages that callbox publishes."""

from datetime import datetime
from typing import Literal, Self

from pydantic import AliasChoices, ConfigDict, model_validator
from pydantic import Field as Input

from appliance.domain.assessment import Alert, Assessment, Callback, Field, Message
from appliance.domain.places import Place, Point, RelatedCall
from appliance.domain.turns import Speaker, Turn, Word

Emotion = Literal["anger", "boredom", "disgust", "fear", "happiness", "neutral", "sadness"]


class Line(Message):
    """A turn of the transcript. Times are seconds from the start of the call."""

    id: int
    speaker: Speaker
    start: float | None
    end: float | None
    text: str
    language: str | None
    translation: str | None
    words: list[Word]

    @classmethod
    def of(cls, turn: Turn) -> Self:
        return cls(**{name: getattr(turn, name) for name in cls.model_fields})


class Gap(Message):
    """Audio that never arrived, or that could not be recognized. It is not silence."""

    speaker: Speaker
    start: float
    end: float


class Sound(Message):
    label: str
    start: float
    end: float
    confidence: float


class Network(Message):
    """What the phone network says of a call, as it arrives on the call's `context` topic."""

    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)

    number: str | None = Input(
        None,
        pattern=r"^[+(]*\d[\d ()./-]{1,30}$",
        validation_alias=AliasChoices("number", "calling_number", "callback"),
    )
    address: str | None = Input(None, min_length=1, max_length=300)
    latitude: float | None = Input(
        None, ge=-90, le=90, validation_alias=AliasChoices("latitude", "lat")
    )
    longitude: float | None = Input(
        None, ge=-180, le=180, validation_alias=AliasChoices("longitude", "lon")
    )
    radius_metres: float | None = Input(None, ge=0, le=1e6)

    @model_validator(mode="before")
    @classmethod
    def _flatten(cls, given: object) -> object:
        """The location may also stand under `location`, as an object or as an address."""
        if isinstance(given, dict) and (location := given.get("location")):
            return given | (location if isinstance(location, dict) else {"address": location})
        return given

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if (self.latitude is None) != (self.longitude is None):
            raise ValueError("latitude and longitude go together")
        return self

    @property
    def point(self) -> Point | None:
        if self.latitude is None or self.longitude is None:
            return None
        return self.latitude, self.longitude


class Whereabouts(Place):
    source: Literal["speech", "call_box", "network"] = "speech"


class CallbackNumber(Callback):
    source: Literal["speech", "network"] = "speech"


class Incident(Assessment):
    """A whole snapshot of one call. Keep the highest revision."""

    schema_version: Literal[1] = 1
    call_id: str
    revision: int
    final: bool
    test: bool
    source: str
    started_at: datetime
    updated_at: datetime
    location: Whereabouts = Whereabouts()
    callback: CallbackNumber = CallbackNumber()
    network: Network | None = None
    summary: Field[str] = Field()
    details: dict[str, Field[str]] = {}
    emotion: Field[Emotion] = Field()
    sounds: list[Sound] = []
    related_calls: list[RelatedCall] = []
    group: str | None = None  # shared by calls that may be about one event
    gaps: list[Gap] = []
    skipped: list[str] = []  # stages that failed or were shed, so that their fields may be empty
    versions: dict[str, str] = {}
    transcript: list[Line] | None = None  # in the final revision only


class TranscriptMessage(Line):
    """Replaces any earlier message with its id. Empty text withdraws the turn."""

    call_id: str
    final: bool


class AlertMessage(Alert):
    call_id: str
    revision: int
    test: bool


class StageTime(Message):
    items: int
    seconds: float


class Status(Message):
    state: Literal["ready", "degraded", "stopped", "lost"]
    faults: dict[str, str] = {}
    calls: int | None = None
    profile: str | None = None
    devices: dict[str, str] = {}
    versions: dict[str, str] = {}
    memory_mb: int | None = None
    stages: dict[str, StageTime] = {}
    updated_at: datetime | None = None
