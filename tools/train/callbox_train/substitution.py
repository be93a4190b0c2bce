"""Gives a call other names, streets and numbers, so that the tagger learns where they stand."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random

from faker import Faker
from unicode_rbnf import RbnfEngine

from appliance.domain.languages import fold, language_named
from callbox_train import public
from callbox_train.corpus import Call, Chunk

LOCALES = {
    "en": ["en_US", "en_US", "en_GB", "en_IE", "es_MX", "en_IN"],
    "cs": ["cs_CZ"],
    "ro": ["ro_RO"],
    "az": ["az_AZ"],
    "es": ["es_ES", "es_MX"],
    "de": ["de_DE", "de_AT"],
}
FOREIGN_LOCALES = ["pl_PL", "it_IT", "fr_FR", "nl_NL", "sv_SE", "tr_TR", "pt_BR", "id_ID", "fi_FI"]
_SAID_TWICE = {"num", "street", "name", "landmark"}
_MISHEARD_911 = ["9-1-1", "9.11", "9-11", "1911", "111", "91", "9-1", "901", "411", "9/11"]
_EDGES = re.compile(r"(\W*)(.*?)((?:['’]s)?\W*)", re.DOTALL)


def _split_edges(words: Sequence[str]) -> tuple[str, str, str]:
    edges = _EDGES.fullmatch(" ".join(words))
    assert edges  # every part of the pattern may be empty
    return edges[1], edges[2], edges[3]


class Names:
    """Lists of real names in one language."""

    def __init__(self, language: str, data: Path, common_words: Sequence[str]) -> None:
        fakers = [Faker(locale, use_weighting=False) for locale in LOCALES[language]]
        for seed, faker in enumerate(fakers):
            faker.seed_instance(seed)

        def draw(method: str) -> list[str]:
            return [getattr(faker, method)() for faker in fakers for _ in range(1500)]

        self.first, self.last, self.towns = draw("first_name"), draw("last_name"), draw("city")
        self.streets = draw("street_name")
        abroad = Faker(FOREIGN_LOCALES, use_weighting=False)
        abroad.seed_instance(0)
        self.foreign = [
            name for _ in range(1500) for name in abroad.name().split() if name.isalpha()
        ]
        self.landmarks: list[str] = []
        if language == "en":
            self.streets = public.us_streets(data) * 2 + self.streets[:1500]
            self.landmarks = public.us_landmarks(data)
        elif language == "cs":
            self.streets += public.czech_streets(data)
        # A recognizer writes a name that it does not know as ordinary words.
        self.ordinary = [word for word in common_words if len(word) < 8]
        self.speller = RbnfEngine.for_language(language)


class Substitution:
    """One call's replacements. What is said twice is replaced alike."""

    def __init__(self, language: str, names: Names, random: Random) -> None:
        self._language, self._names, self._random = language, names, random
        data = language_named(language)
        self._kept = data.street_words | data.directions
        self._chosen: dict[str, str] = {}
        self._digits = dict(zip("123456789", random.sample("123456789", 9), strict=True))

    def apply(self, call: Call) -> Call:
        lines = tuple(replace(line, chunks=tuple(self._chunks(line.chunks))) for line in call.lines)
        return replace(call, lines=lines)

    def _chunks(self, chunks: Sequence[Chunk]) -> Iterator[Chunk]:
        for chunk in chunks:
            if _SAID_TWICE & set(chunk.tags) and self._random.random() < 0.04:
                first = self._chunk(chunk)
                words = first.words[: self._random.choice([1, len(first.words)])]
                yield replace(first, words=(*words[:-1], words[-1].rstrip(".,?!") + ","))
            yield self._chunk(chunk)

    def _chunk(self, chunk: Chunk) -> Chunk:
        if len(chunk.tags) != 1:
            return replace(chunk, words=tuple(map(self._emergency_number, chunk.words)))
        before, text, after = _split_edges(chunk.words)
        match chunk.tags[0]:
            case "name" | "person":
                text = self._each_name(text, self._names.first, self._names.last)
            case "street" | "cross":
                text = self._street(text)
            case "town":
                text = self._once(text, lambda: self._draw(self._names.towns), 0.6)
            case "landmark" | "other" if text.istitle():
                text = self._place(text, listed=chunk.tags == ("landmark",))
            case "num" | "wrong" | "phone":
                text = self._number(text, is_phone=chunk.tags == ("phone",))
            case "other" | "unit" | "road" | "marker":
                text = self._shuffle_digits(text)
        if chunk.tags[0] in _SAID_TWICE and self._random.random() < 0.08:
            first, *rest = text.split() or [""]
            run_together = " ".join([first + "".join(rest[:1]).lower(), *rest[1:]])
            text = self._random.choice([text.lower(), text.capitalize(), run_together])
        return replace(chunk, words=tuple(f"{before}{text}{after}".split()) or chunk.words)

    def _emergency_number(self, word: str) -> str:
        if "911" not in word or self._random.random() < 0.7:
            return word
        return word.replace("911", self._random.choice(_MISHEARD_911))

    def _once(self, text: str, make: Callable[[], str], chance: float) -> str:
        if text not in self._chosen:
            self._chosen[text] = make() if self._random.random() < chance else text
        return self._chosen[text]

    def _draw(self, names: Sequence[str]) -> str:
        pick, chance = self._random.choice, self._random.random()
        if chance < 0.14:
            words = [pick(self._names.ordinary) for _ in range(pick([1, 1, 2, 2, 3]))]
            return pick([str.title, str.capitalize, str.lower])(pick("  -").join(words))
        if chance < 0.24:
            return pick(self._names.foreign)
        if chance < 0.45:  # a name that no list has, split into as many pieces as rare ones are
            head, tail = pick(names), pick(self._names.last)
            return (
                head[: self._random.randint(2, 5)].strip()
                + tail[-self._random.randint(3, 6) :].lower()
            )
        return pick(names)

    def _each_name(self, text: str, first: Sequence[str], later: Sequence[str]) -> str:
        def swap(word: str, names: Sequence[str]) -> str:
            if not word.istitle() or not word.isalpha() or fold(word) in self._kept:
                return word
            return self._once(word, lambda: self._draw(names), 0.75)

        words = text.split()
        return " ".join(swap(word, later if index else first) for index, word in enumerate(words))

    def _place(self, text: str, *, listed: bool) -> str:
        if listed and self._names.landmarks:
            text = self._once(text, lambda: self._random.choice(self._names.landmarks), 0.12)
        first, space, rest = self._shuffle_digits(text).partition(" ")
        if self._language == "en" and first.isalpha():
            first = self._once(first, lambda: self._draw(self._names.last), 0.4)
        return first + space + rest

    def _street(self, text: str) -> str:
        name, _, suffix = text.rpartition(" ")
        if name and fold(suffix) in self._kept and self._random.random() < 0.12:
            text = name
        # Other languages inflect a street's name, which a list cannot.
        chance = 0.35 if self._language == "en" else 0.25
        whole = self._once(f"{text} ", self._listed_street, chance).strip()
        if whole != text or (self._language == "cs" and self._random.random() < 0.7):
            return whole
        return self._each_name(text, self._names.last, self._names.last)

    def _listed_street(self) -> str:
        words = self._random.choice(self._names.streets).split()
        if self._language != "en":
            return " ".join(words)
        if len(words) > 1 and fold(words[-1]) in self._kept:
            suffixes = ["", "", "", "Street", "Avenue", "Road", "Drive", "Lane", "Court", words[-1]]
            words[-1] = self._random.choice(suffixes)
        compass = {"N": "North", "S": "South", "E": "East", "W": "West"}
        return " ".join(compass.get(word, word) for word in words)

    def _shuffle_digits(self, text: str) -> str:
        return "".join(self._digits.get(character, character) for character in text)

    def _number(self, text: str, *, is_phone: bool) -> str:
        text = self._shuffle_digits(text)
        if not re.fullmatch(r"[\d -]+", text) or self._random.random() < 0.6:
            return text
        digits = re.sub(r"\D", "", text)
        if self._language == "en" and not is_phone and self._random.random() < 0.3:
            digits = self._once(f"#{digits}", lambda: str(self._random.randint(100, 29999)), 1)
        if is_phone:
            groups = re.findall(r"\d{1,4}", text)
        else:
            groups = [digits[:-2], digits[-2:]] if len(digits) > 2 else [digits]
        forms = [
            digits,
            digits if is_phone else f"{int(digits or 0):,}",
            "-".join(digits),
            self._random.choice([" ", ", "]).join(digits),
            self._random.choice([" ", "-"]).join(groups),
            " ".join(map(self._say, digits)),
            " ".join(map(self._say, groups)),
            self._say(digits) if len(digits) < 5 else digits,
        ]
        return self._random.choice(forms)

    def _say(self, digits: str) -> str:
        if digits.startswith("0") and len(digits) > 1:
            return " ".join(map(self._say, digits))
        if digits == "0" and self._language == "en":
            return self._random.choice(["oh", "zero"])
        words: str = self._names.speller.format_number(int(digits)).text
        return words.replace("\N{SOFT HYPHEN}", "")
