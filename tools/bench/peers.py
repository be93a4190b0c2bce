"""Runs the peers, in an environment of their own, on the int8 weights that callbox built.

peers.py offline MODEL THREADS FILE...       prints each channel's text
peers.py utterances MODEL THREADS FILE.npz   prints seconds and texts for each way of running
"""

import json
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import ctranslate2
import numpy as np
from faster_whisper import WhisperModel, decode_audio
from faster_whisper.tokenizer import Tokenizer


def offline(model: Any, path: str) -> list[str]:
    """As it is most accurate: a whole channel at a time, with its own VAD and earlier text."""
    channels = decode_audio(path, split_stereo=True)
    return [padded_to_30(model, audio, vad_filter=True) for audio in channels]


def padded_to_30(model: Any, audio: Any, **options: bool) -> str:
    segments, _ = model.transcribe(audio, language="en", beam_size=1, temperature=0, **options)
    return "".join(segment.text for segment in segments)


def padded_by_10(model: Any, audio: Any) -> str:
    tokenizer = Tokenizer(model.hf_tokenizer, True, "transcribe", "en")
    features = model.feature_extractor(np.pad(audio, (0, 160_000)))[:, :3000]
    prompt = [*tokenizer.sot_sequence, tokenizer.no_timestamps]
    view = ctranslate2.StorageView.from_array(np.ascontiguousarray(features[None]))
    return str(
        tokenizer.decode(model.model.generate(view, [prompt], beam_size=1)[0].sequences_ids[0])
    )


def main(task: str, folder: str, threads: str, *files: str) -> None:
    # A worker for each core is faster than all cores on one utterance.
    model = WhisperModel(
        folder, "cpu", compute_type="int8", cpu_threads=1, num_workers=int(threads)
    )
    with ThreadPoolExecutor(int(threads)) as pool:
        if task == "offline":
            print(json.dumps(list(pool.map(offline, [model] * len(files), files))))
            return
        utterances = list(np.load(files[0]).values())
        ways: dict[str, Callable[[Any, Any], str]] = {
            "faster-whisper": lambda m, audio: padded_to_30(m, audio, without_timestamps=True),
            "CTranslate2, 10 s of padding": padded_by_10,
        }
        results = {}
        for name, way in ways.items():
            way(model, utterances[0])
            started = time.perf_counter()
            texts = list(pool.map(way, [model] * len(utterances), utterances))
            results[name] = time.perf_counter() - started, texts
        print(json.dumps(results))


if __name__ == "__main__":
    main(*sys.argv[1:])
