"""Plays a recording into a daemon over AudioSocket, in real time, as a test call."""

import asyncio
import contextlib
import time
from collections.abc import Iterable, Mapping, Sequence
from uuid import UUID

from appliance.config import Address
from appliance.domain.audio import Chunk, to_pcm16
from appliance.domain.errors import CallboxError
from appliance.domain.turns import Speaker
from appliance.ingest.wire import audiosocket as wire

FRAME_SECONDS = 0.02
_KINDS = {rate: kind for kind, rate in wire.RATES.items()}


async def play(
    frames: Iterable[Sequence[Chunk]], listeners: Mapping[Speaker, Address], identity: UUID
) -> None:
    """A speaker without a listener is left out."""
    lines: dict[Speaker, tuple[asyncio.StreamReader, asyncio.StreamWriter]] = {}
    try:
        for speaker, address in listeners.items():
            lines[speaker] = await asyncio.wait_for(asyncio.open_connection(*address), 5)
            lines[speaker][1].write(bytes(wire.Frame(wire.IDENTITY, identity.bytes)))
        due = time.monotonic()
        for chunks in frames:
            due += len(chunks[0].samples) / chunks[0].rate
            await asyncio.sleep(due - time.monotonic())
            for chunk in chunks:
                if chunk.speaker in lines:
                    address, (reader, writer) = listeners[chunk.speaker], lines[chunk.speaker]
                    if reader.at_eof():
                        raise ConnectionResetError
                    writer.write(bytes(wire.Frame(_KINDS[chunk.rate], to_pcm16(chunk.samples))))
                    await writer.drain()
        for _, writer in lines.values():
            writer.write(bytes(wire.Frame(wire.HANG_UP)))
    except OSError as error:
        fault = (
            "hung up: it is full or stopping" if len(lines) == len(listeners) else "is not there"
        )
        raise CallboxError(
            f"The daemon at {address} {fault}. Check that `callbox serve` runs and listens there."
        ) from error
    finally:
        for _, writer in lines.values():
            writer.close()
            with contextlib.suppress(OSError):
                await writer.wait_closed()
