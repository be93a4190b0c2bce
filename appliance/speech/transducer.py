"""A streaming transducer on sherpa-onnx, which hears each sample only once."""

import json
import math
import re
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from appliance.domain.audio import SPEECH_RATE
from appliance.domain.errors import CallboxError
from appliance.domain.turns import Word
from appliance.runtime.compute import Compute
from appliance.speech.recognizer import Hearing, Request
from appliance.speech.whisper.engine import Whisper, choose_language

FILES = ("encoder.onnx", "decoder.onnx", "joiner.onnx", "tokens.txt")
PIECES = "bpe.vocab"
_FLUSH = np.zeros(SPEECH_RATE * 2 // 3, np.float32)  # pushes the last word through the model
_TOKEN_SECONDS = 0.2  # the model says when a token begins, but not when it ends
_TRIAL_SECONDS = 120


@dataclass
class _Progress:
    stream: Any
    samples: int = 0


class Transducer:
    streaming = True

    def __init__(
        self, folder: Path, compute: Compute, language: str, hotwords: Sequence[str] = ()
    ) -> None:
        self.device = try_apart(folder, compute, hotwords)
        self.language = language
        self._model = _load(folder, self.device, compute.threads, hotwords)

    def recognize(self, requests: Sequence[Request]) -> list[Hearing]:
        progress = [self._feed(request) for request in requests]
        while ready := [each.stream for each in progress if self._model.is_ready(each.stream)]:
            self._model.decode_streams(ready)
        return [
            Hearing(self._words(each.stream, len(request.audio)), self.language, memory=each)
            for each, request in zip(progress, requests, strict=True)
        ]

    def _feed(self, request: Request) -> _Progress:
        progress = request.earlier.memory if request.earlier else None
        if not isinstance(progress, _Progress):
            progress = _Progress(self._model.create_stream())
        progress.stream.accept_waveform(SPEECH_RATE, request.audio[progress.samples :])
        progress.samples = max(progress.samples, len(request.audio))
        if request.complete:
            progress.stream.accept_waveform(SPEECH_RATE, _FLUSH)
            progress.stream.input_finished()
        return progress

    def _words(self, stream: Any, samples: int) -> tuple[Word, ...]:
        result = self._model.get_result_all(stream)
        tokens, times, scores = result.tokens, result.timestamps, result.ys_probs
        breaks = [index for index, token in enumerate(tokens) if index == 0 or token[0] == " "]
        limits = np.minimum([*times, math.inf], samples / SPEECH_RATE).tolist()
        return tuple(
            Word(
                text,
                round(limits[first], 2),
                round(min(limits[after - 1] + _TOKEN_SECONDS, limits[after]), 2),
                round(math.exp(min(scores[first:after])), 3),
            )
            for first, after in pairwise([*breaks, len(tokens)])
            for text in "".join(tokens[first:after]).lower().split()
        )


class TransducerWithWhisper:
    """Whisper checks each utterance's language, and takes those that the transducer cannot."""

    streaming = True

    def __init__(self, transducer: Transducer, whisper: Whisper) -> None:
        self.device = transducer.device
        self._transducer = transducer
        self._whisper = whisper

    def recognize(self, requests: Sequence[Request]) -> list[Hearing]:
        unsure = [each for each in requests if each.complete and len(each.languages) > 1]
        detected = self._whisper.language_scores(unsure) if unsure else []
        scores = dict(zip(map(id, unsure), detected, strict=True))
        known: list[Request] = []
        foreign: list[Request] = []
        for each in requests:
            language = choose_language(each, scores.get(id(each), {}))
            (known if language == self._transducer.language else foreign).append(each)
        heard = dict(zip(map(id, known), self._transducer.recognize(known), strict=True))
        # Whisper's partial text would not be stable, so other languages wait for the end.
        if whole := [each for each in foreign if each.complete]:
            heard.update(zip(map(id, whole), self._whisper.recognize(whole), strict=True))
        nothing = Hearing((), self._transducer.language)
        return [
            replace(heard.get(id(each), nothing), language_scores=scores.get(id(each), {}))
            for each in requests
        ]


def try_apart(folder: Path, compute: Compute, hotwords: Sequence[str]) -> str:
    """Runs the model in a process of its own first, and returns the device that it really used.

    sherpa-onnx answers a wrong file by ending the process, and a missing GPU by a log line.
    """
    arguments = json.dumps([str(folder), compute.device, 1, list(hotwords)])
    try:
        trial = subprocess.run(
            [sys.executable, "-m", __name__],
            input=arguments.encode(),
            capture_output=True,
            timeout=_TRIAL_SECONDS,
            check=True,
        )
    except subprocess.SubprocessError as error:
        raise CallboxError(
            f"sherpa-onnx cannot run the model in {folder}. It must be a streaming transducer, "
            f"with {', '.join(FILES)} from one export."
        ) from error
    return "cpu" if b"allback to cpu" in trial.stderr else compute.device


def _load(folder: Path, device: str, threads: int, hotwords: Sequence[str]) -> Any:
    import sherpa_onnx

    options = {Path(name).stem: str(folder / name) for name in FILES}
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
        if hotwords:
            tokens = (folder / "tokens.txt").read_text("utf-8")
            upper = re.sub("<.*>", "", tokens).isupper()
            # ":", "#" and "@" would begin sherpa-onnx's own annotations.
            plain = (" ".join(re.sub("[:#@]", " ", w).split()) for w in hotwords)
            file.write("".join(f"{w.upper() if upper else w.lower()}\n" for w in plain if w))
            file.flush()
            options |= {
                "decoding_method": "modified_beam_search",
                "hotwords_file": file.name,
                "modeling_unit": "bpe",
                "bpe_vocab": str(folder / PIECES),
            }
        return sherpa_onnx.OnlineRecognizer.from_transducer(
            **options, num_threads=threads, provider=device
        )


if __name__ == "__main__":
    path, *settings = json.load(sys.stdin)
    model = _load(Path(path), *settings)
    trial_stream = model.create_stream()
    trial_stream.accept_waveform(SPEECH_RATE, np.tile(_FLUSH, 3))
    while model.is_ready(trial_stream):
        model.decode_stream(trial_stream)
    model.get_result(trial_stream)
