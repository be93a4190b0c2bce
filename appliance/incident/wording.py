"""Whether two mentions name the same thing. A near miss is a different thing, and a conflict."""

import re
from functools import cache
from itertools import accumulate

from rapidfuzz.distance import LCSseq, Prefix

from appliance.domain.languages import Language, fold, known_languages

LEAST_STEM = 4


def _words(text: str) -> list[str]:
    return re.findall(r"\d+|[^\W\d_]+", fold(text).replace("'", ""))


@cache
def _generic_words() -> frozenset[str]:
    lists = (each.street_words | each.directions for each in known_languages().values())
    return frozenset().union(*lists)


def _same_word(one: str, other: str, language: Language) -> bool:
    short, long = sorted((one, other), key=len)
    if one == other or one.isdecimal() or other.isdecimal():
        return one == other
    if {one, other} <= _generic_words() and short[0] == long[0]:
        return len(short) <= 4 and LCSseq.similarity(short, long) == len(short)  # Rd and Road
    stem = Prefix.similarity(one, other)
    return stem >= max(LEAST_STEM, len(short) - 2, len(long) - language.longest_ending)


def covers(whole: str, part: str, language: Language) -> bool:
    """Whether every word of the part is in the whole, as "Elm" is in "Elm Street"."""
    whole_words, part_words = _words(whole), _words(part)
    # A recognizer splits and joins names at will: "Lark Haven Court" and "Larkhaven".
    joined = "".join(part_words)
    if joined in accumulate(whole_words) and (joined.isalpha() or joined == "".join(whole_words)):
        return True
    return all(any(_same_word(a, b, language) for b in whole_words) for a in part_words)


def fuller(held: str, new: str, language: Language) -> str | None:
    """The fuller of two mentions of one thing, or None if they differ."""
    if covers(held, new, language):
        return held
    return new if covers(new, held, language) else None
