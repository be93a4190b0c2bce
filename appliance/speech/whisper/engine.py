"""The recognizer and the translator that either Whisper engine becomes."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

import numpy as np

from appliance.domain.audio import SPEECH_RATE
from appliance.speech.recognizer import Hearing, Original, Request
from appliance.speech.whisper.features import Floats
from appliance.speech.whisper.vocabulary import Vocabulary

Task = Literal["transcribe", "translate"]

# Above the fastest speech in the language that Whisper spells least efficiently.
_TOKENS_PER_SECOND = 16
_SPARE_TOKENS = 10
_ENGLISH_LEAN = 1.0
_FULL_WEIGHT_SECONDS = 2.0
_MOST_WEIGHT = 2.0
_MOST_TOKENS = 440  # the decoder has 448 places


class Whisper(ABC):
    streaming = False
    device = "cpu"

    def __init__(self, folder: Path) -> None:
        self.vocabulary = Vocabulary(folder)
        self._filters: Floats = np.load(folder / "mel_filters.npy")

    def recognize(self, requests: Sequence[Request]) -> list[Hearing]:
        return self.decode(requests, "transcribe")

    def translate(self, originals: Sequence[Original]) -> list[str | None]:
        spoken = [
            Request(original.audio, {original.language: 0.0})
            for original in originals
            if original.audio is not None
        ]
        heard = iter(self.decode(spoken, "translate") if spoken else ())
        return [None if original.audio is None else next(heard).text for original in originals]

    @abstractmethod
    def language_scores(self, requests: Sequence[Request]) -> list[dict[str, float]]:
        """Detects the language without transcribing."""

    @abstractmethod
    def decode(self, requests: Sequence[Request], task: Task) -> list[Hearing]: ...


def token_limit(request: Request) -> int:
    return min(_MOST_TOKENS, _SPARE_TOKENS + len(request.audio) * _TOKENS_PER_SECOND // SPEECH_RATE)


def language_evidence(request: Request, log_probabilities: Mapping[str, float]) -> dict[str, float]:
    """Whisper leans to English, and is too sure of a word and too unsure of a sentence."""
    weight = min(_MOST_WEIGHT, len(request.audio) / SPEECH_RATE / _FULL_WEIGHT_SECONDS)
    return {
        code: weight * (score - _ENGLISH_LEAN * (code == "en"))
        for code, score in log_probabilities.items()
    }


def choose_language(request: Request, scores: Mapping[str, float]) -> str:
    return max(request.languages, key=lambda code: request.languages[code] + scores.get(code, 0.0))
