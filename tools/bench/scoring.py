"""Word error rate that ignores tags, fillers, case, punctuation and how numbers are written."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from common import Row, said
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
    split = [(words(spoken, language), words(heard, language)) for spoken, heard in pairs]
    errors = sum(Levenshtein.distance(spoken, heard) for spoken, heard in split)
    return errors / sum(len(spoken) for spoken, _ in split)


def count_names(rows: Sequence[Row], incidents: Sequence[Row]) -> str:
    """Some callers never say the name that their script gave them."""
    counts: Counter[str] = Counter()
    for row, incident in zip(rows, incidents, strict=True):
        name, found = row["caller_name"], incident["caller_name"]["value"]
        if name.lower() in said(row["segments"], "caller"):
            counts.update(said=1, exact=found == name)
        else:
            counts.update(unsaid=1, given=found is not None)
    return "names exact in {exact} of {said}; given in {given} of {unsaid} without".format_map(
        counts
    )
