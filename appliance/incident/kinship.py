"""Whether two calls may be about one event, by their place, type and time."""

import math
import re
import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import product

from appliance.domain.assessment import Assessment
from appliance.domain.languages import Strict, fold, known_languages, language_named
from appliance.domain.places import METRES_A_DEGREE, Place, Point, metres_between
from appliance.incident.wording import fuller

Key = tuple[object, ...]
_RUNNER_UP = 0.25  # the confidence from which a second type counts
_METRES_A_NUMBER = 4  # along a street, where there are no coordinates
_NEXT_DOORS = 20
_SAME_STREET = 0.25  # the score of two calls that share a street and cannot be measured
_SAME_SPOT_METRES = 5
_OTHER_TYPE = 0.25


class Reach(Strict):
    metres: float
    minutes: float
    types: frozenset[str] = frozenset()


class _Rules(Strict):
    private: frozenset[str]
    otherwise: Reach
    unlike: Reach
    families: dict[str, Reach]


@cache
def _rules() -> _Rules:
    path = files("appliance") / "data" / "places" / "related.toml"
    return _Rules(**tomllib.loads(path.read_text("utf-8")))


@cache
def _reaches(one: frozenset[str], other: frozenset[str]) -> tuple[Reach, ...]:
    rules = _rules()
    if one <= rules.private and other <= rules.private:
        return ()
    shared = tuple(f for f in rules.families.values() if f.types & one and f.types & other)
    if not shared and (one & other) - rules.private:
        return (rules.otherwise,)
    if not shared and all(types - rules.private or "unknown" in types for types in (one, other)):
        return (rules.unlike,)
    return shared


def longest_seconds() -> float:
    return 60 * max(reach.minutes for reach in (_rules().otherwise, *_rules().families.values()))


@cache
def _street_words() -> frozenset[str]:
    return frozenset().union(*(each.street_words for each in known_languages().values()))


def _words(text: str) -> list[str]:
    return re.findall(r"\d+|[^\W\d_]+", fold(text))


def _stem(name: str) -> str:
    """The same for "Elm" and "Elm Street", and for the cases of one name."""
    words = _words(name)
    return "".join([word for word in words if word not in _street_words()] or words)[:5]


def _flat(text: str) -> str:
    """ "Apartment 4B" and "flat 4 b" are one."""
    words = _words(text)
    return "".join([word for word in words if word.isdecimal() or len(word) == 1] or words)


def _spot(place: Place) -> Point | None:
    """A suggestion may rest on the likeliest candidate, as a dispatch may not."""
    best = place.positions[0] if place.positions and not place.address else place
    if best.kind in ("street", "town") or best.latitude is None or best.longitude is None:
        return None
    return best.latitude, best.longitude


@dataclass(frozen=True, slots=True)
class Report:
    """What one call says of its event."""

    at: float
    type: str
    types: frozenset[str]
    language: str | None
    point: Point | None
    streets: tuple[str, ...]
    number: str
    is_unlisted: bool  # the site has no such address, so its number tells little of where
    flat: str
    landmark: str
    town: str

    @classmethod
    def of(cls, at: float, place: Place, assessment: Assessment) -> "Report":
        parts = place.parts if place.value else {}
        named = assessment.type.value or "unknown"
        types = {each.value for each in assessment.type.runners_up if each.confidence >= _RUNNER_UP}
        if any(alert.kind == "person_trapped" for alert in assessment.alerts):
            types.add("trapped_person")
        said = [parts[tag] for tag in ("street", "road", "cross") if tag in parts]
        if place.match == "none" and place.positions and place.positions[0].kind == "street":
            said[:1] = place.candidates[0].split(",")[:1]
        streets = place.streets + said[len(place.streets) :]
        number = "".join(_words(parts.get("num", "")))
        if marker := re.search(r"\d+", parts.get("marker", "")):
            number = number or f"marker {marker[0]}"
        landmark = place.address if place.kind == "landmark" else parts.get("landmark")
        return cls(
            at,
            named,
            frozenset(types | {named}),
            assessment.language,
            _spot(place),
            tuple(streets[: 1 if number else 2]),
            number,
            place.match not in ("exact", "near", "unchecked"),
            _flat(parts.get("unit", "")),
            landmark or "",
            parts.get("town", ""),
        )

    @property
    def is_private(self) -> bool:
        return self.types <= _rules().private

    def keys(self, around: int = 0) -> list[Key]:
        """Where it is filed, or with `around=1` where its kin may be."""
        keys: list[Key] = [("street", _stem(street)) for street in self.streets]
        keys += [("landmark", _stem(self.landmark))] * bool(self.landmark)
        keys += [("house", _stem(street), self.number) for street in self.streets if self.number]
        if self.point:
            side = max(reach.metres for reach in _rules().families.values()) / METRES_A_DEGREE
            steps = range(-around, around + 1)
            for north, east in product(steps, steps):
                row = math.floor(self.point[0] / side) + north
                width = side / max(0.01, math.cos(math.radians(row * side)))
                keys.append((row, math.floor(self.point[1] / width) + east))
        return keys


@dataclass(frozen=True, slots=True)
class Nearness:
    why: str
    metres: float | None = None  # None where only the street is shared
    is_same: bool = False


def _agree(one: str, other: str, language: str | None) -> bool:
    return bool(one and other) and (
        one == other or bool(fuller(one, other, language_named(language)))
    )


def nearness(one: Report, other: Report) -> Nearness | None:
    language = one.language
    shared = sum(any(_agree(a, b, language) for b in other.streets) for a in one.streets)
    metres = metres_between(one.point, other.point) if one.point and other.point else None
    if metres is None and one.town and other.town and not _agree(one.town, other.town, language):
        return None
    if metres is None or metres <= _SAME_SPOT_METRES:
        if shared and one.number and one.number == other.number:
            return Nearness("same address", 0, True)
        if shared == 2 == len(other.streets):
            return Nearness("same crossing", 0, True)
        is_elsewhere = (one.streets and other.streets and not shared) or (
            one.number and other.number
        )
        if not is_elsewhere and _agree(one.landmark, other.landmark, language):
            return Nearness("same landmark", 0, True)
    is_doubtful = one.is_unlisted or other.is_unlisted
    if metres is not None and not (shared and is_doubtful and metres > _rules().otherwise.metres):
        return Nearness("nearby", metres)
    if shared and one.number.isdecimal() and other.number.isdecimal():
        gap = abs(int(one.number[:9]) - int(other.number[:9]))
        is_measure = metres is None and (not is_doubtful or gap < _NEXT_DOORS)
        return Nearness("nearby", gap * _METRES_A_NUMBER) if is_measure else Nearness("same street")
    return Nearness("same street") if shared else None


def are_different_flats(one: Report, other: Report) -> bool:
    both = one.is_private and other.is_private and one.flat and other.flat
    return bool(both) and one.flat != other.flat


def kinship(one: Report, other: Report, near: Nearness, quiet_seconds: float) -> float:
    """Above 0 if they may be one event. It is at most 1, and no less than -1."""
    reaches = _reaches(one.types, other.types) or (_rules().otherwise,) * near.is_same
    best = 0.0 if not reaches or reaches == (_rules().unlike,) else -1.0
    for reach in reaches:
        if (freshness := 1 - quiet_seconds / (60 * reach.minutes)) > 0:
            vague = _SAME_STREET * (reach.metres >= _rules().otherwise.metres)
            score = vague if near.metres is None else 1 - near.metres / reach.metres
            best = max(best, score * (1 + freshness) / 2)
    return best if one.type == other.type else best * _OTHER_TYPE
