"""Puts a daemon under a steady load of calls and measures it from outside."""

import asyncio
import multiprocessing
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count, islice
from multiprocessing.connection import Connection
from pathlib import Path

import numpy as np

from appliance.cli.demo import apart
from appliance.cli.serve import stop_signal
from appliance.cli.watch import EVERYTHING
from appliance.config import Settings
from appliance.delivery.mqtt import Broker
from appliance.domain.audio import Chunk
from appliance.domain.errors import CallboxError
from appliance.domain.incident import Status, TranscriptMessage
from appliance.domain.turns import Speaker
from appliance.ingest.player import FRAME_SECONDS, play
from appliance.ingest.recording import read_call
from appliance.ingest.wire.audiosocket import new_test_identity
from appliance.speech.endpointing import TRAIL
from appliance.speech.vad import FRAME_SECONDS as VAD_FRAME_SECONDS

HELD_SECONDS = 2
_STAGGER_SECONDS = 10
_LONGEST_RECORDING_SECONDS = 600
Recording = list[list[Chunk]]


@dataclass(frozen=True)
class Result:
    calls: int
    turns: int
    p50: float
    p95: float
    held: bool
    memory_mb: int
    stages: dict[str, dict[str, float]]


def read_recording(path: Path, layout: str | None) -> Recording:
    frames = read_call(path, layout, 8000, FRAME_SECONDS)
    if recording := list(islice(frames, round(_LONGEST_RECORDING_SECONDS / FRAME_SECONDS))):
        return recording
    raise CallboxError(f"{path}: it holds no audio. Export it again.")


async def try_load(
    settings: Settings, recordings: Sequence[Recording], calls: int, seconds: int
) -> Result:
    """Each line places one call after another, so the load holds for the whole time."""
    began: dict[str, float] = {}
    delays: dict[tuple[str, int], float] = {}
    statuses: list[Status] = []
    serial = count()

    def receive(topic: str, payload: bytes) -> None:
        if topic.endswith("/status"):
            statuses.append(Status.model_validate_json(payload))
        elif topic.endswith("/transcript"):
            # A turn's final text is committed together with the revision that it causes.
            line = TranscriptMessage.model_validate_json(payload)
            if line.final and line.text and line.end:
                spoken = began[line.call_id] + line.end - TRAIL * VAD_FRAME_SECONDS
                delays.setdefault((line.call_id, line.id), time.monotonic() - spoken)

    async def keep_busy(line: int, until: float) -> None:
        await asyncio.sleep(min(_STAGGER_SECONDS, seconds / 4) * line / calls)
        while (left := until - time.monotonic()) > 1:
            recording = recordings[next(serial) % len(recordings)]
            sides: list[Speaker] = [chunk.speaker for chunk in recording[0]]
            to = {side: listeners.get(side, listeners["caller"]) for side in sides}
            identity = new_test_identity()
            await play(timed(recording[: round(left / FRAME_SECONDS)], str(identity)), to, identity)

    def timed(recording: Recording, call_id: str) -> Iterator[list[Chunk]]:
        began[call_id] = time.monotonic()
        yield from recording

    with tempfile.TemporaryDirectory() as folder:
        ours, theirs = multiprocessing.Pipe()
        alone = apart(settings, Path(folder)).changed("limits", calls=1000)
        daemon = multiprocessing.get_context("spawn").Process(target=_serve, args=(alone, theirs))
        daemon.start()
        theirs.close()
        try:
            if isinstance(started := await asyncio.to_thread(ours.recv), CallboxError):
                raise started
            port, listeners = started
            subscriber = await Broker(alone.changed("mqtt", embedded_port=port).mqtt).connect()
            await subscriber.subscribe(EVERYTHING, receive)
            until = time.monotonic() + seconds
            await asyncio.gather(*(keep_busy(line, until) for line in range(calls)))
        finally:
            daemon.terminate()
            await asyncio.to_thread(daemon.join)
        await subscriber.close()
    if not delays:
        raise CallboxError("No speech was heard. Give recordings of calls, or more --seconds.")
    p50, p95 = np.percentile(list(delays.values()), (50, 95)).round(3).tolist()
    memory = max(status.memory_mb or 0 for status in statuses)
    stages = {name: stage.model_dump() for name, stage in statuses[-1].stages.items()}
    return Result(calls, len(delays), p50, p95, p95 <= HELD_SECONDS, memory, stages)


def _serve(settings: Settings, parent: Connection) -> None:
    from appliance.app import running

    async def serve() -> None:
        stop = stop_signal()
        async with running(settings) as daemon:
            parent.send((daemon.broker.address.port, daemon.listeners))
            await stop.wait()

    try:
        asyncio.run(serve())
    except CallboxError as error:
        parent.send(error)
