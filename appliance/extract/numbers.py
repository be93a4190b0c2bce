"""Spoken numbers as digits: "four seventeen", "4-1-7" and "vierhundertsiebzehn" are all 417."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from appliance.domain.languages import NumberWords, fold

_TOKEN = re.compile(r"\d+|[^\W\d_]+|[/,]")
_LONGEST_NUMBER_WORD = 60
_JOINER, _PAUSE = -1, -2


def _morphemes(word: str, numbers: NumberWords, *, is_whole: bool = True) -> list[int] | None:
    """The values in a word that may be a compound, or None if it is no number."""
    if not is_whole and (not word or word in numbers.endings):
        return []
    for size in range(min(len(word), _LONGEST_NUMBER_WORD), 0, -1):
        head = word[:size]
        value = _JOINER if head in numbers.joiners else numbers.values.get(head)
        # Letters that are numbers alone ("o") would turn many words into compounds.
        if value is None or (size == 1 and value != _JOINER and (word != head or not is_whole)):
            continue
        rest = _morphemes(word[size:], numbers, is_whole=False)
        if rest is not None:
            return [value, *rest]
    return None


def _tens_before_units(values: Sequence[int], numbers: NumberWords) -> Iterator[int]:
    """Drops the joiners, and settles "five and twenty"."""
    at = 0
    while at < len(values):
        match values[at : at + 3]:
            case [unit, -1, tens] if numbers.units_first and 0 < unit < 10 and 20 <= tens < 100:
                yield unit + tens
                at += 2
            case [value, *_] if value != _JOINER:
                yield value
        at += 1


def _room_after(value: int, numbers: NumberWords) -> int:
    """A following value below this is added to the same number."""
    if value >= 100:
        return 1000 if value == 1000 else 100
    # Azerbaijani has no word for eleven: it says "ten one".
    is_tens = value % 10 == 0 and value >= (20 if 11 in numbers.words else 10)
    return 10 if is_tens and numbers.tens_first else 0


def _digits(values: Sequence[int], numbers: NumberWords) -> str:
    """Adds up what makes one number, and writes the numbers side by side."""
    groups: list[int] = []
    room, is_open = 0, False
    values = list(_tens_before_units(values, numbers))
    for at, value in enumerate(values):
        # In "eight hundred five five five" the first five starts a run of digits.
        starts_digits = room == 100 and sum(0 <= each < 10 for each in values[at : at + 3]) == 3
        last = groups[-1] if is_open else 0
        if value == _PAUSE:
            is_open = is_open and room == 1000
            continue
        if value == 1000 and 0 < last < 1000:
            groups[-1] *= 1000
        elif value == 100 and 0 < last % 1000 < 100:
            groups[-1] += last % 1000 * 99
        elif value == 100 and last % 10 and last % 100 // 10 != 1:
            # In "four hundred four hundred" the second four belongs to the second hundred.
            groups[-1:] = [last - last % 10, last % 10 * 100]
        elif is_open and 0 < value < room and not starts_digits:
            groups[-1] += value
        else:
            groups.append(value)
        room, is_open = _room_after(value, numbers), True
    return "".join(map(str, groups))


def _tokens(text: str, numbers: NumberWords) -> list[str]:
    # A house's letter must not be taken for a word: in Czech, "c" is also short for "number".
    text = re.sub(r"(?<=\d)[a-z]\b", lambda letter: letter[0].upper(), fold(text))
    for phrase, sign in numbers.separators.items():
        text = re.sub(rf"\s*\b{phrase}\b\s*", sign, text)
    tokens = re.findall(rf" 1/2\b|(?<=\d)\.(?=\d\b(?!\.\d))|{_TOKEN.pattern}", text)
    expanded: list[str] = []
    for before, token in zip(["", *tokens], tokens, strict=False):
        if token not in numbers.repeats and token not in numbers.fillers:
            expanded += [token] * numbers.repeats.get(before, 1)
    return expanded


def read_number(text: str, numbers: NumberWords) -> str:
    """A house or phone number. Letters and words that are no number stay, as in "221B"."""
    misheard = {word: value for value, words in numbers.misheard.items() for word in words}
    tokens = _tokens(text, numbers)
    parts: list[str] = []
    run: list[int] = []
    for token, following in zip(tokens, [*tokens[1:], ""], strict=False):
        multiplies = numbers.values.get(following) in (100, 1000)
        if token == ",":
            run.append(_PAUSE)
        elif multiplies and (token == "a" or (token.isdecimal() and len(token) < 3)):
            run += [int(token)] if token.isdecimal() else []
        elif token in misheard:
            run.append(misheard[token])
        elif (values := _morphemes(token, numbers)) and (following or values != [_JOINER]):
            run += values
        elif not (token in numbers.endings and len(token) > 1):
            is_word = token.isalpha() and len(token) > 1
            parts += [_digits(run, numbers), f" {token} " if is_word else token.upper()]
            run = []
    return " ".join("".join([*parts, _digits(run, numbers)]).split())


def write_in_digits(text: str, numbers: NumberWords) -> str:
    """Rewrites the numbers among other words: "lot twenty-two" is "lot 22"."""

    def is_number(word: str) -> bool:
        return all(_morphemes(token, numbers) for token in _TOKEN.findall(fold(word)) or [""])

    rewritten = []
    for numeric, group in groupby(text.split(), is_number):
        words = " ".join(group)
        number = read_number(words, numbers) if numeric else ""
        rewritten.append(number if number.isdecimal() and len(words) > 1 else words)
    return " ".join(rewritten)
