"""What the speech benchmarks share: manifests, codecs and the callbox command."""

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from appliance.config import Settings
from appliance.domain.audio import Samples
from appliance.ingest.recording import read_blocks
from appliance.runtime.recipes import needed_recipes

Row = dict[str, Any]
PEERS = Path(__file__).with_name("peers.py")
RATE = 8000
_CODECS = {
    "g711": ["-c:a", "pcm_mulaw", "-f", "wav"],
    "gsm": ["-c:a", "libgsm_ms", "-f", "wav"],
    "mp3": ["-c:a", "libmp3lame", "-b:a", "24k", "-f", "mp3"],
}
_PCM = ["-f", "f32le", "-ar", str(RATE), "-ac", "1"]


def manifest(folder: Path) -> list[Row]:
    return [json.loads(line) for line in (folder / "manifest.jsonl").read_bytes().splitlines()]


def load(path: Path, rate: int = RATE) -> Samples:
    """Channels by samples."""
    return np.concatenate(list(read_blocks(path, rate)), axis=1)


def _ffmpeg(arguments: list[str], data: bytes) -> bytes:
    command = ["ffmpeg", "-v", "error", *arguments]
    return subprocess.run(command, input=data, stdout=subprocess.PIPE, check=True).stdout


def save(path: Path, channels: Samples, codec: str | None = None) -> Path:
    """Writes 8 kHz audio, each channel having been through the codec by itself."""
    if codec:
        coded = (_ffmpeg([*_PCM, "-i", "-", *_CODECS[codec], "-"], c.tobytes()) for c in channels)
        decoded = [_ffmpeg(["-i", "-", *_PCM, "-"], each) for each in coded]
        channels = np.stack([np.frombuffer(each, np.float32) for each in decoded])
    layout = [*_PCM[:-1], str(len(channels))]
    _ffmpeg(["-y", *layout, "-i", "-", str(path)], channels.T.astype(np.float32).tobytes())
    return path


def analyze(
    profile: str, paths: Sequence[Path], *options: str, translate: bool = False
) -> list[Row]:
    variables = {
        "CALLBOX_PROFILE": profile,
        "CALLBOX_LLM__ENABLED": "false",
        "CALLBOX_TRANSLATION__ENABLED": str(translate),
    }
    command = [str(Path(sys.executable).with_name("callbox")), "analyze", "--json", *options]
    output = subprocess.check_output([*command, *paths], env=os.environ | variables)
    return [json.loads(line) for line in output.splitlines()]


def said(turns: Sequence[Row], speaker: str | None = None, key: str = "text") -> str:
    return " ".join(turn[key] or "" for turn in turns if speaker in (None, turn["speaker"]))


def whisper_folder(profile: str) -> Path:
    settings = Settings.model_validate({"profile": profile})
    (name,) = (recipe.name for recipe in needed_recipes(settings) if recipe.role == "whisper")
    return settings.models.path / name
