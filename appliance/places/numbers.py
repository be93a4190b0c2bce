"""House numbers: when two are the same, and which others a caller may have meant."""

import re
from functools import lru_cache

from appliance.places.lexicon import Lexicon, words_of

LONGEST = 9  # digits

_NUMBER = r"\d+(?:[-/ ]?[^\W\d_](?![^\s,]))?(?:(?:[-/]| (?=\d/))\d+[^\W\d_]?)*(?:-\w+)?"
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:[.,'\s]\d{3})+")
_LEADING = re.compile(rf"({_NUMBER}),? +(\S.*)")
_TRAILING = re.compile(rf"(.*?[^\s,]),? +({_NUMBER})")


def unformatted(cell: str) -> str:
    """A whole number as it was before a spreadsheet wrote it "1,240" or "12.0"."""
    if cell.isdecimal():
        return cell
    if _GROUPED.fullmatch(cell):
        return re.sub(r"\D", "", cell)
    return re.sub(r"[.,]0+$", "", cell)


@lru_cache(maxsize=16384)
def number_key(text: str, lexicon: Lexicon) -> str:
    """ "33-R", "33 r" and "33R" have one key."""
    rules = lexicon.numbers
    words = words_of(text.replace("½", " 1/2"))
    first_digits = next((at for at, word in enumerate(words) if word.isdecimal()), 0)
    before = [rules.series_of.get(word, word) for word in words[:first_digits]]
    kept = [word for word in before if word not in rules.labels]
    kept += [word for word in words[first_digits:] if not (word[1:] and word in rules.labels)]
    return " ".join(word.lstrip("0") or "0" for word in kept)


def base_of(key: str) -> int | None:
    digits = next((word for word in key.split() if word.isdecimal()), None)
    return int(digits) if digits and len(digits) <= LONGEST else None


def split_address(text: str) -> list[tuple[str, str]]:
    """Each way to read the text as a house number and a street."""
    leading, trailing = _LEADING.fullmatch(text), _TRAILING.fullmatch(text)
    return [
        *([(leading[1], leading[2])] if leading else []),
        *([(trailing[2], trailing[1])] if trailing else []),
    ]


def sound_alike(number: int, lexicon: Lexicon) -> set[int]:
    """Fifteen and fifty."""
    said = {pattern.sub(other, str(number)) for pattern, other in lexicon.numbers.confusions}
    return {int(digits) for digits in said} - {number}


def slips(number: int) -> dict[int, float]:
    """The numbers one slip away, each with how unlikely the slip is."""
    digits = str(number)
    found: dict[str, float] = {}
    for at in range(len(digits) + 1):
        for digit in "0123456789":
            found[digits[:at] + digit + digits[at + 1 :]] = 2.0
            found[digits[:at] + digit + digits[at:]] = 2.0
    for at in range(len(digits)):
        found[digits[:at] + digits[at + 1 :]] = 1.0
        found[digits[:at] + digits[at : at + 2][::-1] + digits[at + 2 :]] = 1.0
    return {int(d): cost for d, cost in found.items() if d and d[0] != "0" and d != digits}
