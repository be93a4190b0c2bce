"""What the call-taker has yet to learn, in the order of need."""

from collections.abc import Iterator, Sequence
from typing import Any

from appliance.domain.assessment import Assessment, Field, Question
from appliance.domain.languages import Language
from appliance.incident.condition import Condition

_FINDS_THE_DOOR = {"num", "cross", "landmark", "marker"}


def _open_keys(
    known: Assessment, condition: Condition, topics: Sequence[str], covered: frozenset[str]
) -> Iterator[tuple[str, bool]]:
    """Each key, and whether the answer given was unclear."""

    def unless_known(key: str, field: Field[Any], wanted: bool) -> Iterator[tuple[str, bool]]:
        if field.status == "conflicting" or (wanted and field.status == "unknown"):
            yield key, field.status == "conflicting"

    location = known.location
    if location.value is None:
        yield "where", False
    elif location.status == "conflicting":
        yield "confirm_where", True
    elif not location.parts.keys() & _FINDS_THE_DOOR:
        yield "house_number" if "street" in location.parts else "where", False
    yield from unless_known("callback", known.callback, True)
    yield from unless_known("what", known.type, True)
    if "ongoing" in topics and "ongoing" not in covered:
        yield "ongoing", False
    yield from unless_known("weapons", known.weapons, "weapons" in topics)
    yield from unless_known("conscious", known.conscious, "conscious" in topics)
    yield from unless_known("breathing", known.breathing, "breathing" in topics)
    breathes_unconscious = known.conscious.value is False and known.breathing.value is True
    yield from unless_known(
        "breathing_normally", condition.breathing_normally, breathes_unconscious
    )
    if "how_many" in topics and "how_many" not in covered:
        yield "how_many", False
    yield from unless_known("who", known.caller_name, True)


def next_questions(
    known: Assessment,
    condition: Condition,
    topics: Sequence[str],
    covered: frozenset[str],
    language: Language,
) -> list[Question]:
    """An unclear answer is asked about first."""
    keys = sorted(_open_keys(known, condition, topics, covered), key=lambda key: not key[1])
    return [Question(key=key, text=language.questions[key], again=again) for key, again in keys]
