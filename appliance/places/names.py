"""A place name taken apart, so that two ways of writing it come out the same."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice, product

from appliance.places.lexicon import SHORTEST_STEM, Lexicon, words_of

MOST_INFLECTIONS = 48
_LONGEST_NUMBER = 6


@dataclass(frozen=True, slots=True)
class Name:
    words: tuple[str, ...]  # without the type
    type: str = ""
    direction: str = ""
    numbers: tuple[int, ...] = ()
    type_leads: bool = False

    @property
    def core(self) -> str:
        """Without spaces, which a recognizer puts in and leaves out at will."""
        return "".join(self.words)

    @property
    def all_words(self) -> tuple[str, ...]:
        if not self.type:
            return self.words
        return (self.type, *self.words) if self.type_leads else (*self.words, self.type)

    @property
    def whole(self) -> str:
        return "".join(self.all_words)

    def with_words(self, words: tuple[str, ...]) -> "Name":
        return Name(words, self.type, self.direction, self.numbers, self.type_leads)


def _split_type(words: list[str], lexicon: Lexicon) -> tuple[list[str], str, bool]:
    if lexicon.types_join and words and words[-1] not in lexicon.type_of:
        for ending in lexicon.type_of:
            stem = words[-1].removesuffix(ending)
            if stem != words[-1] and len(stem) >= SHORTEST_STEM:
                words = [*words[:-1], stem, ending]
                break
    last = len(words) - 1
    if last >= 2 and words[last] in lexicon.direction_of:  # Main Street North
        last -= 1
    for at in (0, last) if lexicon.type_position == "first" else (last, 0):
        if len(words) > 1 and words[at] in lexicon.type_of:
            if at == 0 and words[0] in lexicon.title_of:
                continue
            return words[:at] + words[at + 1 :], lexicon.type_of[words[at]], at == 0
    return words, "", False


def _with_numbers(words: list[str], lexicon: Lexicon) -> list[str | int]:
    """ "21st", "twenty-first" and "twenty one" all become 21."""
    read: list[str | int] = []
    for word in words:
        is_digits = word.isdecimal() and len(word) <= _LONGEST_NUMBER
        number = int(word) if is_digits else lexicon.number_of.get(word)
        before = read[-1] if read else None
        if isinstance(before, int) and word in lexicon.numbers.ordinal_endings:
            continue
        if number is None:
            read.append(word)
        elif isinstance(before, int) and before in range(20, 100, 10) and number < 10:
            read[-1] = before + number
        else:
            read.append(number)
    return read


@lru_cache(maxsize=8192)
def parse_name(text: str, lexicon: Lexicon) -> Name:
    if endings := "|".join(lexicon.numbers.ordinal_endings):
        # Before the type is looked for, or the end of "1st" would be taken for Street.
        text = re.sub(rf"(?<=\d)(?:{endings})\b", "", text, flags=re.IGNORECASE)
    words, kind, leads = _split_type(words_of(text), lexicon)
    words = [word for word in words if word not in lexicon.joiners] or words
    if len(words) > 1:
        words[0] = lexicon.title_of.get(words[0], words[0])
        # Alone, a letter is the name itself: E Street.
        words = " ".join(lexicon.in_full.get(word, word) for word in words).split()
    elif words and words[0][1:]:
        words = lexicon.in_full.get(words[0], words[0]).split()
    read = _with_numbers(words, lexicon)
    words = [word if isinstance(word, str) else lexicon.ordinal(word) for word in read]
    directions = [word for word in words if word in lexicon.direction_of and word[1:]]
    return Name(
        tuple(words),
        kind,
        "".join(directions),
        tuple(word for word in read if isinstance(word, int)),
        leads,
    )


def inflections(name: Name, lexicon: Lexicon) -> list[Name]:
    """The name as heard, then what it may be before it was inflected."""
    choices = ([word, *lexicon.uninflected(word)] for word in name.words)
    return [name.with_words(words) for words in islice(product(*choices), MOST_INFLECTIONS)]


@lru_cache(maxsize=32768)
def _word_sound(word: str, lexicon: Lexicon) -> str:
    return lexicon.pronounce(word)


def sound_of(words: tuple[str, ...], lexicon: Lexicon) -> str:
    return "".join(_word_sound(word, lexicon) for word in words)


def tidy(text: str, lexicon: Lexicon, *, has_acronyms: bool = False) -> str:
    """Names that a file shouts or whispers get capitals; any others stay as they are."""
    text = " ".join(unicodedata.normalize("NFC", text).split())
    is_whispered = text.islower() and text[0].isalpha()
    if has_acronyms and not is_whispered and not (text.isupper() and " " in text):
        return text

    def cased(found: re.Match[str]) -> str:
        word, plain = found[0], "".join(words_of(found[0]))
        if not is_whispered and not word.isupper():
            return word
        if plain in lexicon.direction_of and not plain[2:]:
            return word.upper()
        is_known = plain in lexicon.in_full and " " not in lexicon.in_full[plain]
        is_word = plain[2:] and re.search("[aeiouy]", plain) and not re.fullmatch("[ivx]+", plain)
        is_word = is_word or plain in lexicon.fillers or plain[:1].isdecimal()
        return word.capitalize() if is_known or is_word or is_whispered or plain[3:] else word

    return re.sub(r"\w[\w']*", cased, text)
