"""The value that a span's words stand for."""

import re
from collections.abc import Sequence

from appliance.domain.findings import ANY_WEAPON, Tag
from appliance.domain.languages import Language, fold
from appliance.extract.numbers import read_number, write_in_digits
from appliance.extract.spelling import read_spelling


def _bare(text: str) -> str:
    text = re.sub(r"[,;!?…—\"“”„]+|\.{2,}", " ", text)
    return re.sub(r"^\W+|\W+$", "", " ".join(text.split()))


def _proper_name(text: str, language: Language) -> str:
    words = _bare(text).split()
    # A stammer or a stuck recognizer says a word twice; "Walla Walla" has no comma.
    if "," in text or len(words) > 3:
        words = [word for at, word in enumerate(words) if word not in words[at - 1 : at]]
    words = [word for word in words if word not in language.hesitations] or words
    if text.islower() or text.isupper():
        words = [word.capitalize() for word in words]
    return " ".join(words)


def _number(text: str, languages: Sequence[Language]) -> str:
    """A short turn's language is a poor guess, so the one that leaves fewest letters reads it."""
    readings = [read_number(text, language.numbers) for language in languages]
    number = min(readings, key=lambda reading: sum(map(str.isalpha, reading)))
    return number if any(map(str.isdecimal, number)) else ""


def _house_number(text: str, languages: Sequence[Language]) -> str:
    said_again = re.fullmatch(r"(\d{3,}|\d+(?=,))(?:\W+\1)+\W*", text)
    return said_again[1] if said_again and len(said_again[1]) > 1 else _number(text, languages)


def _weapons(text: str, languages: Sequence[Language]) -> list[str]:
    for language in languages:
        nouns = [
            noun
            for noun, start in language.weapons.items()
            if re.search(rf"\b(?:{start.pattern})", fold(text))
        ]
        if nouns:
            return nouns
    return []


def value_of(tag: Tag, text: str, languages: Sequence[Language]) -> str:
    """Empty where the words cannot be what the tag says. The likeliest language comes first."""
    language = languages[0]
    match tag:
        case "num":
            return _house_number(text, languages)
        case "phone":
            return re.sub(r"\D", "", _number(text, languages))
        case "wrong":
            number = _number(text, languages)
            return number if " " not in number and number else _proper_name(text, language)
        case "unit" | "road" | "marker" | "age":
            return write_in_digits(_bare(text), language.numbers)
        case "name" | "person":
            name = _proper_name(text, language)
            return language.possessive.sub("", name) if language.possessive else name
        case "street" | "cross":
            name = _proper_name(text, language)
            return "" if fold(name) in language.street_words else name
        case "town" | "landmark" | "other":
            return _proper_name(text, language)
        case "spell":
            return read_spelling(text, language)
        case "weapon" | "noweapon":
            return next(iter(_weapons(text, languages)), _bare(text).lower())
        case "?weapon" | "?nweapon":
            nouns = _weapons(text, languages)
            return nouns[0] if len(nouns) == 1 else ANY_WEAPON
        case _:
            return _bare(text)
