"""Runs the built tagger and the dialogue over written calls, as the daemon would."""

from collections.abc import Callable, Sequence
from pathlib import Path

from appliance.domain.assessment import Assessment
from appliance.domain.findings import Findings
from appliance.domain.languages import known_languages
from appliance.domain.turns import Speaker, Turn
from appliance.extract.tagger import Tagger
from appliance.incident.dialogue import Dialogue, advance, assess
from appliance.incident.rules import Rules, load_rules
from appliance.runtime.compute import Compute
from callbox_train.corpus import Call
from callbox_train.noise import strip_punctuation

CONTEXT_TURNS = 4
Script = Sequence[tuple[Speaker, str]]


def _one_line(call: Call) -> str:
    return " ".join(line.text for line in call.lines)


def _bare(text: str) -> str:
    return " ".join(map(strip_punctuation, text.lower().split()))


# The forms in which a call may arrive.
VIEWS: dict[str, Callable[[Call], Script]] = {
    "speakers": lambda call: [(line.speaker, line.text) for line in call.lines],
    "turns": lambda call: [("unknown", line.text) for line in call.lines],
    "one-line": lambda call: [("unknown", _one_line(call))],
    "bare": lambda call: [("unknown", _bare(_one_line(call)))],
}


class Understanding:
    def __init__(self, model: Path) -> None:
        self.tagger = Tagger(model, Compute(), list(known_languages()), None)
        self.rules = load_rules(None, None)

    def read(self, script: Script) -> list[Findings]:
        turns = [Turn(index, speaker, text) for index, (speaker, text) in enumerate(script)]
        return self.tagger.read(
            [(turn, turns[max(0, at - CONTEXT_TURNS) : at]) for at, turn in enumerate(turns)]
        )

    def fold(self, findings: Sequence[Findings], rules: Rules | None = None) -> Dialogue:
        dialogue = Dialogue()
        for each in findings:
            dialogue = advance(dialogue, each, rules or self.rules)
        return dialogue

    def assess(self, script: Script, rules: Rules | None = None) -> Assessment:
        return assess(self.fold(self.read(script), rules), rules or self.rules)
