"""Audio as sources hand it to the pipeline."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from appliance.domain.turns import Speaker

Samples = NDArray[np.float32]  # mono, between -1 and 1
SPEECH_RATE = 16_000  # what the speech models take


@dataclass(frozen=True, slots=True)
class Chunk:
    """The next stretch of one speaker's channel."""

    speaker: Speaker
    samples: Samples
    rate: int


class Channel(Protocol):
    """One side of a live call, as its source sees it."""

    async def hear(self, samples: Samples, rate: int) -> None:
        """Waits only when recognition is minutes behind."""

    async def lose(self, seconds: float) -> None:
        """Records audio that should have come and did not."""

    def hang_up(self) -> None: ...


class Switchboard(Protocol):
    """Where sources bring their calls."""

    def answer(
        self, call_id: str, speaker: Speaker, source: str, *, test: bool = False
    ) -> Channel | None:
        """Opens a call, or joins the other side of it. None means that the box is full."""


def from_pcm16(data: bytes) -> Samples:
    return np.frombuffer(data, "<i2").astype(np.float32) / np.float32(32768)


def to_pcm16(samples: Samples) -> bytes:
    return (samples * 32768).clip(-32768, 32767).astype("<i2").tobytes()
