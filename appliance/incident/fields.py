"""The few ways in which a field changes. Each keeps its history short, so cost stays flat."""

from collections.abc import Iterable
from typing import Any, TypeVar

from appliance.domain.assessment import Evidence, Field

T = TypeVar("T")
F = TypeVar("F", bound=Field[Any])
KEPT = 6


def recent(items: Iterable[T]) -> list[T]:
    """The last few, without repeats."""
    kept: list[T] = []
    for item in items:
        if item not in kept:
            kept.append(item)
    return kept[-KEPT:]


def changed(field: F, evidence: Iterable[Evidence] = (), **changes: object) -> F:
    cited = [*field.evidence, *evidence]
    # The first words are those that the value came from; the rest only bear on it.
    return field.model_copy(
        update={"evidence": recent([*cited[:1], *cited[1:][1 - KEPT :]]), **changes}
    )


def replaced(field: F, value: object, confidence: float, evidence: Iterable[Evidence]) -> F:
    history = [old for old in (*field.superseded, field.value) if old not in (None, value)]
    known = value is not None
    return field.model_copy(
        update={
            "value": value,
            "status": "heard" if known else "unknown",
            "confidence": round(confidence, 3) if known else 0.0,
            "evidence": recent(evidence),
            "superseded": recent(history),
            "alternatives": [],
        }
    )


def repeated(field: F, value: object, confidence: float, evidence: Iterable[Evidence]) -> F:
    """The caller says it again, perhaps more fully. That settles a conflict."""
    status = "confirmed" if field.status == "confirmed" and value == field.value else "heard"
    confidence = round(max(confidence, field.confidence), 3)
    return changed(
        field, evidence, value=value, status=status, confidence=confidence, alternatives=[]
    )


def confirmed(field: F, evidence: Iterable[Evidence]) -> F:
    """On a mixed channel, nobody knows who agreed with whom."""
    evidence = list(evidence)
    certain = all(each.speaker != "unknown" for each in evidence)
    return changed(field, evidence, status="confirmed" if certain else "heard", alternatives=[])


def disputed(field: F, others: Iterable[object], evidence: Iterable[Evidence]) -> F:
    alternatives = recent([*field.alternatives, *others])
    return changed(field, evidence, status="conflicting", alternatives=alternatives)
