"""What was said."""

from dataclasses import dataclass
from typing import Literal

# "unknown" is a mixed channel, where one turn may hold both people's words.
Speaker = Literal["caller", "operator", "other", "unknown"]
CHANNEL_LAYOUTS: dict[str, tuple[Speaker, ...]] = {
    "caller": ("caller",),
    "mixed": ("unknown",),
    "operator,caller": ("operator", "caller"),
    "caller,operator": ("caller", "operator"),
}


@dataclass(frozen=True, slots=True)
class Word:
    """A word as written, punctuation included. Times are seconds from the start of the call."""

    text: str
    start: float
    end: float
    confidence: float

    def shifted(self, seconds: float) -> "Word":
        start, end = round(self.start + seconds, 2), round(self.end + seconds, 2)
        return Word(self.text, start, end, self.confidence)


@dataclass(frozen=True, slots=True)
class Turn:
    """An utterance from one channel, or a line of a transcript, which has no times or words."""

    id: int  # unique in its call; partial text and the final text that replaces it share one
    speaker: Speaker
    text: str
    start: float | None = None
    end: float | None = None
    language: str | None = None
    words: tuple[Word, ...] = ()  # one for each item of text.split()
    translation: str | None = None
    final: bool = True  # False while the person is still speaking
