"""Whisper's log-mel input."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from appliance.domain.audio import Samples

Floats = NDArray[np.float32]

POSITIONS = 1500  # the encoder's 30 s
POSITION_SAMPLES = 320
POSITION_SECONDS = 0.02
_HOP = 160
_WINDOW = np.hanning(401)[:-1].astype(np.float32)
# Each utterance is scaled to one peak. A quiet line then sounds like a loud one, and padding
# always has the same value, which the short engine's stored padding depends on.
_PEAK = 1.5
_FLOOR = _PEAK - 8


def positions_of(audio: Samples) -> int:
    return min(POSITIONS, max(1, -(-len(audio) // POSITION_SAMPLES)))


def log_mel(audio: Samples, filters: Floats, positions: int) -> Floats:
    """Returns bands by frames, two frames to a position, padded to that many positions."""
    frames = sliding_window_view(np.pad(audio, (200, 400)), 400)[::_HOP][: 2 * positions]
    spectrum = np.fft.rfft(frames * _WINDOW)
    level = np.log10(np.maximum(filters @ (spectrum.real**2 + spectrum.imag**2).T, 1e-16))
    padded = np.full((len(filters), 2 * positions), _FLOOR, np.float32)
    padded[:, : len(frames)] = np.maximum(level - level.max() + _PEAK, _FLOOR)
    return (padded + np.float32(4)) / np.float32(4)
