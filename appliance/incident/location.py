"""Puts the parts of a place together as one published field."""

from collections.abc import Mapping

from appliance.domain.assessment import Location, Status
from appliance.domain.findings import PLACE_TAGS, Tag
from appliance.domain.languages import Language
from appliance.incident import fields
from appliance.incident.particulars import Particulars

# The first of these groups that is present says where to go; the rest add detail.
_LOCATING: tuple[tuple[Tag, ...], ...] = (
    ("num", "street"), ("num", "road"), ("street", "cross"), ("road", "marker"), ("road", "cross"),
    ("street",), ("road",), ("landmark",), ("cross",), ("marker",), ("town",),
)  # fmt: skip


def _locating(parts: Mapping[Tag, str]) -> tuple[Tag, ...]:
    return next((group for group in _LOCATING if all(tag in parts for tag in group)), ())


def describe(parts: Mapping[Tag, str], language: Language) -> str | None:
    """None where the parts locate nothing, as a house number alone does not."""
    if not _locating(parts):
        return None
    rest = dict(parts)
    way = rest.pop("street", None) or rest.pop("road", "")
    if "num" in rest:
        way = language.address.format(num=rest.pop("num"), street=way).strip()
    if way and "cross" in rest and "num" not in parts:
        way = f"{way} {language.crossing} {rest.pop('cross')}"
    order: tuple[Tag, ...] = ("unit", "road", "marker", "cross", "landmark", "town")
    return ", ".join(filter(None, [way, *(rest.get(tag) for tag in order)]))


def locate(state: Particulars, language: Language) -> Location:
    parts = state.place()
    value = describe(parts, language)

    def variants(changes: list[Mapping[Tag, str]]) -> list[str]:
        described = (describe({**parts, **change}, language) for change in changes)
        return fields.recent(each for each in described if each and each != value)

    superseded = variants(list(state.corrected))
    named = {str(tag): text for tag, text in parts.items()}
    if value is None:
        return Location(superseded=superseded, parts=named)
    essential = [state[tag] for tag in _locating(parts)]
    rivals = {tag: state[tag].alternatives[-1] for tag in parts if state[tag].alternatives}
    status: Status = "heard"
    if any(state[tag].status == "conflicting" for tag in parts):
        status = "conflicting"
    elif all(part.status == "confirmed" for part in essential):
        status = "confirmed"
    confidence = min(part.confidence for part in essential) / (2 if status == "conflicting" else 1)
    cited = [each for tag in PLACE_TAGS if tag in parts for each in state[tag].evidence]
    return Location(
        value=value,
        status=status,
        confidence=round(confidence, 3),
        evidence=list(dict.fromkeys(cited)),
        superseded=superseded,
        alternatives=variants([rivals]),
        parts=named,
    )
