"""Scores assessments against the corpus's expected results."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from statistics import fmean

from rapidfuzz import fuzz

from appliance.domain.assessment import Assessment
from appliance.domain.findings import PLACE_TAGS
from appliance.domain.languages import fold, language_named
from appliance.incident.wording import covers
from callbox_train.corpus import Call

_ALERTS = {
    "arrest": "possible_cardiac_arrest",
    "trapped": "person_trapped",
    "child": "child_at_risk",
}
_WAYS = (("street", "cross", "num"), ("road", "marker", "cross", "num"), ("landmark",), ("town",))
Comparison = Callable[[Call, str, str], bool]


def _holds(call: Call, found: str, wanted: str) -> bool:
    """All the wanted words, apart from the likes of "Street", in any inflection."""
    language = language_named(call.language)
    words = [word for word in wanted.split() if fold(word) not in language.street_words]
    return covers(found, " ".join(words) or wanted, language)


def _resembles(call: Call, found: str, wanted: str) -> bool:
    """As a recognizer may spell it: "Herrogate" for Harrowgate, but no other digits."""
    if _holds(call, found, wanted):
        return True
    digits_agree = set(re.findall(r"\d+", wanted)) <= set(re.findall(r"\d+", found))
    letters = (re.sub(r"\W", "", fold(text)) for text in (found, wanted))
    return digits_agree and fuzz.partial_ratio(*letters) >= 65


def _location_is_right(call: Call, result: Assessment, holds: Comparison) -> bool:
    """It holds the parts that say where to go, and no other house number."""
    parts = next(
        group for group in (*_WAYS, PLACE_TAGS) if group[0] in call.expected or group is PLACE_TAGS
    )
    if "num" in call.expected and "street" in call.expected:
        parts = ("num", "street")
    wanted = [call.expected[part] for part in parts if part in call.expected]
    number = result.location.parts.get("num", "").replace(" ", "").lower()
    same_number = number == call.expected.get("num", "").replace(" ", "").lower()
    return same_number and all(holds(call, result.location.value or "", each) for each in wanted)


def _found(name: str, wanted: bool, given: bool, right: bool) -> Iterator[tuple[str, bool]]:
    if wanted:
        yield f"{name} recall", given and right
    if given:
        yield f"{name} precision", wanted and right


def checks(call: Call, result: Assessment) -> Iterator[tuple[str, bool]]:
    """Each check that applies to the call, and whether it passed."""
    expected = call.expected
    yield "type", result.type.value == call.type
    yield (
        "type in top 3",
        call.type in (result.type.value, *(each.value for each in result.type.runners_up[:2])),
    )
    if call.type != "unknown":
        yield "urgency", result.urgency.value == call.urgency
    yield "language", result.language == call.language

    name, has_name = result.caller_name.value or "", "name" in expected
    place, has_place = result.location.value, bool(expected.keys() & set(PLACE_TAGS))
    for suffix, holds in (("", _holds), (" by sound", _resembles)):
        wanted = expected.get("name", "")
        same_name = holds(call, name, wanted) and holds(call, wanted, name)
        yield from _found(f"name{suffix}", has_name, bool(name), same_name)
        same_place = _location_is_right(call, result, holds)
        yield from _found(f"location{suffix}", has_place, bool(place), same_place)
    yield "nothing invented", not (name and not has_name) and not (place and not has_place)
    if place:
        yield "location undisputed", result.location.status != "conflicting"
    digits = re.sub(r"\D", "", expected.get("phone", ""))
    yield from _found(
        "callback", bool(digits), bool(result.callback.value), result.callback.value == digits
    )

    for key, value in (
        ("breathing", result.breathing.value),
        ("conscious", result.conscious.value),
    ):
        yield from _found(
            key, key in expected, value is not None, str(value).lower() == expected.get(key)
        )
    armed = expected.get("weapons", "none") != "none"
    yield from _found("weapon", armed, bool(result.weapons.value), True)
    raised = {alert.kind for alert in result.alerts}
    for flag, kind in _ALERTS.items():
        measure = "sensitivity" if call.flags[flag] else "specificity"
        yield f"{flag} {measure}", (kind in raised) == call.flags[flag]


class Tally:
    def __init__(self, results: Sequence[tuple[Call, Assessment]]) -> None:
        outcomes = [outcome for call, result in results for outcome in checks(call, result)]
        self.tried = Counter(name for name, _ in outcomes)
        typed = [(call.type, each.type) for call, each in results if each.type.status != "unknown"]
        # A calibrated classifier is as often right as it is sure.
        self.overconfidence = fmean(got.confidence - (got.value == kind) for kind, got in typed)
        self.passed = Counter(name for name, passed in outcomes if passed)

    def figures(self) -> dict[str, str]:
        rates = {name: self.passed[name] / count for name, count in self.tried.items()}
        figures = {"type overconfidence": f"{self.overconfidence:+.3f}"}
        for name in sorted(rates):
            subject, _, measure = name.rpartition(" ")
            if measure == "recall":
                precision, recall = rates.get(f"{subject} precision", 0.0), rates[name]
                f1 = 2 * precision * recall / (precision + recall or 1)
                figures[f"{subject} F1"] = f"{f1:.3f} of {self.tried[name]}"
            elif measure != "precision":
                figures[name] = f"{self.passed[name]}/{self.tried[name]} {rates[name]:.1%}"
        return figures
