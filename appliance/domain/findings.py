"""What the tagger found in one turn."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from appliance.domain.assessment import Evidence
from appliance.domain.turns import Speaker, Turn

# tools/train/corpus/README.md says what each tag covers.
Tag = Literal[
    "name", "person", "spell", "num", "street", "cross", "unit", "town", "road", "marker",
    "landmark", "other", "wrong", "phone", "age", "weapon", "noweapon", "br+", "br-", "br~",
    "con+", "con-", "?br", "?con", "?weapon", "?brok", "?nbr", "?ncon", "?nweapon", "?where",
    "?name", "?phone", "?", "yes", "no", "unsure", "fix",
]  # fmt: skip
PLACE_TAGS: tuple[Tag, ...] = (
    "num", "street", "cross", "unit", "town", "road", "marker", "landmark",
)  # fmt: skip

ANY_WEAPON = "weapon"

# The situation types of DARPA's LORELEI program.
NEEDS = ("med", "search", "evac", "shelter", "food", "water", "utils", "infra")
ISSUES = ("crimeviolence", "terrorism", "regimechange")

# Every call starts with one weak vote for "unknown", which words that tell something outweigh.
PRIOR_WEIGHT = 0.5
PRIOR_LOGIT = 6.0


@dataclass(frozen=True, slots=True)
class Votes:
    """A weighted sum of logits. Adding those of all turns classifies the call at a flat cost."""

    weight: float = 0.0
    sums: Mapping[str, float] = field(default_factory=dict)

    def __add__(self, other: "Votes") -> "Votes":
        names = {**self.sums, **other.sums}
        sums = {name: self.sums.get(name, 0.0) + other.sums.get(name, 0.0) for name in names}
        return Votes(self.weight + other.weight, sums)

    def probabilities(self) -> dict[str, float]:
        """Likeliest first."""
        total = self + Votes(PRIOR_WEIGHT)
        logits = {
            name: (value + PRIOR_WEIGHT * PRIOR_LOGIT * (name == "unknown")) / total.weight
            for name, value in total.sums.items()
        }
        ranked = sorted(logits, key=lambda name: -logits[name])
        odds = {name: math.exp(logits[name] - logits[ranked[0]]) for name in ranked}
        scale = sum(odds.values())
        return {name: value / scale for name, value in odds.items()}


@dataclass(frozen=True, slots=True)
class Span:
    tag: Tag
    value: str  # digits for a number, a word for a spelling, an English noun for a weapon
    confidence: float
    evidence: Evidence
    negated: bool = False  # a question with "not" in it, to which "yes" could mean either
    asked: bool = False  # its sentence ends with a question mark
    continues: bool = False  # began in the turn before; the value is that of the whole
    adjoins: bool = False  # at most two words lie between it and the span before


@dataclass(frozen=True, slots=True)
class Passage:
    """A stretch of a turn in one voice."""

    role: Speaker  # the turn's speaker, or a guess where that is unknown
    evidence: Evidence
    spans: tuple[Span, ...] = ()
    types: Votes = Votes()
    urgencies: Votes = Votes()
    flags: Mapping[str, float] = field(default_factory=dict)  # probabilities

    @property
    def role_is_guessed(self) -> bool:
        return self.evidence.speaker == "unknown"


@dataclass(frozen=True, slots=True)
class Findings:
    turn: Turn
    passages: tuple[Passage, ...] = ()
    languages: Votes = Votes()
    phone_region: str | None = None
    hindsight: Votes = Votes()  # on the type, from the turns before, read again beside this one
