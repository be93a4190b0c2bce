"""Plays calls into WhisperLiveKit, and times the end of speech to committed text.

Run it with the peers' Python. Arguments after the known ones go to whisperlivekit-server.
"""

import argparse
import asyncio
import json
import socket
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
from faster_whisper import decode_audio
from websockets.asyncio.client import connect

_FRAME = 1600
_SLACK_SECONDS = 0.7  # text that ends this near an utterance's end counts as all of it
_PATIENCE_SECONDS = 8


def _seconds(clock: str) -> float:
    return sum(float(part) * 60**n for n, part in enumerate(reversed(clock.split(":"))))


async def channel(port: int, audio: Any, ends: list[float]) -> list[float]:
    """An utterance that never gets its text counts with the time waited for it."""
    pcm = (np.pad(audio, (0, 16_000 * _PATIENCE_SECONDS)) * 32767).astype("<i2")
    delays: list[float] = []
    async with connect(f"ws://127.0.0.1:{port}/asr", proxy=None, close_timeout=1) as line:
        await line.recv()
        began = time.monotonic()

        async def read() -> None:
            async for message in line:
                lines = [each for each in json.loads(message).get("lines", ()) if each["text"]]
                reached = max((_seconds(each["end"]) for each in lines), default=0)
                while ends and ends[0] - _SLACK_SECONDS <= reached:
                    delays.append(max(0, time.monotonic() - began - ends.pop(0)))

        reading = asyncio.create_task(read())
        for first in range(0, len(pcm), _FRAME):
            await asyncio.sleep(began + (first + _FRAME) / 16_000 - time.monotonic())
            await line.send(pcm[first : first + _FRAME].tobytes())
        reading.cancel()
        return delays + [time.monotonic() - began - end for end in ends]


async def load(port: int, folder: Path, channels: int, seconds: int) -> list[float]:
    sides = []
    for row in map(json.loads, (folder / "manifest.jsonl").read_bytes().splitlines()[:channels]):
        stereo = decode_audio(str(folder / row["path"]), split_stereo=True)
        for speaker, audio in zip(("operator", "caller"), stereo, strict=True):
            spoken = (
                s for s in row["segments"] if s["speaker"] == speaker and s["text"][:1].isalpha()
            )
            sides.append(
                (audio[: seconds * 16_000], [s["end"] for s in spoken if s["end"] < seconds])
            )
    results = await asyncio.gather(*(channel(port, *side) for side in sides[:channels]))
    return [delay for delays in results for delay in delays]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("calls", type=Path)
    parser.add_argument("--channels", type=int, default=2, help="two make a call")
    parser.add_argument("--seconds", type=int, default=40)
    options, rest = parser.parse_known_args()
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [str(Path(sys.executable).with_name("whisperlivekit-server")), "--pcm-input"]
    command += ["--host", "127.0.0.1", "--port", str(port), "--lan", "en", "--warmup-file", ""]
    with subprocess.Popen([*command, *rest], stdout=sys.stderr) as server:
        try:
            while server.poll() is None and socket.socket().connect_ex(("127.0.0.1", port)):
                time.sleep(0.5)
            delays = asyncio.run(load(port, options.calls, options.channels, options.seconds))
        finally:
            server.kill()
    p50, p95 = np.percentile(delays, (50, 95))
    print(f"{options.channels} channels: p50 {p50:.1f} s, p95 {p95:.1f} s over {len(delays)} turns")


if __name__ == "__main__":
    main()
