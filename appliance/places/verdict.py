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
BY_CROSSING = 1.5
SAME_PLACE_METRES = 400
SAME_TOWN_METRES = 3000
MOST_CANDIDATES = 6
_SHOWN = 3.5
_HOMOPHONE = 1.45
_NAME_FOR_NUMBER = 1.5  # how much worse a misheard name may fit, if its street has the number


@dataclass(frozen=True, slots=True)
class Verdict:
    match: Match
    chosen: Offer | None
    candidates: list[Offer]


def _is_same_place(one: Offer, other: Offer) -> bool:
    if one.label != other.label:
        return one.kind == other.kind == "town" and one.way == other.way and not other.point
    if one.point and other.point and one.kind != "street":
        reach = SAME_TOWN_METRES if "town" in (one.kind, other.kind) else SAME_PLACE_METRES
        return metres_between(one.point, other.point) <= reach
    return True


def _distinct(offers: Sequence[Offer], most: int) -> list[Offer]:
    kept: list[Offer] = []
    for offer in offers:
        if len(kept) < most and not any(_is_same_place(each, offer) for each in kept):
            kept.append(offer)
    return kept


def _is_trusted(offer: Offer) -> bool:
    allowance = offer.support + BY_CROSSING * (offer.kind == "crossing")
    doubt = max(0.0, offer.detail) if offer.is_whole else 0.0
    return offer.name.grade == Grade.SAME or offer.name.cost + doubt <= TRUSTED + allowance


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
        nearest = min((offer.name.cost + offer.town.cost for offer in possible), default=0)
        return [offer for offer in possible if offer.name.cost <= nearest + _NAME_FOR_NUMBER]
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
    if not _is_trusted(best) or (best.kind == "town" and not best.is_whole):
        return "none"
    if best.town.grade == Grade.CONTRARY or not _is_clear(best, rivals, lambda o: o.cost):
        return "ambiguous"
    if not best.is_whole or best.kind == "street":
        return "street_only"
    is_as_said = best.name.grade == best.town.grade == Grade.SAME
    return "exact" if is_as_said and _is_clear(best, rivals, lambda o: o.said_cost) else "near"


def _worth_showing(ranked: Sequence[Offer], contenders: Sequence[Offer]) -> list[Offer]:
    """Other houses on a likely street, and other streets that are nearly as likely."""
    best = min((offer.rank for offer in ranked if not offer.is_other), default=0)
    close = [offer for offer in contenders if offer.cost < contenders[0].cost + MARGIN]
    streets = {offer.entry for offer in close if _is_trusted(offer)}
    shown = [o for o in ranked if o.rank <= best + _SHOWN or (o.entry in streets and o.is_other)]
    # A street without the number is of little use while there are houses to offer.
    return sorted(shown, key=lambda offer: not offer.is_whole)


def _homophones(best: Offer, offers: Sequence[Offer]) -> list[Offer]:
    """A recognizer's choice between Kelly Street and Kelley Street is no evidence."""
    return [
        offer
        for offer in offers
        if offer.name.grade == Grade.ALIKE and offer.reading == best.reading and offer.is_whole
        if not offer.is_other and offer.said_cost <= best.said_cost + _HOMOPHONE
    ]


def decide(offers: Sequence[Offer], *, is_speech: bool = False) -> Verdict:
    ranked = sorted(offers, key=lambda offer: offer.rank)
    contenders = _distinct(sorted(_contenders(ranked), key=lambda o: o.cost), MOST_CANDIDATES)
    if is_speech and contenders and contenders[0].name.grade == Grade.SAME:
        contenders = _distinct(contenders + _homophones(contenders[0], ranked), MOST_CANDIDATES)
    match = _match(contenders[0], contenders[1:]) if contenders else "none"
    chosen = contenders[0] if match in ("exact", "near", "street_only") else None
    tied = [o for o in contenders if match != "none" and o.cost < contenders[0].cost + MARGIN]
    tied = [chosen] if chosen else sorted(tied, key=lambda offer: offer.rank)
    first = [offer for offer in tied if offer.is_whole]
    if any(o.reading.is_overheard and o.rank < tied[0].rank + _SHOWN for o in ranked if tied):
        first = [offer for offer in first if offer.kind != "street"]
    last = [offer for offer in tied if offer not in first][: MOST_CANDIDATES // 2]
    shown = [*first, *(o for o in _worth_showing(ranked, contenders) if o not in last)]
    shown = _distinct(shown, MOST_CANDIDATES - len(last))
    return Verdict(match, chosen, _distinct([*shown, *last], MOST_CANDIDATES))


def with_landmark(verdict: Verdict, landmarks: Sequence[Offer], *, has_number: bool) -> Verdict:
    """For "the library on Broadway", where the landmark is the finer of the two."""
    streets = {offer.entry.id for offer in verdict.candidates if offer.name.grade == Grade.SAME}
    on_street = decide([offer for offer in landmarks if offer.entry.street in streets])
    if on_street.chosen and not has_number:
        return on_street
    beside = decide(landmarks).chosen
    extra = on_street.candidates[:2] or ([beside] if beside else [])
    shown = (
        verdict.candidates + extra if has_number and verdict.chosen else extra + verdict.candidates
    )
    return Verdict(verdict.match, verdict.chosen, _distinct(shown, MOST_CANDIDATES + len(extra)))
