"""The tagger's heads, which CTranslate2 leaves to NumPy: from word vectors to scores."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np
from pydantic import BaseModel
from safetensors.numpy import load_file

from appliance.domain.turns import Speaker
from appliance.extract.crf import Floats, forbidden_transitions
from appliance.extract.lexicon import Lexicon

HEADS_FILE = "heads.safetensors"
CLASSES_FILE = "classes.json"
CALIBRATION_FILE = "calibration.json"
ROLES: tuple[Speaker, ...] = ("caller", "operator", "other")
ATTENTION_RANGE = 2.0


class Classes(BaseModel):
    """The names of each head's outputs."""

    types: list[str]
    urgencies: list[str]
    flags: list[str]
    languages: list[str]


class Blend(BaseModel):
    encoder: float = 1.0
    lexicon: float = 0.0

    def mix(self, encoder: Floats, lexicon: Floats) -> Floats:
        return (self.encoder * encoder + self.lexicon * lexicon).astype(np.float32)


class Calibration(BaseModel):
    """The weights of the two classifiers' logits, fitted on calls that neither was trained on."""

    types: Blend = Blend()
    urgencies: Blend = Blend()
    flags: Blend = Blend()


@dataclass(frozen=True, slots=True)
class Scores:
    """One row a word. All are logits but `weights`, the word's say in the type and urgency."""

    labels: Floats
    roles: Floats
    weights: Floats
    types: Floats
    urgencies: Floats
    flags: Floats

    def __getitem__(self, words: slice) -> "Scores":
        return Scores(*(getattr(self, each.name)[words] for each in fields(self)))

    @staticmethod
    def join(parts: "Sequence[Scores]") -> "Scores":
        columns = ([getattr(part, each.name) for part in parts] for each in fields(Scores))
        return Scores(*map(np.concatenate, columns))


def sigmoid(logits: Floats) -> Floats:
    return (0.5 + 0.5 * np.tanh(logits / 2)).astype(np.float32)


class Heads:
    def __init__(self, folder: Path) -> None:
        self.classes = Classes.model_validate_json((folder / CLASSES_FILE).read_bytes())
        self.calibration = Calibration.model_validate_json((folder / CALIBRATION_FILE).read_bytes())
        self.lexicon = Lexicon(folder)
        stored = load_file(folder / HEADS_FILE)
        self._weights = {name: value.astype(np.float32) for name, value in stored.items()}
        self.transitions: Floats = self._weights["transitions"] + forbidden_transitions()

    def score(self, hidden: Floats, bounds: Sequence[tuple[int, int]]) -> Scores:
        """Scores the words of one window from the encoder's states of their pieces."""
        pooling = np.zeros((len(bounds) + 2, len(hidden)), np.float32)
        for row, (start, end) in enumerate(bounds, 1):
            pooling[row, start:end] = 1 / (end - start)
        padded = pooling @ hidden
        words = padded[1:-1]
        local = self._apply("neighbours", np.hstack([padded[:-2], words, padded[2:]])).clip(0)
        tells, attention = self._apply("salience", words).T
        return Scores(
            labels=self._apply("labels", local),
            roles=self._apply("roles", local),
            weights=sigmoid(tells) * np.exp(ATTENTION_RANGE * np.tanh(attention)),
            types=self._apply("types", words),
            urgencies=self._apply("urgencies", words),
            flags=self._apply("flags", words),
        )

    def _apply(self, head: str, inputs: Floats) -> Floats:
        result: Floats = inputs @ self._weights[f"{head}.weight"].T + self._weights[f"{head}.bias"]
        return result
