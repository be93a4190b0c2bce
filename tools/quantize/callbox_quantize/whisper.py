"""Builds Whisper's int8 engines and checks each against the unquantized, fully padded source."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from ctranslate2.converters import TransformersConverter
from rapidfuzz.distance import Levenshtein
from transformers import AutoTokenizer, WhisperFeatureExtractor, WhisperForConditionalGeneration

from appliance.domain.audio import Samples
from appliance.domain.errors import CallboxError
from appliance.ingest.recording import read_blocks
from appliance.runtime.compute import Compute, usable_cores
from appliance.runtime.recipes import shipped
from appliance.speech.recognizer import Request
from appliance.speech.whisper.engine import Whisper
from appliance.speech.whisper.features import POSITIONS, Floats, log_mel
from appliance.speech.whisper.padded import PaddedWhisper
from appliance.speech.whisper.short import ShortWhisper
from callbox_quantize.whisper_calibration import calibrate
from callbox_quantize.whisper_graphs import write_graphs

TAILS = (25, 100, 500)  # positions of computed padding to try: 0.5, 2 and 10 s
_MOST_DIFFERENT = 0.05  # the share of characters in which an engine may differ from its source
_DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")


def build(source: Path, out: Path, *, short: bool) -> dict[str, float]:
    converter = TransformersConverter(
        str(source), copy_files=["tokenizer.json", "generation_config.json"]
    )
    converter.convert(str(out), quantization="int8", force=True)
    filters = WhisperFeatureExtractor.from_pretrained(source).mel_filters.T.astype(np.float32)
    np.save(out / "mel_filters.npy", filters)

    model = WhisperForConditionalGeneration.from_pretrained(source, dtype=torch.float32)
    compute = Compute(threads=usable_cores())
    probes = _probes("check")
    expected = _source_transcripts(model, filters, probes)
    padded = _transcripts(PaddedWhisper(out, compute), probes)
    checks = {"padded_difference": difference(expected, padded)}
    if checks["padded_difference"] > 3 * _MOST_DIFFERENT:
        raise CallboxError(
            f"{source}: in int8, {checks['padded_difference']:.0%} of its text changes. "
            "Check that these are a multilingual Whisper's weights, and whole."
        )
    if short:
        weights = {name: each.numpy() for name, each in model.model.state_dict().items()}
        calibration = calibrate(model.model, filters, _probes("calibrate"))
        write_graphs(weights, calibration, model.generation_config.alignment_heads, out)
        for tail in TAILS:
            heard = _transcripts(ShortWhisper(out, compute, tail), probes)
            if is_faithful(expected, heard):
                return checks | {"safe_tail": tail, "short_difference": difference(expected, heard)}
    return checks


def difference(expected: Sequence[str], heard: Sequence[str]) -> float:
    edits = sum(map(Levenshtein.distance, map(_plain, expected), map(_plain, heard)))
    return round(edits / max(1, sum(len(_plain(text)) for text in expected)), 4)


def is_faithful(expected: Sequence[str], heard: Sequence[str]) -> bool:
    """A shortcut may change a letter here and there, but no digit."""
    digits = [[re.findall(r"\d", _plain(text)) for text in texts] for texts in (expected, heard)]
    return digits[0] == digits[1] and difference(expected, heard) <= _MOST_DIFFERENT


def _plain(text: str) -> str:
    words = re.findall(r"\w+", text.lower())
    return "".join(str(_DIGITS.index(word)) if word in _DIGITS else word for word in words)


def _probes(purpose: str) -> list[Samples]:
    paths = sorted(shipped("probe").glob(f"{purpose}-*.flac"))
    return [np.concatenate([block[0] for block in read_blocks(path)]) for path in paths]


def _transcripts(engine: Whisper, probes: Sequence[Samples]) -> list[str]:
    return [each.text for each in engine.recognize([Request(p, {"en": 0.0}) for p in probes])]


@torch.no_grad()
def _source_transcripts(model: Any, filters: Floats, probes: Sequence[Samples]) -> list[str]:
    features = torch.from_numpy(np.stack([log_mel(p, filters, POSITIONS) for p in probes]))
    tokens = model.generate(features, language="en", task="transcribe", max_new_tokens=60)
    tokenizer = AutoTokenizer.from_pretrained(model.name_or_path)
    return list(tokenizer.batch_decode(tokens, skip_special_tokens=True))
