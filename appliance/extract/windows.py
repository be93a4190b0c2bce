"""Turns text into the encoder's input, alike for training and for the daemon."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from sentencepiece import SentencePieceProcessor

from appliance.domain.turns import Speaker

WINDOW = 160  # pieces
LOOK_BACK = 40
LOOK_AHEAD = 20
MOST_PIECES_IN_A_WORD = 14

START, END, UNKNOWN_PIECE = 0, 2, 3
# The adapter gives four pieces of rare scripts new embeddings, to mark who starts to speak.
MARKERS: dict[Speaker, int] = {
    speaker: 249_990 + index for index, speaker in enumerate(get_args(Speaker))
}

# Dashes and dots join words without a space: "Elm—no", "it's...215".
_WORD = re.compile(r"\S+?(?:—+|…+|\.{2,}|--+|(?=\s)|$)")


def find_words(text: str) -> list[re.Match[str]]:
    return list(_WORD.finditer(text))


@dataclass(frozen=True, slots=True)
class EncodedWord:
    pieces: Sequence[int]
    speaker: Speaker
    opens_turn: bool

    @property
    def size(self) -> int:
        return len(self.pieces) + self.opens_turn


class Vocabulary:
    """XLM-R's pieces. SentencePiece loads them in a tenth of the time that `tokenizers` takes."""

    FILE = "sentencepiece.bpe.model"

    def __init__(self, folder: Path) -> None:
        self._pieces = SentencePieceProcessor(model_file=str(folder / self.FILE))

    def encode(self, words: Sequence[str], speaker: Speaker) -> list[EncodedWord]:
        if "".join(words).isupper():  # capitals throughout carry nothing, and split badly
            words = [word.lower() for word in words]
        return [
            EncodedWord(self._ids(word), speaker, index == 0) for index, word in enumerate(words)
        ]

    def _ids(self, word: str) -> list[int]:
        pieces = self._pieces.encode(word.replace("’", "'"))[:MOST_PIECES_IN_A_WORD]
        return [piece + 1 if piece else UNKNOWN_PIECE for piece in pieces or [0]]


def lay_out(words: Sequence[EncodedWord]) -> tuple[list[int], list[tuple[int, int]]]:
    """The ids of one window, and where each word's pieces start and end among them."""
    ids, bounds = [START], []
    for index, word in enumerate(words):
        if word.opens_turn or index == 0:
            ids.append(MARKERS[word.speaker])
        bounds.append((len(ids), len(ids) + len(word.pieces)))
        ids.extend(word.pieces)
    return [*ids, END], bounds


def count_fitting(words: Sequence[EncodedWord], pieces: int) -> int:
    """How many of the first words fit in so many pieces."""
    for count, word in enumerate(words):
        pieces -= word.size
        if pieces < 0:
            return count
    return len(words)


def reach_back(words: Sequence[EncodedWord], start: int, pieces: int) -> int:
    return start - count_fitting(words[max(0, start - pieces) : start][::-1], pieces)


def reach_on(words: Sequence[EncodedWord], start: int, pieces: int = WINDOW - 3) -> int:
    """The default leaves room for the three ids that `lay_out` may add."""
    return start + count_fitting(words[start : start + pieces], pieces)


def slide(words: Sequence[EncodedWord]) -> Iterator[tuple[range, range]]:
    """Overlapping windows: the words that each one reads, and those that it answers for."""
    done = 0
    while done < len(words):
        first = reach_back(words, done, LOOK_BACK)
        last = reach_on(words, first)
        kept = last if last == len(words) else reach_back(words, last, LOOK_AHEAD)
        yield range(first, last), range(done, kept)
        done = kept
