"""Keeps a call's turns in spoken order, each with what was understood by its end."""

import asyncio
import math
from bisect import bisect_left, insort
from collections.abc import Sequence
from dataclasses import dataclass

from appliance.domain.assessment import Assessment, Evidence
from appliance.domain.findings import Findings
from appliance.domain.turns import Turn
from appliance.incident.dialogue import Dialogue, advance, assess
from appliance.pipeline.stages import Stages
from appliance.runtime.health import log_failure

_CONTEXT_TURNS = 4
_OPENING_TURNS = 12
_MOST_PLACES = 8
_TAGGED_AT_ONCE = 128


@dataclass
class _Entry:
    turn: Turn
    findings: Findings | None = None
    dialogue: Dialogue | None = None
    other_places: tuple[str, ...] = ()  # the latest named so far


def _place(entry: _Entry) -> tuple[float, int]:
    return entry.turn.start or 0.0, entry.turn.id


class Reading:
    """Turns come late, change and vanish; only those from the first change on are read again."""

    def __init__(self, stages: Stages) -> None:
        self.failed = False
        self._stages = stages
        self._entries: list[_Entry] = []
        self._by_id: dict[int, _Entry] = {}

    @property
    def turns(self) -> list[Turn]:
        return [entry.turn for entry in self._entries]

    @property
    def caller_spoke(self) -> bool:
        return any(entry.turn.speaker != "operator" for entry in reversed(self._entries))

    @property
    def other_places(self) -> tuple[str, ...]:
        return self._entries[-1].other_places if self._entries else ()

    def around(self, evidence: Sequence[Evidence]) -> list[Turn]:
        """The turns that hold this evidence, with the call's opening and its latest turns."""
        indexes = {*range(_OPENING_TURNS), *range(len(self._entries))[-_CONTEXT_TURNS:]}
        for start in (each.start for each in evidence if each.start is not None):
            indexes.add(bisect_left(self._entries, (start, math.inf), key=_place) - 1)
        return [self._entries[n].turn for n in sorted(indexes) if 0 <= n < len(self._entries)]

    async def update(self, turns: Sequence[Turn]) -> Assessment:
        first = len(self._entries)
        for turn in turns:
            if old := self._by_id.pop(turn.id, None):
                index = bisect_left(self._entries, _place(old), key=_place)
                del self._entries[index]
                first = min(first, self._forget(index))
            if turn.text:
                entry = self._by_id[turn.id] = _Entry(turn)
                insort(self._entries, entry, key=_place)
                index = bisect_left(self._entries, _place(entry), key=_place)
                first = min(first, self._forget(index + 1) - 1)
        stale = [n for n in range(first, len(self._entries)) if not self._entries[n].findings]
        for start in range(0, len(stale), _TAGGED_AT_ONCE):
            await asyncio.gather(*map(self._tag, stale[start : start + _TAGGED_AT_ONCE]))
        dialogue = (self._entries[first - 1].dialogue if first else None) or Dialogue()
        places = self._entries[first - 1].other_places if first else ()
        for entry in self._entries[first:]:
            if entry.findings:
                spans = (span for each in entry.findings.passages for span in each.spans)
                places = (*places, *(s.value for s in spans if s.tag == "other"))[-_MOST_PLACES:]
                try:
                    dialogue = advance(dialogue, entry.findings, self._stages.rules)
                except Exception as error:
                    self._fail(error)
            entry.dialogue, entry.other_places = dialogue, places
        return assess(dialogue, self._stages.rules)

    def _forget(self, index: int) -> int:
        """The turns from here on have a new context."""
        for entry in self._entries[index : index + _CONTEXT_TURNS]:
            entry.findings = None
        return index

    async def _tag(self, index: int) -> None:
        entry = self._entries[index]
        context = [each.turn for each in self._entries[max(0, index - _CONTEXT_TURNS) : index]]
        try:
            entry.findings = await self._stages.tag(entry.turn, context)
        except Exception as error:
            self._fail(error)

    def _fail(self, error: Exception) -> None:
        self.failed = True
        log_failure("Understanding a turn", error)
