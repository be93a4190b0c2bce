"""Runs the daemon."""

import asyncio
import logging
import signal
from argparse import Namespace

from appliance.config import Settings


def run(settings: Settings, _options: Namespace) -> int:
    logging.getLogger("appliance").setLevel(logging.INFO)
    asyncio.run(_serve(settings))
    return 0


def stop_signal() -> asyncio.Event:
    stop = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    return stop


async def _serve(settings: Settings) -> None:
    stop = stop_signal()
    from appliance.app import running

    async with running(settings):
        await stop.wait()
