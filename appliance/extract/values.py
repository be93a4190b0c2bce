"""The value that a span's words stand for."""

import re
from collections.abc import Sequence
from string import capwords

from appliance.domain.findings import ANY_WEAPON, Tag
from appliance.domain.languages import Language, fold
from appliance.extract.numbers import read_number, write_in_digits
from appliance.extract.spelling import read_spelling

LONGEST_NUMBER = 8  # words


def _bare(text: str) -> str:
    text = re.sub(r"[,;!?…—\"“”„]+|\.{2,}", " ", text)
    return re.sub(r"^\W+|\W+$", "", " ".join(text.split()))


def _capitalized(text: str) -> str:
    return capwords(text) if text.islower() or (text.isupper() and len(text) > 4) else text


def _proper_name(text: str, language: Language) -> str:
    words = _bare(text).split()
    if len(words) == 1 and re.fullmatch(r"([^\W\d]-){2,}[^\W\d]", words[0]):
        return read_spelling(text, language)
    # A stammer or a stuck recognizer says a word twice.
    words = [word for at, word in enumerate(words) if word not in words[at - 1 : at]]
    words = [word for word in words if word not in language.hesitations] or words
    return _capitalized(" ".join(words))


def _number(text: str, languages: Sequence[Language]) -> str:
    """A short turn's language is a poor guess, so the one that leaves fewest letters reads it."""
    readings = [read_number(text, language.numbers) for language in languages]
    number = min(readings, key=lambda reading: sum(map(str.isalpha, reading)))
    return number if any(map(str.isdecimal, number)) else ""


def starts_again(words: Sequence[str], languages: Sequence[Language]) -> int | None:
    """Where a second house number starts in words that were tagged as one: "13 1338 1338"."""
    for at in range(1, min(len(words), LONGEST_NUMBER)):
        first, rest = (
            _number(" ".join(part), languages)
            for part in (words[:at], words[at : at + LONGEST_NUMBER])
        )
        is_repeat = len(first) > 1 and rest.startswith(first)
        # 1919 is a house number, but hardly one that is written "19, 19".
        is_set_apart = bool(re.fullmatch(r"\d+[,.?]", words[at - 1]))
        both_whole = all(re.fullmatch(r"\d{3,}\W*", word) for word in words[at - 1 : at + 1])
        if both_whole or (is_repeat and (len(rest) > 2 or is_set_apart)):
            return at
    return None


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
            return _number(text, languages)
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
        case "town" if "," not in text:  # Walla Walla
            return _capitalized(_bare(text))
        case "town" | "landmark" | "other":
            return _proper_name(text, language)
        case "spell":
            return read_spelling(text, language)
        case "weapon" | "noweapon":
            return next(iter(_weapons(text, languages)), _bare(text).lower())
        case "?weapon" | "?nweapon":
            nouns = _weapons(text, languages)
            return nouns[0] if len(nouns) == 1 else ANY_WEAPON
        case "?" if language.read_back_check.search(fold(_bare(text))):
            return ""  # "is that right?" asks nothing new: the answer is to the read-back
        case _:
            return _bare(text)
