"""How well a name that was heard fits one of the site's, by spelling and by sound.

Costs add up like negative log-odds: 0 is a perfect fit, and 2 more is a seventh as likely.
"""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

from rapidfuzz.distance import Indel, Levenshtein

from appliance.places.lexicon import Lexicon
from appliance.places.names import Name, inflections, sound_of

INFLECTED = 0.2
TYPE_UNSAID = 0.5
TYPE_ADDED = 1.5
TYPE_DIFFERS = 2.5
WORDS_UNSAID = 2.0
CONTRADICTED = 2.0
MISHEARD = 1.0
PER_DISTANCE = 12.0
OTHER_ONSET = 0.06  # the first sound of a name is the one most often heard right
LETTERS_SHARE = 0.2  # of the distance; the rest is by sound

# A sound is written as its manner, its family and itself, so that edit distance charges little for
# what a telephone confuses, such as m and n.
_FAMILIES = {"0": "pb td kg", "1": "fT v h", "2": "szc SCJ", "3": "mn", "4": "l r w yj"}
_FEATURES = {
    ord(sound): manner + family[0].upper() + sound
    for manner, families in _FAMILIES.items()
    for family in families.split()
    for sound in family
} | {ord(vowel): f"_{vowel}" for vowel in "aeiou"}
_FEATURES |= {ord(digit): digit * 3 for digit in "0123456789"}
_COARSE = str.maketrans("bdgTvzcSCJmjeiou", "ptkffsssssnyaaaa")


class Grade(IntEnum):
    SAME = 0  # but for abbreviation, accents, spaces, inflection or an unsaid type
    ALIKE = 1
    CONTRARY = 2  # says something else, such as North for South: to be offered, never taken


@dataclass(frozen=True, slots=True, order=True)
class Fit:
    cost: float
    grade: Grade = Grade.SAME

    def __add__(self, other: "Fit") -> "Fit":
        return Fit(self.cost + other.cost, max(self.grade, other.grade))


@dataclass(frozen=True, slots=True)
class Spelling:
    """One of the site's names."""

    name: Name
    sound: str
    whole_sound: str


def grams_of(core: str, sound: str) -> set[str]:
    """The fragments under which a name is filed."""
    letters, sounds = f"^{core}$", f"^{sound.translate(_COARSE).upper()}$"
    return {text[at : at + 3] for text in (letters, sounds) for at in range(len(text) - 2)}


def features_of(sound: str) -> str:
    return sound.translate(_FEATURES)


def _edits(one: str, other: str) -> float:
    """The first forgives a dropped syllable, and the second does not."""
    return (Indel.normalized_distance(one, other) + Levenshtein.normalized_distance(one, other)) / 2


def _distance(letters: str, sounds: set[str], other_letters: str, other_sound: str) -> float:
    other = features_of(other_sound)
    by_sound = min(_edits(s, other) + OTHER_ONSET * (s[:2] != other[:2]) for s in sounds)
    return LETTERS_SHARE * _edits(letters, other_letters) + (1 - LETTERS_SHARE) * by_sound


@dataclass(frozen=True)
class _Form:
    name: Name
    lexicons: tuple[Lexicon, ...]

    def _sounds(self, words: tuple[str, ...]) -> set[str]:
        return {features_of(sound_of(words, lexicon)) for lexicon in self.lexicons}

    @cached_property
    def sounds(self) -> set[str]:
        return self._sounds(self.name.words)

    @cached_property
    def whole_sounds(self) -> set[str]:
        return self._sounds(self.name.all_words)


