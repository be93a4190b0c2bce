"""Breathing, consciousness and weapons, from statements and from answers."""

from dataclasses import dataclass, field, replace

from appliance.domain.assessment import Evidence, Field
from appliance.domain.findings import ANY_WEAPON, Span
from appliance.incident import fields
from appliance.incident.exchange import Answered

_KIND_OF_WEAPON = {"shotgun": "gun", "rifle": "gun"}


@dataclass(frozen=True, slots=True)
class Condition:
    breathing: Field[bool] = field(default_factory=Field[bool])
    conscious: Field[bool] = field(default_factory=Field[bool])
    weapons: Field[list[str]] = field(default_factory=Field[list[str]])
    gasping: tuple[Evidence, ...] = ()
    breathing_normally: Field[bool] = field(default_factory=Field[bool])


def _state(held: fields.F, value: object, confidence: float, evidence: list[Evidence]) -> fields.F:
    change = fields.repeated if held.value == value else fields.replaced
    return change(held, value, confidence, evidence)


def _is_kind_of(weapon: str, kind: str) -> bool:
    return kind in (weapon, _KIND_OF_WEAPON.get(weapon), ANY_WEAPON)


def _with_weapon(
    held: Field[list[str]], weapon: str, confidence: float, evidence: list[Evidence]
) -> Field[list[str]]:
    known = held.value or []
    if not any(_is_kind_of(each, weapon) for each in known):
        known = fields.recent([*(each for each in known if not _is_kind_of(weapon, each)), weapon])
    change = fields.repeated if held.value else fields.replaced
    return change(held, known, confidence, evidence)


def _without_weapon(
    held: Field[list[str]], kind: str, confidence: float, evidence: list[Evidence]
) -> Field[list[str]]:
    """Denying a gun does not say that there is no knife."""
    left = [each for each in held.value or [] if not _is_kind_of(each, kind)]
    if kind != ANY_WEAPON and left == (held.value or []):
        return held
    if kind == ANY_WEAPON and held.value:  # used a moment ago and now denied: someone must ask
        return fields.disputed(held, [[]], evidence)
    return _state(held, left or ([] if kind == ANY_WEAPON else None), confidence, evidence)


def hear(state: Condition, span: Span) -> Condition:
    how = (span.confidence, [span.evidence])
    match span.tag:
        case "br+" | "br-":
            return replace(state, breathing=_state(state.breathing, span.tag == "br+", *how))
        case "br~":
            return replace(state, gasping=(span.evidence,))
        case "con+" | "con-":
            return _with_conscious(state, _state(state.conscious, span.tag == "con+", *how))
        case "weapon":
            return replace(state, weapons=_with_weapon(state.weapons, span.value, *how))
        case "noweapon":
            return replace(state, weapons=_without_weapon(state.weapons, span.value, *how))
        case _:
            return state


def _with_conscious(state: Condition, conscious: Field[bool]) -> Condition:
    return replace(state, conscious=conscious, gasping=() if conscious.value else state.gasping)


def _meaning(act: Answered) -> bool | None:
    """Whether the answer says breathing, conscious or armed. None if it could say either."""
    agrees = act.answer.tag == "yes"
    if not act.question.tag.startswith("?n"):
        return agrees
    if act.question.negated:  # "He's not breathing?" "No" is no, but "Yes" may be either
        return None if agrees else False
    return not agrees


def _answer_vital(held: Field[bool], act: Answered, confidence: float) -> Field[bool]:
    meaning = _meaning(act)
    if meaning is None and held.value is False:
        return fields.confirmed(held, act.evidence)
    if meaning is None:
        return fields.disputed(fields.replaced(held, None, 0, []), [False, True], act.evidence)
    if meaning == held.value:
        return fields.confirmed(held, act.evidence)
    return fields.replaced(held, meaning, confidence, act.evidence)


def answer(state: Condition, act: Answered) -> Condition:
    if act.answer.tag == "unsure":
        return state
    confidence = min(act.question.confidence, act.answer.confidence)
    match act.question.tag:
        case "?br" | "?nbr":
            return replace(state, breathing=_answer_vital(state.breathing, act, confidence))
        case "?con" | "?ncon":
            return _with_conscious(state, _answer_vital(state.conscious, act, confidence))
        case "?brok":
            normally = _answer_vital(state.breathing_normally, act, confidence)
            state = replace(state, breathing_normally=normally)
            if not normally.value:
                return state
            breathing = _state(state.breathing, True, confidence, act.evidence)
            return replace(state, breathing=breathing, gasping=())
        case "?weapon" | "?nweapon" if (armed := _meaning(act)) is not None:
            change = _with_weapon if armed else _without_weapon
            weapons = change(state.weapons, act.question.value, confidence, act.evidence)
            return replace(state, weapons=weapons)
        case "?nweapon" if state.weapons.value is None:
            unclear = fields.disputed(state.weapons, [[], [act.question.value]], act.evidence)
            return replace(state, weapons=unclear)
        case _:
            return state
