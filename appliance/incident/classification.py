"""The incident's type, urgency and situation frames."""

from collections.abc import Iterator, Mapping, Sequence
from typing import cast, get_args

from appliance.domain.assessment import (
    Evidence,
    Field,
    IncidentType,
    RunnerUp,
    Situation,
    Urgency,
)
from appliance.domain.findings import ISSUES, NEEDS
from appliance.incident.facts import Facts, alerts_holding
from appliance.incident.impression import Impression
from appliance.incident.rules import Rules

UNKNOWN = "unknown"
LEAST_PROBABILITY = 0.2  # below it the type is unknown
LEAD_TO_TAKE_OVER = 0.08  # keeps two likely classes from trading places at every turn
LEAST_RUNNER_UP = 0.05
SITUATION_THRESHOLD = 0.4
_URGENCIES: tuple[Urgency, ...] = get_args(Urgency)
Floor = tuple[Urgency | None, Sequence[Evidence]]


def steady_choice(probabilities: Mapping[str, float], held: str | None) -> str | None:
    best = max(probabilities, key=probabilities.__getitem__, default=None)
    if best is None or probabilities[best] < LEAST_PROBABILITY:
        return None
    lead = probabilities[best] - probabilities.get(held or "", 0.0)
    return held if held not in (None, UNKNOWN) and lead < LEAD_TO_TAKE_OVER else best


def type_probabilities(impression: Impression, facts: Facts, rules: Rules) -> dict[str, float]:
    """The tagger's, without the types that the facts rule out."""
    allowed = {
        kind: probability
        for kind, probability in impression.types.probabilities().items()
        if not facts.keys() & set(rules.types[kind].unless)
    }
    total = sum(allowed.values())
    return {kind: probability / total for kind, probability in allowed.items()}


def classify(
    held: str, impression: Impression, facts: Facts, rules: Rules
) -> tuple[str, IncidentType]:
    """The type's key among the rules, and the field to publish. `held` is the tagger's choice."""
    probabilities = type_probabilities(impression, facts, rules)
    kind, evidence = held, impression.evidence_for(held) if held != UNKNOWN else []
    confidence = probabilities.get(held, 0.0)
    for name, cause in impression.keywords.items():
        if keyword_type := rules.keywords[name].type:
            kind, evidence, confidence = keyword_type, [cause], 1.0
            break
    for name, causes in alerts_holding(facts, rules):
        alert = rules.alerts[name]
        if alert.type and kind in alert.replaces:
            confidence = sum(probabilities.get(each, 0.0) for each in (alert.type, *alert.replaces))
            kind, evidence = alert.type, causes
    published: dict[str, float] = {}
    for each, probability in probabilities.items():
        name = rules.published_name(each)
        published[name] = published.get(name, 0.0) + probability
    value = rules.published_name(kind)
    others = sorted(published.keys() - {value, UNKNOWN}, key=lambda name: -published[name])
    return kind, IncidentType(
        value=value,
        status="unknown" if kind == UNKNOWN else "heard",
        confidence=0.0 if kind == UNKNOWN else round(max(confidence, published.get(value, 0)), 3),
        evidence=evidence,
        code=rules.types[kind].code,
        runners_up=[
            RunnerUp(value=name, confidence=round(published[name], 3))
            for name in others[:3]
            if published[name] >= LEAST_RUNNER_UP
        ],
    )


def rate_urgency(
    held: str | None, impression: Impression, evidence: list[Evidence], floors: Sequence[Floor]
) -> Field[Urgency]:
    """Alerts, keywords and types raise the tagger's choice, and nothing lowers it."""
    options = [(level, 1.0, list(causes)) for level, causes in floors if level]
    if held:
        confidence = impression.urgencies.probabilities()[held]
        options.insert(0, (cast(Urgency, held), confidence, evidence))
    if not options:
        return Field[Urgency]()
    level, confidence, causes = min(options, key=lambda option: _URGENCIES.index(option[0]))
    return Field[Urgency](
        value=level, status="heard", confidence=round(confidence, 3), evidence=causes
    )


def situations(
    impression: Impression, facts: Facts, urgency: Urgency | None, place: str | None
) -> Iterator[Situation]:
    over, helped = "flag:over" in facts, "flag:helped" in facts
    for kind in (*NEEDS, *ISSUES):
        peak = impression.flags.get(kind)
        if peak is None or peak.probability < SITUATION_THRESHOLD:
            continue
        is_need = kind in NEEDS
        # A need outlasts the event that caused it, until help is there.
        ended = over and (helped or not is_need)
        # Told with a patient or a crime, another place is a hospital or where someone ran to.
        elsewhere = peak.other_place if is_need and kind != "med" else None
        yield Situation(
            type=kind,
            urgent=urgency in ("critical", "high") and not ended and not helped,
            status=("past" if is_need else "not_current") if ended else "current",
            resolution=("sufficient" if helped else "insufficient") if is_need else None,
            place=elsewhere or place,
            confidence=round(peak.probability, 3),
            evidence=[peak.evidence],
        )
