"""Admits live calls, pairs their sides, and sees each through to its final incident."""

import asyncio
import contextlib
import logging
import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from uuid import uuid4

from appliance.delivery.publisher import Publisher
from appliance.delivery.store import Record
from appliance.domain.audio import Channel, Samples
from appliance.domain.incident import AlertMessage, Incident, Network, TranscriptMessage
from appliance.domain.turns import Speaker
from appliance.pipeline.call import Call, Outgoing
from appliance.pipeline.stages import Stages
from appliance.runtime.health import Health, log_failure
from appliance.speech.transcriber import Transcriber

log = logging.getLogger(__name__)

_LARGEST_CONTEXT = 16_384
_EARLY_SECONDS = 10
_KINDS = {Incident: "incident", AlertMessage: "alert", TranscriptMessage: "transcript"}


@dataclass(eq=False)
class _Open:
    call: Call
    dialled: str  # the id that its source gave
    started: float = field(default_factory=time.monotonic)
    connected: int = 0
    flushing: list[asyncio.Task[None]] = field(default_factory=list)
    over: asyncio.Event = field(default_factory=asyncio.Event)


@dataclass
class _Side:
    transcriber: Transcriber
    on_hang_up: Callable[[], None]

    async def hear(self, samples: Samples, rate: int) -> None:
        await self.transcriber.hear(samples, rate)

    async def lose(self, seconds: float) -> None:
        await self.transcriber.lose(seconds)

    def hang_up(self) -> None:
        self.on_hang_up()


class LiveCalls:
    def __init__(self, stages: Stages, publisher: Publisher, health: Health) -> None:
        self._stages = stages
        self._publisher = publisher
        self._health = health
        self._calls: dict[_Open, asyncio.Task[None]] = {}
        self._early: deque[tuple[float, str, Network]] = deque(maxlen=1000)

    def __len__(self) -> int:
        return len(self._calls)

    def answer(
        self, call_id: str, speaker: Speaker, source: str, *, test: bool = False
    ) -> Channel | None:
        waiting = (
            each
            for each in reversed(self._calls)
            if each.dialled == call_id and each.connected and speaker not in each.call.channels
        )
        line = next(waiting, None) or self._admit(call_id, source, test)
        if line is None:
            return None
        languages = self._stages.settings.site.languages
        transcriber = line.call.open_channel(speaker, languages, time.monotonic() - line.started)
        line.connected += 1

        def hang_up() -> None:
            line.flushing.append(asyncio.create_task(transcriber.finish()))
            line.connected -= 1
            if not line.connected:
                line.over.set()

        return _Side(transcriber, hang_up)

    def add_context(self, call_id: str, payload: bytes) -> None:
        """It may come just before its call does, since both leave the phone system at once."""
        try:
            network = Network.model_validate_json(payload[:_LARGEST_CONTEXT])
            if network == Network():
                raise ValueError
        except ValueError:
            log.warning("Ignored a context message with no valid number or location")
            return
        ids = call_id, call_id.lower()
        lines = [line for line in self._calls if line.call.id in ids or line.dialled in ids]
        if lines and lines[-1].connected:
            lines[-1].call.add_context(network)
        else:
            self._early.append((time.monotonic() + _EARLY_SECONDS, call_id.lower(), network))

    async def drain(self) -> None:
        """Once the sources have hung up, waits for every final incident."""
        await asyncio.gather(*self._calls.values())

    def _admit(self, dialled: str, source: str, test: bool) -> _Open | None:
        if len(self._calls) >= self._stages.settings.limits.calls:
            self._health.report("capacity", f"Full at limits.calls: refused call {dialled}.")
            return None
        # Consumers keep the highest revision of an id, so a second call must never reuse one.
        used = self._publisher.knows(dialled) or any(c.call.id == dialled for c in self._calls)
        call_id = f"{dialled}-{uuid4().hex[:8]}" if used else dialled
        call = Call(
            self._stages, call_id, source, dialled=dialled, test=test, publish=self._publish
        )
        for early in [each for each in self._early if each[1] == dialled]:
            self._early.remove(early)
            if early[0] > time.monotonic():
                call.add_context(early[2])
        line = _Open(call, dialled)
        self._calls[line] = asyncio.create_task(self._see_through(line))
        log.info("Call %s began on %s", call_id, source)
        return line

    async def _see_through(self, line: _Open) -> None:
        try:
            while not line.over.is_set():
                line.call.check_silence()
                with contextlib.suppress(TimeoutError):
                    await asyncio.wait_for(line.over.wait(), 1)
            await asyncio.gather(*line.flushing, return_exceptions=True)
            incident = await line.call.finish()
            log.info("Call %s ended at revision %d", incident.call_id, incident.revision)
        except Exception as error:
            log_failure(f"Call {line.call.id}", error)
        finally:
            del self._calls[line]
            self._health.report("capacity", None)

    async def _publish(self, messages: Sequence[Outgoing]) -> None:
        durable = []
        for message in messages:
            record = Record(message.call_id, _KINDS[type(message)], message.model_dump_json())
            if isinstance(message, TranscriptMessage) and not message.final:
                self._publisher.send_once(record)
            else:
                durable.append(record)
        if durable:
            await self._publisher.commit(durable)
