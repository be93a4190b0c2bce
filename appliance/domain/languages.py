"""What the product knows of each language: one file in appliance/data/languages."""

import re
import tomllib
import unicodedata
from functools import cache, cached_property
from importlib.resources import files
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict

FALLBACK_LANGUAGE = "en"
_PLAIN_LETTERS = str.maketrans({"ə": "e", "ı": "i", "’": "'", "\N{SOFT HYPHEN}": ""})


def fold(text: str) -> str:
    """Drops case and accents, which recognizers and typists write as they please."""
    letters = unicodedata.normalize("NFKD", text.casefold().translate(_PLAIN_LETTERS))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


FoldedWords = Annotated[frozenset[str], BeforeValidator(lambda text: fold(text).split())]
Folded = Annotated[str, BeforeValidator(fold)]


class Strict(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class NumberWords(Strict):
    words: dict[int, FoldedWords]
    misheard: dict[int, FoldedWords] = {}
    joiners: FoldedWords = frozenset()
    fillers: FoldedWords = frozenset()
    endings: FoldedWords = frozenset()
    repeats: dict[Folded, int] = {}
    separators: dict[Folded, str] = {}
    units_first: bool = False
    tens_first: bool = True

    @cached_property
    def values(self) -> dict[str, int]:
        return {word: value for value, words in self.words.items() for word in words}


class Spelling(Strict):
    as_in: list[Folded]
    letters: dict[str, Annotated[list[str], BeforeValidator(str.split)]]


class Language(Strict):
    phone_region: str
    address: str
    crossing: str
    street_words: FoldedWords
    directions: FoldedWords = frozenset()
    longest_ending: int = 0  # letters by which the forms of one name may differ
    hesitations: FoldedWords = frozenset()
    possessive: re.Pattern[str] | None = None
    negation: re.Pattern[str]
    read_back_check: re.Pattern[str]
    numbers: NumberWords
    spelling: Spelling
    weapons: dict[str, re.Pattern[str]]
    topics: dict[str, re.Pattern[str]]
    questions: dict[str, str]


@cache
def known_languages() -> dict[str, Language]:
    paths = (files("appliance") / "data" / "languages").iterdir()
    return {
        path.name.removesuffix(".toml"): Language(**tomllib.loads(path.read_text("utf-8")))
        for path in sorted(paths, key=str)
    }


def language_named(code: str | None) -> Language:
    languages = known_languages()
    return languages.get(code or FALLBACK_LANGUAGE, languages[FALLBACK_LANGUAGE])
