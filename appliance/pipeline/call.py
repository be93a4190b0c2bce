"""One call, from its first audio to its final incident."""

import asyncio
import contextlib
import math
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from itertools import count

from appliance.domain.assessment import Alert
from appliance.domain.audio import Samples
from appliance.domain.incident import (
    AlertMessage,
    Gap,
    Incident,
    Line,
    Network,
    TranscriptMessage,
    Whereabouts,
)
from appliance.domain.places import Relation
from appliance.domain.turns import Speaker, Turn
from appliance.incident.dialogue import Dialogue, as_silent_line, assess
from appliance.incident.known import callback
from appliance.pipeline.enrichment import Enrichment
from appliance.pipeline.locating import Locating
from appliance.pipeline.reading import Reading
from appliance.pipeline.stages import Stages
from appliance.runtime.health import log_failure
from appliance.speech.transcriber import Transcriber

Outgoing = Incident | AlertMessage | TranscriptMessage
Publish = Callable[[Sequence[Outgoing]], Awaitable[None]]

# Partial text reaches the fields only when its final text is a long way off.
_LONG_TURN_SECONDS = 4
_SILENT_SECONDS = 10
_GAP_STEP_SECONDS = 10  # a gap that is still growing is worth a revision this often


class Call:
    """With `publish` it is revised as it goes; without, it is understood once, at the end."""

    def __init__(
        self,
        stages: Stages,
        call_id: str,
        source: str,
        *,
        dialled: str = "",
        test: bool = False,
        publish: Publish | None = None,
    ) -> None:
        self.id = call_id
        self.channels: dict[Speaker, Transcriber] = {}
        self._stages = stages
        self._source = source
        self._test = test
        self._publish = publish
        self._started_at = datetime.now(UTC)
        self._turn_ids = count()
        self._turns: dict[int, Turn] = {}
        self._unread: dict[int, Turn] = {}
        self._unsent: set[int] = set()
        self._expected: dict[int, float] = {}
        self._gaps: list[Gap] = []
        self._reading = Reading(stages)
        self._enrichment = Enrichment(stages, self._enriched)
        self._locating = Locating(stages, (dialled, source) if publish else (), self._relocate)
        self._assessment = assess(Dialogue(), stages.rules)
        self._whereabouts = Whereabouts()
        self._moved = True
        self._began = time.monotonic()
        self._alerts: dict[str, Alert] = {}
        self._published: object = None
        self._revision = 0
        self._ended = False
        self._was_silent = False
        self._lost_speech = False
        self._changed = asyncio.Event()
        self._revising = asyncio.Lock()
        self._follower = asyncio.create_task(self._follow()) if publish else None

    def open_channel(
        self, speaker: Speaker, languages: Sequence[str], start: float = 0.0
    ) -> Transcriber:
        partials = self._stages.live and self._stages.settings.speech.partials
        self.channels[speaker] = Transcriber(
            self._stages.listener, self, speaker, languages, start=start, partials=partials
        )
        return self.channels[speaker]

    def new_turn_id(self) -> int:
        return next(self._turn_ids)

    def put(self, turn: Turn, audio: Samples | None = None) -> None:
        if not turn.text and turn.id not in self._turns:
            return
        if turn.final or (turn.end or 0) - (turn.start or 0) >= _LONG_TURN_SECONDS:
            self._unread[turn.id] = turn
        if turn.final:
            self._enrichment.translate(turn, audio)
            self._locating.second_hearing.keep(turn, audio)
        self._turns[turn.id] = turn
        self._enriched(turn.id)

    def expect(self, turn_id: int, start: float | None) -> None:
        if start is None:
            del self._expected[turn_id]
            self._changed.set()
        else:
            self._expected[turn_id] = start

    def add_gap(self, speaker: Speaker, start: float, end: float) -> None:
        self._lost_speech |= speaker != "operator"
        start, end = round(start, 2), round(end, 2)
        if earlier := next((g for g in self._gaps if (g.speaker, g.end) == (speaker, start)), None):
            self._gaps.remove(earlier)
            start = earlier.start
        self._gaps.append(Gap(speaker=speaker, start=start, end=end))
        self._changed.set()

    def add_context(self, network: Network) -> None:
        self._locating.add(network)
        self._relocate()

    def check_silence(self) -> None:
        """Nothing else stirs a call in which nobody speaks."""
        if not self._reading.caller_spoke:
            self._changed.set()

    async def finish(self) -> Incident:
        try:
            endings = (channel.finish() for channel in self.channels.values())
            for error in filter(None, await asyncio.gather(*endings, return_exceptions=True)):
                log_failure("Ending a channel", error)
                self._enrichment.skipped.add("speech")
            self._expected.clear()
            await self._revise()
            deadline = self._stages.settings.llm.deadline_seconds if self._stages.live else None
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(deadline):
                    await asyncio.gather(*(each.reread() for each in self.channels.values()))
                    await self._revise()
                    await self._locating.second_hearing.finish()
                    await self._enrichment.finish()
            self._enrichment.give_up()
            return await self._revise(final=True)
        finally:
            if self._follower:
                self._follower.cancel()

    def _relocate(self) -> None:
        self._moved = True
        self._changed.set()

    def _enriched(self, turn_id: int | None) -> None:
        if turn_id is not None:
            self._unsent.add(turn_id)
        self._changed.set()

    async def _follow(self) -> None:
        while True:
            try:
                await self._revise()
            except Exception as error:
                log_failure("Revising an incident", error)
            await self._changed.wait()

    async def _revise(self, *, final: bool = False) -> Incident:
        # A deadline must not cut a revision short between reading and publishing.
        return await asyncio.shield(self._revise_whole(final))

    async def _revise_whole(self, final: bool) -> Incident:
        async with self._revising:
            self._changed.clear()
            # An answer waits for the question before it, or it would answer an older one.
            horizon = min(self._expected.values(), default=math.inf)
            turns = [turn for turn in self._unread.values() if (turn.start or 0) <= horizon]
            for turn in turns:
                del self._unread[turn.id]
            lines = [self._turns[n] for n in sorted(self._unsent - self._unread.keys())]
            self._unsent &= self._unread.keys()
            if turns:
                self._assessment = await self._reading.update(turns)
                for turn in turns:
                    if turn.language is None:  # a transcript's language is known only now
                        detected = replace(turn, language=self._assessment.language)
                        self._enrichment.translate(detected, None)
                if any(turn.final for turn in turns):  # half a sentence is no summary
                    self._enrichment.summarize(self._assessment, lambda: self._reading.turns)
            if turns or self._moved:
                self._moved = False
                self._whereabouts = await self._locating.locate(self._assessment, self._reading)
            raised = [each for each in self._assessment.alerts if each.kind not in self._alerts]
            self._alerts.update((alert.kind, alert) for alert in raised)
            incident, is_new = self._snapshot(final)
            if self._publish and not self._ended:
                self._ended = final
                await self._publish(self._messages(incident, raised, lines, is_new))
            return incident

    def _is_silent(self, final: bool) -> bool:
        """Audio that never came is a fault, not silence."""
        heard = sum(c.seconds_heard for who, c in self.channels.items() if who != "operator")
        enough = heard > 0 if final else heard >= _SILENT_SECONDS
        pending = self._expected or any(channel.is_speaking for channel in self.channels.values())
        return enough and not (self._reading.caller_spoke or pending or self._lost_speech)

    def _snapshot(self, final: bool) -> tuple[Incident, bool]:
        assessment = self._assessment
        self._was_silent = self._is_silent(final) or (
            self._was_silent and not self._reading.caller_spoke
        )
        if self._was_silent:
            assessment = as_silent_line(assessment, self._stages.rules)
        relation = Relation()
        if self._publish:
            recent = self._stages.recent_calls[self._test]
            relation = recent.update(self.id, self._began, self._whereabouts, assessment)
        failures = {"tagger": self._reading.failed, "addresses": self._locating.failed}
        content = dict(assessment) | {
            "location": self._whereabouts,
            "callback": callback(assessment.callback, self._locating.network),
            "network": self._locating.network,
            "related_calls": relation.calls,
            "group": relation.group,
            "alerts": list(self._alerts.values()),
            "summary": self._enrichment.summary,
            "skipped": sorted(self._enrichment.skipped)
            + [name for name, failed in failures.items() if failed],
            "final": final,
        }
        gaps = [(g.speaker, g.start, (g.end - g.start) // _GAP_STEP_SECONDS) for g in self._gaps]
        if is_new := self._published != (content, gaps):
            self._published = content, gaps
            self._revision += 1
        transcript = [Line.of(self._translated(t)) for t in self._reading.turns] if final else None
        incident = Incident(
            **content,
            call_id=self.id,
            revision=self._revision,
            test=self._test,
            source=self._source,
            started_at=self._started_at,
            updated_at=datetime.now(UTC),
            gaps=self._gaps,
            versions=self._stages.models.versions,
            transcript=transcript,
        )
        return incident, is_new

    def _messages(
        self, incident: Incident, alerts: list[Alert], lines: list[Turn], is_new: bool
    ) -> list[Outgoing]:
        about = incident.model_dump(include={"call_id", "revision", "test"})
        return [
            *(AlertMessage(**dict(alert), **about) for alert in alerts),
            *(
                TranscriptMessage(
                    **dict(Line.of(self._translated(t))), call_id=self.id, final=t.final
                )
                for t in lines
            ),
            *[incident] * is_new,
        ]

    def _translated(self, turn: Turn) -> Turn:
        return replace(turn, translation=self._enrichment.translations.get(turn.id))
