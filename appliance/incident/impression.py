"""What the call as a whole is about: the classifiers' scores and the site's keywords, so far."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import accumulate

from appliance.domain.assessment import Evidence
from appliance.domain.findings import PLACE_TAGS, Passage, Votes
from appliance.domain.languages import Language, fold
from appliance.incident.rules import Rules

TELLING_PASSAGES = 5
LONGEST_QUOTE = 400
KEYWORD_LOOK_BACK = 60  # characters: a pause may split a phrase over two turns


@dataclass(frozen=True, slots=True)
class Peak:
    """The passage that spoke most for a flag."""

    probability: float
    evidence: Evidence
    other_place: str | None  # named there, if the incident's own place was not


@dataclass(frozen=True, slots=True)
class Impression:
    types: Votes = field(default_factory=Votes)
    urgencies: Votes = field(default_factory=Votes)
    telling: tuple[Passage, ...] = ()
    flags: Mapping[str, Peak] = field(default_factory=dict)
    keywords: Mapping[str, Evidence] = field(default_factory=dict)
    topics: frozenset[str] = frozenset()
    last_words: str = ""

    def evidence_for(self, kind: str) -> list[Evidence]:
        ranked = sorted(self.telling, key=lambda p: -p.types.sums.get(kind, 0.0) * _standing(p))
        strong = [each for each in ranked[1:2] if _weight(each) > _weight(ranked[0]) / 3]
        return [_clipped(passage.evidence) for passage in [*ranked[:1], *strong]]


def _standing(passage: Passage) -> float:
    """A call-taker's instructions betray the type, but the caller's words are its evidence."""
    return 0.1 if passage.role == "operator" else 1.0


def _weight(passage: Passage) -> float:
    return passage.types.weight * _standing(passage)


def _clipped(evidence: Evidence) -> Evidence:
    return evidence.model_copy(update={"quote": evidence.quote[:LONGEST_QUOTE]})


def _other_place(passage: Passage) -> str | None:
    if any(span.tag in PLACE_TAGS for span in passage.spans):
        return None
    return next((span.value for span in passage.spans if span.tag == "other"), None)


def _keywords(passage: Passage, before: str, rules: Rules) -> Iterator[tuple[str, Evidence]]:
    words = f"{before} {passage.evidence.quote}".split()
    folded = [fold(word) for word in words]
    ends = list(accumulate(len(word) + 1 for word in folded))
    for name, keywords in rules.keywords.items():
        if found := keywords.pattern.search(" ".join(folded)):
            first, last = (
                sum(end <= at for end in ends) for at in (found.start(), found.end() - 1)
            )
            quote = " ".join(words[first : last + 1])
            yield name, passage.evidence.model_copy(update={"quote": quote})


def absorb(state: Impression, passage: Passage, language: Language, rules: Rules) -> Impression:
    flags = dict(state.flags)
    evidence, other_place = _clipped(passage.evidence), _other_place(passage)
    for flag, probability in passage.flags.items():
        if flag not in flags or probability > flags[flag].probability:
            flags[flag] = Peak(probability, evidence, other_place)
    keywords, last_words = state.keywords, state.last_words
    # The call-taker lists things that did not happen.
    if rules.keywords and passage.role != "operator":
        keywords = {**keywords, **dict(_keywords(passage, last_words, rules)), **keywords}
        last_words = passage.evidence.quote
        if len(last_words) > KEYWORD_LOOK_BACK:
            last_words = last_words[-KEYWORD_LOOK_BACK:].partition(" ")[2]
    text = fold(passage.evidence.quote)
    telling = sorted([*state.telling, passage], key=_weight, reverse=True)
    return Impression(
        state.types + passage.types,
        state.urgencies + passage.urgencies,
        tuple(telling[:TELLING_PASSAGES]),
        flags,
        keywords,
        state.topics | {name for name, pattern in language.topics.items() if pattern.search(text)},
        last_words,
    )
