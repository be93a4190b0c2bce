"""The facts that alert rules and type rules are written in, each with the words behind it."""

from collections.abc import Iterator, Mapping, Sequence

from appliance.domain.assessment import Evidence
from appliance.incident.condition import Condition
from appliance.incident.impression import Impression
from appliance.incident.rules import Rules

Facts = Mapping[str, Sequence[Evidence]]


def facts_of(condition: Condition, impression: Impression, rules: Rules) -> Facts:
    """The dialogue adds `type:NAME` once it is fairly sure."""
    breathing, conscious, normally = (
        condition.breathing, condition.conscious, condition.breathing_normally,
    )  # fmt: skip
    # Gasps in someone who has collapsed are what callers take for breathing.
    in_doubt = bool(condition.gasping) or normally.value is False
    candidates = {
        "breathing": (breathing.value is True and not in_doubt, breathing.evidence),
        "not_breathing": (breathing.value is False, breathing.evidence),
        "breathing_unclear": (breathing.status == "conflicting", breathing.evidence),
        "abnormal_breathing": (normally.value is False, normally.evidence),
        "gasping": (bool(condition.gasping), list(condition.gasping)),
        "conscious": (conscious.value is True, conscious.evidence),
        "unconscious": (conscious.value is False, conscious.evidence),
        "weapon": (bool(condition.weapons.value), condition.weapons.evidence),
    }
    for flag, threshold in rules.flag_thresholds.items():
        if peak := impression.flags.get(flag):
            candidates[f"flag:{flag}"] = (peak.probability > threshold, [peak.evidence])
    return {name: evidence for name, (holds, evidence) in candidates.items() if holds}


def alerts_holding(facts: Facts, rules: Rules) -> Iterator[tuple[str, list[Evidence]]]:
    for kind, alert in rules.alerts.items():
        for rule in alert.rules:
            if facts.keys() >= set(rule.all) and not facts.keys() & set(rule.unless):
                yield kind, [each for fact in rule.all for each in facts[fact]]
                break