class Heard:
    """A name as the recognizer wrote it, which may be by the rules of the call's own language."""

    def __init__(self, name: Name, lexicon: Lexicon, spoken: Lexicon, *, trimmed: bool) -> None:
        self.name = name
        self._lexicon = lexicon
        self._trimmed = trimmed
        self._lexicons = (lexicon,) if spoken is lexicon else (lexicon, spoken)
        self._forms = [_Form(each, self._lexicons) for each in inflections(name, lexicon)]

    def grams(self) -> set[str]:
        sounds = (sound_of(self.name.words, lexicon) for lexicon in self._lexicons)
        return set().union(*(grams_of(self.name.core, sound) for sound in sounds))

    def keys(self) -> set[str]:
        return {key for form in self._forms for key in (form.name.core, form.name.whole)}

    def fit(self, spelling: Spelling, *, is_street: bool) -> Fit:
        name = spelling.name
        form = self._forms[0]
        if self._forms[1:]:
            form = min(self._forms, key=lambda each: Indel.distance(each.name.core, name.core))
        inflected = Fit(INFLECTED * (form is not self._forms[0]))
        heard = form.name
        if heard.whole == name.whole:
            return inflected
        if heard.core == name.core:
            return inflected + self._types(name)
        if heard.whole == name.core:  # "Acorn Park" for Acorn Park Drive
            return inflected + Fit(TYPE_UNSAID)
        by_words = self._by_words(heard, name, is_street)
        if by_words and by_words.grade != Grade.CONTRARY:
            return inflected + by_words
        cost = MISHEARD + min(
            self._per_distance(heard, name)
            * _distance(heard.core, form.sounds, name.core, spelling.sound)
            + self._types(name).cost,
            self._as_one_word(form, spelling),
        )
        if self._contradicts(name):
            return Fit(cost + CONTRADICTED, Grade.CONTRARY)
        return Fit(min(cost, by_words.cost), Grade.CONTRARY) if by_words else Fit(cost, Grade.ALIKE)

    def _per_distance(self, heard: Name, name: Name) -> float:
        """An ending that half the town's names share says little for a match."""
        pattern = self._lexicon.common_ending
        ending = pattern.search(name.core, 1) if pattern else None
        if not ending or not heard.core.endswith(ending[0]):
            return PER_DISTANCE
        return PER_DISTANCE * min(2.0, len(name.core) / ending.start())

    def _as_one_word(self, form: _Form, spelling: Spelling) -> float:
        """The type may be misheard too, or be part of the name."""
        heard, name = form.name, spelling.name
        if heard.type and heard.type == name.type:
            return float("inf")
        whole = _distance(heard.whole, form.whole_sounds, name.whole, spelling.whole_sound)
        # A type that is nearly there must not water down a name that is not.
        whole *= len(name.whole) / len(name.core)
        return self._per_distance(heard, name) * whole + TYPE_ADDED * bool(heard.type and name.type)

    def _types(self, name: Name) -> Fit:
        heard, plain = self.name.type, self._lexicon.plain_type
        if heard == name.type or (heard == plain and not name.type):
            return Fit(0)
        if heard in ("", plain):
            return Fit(TYPE_UNSAID * (name.type != plain))
        return Fit(TYPE_DIFFERS if name.type else TYPE_ADDED, Grade.ALIKE)

    def _contradicts(self, name: Name) -> bool:
        heard = self.name
        if heard.numbers and name.numbers and heard.numbers != name.numbers:
            return True
        if heard.direction and not name.direction:  # "West Lee" may still be Westley
            return heard.direction[:3] not in name.core
        return bool(heard.direction) and heard.direction != name.direction

    def _by_words(self, heard: Name, name: Name, is_street: bool) -> Fit | None:
        """Where one name is the other with words left out."""
        said, written = set(heard.words), set(name.words)
        types = self._types(name)
        if written < said:  # Old Mill Road is not Mill Road
            return Fit(WORDS_UNSAID + CONTRADICTED, Grade.CONTRARY) + types
        if not said <= written:
            return None
        unsaid = written - said
        if unsaid and unsaid <= self._lexicon.fillers:  # "Letné" for Na Letné
            return types + Fit(TYPE_UNSAID, Grade.ALIKE if self._trimmed else Grade.SAME)
        if is_street:
            is_surname = self._lexicon.surname_suffices and heard.words[-1] == name.words[-1]
            is_enough = is_surname or unsaid <= self._lexicon.direction_of.keys()
        else:
            is_enough = len(heard.all_words) > 1 or not unsaid
        if is_enough and (heard.numbers == name.numbers or not is_street):
            return Fit(WORDS_UNSAID, Grade.ALIKE) + types
        return Fit(WORDS_UNSAID + CONTRADICTED, Grade.CONTRARY) + types
