"""Silero voice activity detection: one shared model, and a little state for each channel."""

from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from appliance.domain.audio import SPEECH_RATE, Samples
from appliance.runtime.compute import onnx_session

FRAME = 512
FRAME_SECONDS = FRAME / SPEECH_RATE
_OVERLAP = 64
# Silero misses a faint voice, so a quiet line is turned up for it.
_WANTED_PEAK = 0.1
_MOST_GAIN = 16
_FADE = 0.9  # for each frame: a shout is forgotten within a second


class Vad:
    device = "cpu"  # a GPU would spend longer on the copy than a CPU on the whole model

    def __init__(self, folder: Path) -> None:
        # This export takes many frames a run, at a fraction of the cost of a run for each.
        self.session = onnx_session(folder / "silero_vad_16k_sequence.onnx")


class VadStream:
    def __init__(self, vad: Vad) -> None:
        self._session = vad.session
        self._hidden = self._cell = np.zeros((1, 1, 128), np.float32)
        self._loudness = 0.0
        self._unread = np.zeros(_OVERLAP, np.float32)

    def push(self, samples: Samples) -> list[float]:
        """Returns the probability of speech in each frame that these samples complete."""
        self._unread = np.concatenate([self._unread, samples])
        if len(self._unread) < _OVERLAP + FRAME:
            return []
        frames = sliding_window_view(self._unread, _OVERLAP + FRAME)[::FRAME]
        self._unread = self._unread[len(frames) * FRAME :]
        gains = np.fromiter(map(self._gain, np.abs(frames).max(axis=1).tolist()), np.float32)
        probabilities, self._hidden, self._cell = self._session.run(
            None, {"input": frames * gains[:, None], "h": self._hidden, "c": self._cell}
        )
        return list(probabilities.tolist())

    def _gain(self, peak: float) -> float:
        self._loudness = max(peak, self._loudness * _FADE, _WANTED_PEAK / _MOST_GAIN)
        return max(1.0, _WANTED_PEAK / self._loudness)
