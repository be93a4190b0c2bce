"""Where models run, and on how many threads."""

from dataclasses import dataclass
from typing import Literal

Device = Literal["cpu", "cuda"]


@dataclass(frozen=True, slots=True)
class Compute:
    device: Device = "cpu"
    threads: int = 1
