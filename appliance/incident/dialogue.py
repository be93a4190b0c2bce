"""The state of a call as a pure fold over its turns, and the assessment read from it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from appliance.domain.assessment import Alert, Assessment, Field, IncidentType, Keyword, Urgency
from appliance.domain.findings import Findings, Passage, Votes
from appliance.domain.languages import Language, language_named
from appliance.incident import classification, condition, particulars, phone
from appliance.incident.classification import UNKNOWN, Floor
from appliance.incident.condition import Condition
from appliance.incident.exchange import Act, Answered, Exchange, ReadBack, Said, follow
from appliance.incident.facts import Facts, alerts_holding, facts_of
from appliance.incident.impression import Impression, absorb
from appliance.incident.location import locate
from appliance.incident.particulars import Particulars
from appliance.incident.questions import next_questions
from appliance.incident.rules import Rules

SILENT = "silent_open_line"
TYPE_IS_A_FACT = 0.6  # above this probability


@dataclass(frozen=True, slots=True)
class Dialogue:
    """Its size is bounded however long the call."""

    languages: Votes = field(default_factory=Votes)
    language: str | None = None
    phone_region: str | None = None
    exchange: Exchange = field(default_factory=Exchange)
    particulars: Particulars = field(default_factory=Particulars)
    condition: Condition = field(default_factory=Condition)
    impression: Impression = field(default_factory=Impression)
    type: str = UNKNOWN
    urgency: str | None = None
    alerts: Mapping[str, Alert] = field(default_factory=dict)

    @property
    def wording(self) -> Language:
        return language_named(self.language)

    @property
    def region(self) -> str:
        return self.phone_region or self.wording.phone_region


def _apply(dialogue: Dialogue, acts: Iterable[Act]) -> Dialogue:
    known, state = dialogue.particulars, dialogue.condition
    for act in acts:
        match act:
            case Said():
                known = particulars.hear(known, act, dialogue.wording, dialogue.region)
                state = condition.hear(state, act.spans[0])
            case ReadBack():
                known = particulars.read_back(known, act, dialogue.wording)
            case Answered():
                state = condition.answer(state, act)
    return replace(dialogue, particulars=known, condition=state)


def _so_far(dialogue: Dialogue, rules: Rules) -> tuple[Dialogue, Facts]:
    settled = _apply(dialogue, dialogue.exchange.provisional())
    return settled, facts_of(settled.condition, settled.impression, rules)


def _hear(dialogue: Dialogue, passage: Passage, rules: Rules) -> Dialogue:
    exchange, acts = follow(dialogue.exchange, passage)
    impression = absorb(dialogue.impression, passage, dialogue.wording, rules)
    dialogue = replace(_apply(dialogue, acts), exchange=exchange, impression=impression)
    _, facts = _so_far(dialogue, rules)
    probabilities = classification.type_probabilities(impression, facts, rules)
    kind = classification.steady_choice(probabilities, dialogue.type) or UNKNOWN
    urgency = None
    if kind != UNKNOWN:
        urgency = classification.steady_choice(
            impression.urgencies.probabilities(), dialogue.urgency
        )
    if probabilities.get(kind, 0.0) > TYPE_IS_A_FACT:
        facts = {**facts, f"type:{kind}": impression.evidence_for(kind)}
    raised = dict(alerts_holding(facts, rules))
    for name, evidence in impression.keywords.items():
        if alert := rules.keywords[name].alert:
            raised.setdefault(alert, [evidence])
    new = {
        name: Alert(kind=name, evidence=raised[name])
        for name in raised
        if name not in dialogue.alerts
    }
    return replace(dialogue, type=kind, urgency=urgency, alerts={**dialogue.alerts, **new})


def advance(dialogue: Dialogue, findings: Findings, rules: Rules) -> Dialogue:
    languages, impression = dialogue.languages + findings.languages, dialogue.impression
    dialogue = replace(
        dialogue,
        languages=languages,
        language=next(iter(languages.probabilities()), None),
        phone_region=findings.phone_region or dialogue.phone_region,
        impression=replace(impression, types=impression.types + findings.hindsight),
    )
    for passage in findings.passages:
        dialogue = _hear(dialogue, passage, rules)
    return dialogue


def assess(dialogue: Dialogue, rules: Rules) -> Assessment:
    dialogue, facts = _so_far(dialogue, rules)
    impression, known, state = dialogue.impression, dialogue.particulars, dialogue.condition
    kind, incident_type = classification.classify(dialogue.type, impression, facts, rules)
    type_rule = rules.types[kind]
    alerts = [
        (rules.alerts[name], dialogue.alerts[name])
        for name in dialogue.alerts
        if name in rules.alerts
    ]
    floors: list[Floor] = [
        *((rule.urgency, alert.evidence) for rule, alert in alerts),
        *((rules.keywords[name].urgency, [words]) for name, words in impression.keywords.items()),
        (type_rule.urgency, incident_type.evidence),
    ]
    urgency = classification.rate_urgency(
        dialogue.urgency, impression, incident_type.evidence, floors
    )
    location = locate(known, dialogue.wording)
    services = [*type_rule.services, *(each for rule, _ in alerts for each in rule.services)]
    assessment = Assessment(
        language=dialogue.language,
        location=location,
        type=incident_type,
        urgency=urgency,
        caller_name=known["name"],
        callback=phone.callback(known["phone"], dialogue.region),
        age=known["age"],
        conscious=state.conscious,
        breathing=state.breathing,
        weapons=state.weapons,
        situations=list(
            classification.situations(impression, facts, urgency.value, location.value)
        ),
        alerts=list(dialogue.alerts.values()),
        keywords=[
            Keyword(name=name, evidence=[words]) for name, words in impression.keywords.items()
        ],
        services=list(dict.fromkeys(services)),
    )
    covered = impression.topics | ({"ongoing"} if "flag:over" in facts else set())
    questions = next_questions(assessment, state, type_rule.ask, covered, dialogue.wording)
    return assessment.model_copy(update={"questions": questions})


def as_silent_line(assessment: Assessment, rules: Rules) -> Assessment:
    """For a call whose audio arrives but holds no words from the caller. Only audio can tell."""
    rule = rules.types[SILENT]
    kind = IncidentType(
        value=rules.published_name(SILENT), status="heard", confidence=1, code=rule.code
    )
    urgency = Field[Urgency](value=rule.urgency, status="heard", confidence=1)
    return assessment.model_copy(
        update={"type": kind, "urgency": urgency, "services": rule.services}
    )
