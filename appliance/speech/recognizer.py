"""What the rest of the speech stage asks of a recognizer and of a translator."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from appliance.domain.audio import Samples
from appliance.domain.turns import Word


@dataclass(frozen=True, slots=True)
class Hearing:
    """A recognizer's result. Word times are seconds from the start of the audio."""

    words: tuple[Word, ...]
    language: str
    # Log-odds for each candidate language, from this audio alone.
    language_scores: Mapping[str, float] = field(default_factory=dict)
    no_speech: float = 0.0  # the model's own belief that nobody spoke
    memory: object = None  # lets the same recognizer carry on when the utterance has grown

    @property
    def text(self) -> str:
        return " ".join(word.text for word in self.words)


@dataclass(frozen=True, slots=True)
class Request:
    audio: Samples  # one utterance from its start, under 30 s
    # The candidate languages, each with the log-odds that the call so far gives it.
    languages: Mapping[str, float]
    earlier: Hearing | None = None  # of the beginning of the same audio
    complete: bool = True


class Recognizer(Protocol):
    device: str
    # A streaming recognizer pays only for new audio, and gains nothing from hearing it again.
    streaming: bool

    def recognize(self, requests: Sequence[Request]) -> list[Hearing]: ...


@dataclass(frozen=True, slots=True)
class Original:
    """An utterance to put into English. A line of a transcript has no audio."""

    text: str
    language: str
    audio: Samples | None = None


class Translator(Protocol):
    device: str

    def translate(self, originals: Sequence[Original]) -> list[str | None]: ...


@dataclass(frozen=True, slots=True)
class Suggestion:
    """A way to hear an utterance with one of the site's names in it."""

    before: str
    name: str
    after: str
    doubt: float  # by how much the likeliest hearing beats it, in log-odds
