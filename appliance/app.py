"""Wires the daemon together, keeps its status current, and drains it."""

import asyncio
import contextlib
import logging
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass
from datetime import UTC, datetime

from appliance.config import Address, Settings
from appliance.delivery.embedded import embedded_broker
from appliance.delivery.mqtt import Broker
from appliance.delivery.publisher import Publisher
from appliance.delivery.store import Store
from appliance.domain.incident import Status
from appliance.domain.turns import Speaker
from appliance.ingest import audiosocket, soundcard
from appliance.pipeline.stages import Stages
from appliance.pipeline.switchboard import LiveCalls
from appliance.runtime import systemd
from appliance.runtime.health import Health, memory_mb

log = logging.getLogger(__name__)

_STATUS_SECONDS = 10
_LATE_SECONDS = 2
_STUCK_SECONDS = 60
_FLUSH_SECONDS = 5


@dataclass(frozen=True)
class Daemon:
    broker: Broker
    listeners: dict[Speaker, Address]


@contextlib.asynccontextmanager
async def running(settings: Settings) -> AsyncIterator[Daemon]:
    """Leaving hangs up every call, and waits for its final incident to be stored and sent."""
    health = Health()
    async with contextlib.AsyncExitStack() as stack:
        broker = Broker(settings.mqtt)
        store = stack.enter_context(contextlib.closing(Store(settings.store.path)))
        if settings.mqtt.url is None:
            port = await stack.enter_async_context(embedded_broker(settings.mqtt.embedded_port))
            broker = Broker(settings.changed("mqtt", embedded_port=port).mqtt)
        stages = await asyncio.to_thread(Stages, settings, live=True)
        stack.callback(stages.close)
        for report in stages.gazetteer.report if stages.gazetteer else ():
            log.info("Addresses: %s", report)
        publisher = Publisher(store, broker, settings.site, health)
        stack.push_async_callback(publisher.close, _FLUSH_SECONDS)
        calls = LiveCalls(stages, publisher, health)
        publisher.on_context = calls.add_context
        monitor = _Monitor(stages, calls, publisher, health)
        stack.callback(monitor.stop)
        stack.push_async_callback(calls.drain)

        listeners: dict[Speaker, Address] = {}
        for speaker, address in audiosocket_addresses(settings).items():
            listening = audiosocket.listen(address, speaker, calls)
            listeners[speaker] = await stack.enter_async_context(listening)
            log.info("AudioSocket takes the %s's side on %s", speaker, listeners[speaker])
        if settings.soundcard.enabled:
            await stack.enter_async_context(soundcard.listen(settings.soundcard, calls, health))
        monitor.start()
        stack.callback(systemd.notify, "STOPPING=1")
        systemd.notify("READY=1")
        log.info("Ready: profile %s, devices %s", settings.profile, stages.models.devices)
        yield Daemon(broker, listeners)


def audiosocket_addresses(settings: Settings) -> dict[Speaker, Address]:
    section = settings.audiosocket
    sides: dict[Speaker, Address | None] = {
        "caller": section.listen,
        "operator": section.operator_listen,
    }
    return {speaker: address for speaker, address in sides.items() if address and section.enabled}


class _Monitor:
    def __init__(
        self, stages: Stages, calls: LiveCalls, publisher: Publisher, health: Health
    ) -> None:
        self._stages = stages
        self._calls = calls
        self._publisher = publisher
        self._health = health
        self._task: asyncio.Task[None] | None = None

    def start(self) -> None:
        self._task = asyncio.create_task(self._watch())

    def stop(self) -> None:
        if self._task:
            self._task.cancel()
        self._publisher.set_status(self._status().model_copy(update={"state": "stopped"}))

    async def _watch(self) -> None:
        shown, shown_at = None, 0.0
        while True:
            late = self._stages.listener.late_by > _LATE_SECONDS
            shedding = "Speech is late. The LLM, partial text and translation are being shed."
            self._health.report("load", shedding if late else None)
            # A model that never returns starves the watchdog, and systemd restarts the daemon.
            if self._stages.longest_run < _STUCK_SECONDS:
                systemd.notify("WATCHDOG=1")
            state = dict(self._health.faults), len(self._calls)
            if state != shown or time.monotonic() - shown_at >= _STATUS_SECONDS:
                shown, shown_at = state, time.monotonic()
                self._publisher.set_status(self._status())
            await asyncio.sleep(0.5)

    def _status(self) -> Status:
        return Status(
            state="degraded" if self._health.faults else "ready",
            faults=self._health.faults,
            calls=len(self._calls),
            profile=self._stages.settings.profile,
            devices=self._stages.models.devices,
            versions=self._stages.models.versions,
            memory_mb=memory_mb(),
            stages=self._stages.times,
            updated_at=datetime.now(UTC),
        )
