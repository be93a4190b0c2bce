"""The tagger's encoder on CTranslate2."""

from collections.abc import Sequence
from pathlib import Path

import ctranslate2
import numpy as np

from appliance.extract.crf import Floats
from appliance.runtime.compute import Compute, Device

ENCODER_FOLDER = "encoder"
BATCH_PIECES = 1280  # bounds the memory that a long transcript takes


class Encoder:
    """Safe to call from several threads: CTranslate2 queues their batches."""

    def __init__(self, folder: Path, compute: Compute) -> None:
        on_gpu = compute.device == "cuda" and ctranslate2.get_cuda_device_count() > 0
        self.device: Device = "cuda" if on_gpu else "cpu"
        self._model = ctranslate2.Encoder(
            str(folder / ENCODER_FOLDER),
            device=self.device,
            compute_type="int8_float32",
            intra_threads=compute.threads,
        )

    def encode(self, windows: Sequence[list[int]]) -> list[Floats]:
        """The last layer's state of each piece of each window."""
        states: dict[int, Floats] = {}
        waiting = sorted(range(len(windows)), key=lambda index: -len(windows[index]))
        while waiting:
            longest = len(windows[waiting[0]])
            # Padding costs as much as words do, so a batch takes only windows of like length.
            alike = waiting[: BATCH_PIECES // longest]
            batch = [index for index in alike if len(windows[index]) > 0.8 * longest]
            waiting = waiting[len(batch) :]
            output = self._model.forward_batch([windows[index] for index in batch])
            hidden = output.last_hidden_state
            if self.device == "cuda":
                hidden = hidden.to_device(ctranslate2.Device.cpu)
            for index, padded in zip(batch, np.array(hidden), strict=True):
                states[index] = padded[: len(windows[index])]
        return [states[index] for index in range(len(windows))]
