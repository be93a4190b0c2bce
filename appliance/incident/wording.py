"""Whether two mentions name the same thing. A near miss is a different thing, and a conflict."""

import re
from functools import cache
from os.path import commonprefix

from rapidfuzz.distance import LCSseq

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
    stem = len(commonprefix([one, other]))
    return stem >= max(LEAST_STEM, len(short) - 2, len(long) - language.longest_ending)


def covers(whole: str, part: str, language: Language) -> bool:
    """ "Elm Street" covers "Elm", and itself."""
    whole_words, part_words = _words(whole), _words(part)
    if "".join(whole_words) == "".join(part_words):
        return True
    return all(any(_same_word(a, b, language) for b in whole_words) for a in part_words)


def fuller(held: str, new: str, language: Language) -> str | None:
    """The fuller of two mentions of one thing, or None if they differ."""
    if covers(held, new, language):
        return held
    return new if covers(new, held, language) else None
