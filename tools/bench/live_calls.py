"""Plays labelled calls into a running daemon, and scores what arrives on its broker."""

import argparse
import asyncio
import json
from pathlib import Path

from common import Row, manifest, said
from scoring import count_names, word_error_rate

from appliance.app import audiosocket_addresses
from appliance.cli.watch import EVERYTHING
from appliance.config import load_settings
from appliance.delivery.mqtt import Broker
from appliance.ingest.player import FRAME_SECONDS, play
from appliance.ingest.recording import read_call
from appliance.ingest.wire.audiosocket import new_test_identity

_AT_ONCE = 4


async def _run(folder: Path) -> None:
    settings, rows, lines = load_settings(), manifest(folder), asyncio.Semaphore(_AT_ONCE)
    finals: dict[str, asyncio.Future[Row]] = {}

    def receive(_topic: str, payload: bytes) -> None:
        if (message := json.loads(payload)).get("transcript") is not None:
            finals[message["call_id"]].set_result(message)

    async def place(row: Row) -> Row:
        identity = new_test_identity()
        final = finals[str(identity)] = asyncio.get_running_loop().create_future()
        async with lines:
            frames = read_call(folder / row["path"], "operator,caller", 8000, FRAME_SECONDS)
            await play(frames, audiosocket_addresses(settings), identity)
        incident: Row = await final
        return incident

    subscriber = await Broker(settings.mqtt).connect()
    await subscriber.subscribe(EVERYTHING, receive)
    incidents = await asyncio.gather(*map(place, rows))
    await subscriber.close()
    rate = word_error_rate(
        (said(row["segments"], side), said(incident["transcript"], side))
        for row, incident in zip(rows, incidents, strict=True)
        for side in ("operator", "caller")
    )
    print(f"WER {rate:.1%}; {count_names(rows, incidents)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("calls", type=Path, help="a folder of stereo calls with a manifest")
    asyncio.run(_run(parser.parse_args().calls))
