"""Commits each message, then sends it until the broker acknowledges it."""

import asyncio
import contextlib
import logging
import sqlite3
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from appliance.config import Site
from appliance.delivery.mqtt import Broker, BrokerError, Connection
from appliance.delivery.store import Record, Store
from appliance.domain.incident import Status
from appliance.runtime.health import Health

log = logging.getLogger(__name__)
T = TypeVar("T")

_WINDOW = 20  # Mosquitto's default for messages in flight
_RECONNECT_SECONDS = 1
_DENIED_RETRY_SECONDS = 10
_MOST_UNSAVED = 10_000


def topic_root(site: Site) -> str:
    return f"callbox/v1/{site.name}/{site.node}"


class Publisher:
    def __init__(self, store: Store, broker: Broker, site: Site, health: Health) -> None:
        self.connected = asyncio.Event()
        self.on_context: Callable[[str, bytes], None] = lambda _call_id, _payload: None
        self._store = store
        self._broker = broker
        self._root = topic_root(site)
        self._health = health
        self._disk = ThreadPoolExecutor(1, "store")
        self._connection: Connection | None = None
        self._status: Status | None = None
        self._unsaved: deque[Record] = deque(maxlen=_MOST_UNSAVED)  # while the disk fails
        self._work = asyncio.Event()
        self._caught_up = asyncio.Event()
        self._task = asyncio.create_task(self._stay_connected())

    async def commit(self, records: Sequence[Record]) -> None:
        try:
            await self._on_disk(lambda: self._store.append(records))
            self._health.report("store", None)
        except sqlite3.Error as error:
            self._health.report("store", f"Cannot write: {error}. Messages go out unsaved.")
            self._unsaved.extend(records)
        self._caught_up.clear()
        self._work.set()

    def send_once(self, record: Record) -> None:
        """For partial text, which is stale within a second: neither stored nor repeated."""
        if self._connection:
            self._connection.publish_once(self._topic(record), record.payload)

    def set_status(self, status: Status) -> None:
        self._status = status
        self._caught_up.clear()
        self._work.set()

    def knows(self, call_id: str) -> bool:
        with contextlib.suppress(sqlite3.Error):
            return self._store.knows(call_id)
        return False

    async def close(self, seconds: float) -> None:
        """What is still unsent after that long goes out at the next start."""
        if self._connection:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._caught_up.wait(), seconds)
        self._task.cancel()
        await asyncio.wait([self._task])
        self._disk.shutdown()

    async def _stay_connected(self) -> None:
        will = f"{self._root}/status", Status(state="lost").model_dump_json()
        while True:
            try:
                self._connection = connection = await self._broker.connect(will)
            except BrokerError as error:
                self._health.report("broker", str(error))
            else:
                log.info("Connected to %s with MQTT %s", self._broker.address, connection.protocol)
                self._health.report("broker", None)
                self.connected.set()
                sending = asyncio.create_task(self._send(connection))
                try:
                    await connection.closed.wait()
                finally:
                    sending.cancel()
                    self._connection = None
                    self.connected.clear()
                    await connection.close()
                self._health.report("broker", "The connection was lost. Messages wait on disk.")
            await asyncio.sleep(_RECONNECT_SECONDS)

    async def _send(self, connection: Connection) -> None:
        await self._subscribe(connection)
        announced, last, retry_at = None, 0, None
        while not connection.closed.is_set():
            self._work.clear()
            if (status := self._status) is not announced and status:
                await connection.publish(
                    f"{self._root}/status", status.model_dump_json(), retain=True
                )
                announced = status
            if retry_at and time.monotonic() > retry_at:
                last, retry_at = 0, None
            rows = await self._outbox(last)
            accepted = await self._deliver(connection, list(rows.values()))
            await self._acknowledge([row for row, ok in zip(rows, accepted, strict=True) if ok])
            last = max(rows, default=last)
            if not all(accepted):
                retry_at = retry_at or time.monotonic() + _DENIED_RETRY_SECONDS
            elif rows and not retry_at:
                self._health.report("publish", None)
            if rows or await self._send_unsaved(connection) or self._work.is_set():
                continue
            self._caught_up.set()
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._work.wait(), _DENIED_RETRY_SECONDS)

    async def _subscribe(self, connection: Connection) -> None:
        def receive(topic: str, payload: bytes) -> None:
            self.on_context(topic.split("/")[-2], payload)

        try:
            await connection.subscribe(f"{self._root}/calls/+/context", receive)
            self._health.report("context", None)
        except BrokerError as error:
            self._health.report("context", str(error))

    async def _send_unsaved(self, connection: Connection) -> bool:
        if self._unsaved and all(await self._deliver(connection, [record := self._unsaved[0]])):
            with contextlib.suppress(ValueError):  # it was pushed out meanwhile
                self._unsaved.remove(record)
            return True
        return False

    async def _deliver(self, connection: Connection, records: list[Record]) -> list[bool]:
        answers = [connection.publish(self._topic(each), each.payload) for each in records]
        codes = await asyncio.gather(*answers)
        if denied := [code for code in codes if code is not None and code.is_failure]:
            self._health.report("publish", f"The broker answers {denied[0]}. Check its ACL.")
        return [code is not None and not code.is_failure for code in codes]

    async def _outbox(self, after: int) -> dict[int, Record]:
        try:
            return await self._on_disk(lambda: self._store.outbox(after, _WINDOW))
        except sqlite3.Error as error:
            self._health.report("store", f"Cannot read: {error}.")
            return {}

    async def _acknowledge(self, rows: list[int]) -> None:
        # Failing here only means that they are sent again.
        with contextlib.suppress(sqlite3.Error):
            if rows:
                await self._on_disk(lambda: self._store.acknowledge(rows))

    async def _on_disk(self, work: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._disk, work)

    def _topic(self, record: Record) -> str:
        return f"{self._root}/calls/{record.call_id}/{record.kind}"
