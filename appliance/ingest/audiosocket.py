"""Takes one side of each call from Asterisk's AudioSocket."""

import asyncio
import contextlib
import logging
import os
import time
from collections.abc import AsyncIterator
from uuid import UUID

from appliance.config import Address
from appliance.domain.audio import Channel, Switchboard, from_pcm16
from appliance.domain.errors import CallboxError
from appliance.domain.turns import Speaker
from appliance.ingest.wire import audiosocket as wire

log = logging.getLogger(__name__)

_IDENTITY_SECONDS = 5
_GAP_SECONDS = 1  # this long without audio is a gap in the record
_IDLE_SECONDS = 600  # and this long ends the call; hold may send nothing
_MOST_CONNECTIONS = 1000
_READ = 1 << 16
# Asterisk gives up on a socket that is quiet for 2 s.
_KEEPALIVE_SECONDS = 0.8
_KEEPALIVE = bytes(wire.Frame(wire.AUDIO_8K, bytes(320)))


@contextlib.asynccontextmanager
async def listen(
    address: Address, speaker: Speaker, switchboard: Switchboard
) -> AsyncIterator[Address]:
    """Yields the address that it got. Leaving hangs up its connections."""
    connections: set[asyncio.Task[None]] = set()

    def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        if len(connections) >= _MOST_CONNECTIONS:
            writer.close()
            return
        task = asyncio.create_task(_Connection(reader, writer, speaker, switchboard).run())
        connections.add(task)
        task.add_done_callback(connections.discard)

    try:
        server = await asyncio.start_server(accept, *address)
    except OSError as error:
        raise cannot_listen(address, speaker, error) from error
    try:
        yield Address(address.host, server.sockets[0].getsockname()[1])
    finally:
        server.close()
        for task in connections:
            task.cancel()
        await asyncio.gather(*connections, return_exceptions=True)


def cannot_listen(address: Address, speaker: Speaker, error: OSError) -> CallboxError:
    reason = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
    key = "listen" if speaker == "caller" else "operator_listen"
    return CallboxError(
        f"Cannot listen on {address}: {reason or error}. "
        f"Stop what uses it, or change audiosocket.{key}."
    )


class _Connection:
    def __init__(
        self,
        reader: asyncio.StreamReader,
        writer: asyncio.StreamWriter,
        speaker: Speaker,
        switchboard: Switchboard,
    ) -> None:
        self._reader = reader
        self._writer = writer
        self._speaker = speaker
        self._switchboard = switchboard
        self._channel: Channel | None = None
        self._last_audio = self._last_sent = self._accounted = time.monotonic()

    async def run(self) -> None:
        parser = wire.FrameParser()
        try:
            while (data := await self._read()) != b"":
                for frame in parser.feed(data or b""):
                    if not await self._handle(frame):
                        return
                if len(data or b"") < _READ // 4:
                    self._keep_alive()
                if not await self._mind_the_time():
                    return
        except wire.MalformedFrame as error:
            log.warning("AudioSocket: closed a connection: %s", error)
        finally:
            if self._channel:
                self._channel.hang_up()
            self._writer.close()

    async def _read(self) -> bytes | None:
        """Empty at the end of the stream; None when nothing came in time."""
        try:
            async with asyncio.timeout(_GAP_SECONDS / 2):
                return await self._reader.read(_READ)
        except TimeoutError:
            # A socket's own time-out has the same class, and is final.
            return b"" if self._reader.exception() else None
        except OSError:
            return b""

    async def _handle(self, frame: wire.Frame) -> bool:
        """False ends the connection."""
        if frame.kind in (wire.HANG_UP, wire.ERROR):
            return False
        if self._channel is None:
            if frame.kind != wire.IDENTITY:
                raise wire.MalformedFrame("the first frame is not a UUID")
            identity = UUID(bytes=frame.payload)
            self._channel = self._switchboard.answer(
                str(identity), self._speaker, "audiosocket", test=wire.is_test(identity)
            )
            return self._channel is not None
        if frame.kind in wire.RATES and frame.payload:
            await self._channel.hear(from_pcm16(frame.payload), wire.RATES[frame.kind])
            self._last_audio = self._accounted = time.monotonic()
        return True

    async def _mind_the_time(self) -> bool:
        now = time.monotonic()
        if self._channel is None:
            return now - self._last_audio < _IDENTITY_SECONDS
        if now - self._last_audio >= _GAP_SECONDS:
            await self._channel.lose(now - self._accounted)
            self._accounted = now
        return now - self._last_audio < _IDLE_SECONDS

    def _keep_alive(self) -> None:
        """Only once caught up: writing to a sender that has closed discards its unread audio."""
        due = time.monotonic() - self._last_sent >= _KEEPALIVE_SECONDS
        if due and self._channel and not self._writer.transport.get_write_buffer_size():
            self._last_sent = time.monotonic()
            self._writer.write(_KEEPALIVE)
