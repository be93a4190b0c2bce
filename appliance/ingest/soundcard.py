"""Takes calls from a sound card. Sound begins a call, and a long quiet ends it."""

import asyncio
import contextlib
import os
import time
from collections import deque
from collections.abc import AsyncIterator, Iterator
from typing import Any
from uuid import uuid4

import numpy as np

from appliance.config import SoundCard
from appliance.domain.audio import Channel, Samples, Switchboard, from_pcm16
from appliance.domain.errors import CallboxError
from appliance.runtime.health import Health

_BLOCK_SECONDS = 0.1
_LEAD_BLOCKS = 5  # kept from before a call begins, for the start of its first word
_MOST_BLOCKS = 100
_STALL_SECONDS = 2


@contextlib.asynccontextmanager
async def listen(
    settings: SoundCard, switchboard: Switchboard, health: Health
) -> AsyncIterator[None]:
    import pyaudio

    loop = asyncio.get_running_loop()
    line = _Line(settings, switchboard, health)

    def on_audio(data: bytes, _frames: int, _time: object, status: int) -> tuple[None, int]:
        loop.call_soon_threadsafe(line.receive, data, bool(status & pyaudio.paInputOverflow))
        return None, pyaudio.paContinue

    with open_device(settings, on_audio):
        task = asyncio.create_task(line.run())
        try:
            yield
        finally:
            task.cancel()
            await asyncio.wait([task])


@contextlib.contextmanager
def open_device(settings: SoundCard, callback: object = None) -> Iterator[str]:
    """Yields the device's name. A blocking read would close the stream on an overflow."""
    import pyaudio

    with _quiet_stderr():
        audio = pyaudio.PyAudio()
    try:
        device = _find(audio, settings.device)
        try:
            with _quiet_stderr():
                audio.open(
                    rate=settings.rate,
                    channels=len(settings.channels),
                    format=pyaudio.paInt16,
                    input=True,
                    input_device_index=device["index"],
                    frames_per_buffer=round(settings.rate * _BLOCK_SECONDS),
                    stream_callback=callback,
                )
        except OSError as error:
            raise CallboxError(
                f"Cannot record from {device['name']}: {error.strerror}. "
                "Check soundcard.rate and soundcard.channels, and that nothing else uses it."
            ) from error
        yield device["name"]
    finally:
        audio.terminate()


def _find(audio: Any, name: str | None) -> Any:
    devices = map(audio.get_device_info_by_index, range(audio.get_device_count()))
    inputs = [device for device in devices if device["maxInputChannels"]]
    if not inputs:
        raise CallboxError("No sound card can record. Plug one in, or turn soundcard.enabled off.")
    if name is None:
        return audio.get_default_input_device_info()
    named = [device for device in inputs if name.casefold() in device["name"].casefold()]
    if not named:
        choices = ", ".join(repr(device["name"]) for device in inputs)
        raise CallboxError(f"No sound card is called {name!r}. Set soundcard.device to: {choices}.")
    return min(named, key=lambda device: len(device["name"]))


@contextlib.contextmanager
def _quiet_stderr() -> Iterator[None]:
    """ALSA prints a page about every device that is not there."""
    saved = os.dup(2)
    with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
        os.dup2(nowhere.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)


class _Line:
    def __init__(self, settings: SoundCard, switchboard: Switchboard, health: Health) -> None:
        self._settings = settings
        self._switchboard = switchboard
        self._health = health
        self._blocks: asyncio.Queue[tuple[float, bytes]] = asyncio.Queue(_MOST_BLOCKS)
        self._lost = 0.0  # seconds missing before the next block
        self._last_block = time.monotonic()
        self._lead: deque[Samples] = deque(maxlen=_LEAD_BLOCKS)
        self._channels: list[Channel] = []
        self._quiet = 0.0

    def receive(self, data: bytes, overflowed: bool) -> None:
        now = time.monotonic()
        if overflowed:
            self._lost += max(_BLOCK_SECONDS, now - self._last_block - _BLOCK_SECONDS)
        self._last_block = now
        if self._blocks.full():
            self._lost += _BLOCK_SECONDS
        else:
            self._blocks.put_nowait((self._lost, data))
            self._lost = 0.0

    async def run(self) -> None:
        try:
            while True:
                try:
                    async with asyncio.timeout(_STALL_SECONDS):
                        lost, data = await self._blocks.get()
                except TimeoutError:
                    self._health.report("soundcard", "It delivers no audio. Is it unplugged?")
                    await self._lose(_STALL_SECONDS)
                    self._note_quiet(_STALL_SECONDS)
                    continue
                self._health.report("soundcard", None)
                if lost:
                    await self._lose(lost)
                await self._take(from_pcm16(data).reshape(-1, len(self._settings.channels)).T)
        finally:
            self._hang_up()

    async def _take(self, block: Samples) -> None:
        loud = np.std(block, axis=1).max() >= 10 ** (self._settings.start_level_db / 20)
        self._lead.append(block)
        if loud:
            self._quiet = 0.0
            self._channels = self._channels or self._answer()
        while self._channels and self._lead:
            for channel, samples in zip(self._channels, self._lead.popleft(), strict=True):
                await channel.hear(samples, self._settings.rate)
        self._note_quiet(0 if loud else _BLOCK_SECONDS)

    def _answer(self) -> list[Channel]:
        call_id = str(uuid4())
        sides = (self._switchboard.answer(call_id, s, "soundcard") for s in self._settings.channels)
        return [side for side in sides if side]

    async def _lose(self, seconds: float) -> None:
        for channel in self._channels:
            await channel.lose(seconds)

    def _note_quiet(self, seconds: float) -> None:
        self._quiet += seconds
        if self._quiet >= self._settings.end_after_seconds:
            self._hang_up()

    def _hang_up(self) -> None:
        for channel in self._channels:
            channel.hang_up()
        self._channels = []
