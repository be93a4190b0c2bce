"""A broker on loopback, for a box that has not been given one."""

import contextlib
import logging
import socket
import warnings
from collections.abc import AsyncIterator

from appliance.domain.errors import CallboxError

_HOST = "127.0.0.1"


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
    """Yields the port that it listens on."""
    from amqtt.broker import Broker

    # Its logs can quote payloads.
    for name in ("amqtt", "transitions"):
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)
    port = claim_port(port)
    settings = {
        "listeners": {"default": {"type": "tcp", "bind": f"{_HOST}:{port}"}},
        "plugins": {"amqtt.plugins.authentication.AnonymousAuthPlugin": {"allow_anonymous": True}},
    }
    with warnings.catch_warnings(action="ignore"):
        broker = Broker(settings)
    await broker.start()
    try:
        yield port
    finally:
        await broker.shutdown()
