"""Sets what was said beside what is known without words: a call box's place, the network's data."""

import re
from collections.abc import Sequence

import phonenumbers

from appliance.config import CallBox
from appliance.domain.assessment import Callback
from appliance.domain.incident import CallbackNumber, Network, Whereabouts
from appliance.domain.places import Place, Point, metres_between

_SAME_PLACE_METRES = 50
_USUAL_RADIUS_METRES = 1000  # of a network fix that states none


def find_call_box(
    boxes: Sequence[CallBox], sources: Sequence[str], number: str | None
) -> CallBox | None:
    """A number names one box more surely than a source, and `sources` come surest first."""
    by_number = (box for box in boxes if box.number and number and _same_number(box.number, number))
    by_source = (box for name in sources for box in boxes if (box.source or "").lower() == name)
    return next(by_number, None) or next(by_source, None)


def callback(spoken: Callback, network: Network | None) -> CallbackNumber:
    """A number that the caller gives comes first: it may be a better one than the line's."""
    if not (network and network.number):
        return CallbackNumber(**dict(spoken))
    digits = re.sub(r"\D", "", network.number)
    if spoken.value is None:
        return CallbackNumber(value=digits, status="heard", confidence=1, source="network")
    others = [] if _same_number(spoken.value, network.number) else [digits]
    return CallbackNumber(**dict(spoken) | {"alternatives": [*spoken.alternatives, *others]})


def at_call_box(spoken: Place, box: Place) -> Whereabouts:
    fixed = dict(box) | {"source": "call_box", "heard": spoken.heard, "evidence": spoken.evidence}
    fixed |= {"status": "confirmed", "confidence": 1}
    if spoken.value and not _agree(spoken, box, _SAME_PLACE_METRES):
        fixed |= {"status": "conflicting", "alternatives": [spoken.value, *spoken.alternatives]}
    return Whereabouts(**fixed)


def with_network(spoken: Place, network: Network, given: Place) -> Whereabouts:
    """The network says where the phone is, which need not be where the incident is."""
    if spoken.value is None:
        extra = {"source": "network", "status": "heard", "confidence": 0.5, "heard": None}
        return Whereabouts(**dict(given) | extra)
    reach: float = _SAME_PLACE_METRES
    if network.point:
        reach += network.radius_metres or _USUAL_RADIUS_METRES
    comparable = network.address or point_of(spoken)
    if comparable and not _agree(spoken, given, reach):
        beside = {"status": "conflicting", "alternatives": [*spoken.alternatives, given.value]}
        return Whereabouts(**dict(spoken) | beside)
    return Whereabouts(**dict(spoken))


def _agree(spoken: Place, known: Place, metres: float) -> bool:
    said, fixed = _words(spoken.value), _words(known.value)
    if said <= fixed or fixed <= said or (spoken.address and spoken.address == known.address):
        return True
    numbers = [{word for word in words if word[0].isdigit()} for words in (said, fixed)]
    if known.address and all(numbers) and numbers[0].isdisjoint(numbers[1]):
        return False  # the house next door is close, and still the wrong house
    if spoken.kind == "street" and set(spoken.streets) & set(known.streets):
        return True
    one, other = point_of(spoken), point_of(known)
    return bool(one and other and metres_between(one, other) <= metres)


def point_of(place: Place) -> Point | None:
    if place.latitude is None or place.longitude is None:
        return None
    return place.latitude, place.longitude


def _words(text: str | None) -> set[str]:
    return set(re.findall(r"\w+", (text or "").casefold()))


def _same_number(one: str, other: str) -> bool:
    """With or without the country's code, but never by a short extension alone."""
    digits = [re.sub(r"\D", "", number) for number in (one, other)]
    if min(map(len, digits)) < 7:
        return digits[0] == digits[1]
    return phonenumbers.is_number_match(one, other) >= phonenumbers.MatchType.SHORT_NSN_MATCH
