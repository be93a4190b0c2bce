"""Weighs a place against the rest of the call: its town, other places named, the network's fix."""

import math
from collections.abc import Sequence

from appliance.domain.places import Point, metres_between
from appliance.places.index import Entry, Index
from appliance.places.lexicon import Lexicon, words_of
from appliance.places.likeness import Fit, Grade, Heard
from appliance.places.names import parse_name
from appliance.places.readings import LONGEST_PART, trimmings

OFFERED = 11.0  # the cost beyond which a name is not worth showing
_SHORTLIST = 40  # names that are compared in full
_QUICK_SHORTLIST = 6  # where only a close fit is of use
_TOWN_MISHEARD = 4.0
_OTHER_TOWN = Fit(3.0, Grade.CONTRARY)
_OTHER_DISTRICT = Fit(2.5)  # callers and registers draw these borders differently
_UNMENTIONED = 1.0  # too little to settle anything: the greeting names a town too
_FIX_METRES = 1500  # a cell's reach; nearer than this, distance says little
_PER_DOUBLING = 1.2
_FURTHEST = 5.0
_MOST_MENTIONS = 6


def _key(text: str) -> str:
    return "".join(words_of(text))


class Context:
    """Lives for one look-up."""

    def __init__(
        self,
        index: Index,
        spoken: Lexicon,
        town: str,
        mentioned: Sequence[str],
        near: Point | None,
    ) -> None:
        self._index = index
        self._spoken = spoken
        self._near = near
        self._found: dict[tuple[str, int | None, bool], list[tuple[Entry, Fit]]] = {}
        self._town_was_said = bool(town.strip())
        self.areas = self._areas(town.split(",")[:_MOST_MENTIONS], _TOWN_MISHEARD)
        recent = list(dict.fromkeys(mentioned))[-_MOST_MENTIONS:] if index.town_count > 1 else []
        self._mentioned = {
            entry.town
            for text in recent
            for entry, fit in self.find(text, quick=True)
            if fit.grade == Grade.SAME
        }

    def find(
        self, text: str, base: int | None = None, *, quick: bool = False
    ) -> list[tuple[Entry, Fit]]:
        """The site's names that the text may be, best first. A house number widens the search."""
        if (key := (text, base, quick)) not in self._found:
            also = self._index.having(base) if base and not quick else set()
            most = _QUICK_SHORTLIST if quick else _SHORTLIST
            best: dict[Entry, Fit] = {}
            for lexicon in self._index.lexicons if len(text) <= LONGEST_PART else ():
                for left, trimming in trimmings(text, lexicon, self._spoken):
                    if not (name := parse_name(left, lexicon)).words:
                        continue
                    heard = Heard(name, lexicon, self._spoken, trimmed=trimming.cost > 0)
                    for entry, fit in self._index.search(heard, lexicon, OFFERED, most, also):
                        best[entry] = min(fit + trimming, best.get(entry, Fit(math.inf)))
            self._found[key] = sorted(best.items(), key=lambda item: (item[1], item[0].id))
        return self._found[key]

    def _areas(self, texts: Sequence[str], limit: float) -> dict[Entry, Fit]:
        areas: dict[Entry, Fit] = {}
        for text in filter(str.strip, texts):
            found = [
                (entry, fit)
                for entry, fit in self.find(text)
                if entry.kind in ("town", "district")
                and fit.grade != Grade.CONTRARY
                and fit.cost <= limit
            ]
            areas |= {entry: fit for entry, fit in found if fit.cost <= found[0][1].cost + 0.5}
            if not found and len(words := text.split()) in (2, 3, 4):  # "Olomouc Povel"
                same = (self._areas([word], 0.5) for word in words)
                areas |= {entry: fit for each in same for entry, fit in each.items()}
        return areas

    def town(self, entry: Entry, district: str = "") -> Fit:
        """How well the town that was said fits. A file that names no towns cannot tell."""
        if not self._town_was_said or not entry.town:
            return Fit(0)
        here = {area: fit for area, fit in self.areas.items() if area.town == entry.town}
        if not here:
            return _OTHER_TOWN
        fit = Fit(0, min(fit.grade for fit in here.values()))
        districts = {_key(area.name) for area in here if area.kind == "district"}
        is_elsewhere = (
            district and districts - {_key(entry.town)} and _key(district) not in districts
        )
        return fit + _OTHER_DISTRICT if is_elsewhere else fit

    def circumstance(self, entry: Entry, point: Point | None) -> float:
        """What is not the caller's word for the place, and so can never make a match exact."""
        cost = _UNMENTIONED * bool(self._mentioned and entry.town not in self._mentioned)
        if self._near and (point := point or entry.point):
            reach = max(1.0, metres_between(self._near, point) / _FIX_METRES)
            cost += min(_FURTHEST, _PER_DOUBLING * math.log2(reach))
        return cost
