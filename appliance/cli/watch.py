"""Subscribes to the broker and shows calls as they happen."""

import asyncio
import contextlib
import json
from argparse import ArgumentParser, Namespace

from appliance.cli import complain
from appliance.cli.display import Display
from appliance.config import Settings
from appliance.delivery.mqtt import Broker, BrokerError

EVERYTHING = "callbox/v1/#"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="one incident revision a line")


def run(settings: Settings, options: Namespace) -> int:
    asyncio.run(_watch(Broker(settings.mqtt), options.json))
    return 0


async def _watch(broker: Broker, as_json: bool) -> None:
    show = _print_incident if as_json else Display().follow
    messages: asyncio.Queue[tuple[str, bytes]] = asyncio.Queue()
    connection = await broker.connect()

    async def stay_subscribed() -> None:
        nonlocal connection
        while True:
            await connection.subscribe(EVERYTHING, lambda *message: messages.put_nowait(message))
            await connection.closed.wait()
            complain(BrokerError(f"Lost the broker at {broker.address}. Trying again."))
            while connection.closed.is_set():
                await asyncio.sleep(1)
                with contextlib.suppress(BrokerError):
                    connection = await broker.connect()

    async def show_all() -> None:
        while True:
            show(*await messages.get())

    await asyncio.gather(stay_subscribed(), show_all())


def _print_incident(topic: str, payload: bytes) -> None:
    if topic.endswith("/incident"):
        with contextlib.suppress(ValueError):
            print(json.dumps(json.loads(payload), ensure_ascii=False), flush=True)
