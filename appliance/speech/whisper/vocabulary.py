"""Whisper's tokens: prompts going in, words coming out."""

import json
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from tokenizers import Tokenizer

from appliance.domain.turns import Word
from appliance.speech.whisper.features import POSITION_SECONDS


class Vocabulary:
    def __init__(self, folder: Path) -> None:
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.encode_special_tokens = True  # a street's name is never a control token
        settings = json.loads((folder / "generation_config.json").read_bytes())
        self.languages: dict[str, int] = {
            name.strip("<|>"): token for name, token in settings["lang_to_id"].items()
        }
        self.start: int = settings["decoder_start_token_id"]
        self.end: int = settings["eos_token_id"]
        self._tasks: dict[str, int] = settings["task_to_id"]
        self._no_timestamps: int = settings["no_timestamps_token_id"]
        self.no_speech = self._no_timestamps - 1
        # Brackets, notes and the like, with which subtitles describe sounds.
        self.captions = [token for token in settings["suppress_tokens"] if token < self.end]

    def prompt(self, language: str, task: str) -> list[int]:
        # Earlier text is left out on purpose: as a prompt it gains nothing and plants words.
        return [self.start, self.languages[language], self._tasks[task], self._no_timestamps]

    def tokens(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(f" {text}", add_special_tokens=False).ids)

    def text(self, tokens: Sequence[int]) -> str:
        return str(self._tokenizer.decode(tokens)).strip()

    def after(self, text: str) -> list[int]:
        """What goes before a prompt, to make Whisper write in the manner of this text."""
        return [self.no_speech - 1, *self.tokens(text)]

    def words(
        self, tokens: Sequence[int], probabilities: Sequence[float], starts: ArrayLike
    ) -> tuple[Word, ...]:
        """`starts` has the encoder position where each token begins, then where the last ends."""
        times = (np.asarray(starts) * POSITION_SECONDS).round(2).tolist()
        pieces = [self._tokenizer.id_to_token(token) or "?" for token in tokens]
        # Byte-level BPE writes a leading space as Ġ.
        breaks = [index for index, piece in enumerate(pieces) if index == 0 or piece[0] == "Ġ"]
        words = []
        for first, after in pairwise([*breaks, len(tokens)]):
            # Closing punctuation takes up the pause, and doubt about it is none about the word.
            spoken = after - (after - first > 1 and not pieces[after - 1].strip(".,?!-"))
            confidence = round(float(min(probabilities[first:spoken])), 3)
            for text in self.text(tokens[first:after]).split():
                words.append(Word(text, times[first], times[spoken], confidence))
        return tuple(words)
