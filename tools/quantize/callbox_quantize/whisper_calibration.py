"""Watches the source Whisper hear real speech, to learn what its padding looks like.

Padding that follows speech differs from 30 s of pure silence, and the decoder relies on the
difference to know that the speech is over.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from appliance.domain.audio import Samples
from appliance.speech.whisper.features import POSITIONS, Floats, log_mel, positions_of

ENCODER_KEYS = 128
DECODER_KEYS = 64
HEAD_SIZE = 64
_SETTLE = 10  # positions after the speech that still echo it


@dataclass(frozen=True)
class Padding:
    keys: Floats  # layers, heads, 64, stored keys
    values: Floats  # layers, heads, stored keys, 64
    members: NDArray[np.uint8]  # layers, heads, positions: the stored key that stands for each


@dataclass(frozen=True)
class Calibration:
    encoder: Padding
    decoder: Padding
    input_peaks: dict[str, Floats]  # for each linear layer, each input channel's largest value


@torch.no_grad()
def calibrate(model: Any, filters: Floats, utterances: Sequence[Samples]) -> Calibration:
    own = [f"encoder.layers.{n}.self_attn" for n in range(model.config.encoder_layers)]
    cross = [f"decoder.layers.{n}.encoder_attn" for n in range(model.config.decoder_layers)]
    sums: dict[str, torch.Tensor] = {}
    peaks: dict[str, Floats] = {}
    counts = torch.zeros(POSITIONS, 1)

    def watch(name: str, _: object, inputs: tuple[torch.Tensor], output: torch.Tensor) -> None:
        peak = inputs[0][0, : spoken + _SETTLE].abs().amax(dim=0).numpy()
        peaks[name] = np.maximum(peaks.get(name, 0), peak)
        if name.endswith(("k_proj", "v_proj")):
            sums[name] = sums.get(name, 0) + output[0] * weight

    modules = dict(model.named_modules())
    projections = [f"{name}.{kind}_proj" for name in cross for kind in "kv"]
    hooks = [
        module.register_forward_hook(partial(watch, name))
        for name, module in modules.items()
        if isinstance(module, torch.nn.Linear) and (name[:7] == "encoder" or name in projections)
    ]
    for audio in utterances:
        spoken = positions_of(audio)
        # The first positions are never padding; a trace of weight keeps their mean defined.
        weight = (torch.arange(POSITIONS) >= spoken + _SETTLE)[:, None] + 1e-4
        counts += weight
        hidden = model.encoder(torch.from_numpy(log_mel(audio, filters, POSITIONS))[None])[0]
        for name in projections:
            modules[name](hidden)
    for hook in hooks:
        hook.remove()

    def padding(names: list[str], size: int) -> Padding:
        layers = [
            _cluster(sums[f"{name}.k_proj"] / counts, sums[f"{name}.v_proj"] / counts, size)
            for name in names
        ]
        keys, values, members = (torch.stack(part).numpy() for part in zip(*layers, strict=True))
        return Padding(keys, values, members.astype(np.uint8))

    return Calibration(padding(own, ENCODER_KEYS), padding(cross, DECODER_KEYS), peaks)


def _cluster(keys: torch.Tensor, values: torch.Tensor, size: int) -> tuple[torch.Tensor, ...]:
    """k-means on each head's keys, all heads at once."""
    keys, values = (x.view(POSITIONS, -1, HEAD_SIZE).transpose(0, 1) for x in (keys, values))
    centres = keys[:, torch.linspace(40, POSITIONS - 1, size).long()]
    for _ in range(8):
        members = torch.cdist(keys, centres).argmin(dim=2)
        shares = torch.nn.functional.one_hot(members, size).transpose(1, 2).float()
        sizes = shares.sum(dim=2, keepdim=True)
        shares /= sizes.clamp(min=1)
        centres = torch.where(sizes > 0, shares @ keys, centres)
    return centres.transpose(1, 2), shares @ values, members
