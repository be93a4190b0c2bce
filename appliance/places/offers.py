"""Everything in the site's files that a location may mean, each with its cost."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from appliance.domain.languages import language_named
from appliance.domain.places import Kind, Point
from appliance.places.context import Context
from appliance.places.index import MOST_ROWS, Entry, House, Index
from appliance.places.lexicon import Lexicon, lexicon_for
from appliance.places.likeness import TYPE_UNSAID, Fit, Grade
from appliance.places.numbers import base_of, number_key, slips, sound_alike
from appliance.places.readings import RETAGGED, Reading

NOT_LISTED = 4.0  # a street that lacks the number or the crossing
_SECOND_NUMBER = 2.5
_OTHER_SUFFIX = 2.0  # 14 for 14B
_SOUND_ALIKE = 2.5  # fifteen for fifty
_SLIP = 3.5
_NEXT_DOOR = 6.0
_CROSSES = 2.5  # what it counts against a street that the cross street does not meet
_HAS_LANDMARK = 2.5
_PER_DIGIT = 0.5
_PER_SIZE = 0.15  # more calls come from a long street
_CLOSE = 2.0
_OVERHEARD = 6.5  # untagged words fit something by chance, so they must fit well
_STREETS_RENUMBERED = 3

Found = list[tuple[Entry, Fit]]


@dataclass(frozen=True, slots=True)
class Offer:
    entry: Entry
    reading: Reading
    name: Fit  # of the name alone
    kind: Kind
    way: str  # in the site's spelling, without the town
    point: Point | None
    is_whole: bool  # it has all that the reading asks for: the number, the crossing
    is_other: bool = False  # another house than the one that was said
    detail: float = 0.0  # the cost of the number, the cross street and the like
    district: str = ""
    value: str = ""  # what to publish, if not `way`
    streets: tuple[str, ...] = ()  # those that it lies on, if not the entry itself
    town: Fit = Fit(0)  # noqa: RUF009
    circumstance: float = 0.0

    @property
    def said_cost(self) -> float:
        return self.name.cost + self.detail + self.town.cost

    @property
    def cost(self) -> float:
        return self.said_cost + self.circumstance

    @property
    def support(self) -> float:
        """Few streets have a long number, so having it bears the name out."""
        is_listed = self.is_whole and not self.is_other
        return _PER_DIGIT * min(3, sum(map(str.isdecimal, self.reading.number))) * is_listed

    @property
    def rank(self) -> float:
        return self.cost - self.support - _PER_SIZE * math.log1p(self.entry.size)

    @property
    def label(self) -> str:
        district = self.district if self.district not in self.way else ""
        town = self.entry.town if self.entry.town != self.way else ""
        return ", ".join(dict.fromkeys(filter(None, [self.way, district, town])))


def _written(number: str, street: Entry) -> str:
    return language_named(street.language).address.format(num=number, street=street.name)


class Offers:
    def __init__(
        self,
        index: Index,
        context: Context,
        parts: Mapping[str, str],
        spoken: Lexicon,
        may_be_misheard: bool,
    ) -> None:
        self._index = index
        self._context = context
        self._parts = parts
        self._spoken = spoken
        self._may_be_misheard = may_be_misheard

    def of(self, readings: Sequence[Reading]) -> list[Offer]:
        return [offer for reading in readings for offer in self._of(reading)]

    def _of(self, reading: Reading) -> list[Offer]:
        base = base_of(number_key(reading.number, self._spoken))
        found = [
            (entry, fit + reading.fit)
            for entry, fit in self._context.find(reading.name, base, quick=reading.must_fit)
        ]
        if reading.must_fit:
            found = [(entry, fit) for entry, fit in found if fit.cost - reading.fit.cost < _CLOSE]
        if reading.is_overheard:
            found = [each for each in found if each[1].cost <= _OVERHEARD + len(reading.number)]
        found.sort(key=lambda each: each[1].cost + self._around(each[0]))
        found = found[:MOST_ROWS]
        streets = [(e, fit) for e, fit in found if e.kind == "street"]
        if reading.cross:
            offers = list(self._crossings(reading, streets))
        elif reading.number:
            villages = [(e, fit) for e, fit in found if e.kind == "district" and e.size]
            offers = list(
                self._addresses(
                    reading,
                    sorted(streets + villages, key=found.index) if villages else streets,
                    base,
                )
            )
            offers += self._plain(reading, [each for each in found if each[0].kind == "landmark"])
        else:
            offers = self._plain(reading, found)
        if reading.is_overheard:
            offers = [offer for offer in offers if offer.is_whole and not offer.is_other]
        return [self._weighed(offer) for offer in self._with_cross_street(offers, reading)]

    def _around(self, entry: Entry) -> float:
        return self._context.town(entry).cost + self._context.circumstance(entry, None)

    def _weighed(self, offer: Offer) -> Offer:
        is_named = "town" in offer.reading.used
        return replace(
            offer,
            town=Fit(0) if is_named else self._context.town(offer.entry, offer.district),
            circumstance=self._context.circumstance(offer.entry, offer.point),
        )

    def _plain(self, reading: Reading, found: Found) -> list[Offer]:
        """Names with no number. The tagger's word for what kind of name it is counts a little."""
        offers = []
        tagged = {"road": "street", "cross": "street"}.get(reading.used[0], reading.used[0])
        for entry, fit in found[: MOST_ROWS // 10]:
            kind: Kind = "town" if entry.kind == "district" else entry.kind
            if tagged == "town" != kind and fit.cost >= TYPE_UNSAID and not reading.number:
                continue  # Cambridge is not Cambridge Street
            if kind != tagged:
                fit += RETAGGED if fit.grade == Grade.SAME else Fit(1.5)
            # A town is an answer only in a file that lists it as a place, as GeoNames does.
            is_whole = not reading.number and (
                kind != "town" or bool(entry.kind == "town" and entry.point)
            )
            offer = Offer(entry, reading, fit, kind, entry.name, entry.point, is_whole)
            if entry.street is not None:
                offer = self._with_address(offer, entry.street)
            offers.append(offer if offer.is_whole else replace(offer, detail=NOT_LISTED))
        return offers

    def _with_address(self, offer: Offer, street_id: int) -> Offer:
        landmark, street = offer.entry, self._index.entry(street_id)
        lexicon = lexicon_for(street.language)
        key = number_key(landmark.number, lexicon)
        point = offer.point or self._index.in_ranges([street_id], base_of(key) or 0).get(street_id)
        way = f"{landmark.name}, {_written(landmark.number, street)}"
        entry = landmark._replace(town=landmark.town or street.town)
        offer = replace(offer, entry=entry, streets=(street.name,))
        return replace(offer, way=way, value=landmark.name, point=point)

    def _addresses(self, reading: Reading, streets: Found, base: int | None) -> Iterator[Offer]:
        keys = {e.id: number_key(reading.number, lexicon_for(e.language)) for e, _ in streets}
        ids = list(keys) if base is not None else []
        houses: dict[int, list[House]] = {}
        for house in self._index.houses(ids, [base or 0]):
            houses.setdefault(house.place, []).append(house)
        is_marker = "marker" in reading.used
        ranges = {} if is_marker else self._index.in_ranges(ids, base or 0)
        for at, (street, fit) in enumerate(streets):
            here = houses.get(street.id, [])
            listed = [house for house in here if house.key == keys[street.id]]
            offer = Offer(street, reading, fit, "street", street.name, street.point, False)
            for house in listed:
                yield self._house(offer, house, _SECOND_NUMBER * house.is_second, ranges)
            if not listed and street.id in ranges:
                # Where the houses are listed, a number that only a range holds may not exist.
                way, is_whole = _written(reading.number, street), not street.size
                spot = replace(offer, kind="range", point=ranges[street.id], is_whole=is_whole)
                yield replace(spot, way=way) if is_whole else replace(spot, detail=NOT_LISTED)
            elif not listed:
                yield replace(offer, detail=NOT_LISTED)
            is_doubted = not (is_marker or reading.is_overheard) and (
                self._may_be_misheard or not listed
            )
            if is_doubted and base is not None and at < _STREETS_RENUMBERED:
                yield from self._others(offer, base, here, bool(listed))

    def _house(
        self, street: Offer, house: House, cost: float, ranges: Mapping[int, Point | None]
    ) -> Offer:
        entry = street.entry if house.on_street is None else self._index.entry(house.on_street)
        said = street.reading.number
        offer = replace(
            street,
            kind="point" if house.point or not ranges.get(house.place) else "range",
            way=_written(house.number, entry),
            value=_written(said, street.entry),
            point=house.point or ranges.get(house.place),
            is_whole=True,
            detail=cost,
            district=house.district,
            streets=(entry.name,),
        )
        if "marker" in street.reading.used:
            value = f"{entry.name}, {self._parts['marker']}"
            return replace(offer, kind="marker", way=f"{entry.name}, {house.number}", value=value)
        return offer

    def _others(
        self, street: Offer, base: int, here: Sequence[House], is_listed: bool
    ) -> Iterator[Offer]:
        """Houses that the caller may have meant instead."""
        place = street.entry.id
        costs = {} if is_listed else {n: _SLIP + cost for n, cost in slips(base).items()}
        costs |= dict.fromkeys(sound_alike(base, self._spoken), _SOUND_ALIKE)
        rivals = [(h, costs[h.base]) for h in self._index.houses([place], costs) if not h.is_second]
        if not is_listed:
            rivals += [(house, _OTHER_SUFFIX) for house in here if not house.is_second]
            rivals += [(house, _NEXT_DOOR) for house in self._index.neighbours(place, base)]
        # An address is also filed under its longer keys, and once is enough.
        rivals = [each for each in rivals if each[1] == _OTHER_SUFFIX or each[0].key.isdecimal()]
        rivals.sort(key=lambda each: (each[1], abs(each[0].base - base)))
        for house, cost in rivals[:4]:
            ranges = {} if house.point else self._index.in_ranges([place], house.base)
            yield replace(self._house(street, house, cost, ranges), is_other=True)

    def _streets(self, text: str) -> dict[int, tuple[Entry, Fit]]:
        return {e.id: (e, fit) for e, fit in self._context.find(text) if e.kind == "street"}

    def _crossings(self, reading: Reading, streets: Found) -> Iterator[Offer]:
        firsts, seconds = {e.id: (e, fit) for e, fit in streets}, self._streets(reading.cross)
        for one, other, point in self._index.crossings(firsts, seconds):
            (street, fit), (cross, cross_fit) = firsts[one], seconds[other]
            joint = language_named(street.language).crossing
            way = f"{street.name} {joint} {cross.name}"
            # That the two meet bears out both names.
            both = Fit(max(fit.cost, cross_fit.cost) + min(fit.cost, cross_fit.cost) / 2)
            grade = Fit(0, max(fit.grade, cross_fit.grade))
            offer = Offer(street, reading, both + grade, "crossing", way, point, True)
            yield replace(offer, detail=-_CROSSES, streets=(street.name, cross.name))
        for cross, fit in list(seconds.values())[:2]:
            offer = Offer(cross, reading, fit, "street", cross.name, cross.point, False)
            yield replace(offer, detail=_CROSSES, is_other=True)

    def _with_cross_street(self, offers: list[Offer], reading: Reading) -> list[Offer]:
        """A cross street or a landmark beside the address tells streets of one name apart."""
        if "cross" in self._parts and "cross" not in reading.used and reading.number:
            crosses = self._streets(self._parts["cross"]).items()
            close = [place for place, (_, fit) in crosses if fit.cost < NOT_LISTED]
            met = self._index.crossings({offer.entry.id for offer in offers}, close)
            offers = _favouring(offers, {place for place, _, _ in met}, _CROSSES)
        if "landmark" in self._parts and "landmark" not in reading.used:
            found = self._context.find(self._parts["landmark"])
            streets = {entry.street for entry, fit in found if fit.cost < NOT_LISTED}
            offers = _favouring(offers, streets, _HAS_LANDMARK)
        return offers


def _favouring(offers: list[Offer], streets: set[int] | set[int | None], by: float) -> list[Offer]:
    return [replace(o, detail=o.detail - by) if o.entry.id in streets else o for o in offers]
