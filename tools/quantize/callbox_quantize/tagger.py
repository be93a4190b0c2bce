"""Builds the tagger: merges the shipped adapter into the base encoder and quantizes it to int8."""

import shutil
from importlib.resources import as_file, files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
from ctranslate2.converters import TransformersConverter
from safetensors.torch import load_file
from transformers import AutoModel, AutoTokenizer

from appliance.domain.errors import CallboxError
from appliance.domain.languages import known_languages
from appliance.extract.encoder import ENCODER_FOLDER, Encoder
from appliance.extract.heads import CALIBRATION_FILE, CLASSES_FILE, HEADS_FILE, Heads
from appliance.extract.lexicon import LEXICON_FILE
from appliance.extract.windows import MARKERS, Vocabulary, lay_out
from appliance.runtime.compute import Compute

ADAPTER_FILE = "adapter.safetensors"
LEAST_FIGURES = {"cosine": 0.98, "label_agreement": 0.9}


def build(source: Path, out: Path) -> dict[str, float]:
    with as_file(files("callbox_models") / "tagger") as trained:
        return build_from(trained, source, out)


def build_from(trained: Path, source: Path, out: Path) -> dict[str, float]:
    """Returns how well the int8 model agrees with the unquantized one."""
    out.mkdir(parents=True, exist_ok=True)
    for name in (HEADS_FILE, LEXICON_FILE, CLASSES_FILE, CALIBRATION_FILE):
        shutil.copyfile(trained / name, out / name)
    shutil.copyfile(source / Vocabulary.FILE, out / Vocabulary.FILE)
    model = _merge(source, load_file(trained / ADAPTER_FILE))
    with TemporaryDirectory(dir=out) as merged:
        model.save_pretrained(merged)
        AutoTokenizer.from_pretrained(source).save_pretrained(merged)
        converter = TransformersConverter(merged)
        converter.convert(str(out / ENCODER_FOLDER), quantization="int8", force=True)
    figures = _compare(model, out)
    for name, least in LEAST_FIGURES.items():
        if not figures[name] >= least:
            raise CallboxError(
                f"The int8 tagger strays from its source ({name} {figures[name]:.3f}, under "
                f"{least}); install the versions in constraints.txt and build again"
            )
    return figures


def _merge(source: Path, adapter: dict[str, torch.Tensor]) -> Any:
    model = AutoModel.from_pretrained(source).eval().requires_grad_(False)
    embeddings = model.embeddings.word_embeddings.weight
    embeddings[list(MARKERS.values())] = adapter["markers"].float()
    for name in (key.removesuffix(".up") for key in adapter if key.endswith(".up")):
        layer = model.get_submodule(name)
        layer.weight += adapter[f"{name}.up"].float() @ adapter[f"{name}.down"].float()
        layer.bias.copy_(adapter[f"{name}.bias"])
    return model


def _compare(model: Any, out: Path) -> dict[str, float]:
    vocabulary, heads = Vocabulary(out), Heads(out)
    texts = [
        f"{question} 417 Alder Road."
        for language in known_languages().values()
        for question in language.questions.values()
    ]
    windows = [lay_out(vocabulary.encode(text.split(), "unknown")) for text in texts]
    quantized = Encoder(out, Compute()).encode([ids for ids, _ in windows])
    cosines, agreements = [], []
    for (ids, bounds), states in zip(windows, quantized, strict=True):
        exact = model(torch.tensor([ids])).last_hidden_state[0]
        cosines.append(torch.cosine_similarity(exact, torch.from_numpy(states)).numpy())
        ours, theirs = (heads.score(each, bounds).labels for each in (states, exact.numpy()))
        agreements.append(ours.argmax(axis=1) == theirs.argmax(axis=1))
    return {
        "cosine": float(np.concatenate(cosines).mean()),
        "label_agreement": float(np.concatenate(agreements).mean()),
    }
