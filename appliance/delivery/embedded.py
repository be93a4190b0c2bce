"""A broker on loopback, for a box that has not been given one."""

import asyncio
import contextlib
import logging
import socket
import threading
import warnings
from collections.abc import AsyncIterator
from concurrent.futures import wait
from typing import Any

from appliance.domain.errors import CallboxError

_HOST = "127.0.0.1"
_SHUTDOWN_SECONDS = 3


def claim_port(port: int) -> int:
    """Checks that the port is free. For 0, finds one that is."""
    try:
        with socket.create_server((_HOST, port)) as probe:
            return int(probe.getsockname()[1])
    except OSError as error:
        raise CallboxError(
            f"The embedded broker cannot listen on {_HOST}:{port}. If a broker runs there, set "
            f'mqtt.url = "mqtt://{_HOST}:{port}"; otherwise change mqtt.embedded_port.'
        ) from error


@contextlib.asynccontextmanager
async def embedded_broker(port: int) -> AsyncIterator[int]:
    """Yields the port that it listens on.

    It has a loop of its own, because its shutdown can hang and must not take the daemon's along.
    """
    port, loop = claim_port(port), asyncio.new_event_loop()
    threading.Thread(target=_run, args=(loop,), name="broker", daemon=True).start()
    broker = await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(_start(port), loop))
    try:
        yield port
    finally:
        stopping = asyncio.run_coroutine_threadsafe(broker.shutdown(), loop)
        await asyncio.to_thread(wait, [stopping], _SHUTDOWN_SECONDS)
        if stopping.done():
            loop.call_soon_threadsafe(loop.stop)


def _run(loop: asyncio.AbstractEventLoop) -> None:
    with contextlib.closing(loop):
        loop.set_exception_handler(lambda _loop, _context: None)
        loop.run_forever()


async def _start(port: int) -> Any:
    from amqtt.broker import Broker

    # Its logs can quote payloads.
    for name in ("amqtt", "transitions"):
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)
    settings = {
        "listeners": {"default": {"type": "tcp", "bind": f"{_HOST}:{port}"}},
        "plugins": {"amqtt.plugins.authentication.AnonymousAuthPlugin": {"allow_anonymous": True}},
    }
    with warnings.catch_warnings(action="ignore"):
        broker = Broker(settings)
    await broker.start()
    return broker
