"""The place, the caller's name and the callback number, as they are said, read back and mended."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from rapidfuzz import fuzz

from appliance.domain.assessment import Evidence, Field
from appliance.domain.findings import PLACE_TAGS, Span, Tag
from appliance.domain.languages import Language, fold
from appliance.incident import fields, phone
from appliance.incident.exchange import PARTICULARS, ReadBack, Said
from appliance.incident.wording import covers, fuller

# A place has one of each of these. It may have two cross streets, towns or landmarks.
EXCLUSIVE: frozenset[Tag] = frozenset({"num", "street", "unit", "road", "marker", "phone"})
_ON_A_STREET: tuple[Tag, ...] = ("num", "unit")
_SPELLED: tuple[Tag, ...] = ("name", "street", "cross", "town")
LIKELY = 0.6
SURE = 0.75
CLEARLY_SURER = 0.25
UNANSWERED_DISCOUNT = 0.7
_UNKNOWN = Field[str]()


@dataclass(frozen=True, slots=True)
class Particulars:
    held: Mapping[Tag, Field[str]] = field(default_factory=dict)
    # For each correction of the place, the parts that it changed, as they were.
    corrected: Sequence[Mapping[Tag, str]] = ()
    offered_street: Span | None = None  # of an address that the caller has just denied
    last_named: Tag | None = None  # what a spelling most likely spells

    def __getitem__(self, tag: Tag) -> Field[str]:
        return self.held.get(tag, _UNKNOWN)

    def having(self, tag: Tag, value: Field[str]) -> "Particulars":
        return replace(self, held={**self.held, tag: value})

    def place(self) -> dict[Tag, str]:
        return {tag: value for tag in PLACE_TAGS if (value := self[tag].value)}


def _take(held: Field[str], span: Span, value: str | None = None) -> Field[str]:
    return fields.replaced(held, value or span.value, span.confidence, [span.evidence])


def _agreeing(held: Field[str], span: Span, language: Language) -> str | None:
    if held.value is None:
        return None
    if span.tag == "phone":
        return phone.fuller(held.value, span.value)
    if span.tag == "num" and span.value == held.value * 2:  # "nineteen, one nine"
        return held.value
    return fuller(held.value, span.value, language)


def _completes_address(state: Particulars, spans: Sequence[Span]) -> bool:
    """A number with its street outranks either one alone."""
    sure = {span.tag for span in spans if span.confidence > SURE}
    return {"num", "street"} <= sure and not {"num", "street"} <= state.place().keys()


def _hear(state: Particulars, span: Span, said: Said, language: Language) -> Field[str]:
    held = state[span.tag]
    if held.value is None:
        return _take(held, span)
    if agreed := _agreeing(held, span, language):
        return fields.repeated(held, agreed, span.confidence, [span.evidence])
    if span.tag in said.corrects and span.confidence > LIKELY:
        return _take(held, span)
    if any(covers(old, span.value, language) for old in held.superseded):
        return held
    if (
        span.tag == "landmark"
        and "," not in held.value
        and min(span.confidence, held.confidence) > SURE
    ):
        return fields.repeated(held, f"{held.value}, {span.value}", 0, [span.evidence])
    if (
        any(fuller(other, span.value, language) for other in held.alternatives)
        or span.confidence > held.confidence + CLEARLY_SURER
        or (span.tag in ("num", "street") and _completes_address(state, said.spans))
        or (
            span.tag == "num"
            and span.value.startswith(held.value)
            and len(held.value) < 3
            and span.adjoins
        )
        or (said.asked_for == "?where" and held.status == "conflicting")
    ):
        return _take(held, span)
    if span.tag in EXCLUSIVE and span.confidence > held.confidence - CLEARLY_SURER:
        return fields.disputed(held, [span.value], [span.evidence])
    return held


def _hear_name(state: Particulars, span: Span, said: Said, language: Language) -> Field[str]:
    held = state["name"]
    is_new = held.value and not _agreeing(held, span, language) and "name" not in said.corrects
    if is_new and held.value and span.confidence > SURE:
        is_asked = said.asked_for == "?name"
        if (
            " " not in held.value + span.value
            and held.confidence > SURE
            and (is_asked or span.adjoins)
        ):
            return fields.repeated(held, f"{held.value} {span.value}", 0, [span.evidence])
        is_fuller = " " in span.value and " " not in held.value
        if is_asked or is_fuller or held.confidence < SURE:
            return _take(held, span)
    if held.value and "name" in said.corrects and " " in held.value and " " not in span.value:
        return _take(held, span, _with_word(held.value, span.value, least=50) or span.value)
    return _hear(state, span, said, language)


def _with_word(text: str, word: str, least: int) -> str | None:
    """The text with this word in place of the one most like it."""
    words = text.split()
    likeness = [fuzz.ratio(fold(each), fold(word)) for each in words]
    at = likeness.index(max(likeness))
    if likeness[at] < least:
        return None
    spells_all = len(words) > 1 and fuzz.ratio(fold(text), fold(word)) > likeness[at]
    is_partial = len(word) < 0.7 * len(words[at])
    if not (spells_all or is_partial or fold(words[at]) == fold(word)):
        words[at] = word
    return " ".join(words)


def _spell(state: Particulars, span: Span, said: Said) -> Particulars:
    topic = "name" if said.asked_for == "?name" else state.last_named
    for tag in sorted(_SPELLED, key=lambda tag: tag != topic):
        value = state[tag].value
        if value and (mended := _with_word(value, span.value, 45 if tag == topic else 80)):
            return state.having(tag, fields.repeated(state[tag], mended, 0, [span.evidence]))
    name = state["name"]
    if topic != "name" or len(span.value) < 3 or " " in (name.value or ""):
        return state
    if name.value is None:
        return state.having("name", _take(name, span))
    full = f"{name.value} {span.value}"
    return state.having("name", fields.repeated(name, full, 0, [span.evidence]))


def _deny(state: Particulars, span: Span, language: Language) -> Particulars:
    for tag, held in state.held.items():
        others = [each for each in held.alternatives if not covers(each, span.value, language)]
        if held.value and fold(held.value) == fold(span.value):
            successor = next(iter(others), None)
            held = fields.replaced(
                held, successor, held.confidence, [*held.evidence, span.evidence]
            )
        elif others != held.alternatives:
            status = "conflicting" if others else "heard"
            held = fields.changed(held, [span.evidence], alternatives=others, status=status)
        state = state.having(tag, held)
    return state


def _noting_corrections(before: Particulars, after: Particulars) -> Particulars:
    old = {tag: value for tag, value in before.place().items() if value in after[tag].superseded}
    return replace(after, corrected=fields.recent([*after.corrected, old])) if old else after


def hear(state: Particulars, said: Said, language: Language, region: str) -> Particulars:
    after = state
    if state.offered_street and said.spans[0].tag in PLACE_TAGS:
        after = replace(after, offered_street=None)
        if [span.tag for span in said.spans] == ["num"] and "num" in said.corrects:  # "No, 14"
            street = _judge(state["street"], state.offered_street, None, None, explained=True)
            after = after.having("street", street)
    for span in said.spans:
        if span.tag == "person" and said.asked_for == "?name":
            span = replace(span, tag="name")
        if span.tag == "name":
            after = after.having("name", _hear_name(state, span, said, language))
        elif span.tag == "phone":
            corrects = "phone" in said.corrects
            after = after.having("phone", phone.hear(state["phone"], span, corrects, region))
        elif span.tag in PARTICULARS or span.tag == "age":
            after = after.having(span.tag, _hear(state, span, said, language))
        elif span.tag == "spell":
            after = _spell(after, span, said)
        elif span.tag == "wrong":
            after = _deny(after, span, language)
        if span.tag in (*_SPELLED, "person", "other", "landmark"):
            after = replace(after, last_named=span.tag)
    streets = (span for span in said.spans if span.tag == "street")
    if any(not _agreeing(after["street"], span, language) for span in streets):
        # A number or flat said with a street that was not taken must not join the one that is held.
        for tag in _ON_A_STREET:
            if after[tag].value != state[tag].value:
                after = after.having(tag, state[tag])
    return _noting_corrections(state, after)


def _judge(
    held: Field[str], span: Span, answer: Span | None, agreed: str | None, explained: bool
) -> Field[str]:
    reply = answer.tag if answer else None
    evidence: list[Evidence] = [span.evidence, *([answer.evidence] if answer else [])]
    if held.value is None:
        if reply == "yes":
            return fields.confirmed(_take(held, span), evidence)
        # A call-taker who gives a name unasked most often gives their own.
        if reply or span.tag == "name" or span.value in held.superseded:
            return held
        return fields.replaced(held, span.value, span.confidence * UNANSWERED_DISCOUNT, evidence)
    if reply == "no":
        return fields.disputed(held, [], evidence) if agreed and not explained else held
    if agreed:
        held = fields.changed(held, evidence, value=agreed)
        is_whole = span.tag != "phone" or len(span.value) >= len(agreed)
        return fields.confirmed(held, evidence) if reply == "yes" and is_whole else held
    if span.tag in EXCLUSIVE or reply == "yes":
        return fields.disputed(held, [span.value], evidence)
    return held


def read_back(state: Particulars, act: ReadBack, language: Language) -> Particulars:
    agreed = [_agreeing(state[span.tag], span, language) for span in act.spans]
    # A "no" is explained if some part was read back wrong; otherwise it doubts them all.
    explained = not all(agreed)
    for span, value in zip(act.spans, agreed, strict=True):
        state = state.having(span.tag, _judge(state[span.tag], span, act.answer, value, explained))
        if span.tag == "street" and state["street"].value is None:
            state = replace(state, offered_street=span)
    return state
