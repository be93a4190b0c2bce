"""Cuts examples into windows and packs them into rows with little padding."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from random import Random

import torch
from torch import Tensor

from appliance.extract.windows import WINDOW, EncodedWord, Vocabulary, lay_out, reach_on
from callbox_train.examples import Example
from callbox_train.noise import LabelledWord

ROWS = 8


@dataclass(frozen=True, slots=True)
class Batch:
    """Words are in the examples' order, whichever row their window went to."""

    examples: Sequence[Example]
    window_lengths: Sequence[int]  # in words
    ids: Tensor
    positions: Tensor
    windows: Tensor
    pieces: Tensor  # the places of the words' pieces in the flattened rows
    owners: Tensor  # the word of each of those

    @property
    def words(self) -> list[LabelledWord]:
        return [word for example in self.examples for word in example.words]


def _cut(example: Example, vocabulary: Vocabulary, random: Random) -> Iterator[list[EncodedWord]]:
    plain = vocabulary.encode([word.text for word in example.words], "unknown")
    words = [
        replace(encoded, speaker=word.heard_as, opens_turn=word.opens_turn)
        for encoded, word in zip(plain, example.words, strict=True)
    ]
    has_turns = any(word.opens_turn for word in words[1:])
    # The daemon reads a turn with a short context, and a run of text in whole windows.
    short = random.random() < (0.6 if has_turns else 0.1)
    start = 0
    while start < len(words):
        size = random.randint(30, 75) if short else random.randint(110, WINDOW - 3)
        end = reach_on(words, start, size)
        if end < len(words):
            turn_starts = (at for at in range(end, start + 8, -1) if words[at].opens_turn)
            end = next(turn_starts, end)
        yield words[start:end]
        start = end


def _pack(examples: Sequence[Example], windows: Sequence[list[EncodedWord]]) -> Batch:
    layouts = [lay_out(window) for window in windows]
    free: list[int] = []
    places = {}
    for index in sorted(range(len(layouts)), key=lambda index: -len(layouts[index][0])):
        size = len(layouts[index][0])
        row = next((row for row, room in enumerate(free) if room >= size), len(free))
        if row == len(free):
            free.append(WINDOW)
        places[index] = (row + 1) * WINDOW - free[row]
        free[row] -= size
    ids, positions, owners = torch.zeros(3, len(free) * WINDOW, dtype=torch.long)
    word_pieces = []
    for index, (window_ids, bounds) in enumerate(layouts):
        at = places[index]
        place = slice(at, at + len(window_ids))
        ids[place], positions[place] = torch.tensor(window_ids), torch.arange(len(window_ids))
        owners[place] = index + 1
        word_pieces += [range(at + start, at + end) for start, end in bounds]
    return Batch(
        examples,
        [len(window) for window in windows],
        ids.view(-1, WINDOW),
        positions.view(-1, WINDOW),
        owners.view(-1, WINDOW),
        torch.tensor([piece for pieces in word_pieces for piece in pieces]),
        torch.tensor([word for word, pieces in enumerate(word_pieces) for _ in pieces]),
    )


def batches(stream: Iterable[Example], vocabulary: Vocabulary, random: Random) -> Iterator[Batch]:
    """A call stays in one batch, because its type is pooled over all its windows."""
    examples: list[Example] = []
    windows: list[list[EncodedWord]] = []
    for example in stream:
        examples.append(example)
        windows += _cut(example, vocabulary, random)
        if sum(len(lay_out(window)[0]) for window in windows) > (ROWS - 0.4) * WINDOW:
            yield _pack(examples, windows)
            examples, windows = [], []
    if examples:
        yield _pack(examples, windows)
