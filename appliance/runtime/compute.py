"""Where models run, and on how many threads."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from appliance.domain.errors import CallboxError

Device = Literal["cpu", "cuda"]


@dataclass(frozen=True, slots=True)
class Compute:
    device: Device = "cpu"
    threads: int = 1


def usable_cores() -> int:
    return len(os.sched_getaffinity(0))


def choose_device(setting: Literal["auto"] | Device) -> Device:
    """Where CTranslate2's models go."""
    import ctranslate2

    if setting != "cpu" and ctranslate2.get_cuda_device_count():
        return "cuda"
    if setting == "cuda":
        raise CallboxError(
            'compute.device is "cuda", but CTranslate2 finds no CUDA device. '
            'Install the driver and a CUDA build of ctranslate2, or set it to "auto".'
        )
    return "cpu"


def onnx_session(path: Path, threads: int = 1) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # Shapes differ on every run, so plans made for one would only pile up.
    options.enable_mem_pattern = False
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
