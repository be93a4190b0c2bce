"""Second looks at the caller's own words, where the tagged parts match nothing.

A badly heard address is often badly tagged too. What is found here is only ever offered.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import product

from rapidfuzz import process
from rapidfuzz.distance import Indel

from appliance.domain.assessment import Location
from appliance.domain.languages import fold, language_named
from appliance.domain.turns import Turn
from appliance.places.lexicon import Lexicon, words_of
from appliance.places.likeness import Fit, Grade, features_of
from appliance.places.names import parse_name
from appliance.places.readings import Reading, trimmings

DOUBTFUL = 0.45  # the recognizer's confidence in a house number, below which it is not exact
_UNTAGGED = Fit(1.0, Grade.CONTRARY)
_USED = ("num", "street")
_UNEXPLAINED = 1.5
_LONGEST_NAME = 4  # words
_TURNS = 2
_LONGEST_TURN = 400  # characters
_MOST_READINGS = 12
_MISHEARD_NUMBER = 0.25  # distance by sound
_BREAK = re.compile(r"(?<=[^\W\d]{3})[,.;!?]+(?: |$)")
_WORD = re.compile(r"\d+[^\W\d]*|[^\W\d]+(?:'[^\W\d]+)?")


def _cited(location: Location, turns: Sequence[Turn]) -> list[Turn]:
    quotes = [each.quote for each in location.evidence]
    return [turn for turn in turns if any(quote in turn.text for quote in quotes)][-_TURNS:]


def is_number_doubtful(location: Location, turns: Sequence[Turn]) -> bool:
    """Whether the recognizer was unsure of the house number each time that it was said."""
    number = location.parts.get("num")
    if not number or location.status != "heard":
        return False
    certainties = [
        min(words)
        for cited in location.evidence
        if cited.start is not None and cited.end is not None
        if "".join(re.findall(r"\d", cited.quote)) == number
        if (
            words := [
                w.confidence for t in turns for w in t.words if cited.start <= w.start < cited.end
            ]
        )
    ]
    return bool(certainties) and max(certainties) < DOUBTFUL


@cache
def _number_sounds(lexicon: Lexicon) -> dict[str, int]:
    rules = language_named(lexicon.code).numbers
    said = {word: number for word, number in rules.values.items() if word[2:] and 0 < number < 100}
    return {features_of(lexicon.pronounce(word)): number for word, number in said.items()}


def _number_in(word: str, lexicon: Lexicon) -> tuple[int, float] | None:
    """The number that the word is or sounds like, and the cost of taking it so."""
    if digits := re.match(r"\d{1,6}", word):
        return int(digits[0]), float(digits[0] != word)
    rules = language_named(lexicon.code).numbers
    if number := rules.values.get(fold(word)):
        return number, 0
    if number := next((n for n, words in rules.misheard.items() if fold(word) in words), None):
        return number, 1
    if fold(word) in lexicon.fillers:
        return None
    sounds = _number_sounds(lexicon)
    sound = features_of(lexicon.pronounce("".join(words_of(word))))
    scorer = Indel.normalized_distance
    found = process.extractOne(sound, list(sounds), scorer=scorer, score_cutoff=_MISHEARD_NUMBER)
    return (sounds[found[0]], 2) if found else None


def _joined(before: tuple[int, float], after: tuple[int, float]) -> tuple[int, float]:
    """Fifty and four are 54; two and twelve are 212."""
    is_sum = before[0] % 10 == 0 and after[0] < 10
    number = before[0] + after[0] if is_sum else int(f"{before[0]}{after[0]}")
    return number, (before[1] + after[1]) / 2


def _names_beside(words: Sequence[str], lexicon: Lexicon) -> Iterator[tuple[list[str], float]]:
    """The words run outwards from a number. A name that stops short of its type costs more."""
    words = words[:_LONGEST_NAME]
    typed = next(
        (at + 1 for at, word in enumerate(words) if at and fold(word) in lexicon.type_of), 0
    )
    for length in range(1, (typed or len(words)) + 1):
        last = fold(words[length - 1])
        if last not in lexicon.fillers and last not in language_named(lexicon.code).numbers.values:
            yield list(words[:length]), _UNEXPLAINED * (length < typed)


def _in_phrase(words: Sequence[str], lexicon: Lexicon) -> Iterator[Reading]:
    number_leads = language_named(lexicon.code).address.startswith("{num}")
    numbers = [_number_in(word, lexicon) for word in words]
    for at, found in enumerate(numbers):
        if found is None:
            continue
        choices = [found]
        if number_leads and at and (before := numbers[at - 1]):
            choices = [_joined(before, found), (found[0], found[1] + (before[1] == 0))]
        beside = words[at + 1 :] if number_leads else words[:at][::-1]
        for (name, short), (number, cost) in product(_names_beside(beside, lexicon), choices):
            text = " ".join(name if number_leads else name[::-1])
            yield Reading(text, _USED, str(number), fit=_UNTAGGED + Fit(cost + short))
        if number_leads:
            yield from _unglued(words[at], words[at + 1 : at + 2], lexicon)


def _unglued(word: str, after: Sequence[str], lexicon: Lexicon) -> Iterator[Reading]:
    """ "Two seventy, Third Street" is written "273rd Street"."""
    glued = re.fullmatch(r"(\d{1,5})([1-9])(\D*)", word)
    is_typed = any(fold(each) in lexicon.type_of for each in after)
    if glued and (is_typed or glued[3] in lexicon.numbers.ordinal_endings):
        name = " ".join([glued[2], *after[:is_typed]])
        for number, cost in ((glued[1], 1.5), (f"{glued[1]}0", 2)):
            yield Reading(name, _USED, number, fit=_UNTAGGED + Fit(cost))


def _wary(reading: Reading, lexicon: Lexicon) -> Reading | None:
    """Where nothing was tagged, "about 70, don't" must not become 70 Bent Street."""
    is_number = reading.fit.cost <= _UNTAGGED.cost
    if any(parse_name(text, lexicon).type for text, _ in trimmings(reading.name, lexicon, lexicon)):
        return reading if reading.fit.cost <= _UNTAGGED.cost + _UNEXPLAINED else None
    return replace(reading, must_fit=True) if is_number else None


def overheard(
    location: Location, turns: Sequence[Turn], mentioned: Sequence[str], lexicon: Lexicon
) -> list[Reading]:
    """Each number in the turns that gave the place, with the words beside it as its street."""
    spoken = [turn for turn in turns if turn.speaker != "operator"]
    # Until a place is tagged, it is most likely in the caller's first words.
    texts = [
        turn.text for turn in (_cited(location, spoken) if location.value else spoken[:_TURNS])
    ]
    named = {word for text in location.parts.values() for word in words_of(text)}
    readings: dict[tuple[str, str], Reading] = {}
    for text in texts or [location.value or ""]:
        for elsewhere in [*mentioned, *location.superseded]:
            text = text.replace(elsewhere, " ")
        for phrase in _BREAK.split(text[:_LONGEST_TURN]):
            for reading in _in_phrase(_WORD.findall(phrase), lexicon):
                key = reading.number, reading.name
                if named & {*words_of(" ".join(key))}:
                    readings.setdefault(key, reading)
                elif not location.value and (kept := _wary(reading, lexicon)):
                    readings.setdefault(key, kept)
    likeliest = sorted(readings.values(), key=lambda reading: reading.fit.cost)
    return [replace(each, is_overheard=True) for each in likeliest[:_MOST_READINGS]]
