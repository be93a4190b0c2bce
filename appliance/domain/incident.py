"""The messages that callbox publishes."""

from datetime import datetime
from typing import Literal, Self

from appliance.domain.assessment import Alert, Assessment, Field, Message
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
    summary: Field[str] = Field()
    details: dict[str, Field[str]] = {}
    emotion: Field[Emotion] = Field()
    sounds: list[Sound] = []
    related_calls: list[str] = []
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
