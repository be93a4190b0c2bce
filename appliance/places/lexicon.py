"""How each language writes, inflects and pronounces place names: appliance/data/places."""

# ruff: noqa: RUF012  (pydantic copies defaults)

import re
import tomllib
from functools import cache, cached_property
from importlib.resources import files
from typing import Annotated, Literal

from anyascii import anyascii
from pydantic import BeforeValidator

from appliance.domain.languages import FALLBACK_LANGUAGE, Strict, fold, language_named

DATA = files("appliance") / "data" / "places"
SHORTEST_STEM = 3

_WORD = re.compile(r"\d+|[a-z]+")
_REPEATED = re.compile(r"(\D)\1+")


def words_of(text: str) -> list[str]:
    """In plain lower-case Latin letters, whatever the script."""
    plain = text.lower() if text.isascii() else anyascii(fold(text)).lower()
    return _WORD.findall(plain.replace("'", ""))


def _plain(text: str) -> str:
    return "".join(words_of(text))


Words = Annotated[frozenset[str], BeforeValidator(words_of)]
Spellings = dict[str, str]  # a word as it is said, to its other spellings
Rewrites = list[tuple[re.Pattern[str], str]]


def _meanings(table: Spellings) -> dict[str, str]:
    """Every spelling, to the word as it is said."""
    return {
        _plain(spelling): word
        for word, others in table.items()
        for spelling in (word, *others.split())
    }


def _plain_meanings(table: Spellings) -> dict[str, str]:
    return {spelling: " ".join(words_of(word)) for spelling, word in _meanings(table).items()}


class NumberRules(Strict):
    ordinal_endings: Words = frozenset()
    labels: Words = frozenset()
    series: Spellings = {}
    confusions: Rewrites = []

    @cached_property
    def series_of(self) -> dict[str, str]:
        return _meanings(self.series)


class Sound(Strict):
    rules: Rewrites


class Lexicon(Strict):
    code: str
    type_position: Literal["first", "last"]
    types_join: bool = False
    surname_suffices: bool = False
    plain_type: Annotated[str, BeforeValidator(_plain)] = ""
    fillers: Words
    common_ending: re.Pattern[str] | None = None
    kept: Words = frozenset()
    joiners: Words = frozenset()
    crossing_words: Words
    types: Spellings
    directions: Spellings = {}
    titles: Spellings = {}
    words: Spellings = {}
    ordinals: dict[int, str] = {}
    endings: Spellings = {}
    numbers: NumberRules = NumberRules()
    sound: Sound

    def __hash__(self) -> int:
        return hash(self.code)

    @cached_property
    def type_of(self) -> dict[str, str]:
        return _plain_meanings(self.types)

    @cached_property
    def direction_of(self) -> dict[str, str]:
        return _plain_meanings(self.directions)

    @cached_property
    def title_of(self) -> dict[str, str]:
        return _plain_meanings(self.titles)

    @cached_property
    def in_full(self) -> dict[str, str]:
        return self.type_of | self.direction_of | _plain_meanings(self.words)

    @cached_property
    def number_of(self) -> dict[str, int]:
        said = {word: number for number, forms in self.ordinals.items() for word in words_of(forms)}
        plain = language_named(self.code).numbers.values
        return {word: number for word, number in plain.items() if number and word[2:]} | said

    def ordinal(self, number: int) -> str:
        forms = self.ordinals.get(number)
        return words_of(forms)[0] if forms else str(number)

    def uninflected(self, word: str) -> list[str]:
        """What the word may be in a file, other than itself."""
        return [
            word.removesuffix(ending) + base.strip("-")
            for ending, bases in self.endings.items()
            if word.endswith(ending)
            for base in bases.split()
            if len(word) - len(ending) + len(base.strip("-")) >= SHORTEST_STEM
        ]

    def pronounce(self, word: str) -> str:
        word = language_named(self.code).spelling.letters.get(word, [word])[0]  # J Street
        for letters, sounds in self.sound.rules:
            word = letters.sub(sounds, word)
        return _REPEATED.sub(r"\1", word)

    def spell_out(self, name: str) -> str:
        """ "Mt Auburn St" as people say it."""
        written = name.split()
        said = []
        for at, word in enumerate(written):
            titles = self._said_titles if at == 0 and written[1:] else {}
            full = titles.get(_plain(word)) or self._said.get(_plain(word))
            is_initial = len(_plain(word)) == 1 and _plain(word) not in self.direction_of
            if full is None or _plain(full) == _plain(word) or is_initial:
                said.append(word)
            else:
                said.append(full.title() if word[0].isupper() else full)
        return " ".join(said)

    @cached_property
    def _said(self) -> dict[str, str]:
        one_word = {word: others for word, others in self.words.items() if " " not in word}
        meanings = _meanings(self.types | self.directions | one_word)
        # An abbreviation is spelled out, but another form of the word is left alone.
        return {short: word for short, word in meanings.items() if len(short) <= min(4, len(word))}

    @cached_property
    def _said_titles(self) -> dict[str, str]:
        return _meanings(self.titles)


@cache
def lexicons() -> dict[str, Lexicon]:
    found = {}
    for path in sorted((DATA / "languages").iterdir(), key=str):
        code = path.name.removesuffix(".toml")
        found[code] = Lexicon(code=code, **tomllib.loads(path.read_text("utf-8")))
    return found


def lexicon_for(code: str | None) -> Lexicon:
    return lexicons().get(code or FALLBACK_LANGUAGE, lexicons()[FALLBACK_LANGUAGE])
