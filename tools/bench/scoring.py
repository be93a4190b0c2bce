"""Word error rate that ignores tags, fillers, case, punctuation and how numbers are written."""

import re
from collections.abc import Iterable

from rapidfuzz.distance import Levenshtein
from transformers.models.whisper.english_normalizer import EnglishTextNormalizer

_ENGLISH = EnglishTextNormalizer({"ok": "okay", "alright": "all right"})
_FILLERS = re.compile(r"\[[^\]]*\]|<[^>]*>|\b(?:u+h+m*|u+m+|a+h+|e+r+m*|h+m+|m+h*m+)\b")


def words(text: str, language: str = "en") -> list[str]:
    text = _FILLERS.sub(" ", text.lower())
    if language == "en":
        text = re.sub(r"\b([ap])[. ] ?m\b", r"\1m", text).replace(":00", "")
        # The normalizer would drop a leading zero.
        text = re.sub(r"\b0+(?=\d)", lambda zeros: " 0 x " * len(zeros[0]), text)
        text = re.sub(r"\bones?\b", "1", _ENGLISH(text)).replace("0 x", "0")
    # Each digit is a word, so that grouping does not matter.
    return re.findall(r"\d|[^\W\d]+", text)


def word_error_rate(pairs: Iterable[tuple[str, str]], language: str = "en") -> float:
    """Takes (reference, hypothesis) pairs."""
    split = [(words(said, language), words(heard, language)) for said, heard in pairs]
    errors = sum(Levenshtein.distance(said, heard) for said, heard in split)
    return errors / sum(len(said) for said, _ in split)
