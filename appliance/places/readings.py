"""The ways to read a location's parts, since the tagger may have split them wrongly."""

import re
from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass

from rapidfuzz import process
from rapidfuzz.distance import OSA

from appliance.places.lexicon import Lexicon, words_of
from appliance.places.likeness import Fit, Grade
from appliance.places.names import parse_name
from appliance.places.numbers import split_address

LONGEST_PART = 120  # characters; anything longer is a sentence, not a name
MOST_TRIMMED = 3  # words at either end
RETAGGED = Fit(0.3)
_SHORTEST_MENDED = 5
_MENDED = Fit(1.0, Grade.ALIKE)
_TRIMMED = 0.1
_CUT = Fit(2.0, Grade.ALIKE)


@dataclass(frozen=True, slots=True)
class Reading:
    name: str
    used: tuple[str, ...]  # the parts that it accounts for
    number: str = ""
    cross: str = ""
    fit: Fit = Fit(0)  # noqa: RUF009
    must_fit: bool = False  # it is a long shot, and counts only if its name fits closely
    is_overheard: bool = False  # from words that were not tagged so


def _is_among(word: str, words: Container[str]) -> bool:
    return "".join(words_of(word)) in words


def _with_type_mended(words: list[str], lexicon: Lexicon) -> Iterator[tuple[str, Fit]]:
    """ "Elm Streat"."""
    if len(words) < 2 or parse_name(" ".join(words), lexicon).type:
        return
    types = [each for each in lexicon.type_of if len(each) >= _SHORTEST_MENDED]
    for at in (0, len(words) - 1) if lexicon.type_position == "first" else (len(words) - 1,):
        word = "".join(words_of(words[at]))
        scorer = OSA.normalized_distance
        if found := process.extractOne(word, types, scorer=scorer, score_cutoff=0.3):
            yield " ".join([*words[:at], found[0], *words[at + 1 :]]), _MENDED


def trimmings(text: str, lexicon: Lexicon, spoken: Lexicon) -> Iterator[tuple[str, Fit]]:
    """The text, and what is left of it without the words that may have been said around a name."""
    words = text.split()
    fillers = lexicon.fillers | spoken.fillers
    if spoken is not lexicon:  # "Masarykova Street"
        fillers |= spoken.type_of.keys() - lexicon.type_of.keys()
    starts, ends = [0], [len(words)]
    while starts[-1] < min(MOST_TRIMMED, len(words) - 1) and _is_among(words[starts[-1]], fillers):
        starts.append(starts[-1] + 1)
    while ends[-1] > max(1, len(words) - MOST_TRIMMED) and _is_among(words[ends[-1] - 1], fillers):
        ends.append(ends[-1] - 1)
    for start in starts:
        for end in dict.fromkeys([ends[0], ends[-1]]):
            left = words[start:end]
            if left == words or not all(_is_among(word, lexicon.type_of) for word in left):
                yield " ".join(left), Fit(_TRIMMED * (len(words) - len(left)))
    yield from _with_type_mended(words[starts[-1] :], lexicon)
    if lexicon.type_position == "last":  # "Elm Street please"
        for at in range(starts[-1] + 1, len(words) - 1):
            after = words_of(words[at + 1])
            is_name = bool({*after} & (lexicon.type_of.keys() | lexicon.direction_of.keys()))
            if _is_among(words[at], lexicon.type_of) and not is_name:
                yield " ".join(words[starts[-1] : at + 1]), _CUT
                break


def _with_number(text: str, used: tuple[str, ...], spoken: Lexicon) -> Iterator[Reading]:
    """A house number that was taken for part of the name."""
    words = text.split()
    while words[1:] and _is_among(words[0], spoken.fillers):
        del words[0]
    if words[1:] and (said := spoken.number_of.get(words[0].lower())):
        is_ordinal = words[0].lower() == spoken.ordinal(said)
        if not is_ordinal and words[1].lower() not in spoken.number_of:
            words[0] = str(said)
    for whole in dict.fromkeys([" ".join(words), text]):
        for number, street in split_address(whole):
            if not _is_among(street, spoken.type_of):  # Route 9
                yield Reading(street, used, number, fit=RETAGGED)


def _crossings(text: str, used: tuple[str, ...], spoken: Lexicon) -> Iterator[Reading]:
    words = re.sub("[&/@]", " & ", text).split()
    for at, word in enumerate(words[1:-1], 1):
        if word == "&" or _is_among(word, spoken.crossing_words):
            yield Reading(" ".join(words[:at]), used, cross=" ".join(words[at + 1 :]), fit=RETAGGED)


def readings_of(parts: Mapping[str, str], spoken: Lexicon) -> list[Reading]:
    parts = {tag: text for tag, text in parts.items() if 0 < len(text.strip()) <= LONGEST_PART}
    number = parts.get("num", "")
    numbered = ("num",) * bool(number)
    way = next((tag for tag in ("street", "road") if tag in parts), None)
    names: list[tuple[str, tuple[str, ...], Fit]] = []
    if way:
        names.append((parts[way], (way,), Fit(0)))
        for tag in ("cross", "landmark", "town", "road"):
            if tag in parts and tag != way:  # one name in two pieces
                names.append((f"{parts[way]} {parts[tag]}", (way, tag), RETAGGED))
                names.append((f"{parts[tag]} {parts[way]}", (way, tag), RETAGGED))
    else:
        tags = [tag for tag in ("landmark", "cross", "town") if tag in parts]
        names += [(parts[tag], (tag,), Fit(0)) for tag in tags[: 2 if number else 1]]
        if tags[1:]:
            names.append((" ".join(parts[tag] for tag in tags[:2]), tuple(tags[:2]), RETAGGED))
    readings = []
    for text, used, fit in names:
        readings.append(Reading(text, used + numbered, number, fit=fit, must_fit=len(used) > 1))
        if not number and len(used) == 1:
            readings += [*_with_number(text, used, spoken), *_crossings(text, used, spoken)]
    if way and number:
        # The number may belong to the name: 17. listopadu, Route 9.
        is_type = _is_among(parts[way], spoken.type_of)
        text = f"{parts[way]} {number}" if is_type else f"{number} {parts[way]}"
        readings.append(Reading(text, (way, "num"), fit=RETAGGED, must_fit=True))
        for other, street in split_address(parts[way]):
            if other == number:  # said twice
                readings.append(Reading(street, (way, "num"), number, fit=RETAGGED))
    elif way and "cross" in parts:
        readings.append(Reading(parts[way], (way, "cross"), cross=parts["cross"]))
    elif way and (digits := re.search(r"\d[\d.,]*", parts.get("marker", ""))):
        readings.append(Reading(parts[way], (way, "marker"), f"marker {digits[0]}"))
    return readings
