"""Decides how far the best offer can be trusted. When in doubt it offers, and does not choose."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from appliance.domain.assessment import Match
from appliance.domain.places import metres_between
from appliance.places.likeness import INFLECTED, Grade
from appliance.places.offers import Offer
from appliance.places.readings import Reading

MARGIN = 2.0  # by which the best must beat the next
MISHEARD_MARGIN = 1.0
TRUSTED = 3.6  # the cost up to which a misheard name is taken for the site's
PER_DIGIT = 0.5  # few streets have a long number, so having it bears the name out
BY_CROSSING = 1.5
SAME_PLACE_METRES = 400
MOST_CANDIDATES = 6


@dataclass(frozen=True, slots=True)
class Verdict:
    match: Match
    chosen: Offer | None
    candidates: list[Offer]


def _is_same_place(one: Offer, other: Offer) -> bool:
    if one.label != other.label:
        return one.kind == other.kind == "town" and one.way == other.way and not other.point
    if one.point and other.point and one.kind != "street":
        return metres_between(one.point, other.point) <= SAME_PLACE_METRES
    return True


def _distinct(offers: Sequence[Offer], most: int) -> list[Offer]:
    kept: list[Offer] = []
    for offer in offers:
        if len(kept) < most and not any(_is_same_place(each, offer) for each in kept):
            kept.append(offer)
    return kept


def _is_trusted(offer: Offer) -> bool:
    digits = sum(map(str.isdecimal, offer.reading.number)) if offer.is_whole else 0
    allowance = PER_DIGIT * min(digits, 4) + BY_CROSSING * (offer.kind == "crossing")
    return offer.name.grade == Grade.SAME or offer.name.cost <= TRUSTED + allowance


def _explains(offer: Offer) -> tuple[int, bool]:
    return len(offer.reading.used), offer.is_whole


def _contenders(offers: Sequence[Offer]) -> list[Offer]:
    """A name that the site has is never given up for another that merely has the number."""
    possible = [o for o in offers if not o.is_other and o.name.grade != Grade.CONTRARY]
    if crossings := [o for o in possible if o.kind == "crossing" and _is_trusted(o)]:
        possible = crossings
    same = [offer for offer in possible if offer.name.grade == Grade.SAME]
    same = [offer for offer in same if offer.town.grade != Grade.CONTRARY] or same
    if not same:
        return possible
    closest: dict[Reading, float] = {}
    for offer in same:
        closest[offer.reading] = min(offer.name.cost, closest.get(offer.reading, offer.name.cost))
    # "Broadway" is Broadway, not Broadway Court with its type unsaid.
    same = [offer for offer in same if offer.name.cost < closest[offer.reading] + INFLECTED / 2]
    fullest = max(map(_explains, same))
    return [offer for offer in same if _explains(offer) == fullest]


def _is_clear(best: Offer, rivals: Sequence[Offer], cost: Callable[[Offer], float]) -> bool:
    margin = MARGIN if best.name.grade == Grade.SAME else MISHEARD_MARGIN
    return all(cost(rival) - cost(best) >= margin for rival in rivals)


def _match(best: Offer, rivals: Sequence[Offer]) -> Match:
    if not _is_trusted(best):
        return "none"
    if best.town.grade == Grade.CONTRARY or not _is_clear(best, rivals, lambda o: o.cost):
        return "ambiguous"
    if not best.is_whole or best.kind == "street":
        return "street_only"
    is_as_said = best.name.grade == best.town.grade == Grade.SAME
    return "exact" if is_as_said and _is_clear(best, rivals, lambda o: o.said_cost) else "near"


def decide(offers: Sequence[Offer]) -> Verdict:
    ranked = sorted(offers, key=lambda offer: offer.rank)
    contenders = _distinct(sorted(_contenders(ranked), key=lambda o: o.cost), MOST_CANDIDATES)
    match = _match(contenders[0], contenders[1:]) if contenders else "none"
    chosen = contenders[0] if match in ("exact", "near", "street_only") else None
    # A street without the number is no use to a dispatcher while there are houses to offer.
    ranked.sort(key=lambda offer: not offer.is_whole)
    if match == "ambiguous":
        first = [offer for offer in contenders if offer.cost < contenders[0].cost + MARGIN]
        first = sorted((offer for offer in first if offer.is_whole), key=lambda offer: offer.rank)
    else:
        first = [chosen] if chosen and chosen.is_whole else []
    if first and first[0].name.grade == Grade.SAME:
        ranked = [offer for offer in ranked if offer.cost <= first[0].cost + 2 * MARGIN]
    last = [] if first or match == "none" else contenders[: 1 if chosen else 2]
    shown = [*first, *(offer for offer in ranked if offer not in last)]
    return Verdict(
        match,
        chosen,
        _distinct([*_distinct(shown, MOST_CANDIDATES - len(last)), *last], MOST_CANDIDATES),
    )
