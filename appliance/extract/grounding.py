"""Ties a value to the words that it came from."""

import re
from collections.abc import Sequence

from appliance.domain.assessment import Evidence, Field
from appliance.domain.turns import Turn


def ground(value: str, turns: Sequence[Turn]) -> Field[str]:
    """A value that nobody said, word for word, is unknown."""
    if value.strip():
        whole_words = re.compile(rf"(?<!\w){re.escape(value)}(?!\w)")
        for turn in turns:
            if whole_words.search(turn.text):
                said = Evidence(speaker=turn.speaker, quote=value, start=turn.start, end=turn.end)
                return Field(value=value, status="heard", confidence=0.5, evidence=[said])
    return Field()
