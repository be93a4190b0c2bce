"""Plays a sample call into a daemon of its own and shows what a subscriber receives."""

import asyncio
import tempfile
import time
from argparse import ArgumentParser, Namespace
from pathlib import Path

from appliance.cli.display import Display
from appliance.cli.models import build
from appliance.cli.serve import stop_signal
from appliance.cli.watch import EVERYTHING
from appliance.config import Address, AudioSocket, Mqtt, Settings, SoundCard, Store

SAMPLE_CALL = Path(__file__).parents[1] / "data" / "sample-call.flac"
_ANY_PORT = Address("127.0.0.1", 0)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--stay", action="store_true", help="keep the daemon running afterwards")


def run(settings: Settings, options: Namespace) -> int:
    build(settings)
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(_demo(apart(settings, Path(folder), usual_ports=options.stay), options.stay))
    return 0


def apart(settings: Settings, folder: Path, *, usual_ports: bool = False) -> Settings:
    """The same box, cut off from the site's store, broker and lines."""
    caller = settings.audiosocket.listen if usual_ports else _ANY_PORT
    changes = {
        "store": Store(path=folder / "callbox.db"),
        "mqtt": Mqtt(embedded_port=settings.mqtt.embedded_port if usual_ports else 0),
        "audiosocket": AudioSocket(listen=caller, operator_listen=_ANY_PORT),
        "soundcard": SoundCard(),
    }
    return settings.model_copy(update=changes)


async def _demo(settings: Settings, stay: bool) -> None:
    started = time.monotonic()
    from appliance.app import running
    from appliance.domain.incident import Incident
    from appliance.ingest.player import FRAME_SECONDS, play
    from appliance.ingest.recording import read_call
    from appliance.ingest.wire.audiosocket import new_test_identity

    display, ended = Display(), asyncio.Event()

    def receive(topic: str, payload: bytes) -> None:
        display.follow(topic, payload)
        if topic.endswith("/incident") and Incident.model_validate_json(payload).final:
            ended.set()

    async with running(settings) as daemon:
        print(f"Ready in {time.monotonic() - started:.1f} s. Playing a call in real time.")
        print("It is synthesized with Piper; nobody in it is real. Below is what MQTT delivers.\n")
        subscriber = await daemon.broker.connect()
        await subscriber.subscribe(EVERYTHING, receive)
        frames = read_call(SAMPLE_CALL, "operator,caller", 8000, FRAME_SECONDS)
        await play(frames, daemon.listeners, new_test_identity())
        await ended.wait()
        if stay:
            caller, operator = (f"audiosocket://{at}" for at in daemon.listeners.values())
            print(f"\nThe broker is on {daemon.broker.address}. Ctrl-C stops. Try your own call:")
            print(f"  callbox call FILE --to {caller} --operator-to {operator}", flush=True)
            await stop_signal().wait()
        await subscriber.close()
