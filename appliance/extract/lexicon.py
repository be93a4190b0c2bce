"""A linear classifier over words, word pairs and letter groups.

The encoder grasps a description that it has never seen. This knows the one telling word, such as
"catalytic" or "EpiPen", that a small encoder misses, and it tells languages apart.
"""

import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from zlib import crc32

import numpy as np
from safetensors.numpy import load_file

from appliance.domain.languages import fold
from appliance.extract.crf import Floats

LEXICON_FILE = "lexicon.safetensors"
_GROUP_SIZES = (4, 5)
_LONGEST_WORD = 30


@lru_cache(maxsize=8192)
def _of_word(word: str) -> tuple[int, ...]:
    padded = f" {word} "
    groups = (
        padded[at : at + size] for size in _GROUP_SIZES for at in range(len(padded) - size + 1)
    )
    return tuple(crc32(feature.encode()) for feature in (f"_{word}", *groups))


def features(text: str) -> set[int]:
    words = [word[:_LONGEST_WORD] for word in re.findall(r"[^\W\d]+", fold(text).replace("'", ""))]
    pairs = {crc32(f"{first}_{second}".encode()) for first, second in pairwise(words)}
    return pairs.union(*map(_of_word, words))


@dataclass(frozen=True, slots=True)
class LexicalScores:
    types: Floats
    urgencies: Floats
    flags: Floats
    languages: Floats


class Lexicon:
    def __init__(self, folder: Path) -> None:
        self._tables = load_file(folder / LEXICON_FILE)

    def score(self, text: str) -> LexicalScores:
        keys = self._tables["keys"]
        wanted = np.fromiter(features(text), keys.dtype)
        rows = keys.searchsorted(wanted).clip(max=len(keys) - 1)
        rows = rows[keys[rows] == wanted]
        rarity = self._tables["rarity"][rows].astype(np.float32)
        rarity /= np.linalg.norm(rarity) or 1

        def apply(head: str) -> Floats:
            scale, bias = self._tables[f"{head}.scale"], self._tables[f"{head}.bias"]
            scores: Floats = rarity @ self._tables[f"{head}.weight"][rows] * scale + bias
            return scores

        return LexicalScores(apply("types"), apply("urgencies"), apply("flags"), apply("languages"))
