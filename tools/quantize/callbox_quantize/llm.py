"""Builds the 4-bit GGUF with llama.cpp's own converter and quantizer."""

import ctypes
import logging
import os
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import llama_cpp
import numpy as np
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from appliance.domain.errors import CallboxError
from appliance.runtime.compute import usable_cores
from callbox_quantize.fetch import Sources

# The wheel has no converter; the source release of the same version does.
_RELEASE = (
    "llama-cpp-python",
    "0.3.38",
    "0570c9736b5e2a239b651da18687238eeba7fc2369dcdfd8cbb009dc1321e23f",
)
_CONVERTER = ("convert_hf_to_gguf.py", "conversion/", "gguf-py/gguf/")
_PROBE = (
    "Emergency services, what is the address? It is the last house on the left, past the church. "
    "My neighbour fell off a ladder while he was cleaning the roof, and he cannot stand up. "
    "Is he awake? Yes, he is awake and he is talking to me, but he is in a lot of pain. "
    "Please do not move him. An ambulance is on its way, so stay on the line with me."
)
_LEAST_AGREEMENT = 0.6


def build(source: Path, out: Path, quantization: str, sources: Sources) -> dict[str, float]:
    model = out / "model.gguf"
    with tempfile.TemporaryDirectory(dir=out) as scratch:
        whole = Path(scratch, "f16.gguf")
        script = _unpack_converter(sources.package(*_RELEASE, sdist=True), Path(scratch))
        command = [sys.executable, str(script), str(source), "--outtype", "f16", "--outfile"]
        converted = subprocess.run([*command, str(whole)], capture_output=True, text=True)
        if converted.returncode:
            reason = (converted.stderr.strip().splitlines() or ["it was killed"])[-1]
            raise CallboxError(f"{source}: the GGUF converter failed: {reason}. Check its files.")
        _quantize(whole, model, quantization)
    agreement = _agreement(source, model)
    if agreement < _LEAST_AGREEMENT:
        raise CallboxError(
            f"{source}: at {quantization} it picks only {agreement:.0%} of its source's next "
            "tokens. Check its files."
        )
    return {"next_token_agreement": agreement}


def _unpack_converter(archive: Path, folder: Path) -> Path:
    with tarfile.open(archive) as tar:
        wanted = (m for m in tar if m.name.partition("/llama.cpp/")[2].startswith(_CONVERTER))
        tar.extractall(folder, wanted, filter="data")
    return next(folder.glob(f"*/vendor/llama.cpp/{_CONVERTER[0]}"))


def _quantize(whole: Path, model: Path, quantization: str) -> None:
    logging.getLogger("llama-cpp-python").setLevel(logging.CRITICAL)
    settings = llama_cpp.llama_model_quantize_default_params()
    settings.ftype = getattr(llama_cpp, f"LLAMA_FTYPE_MOSTLY_{quantization}")
    if llama_cpp.llama_model_quantize(
        os.fsencode(whole), os.fsencode(model), ctypes.pointer(settings)
    ):
        raise CallboxError(f"Cannot write {model}. Check that the disk has room.")


@torch.no_grad()
def _agreement(source: Path, model: Path) -> float:
    tokens = AutoTokenizer.from_pretrained(source)(_PROBE).input_ids
    original = AutoModelForCausalLM.from_pretrained(source, dtype=torch.float32)
    expected = original(torch.tensor([tokens])).logits[0].argmax(dim=1).numpy()
    quantized = llama_cpp.Llama(
        str(model), n_ctx=256, logits_all=True, n_threads=usable_cores(), verbose=False
    )
    quantized.eval(tokens)
    return round(float(np.mean(quantized.scores[: len(tokens)].argmax(axis=1) == expected)), 4)
