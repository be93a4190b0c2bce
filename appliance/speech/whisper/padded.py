"""Whisper on CTranslate2, padded to 30 s: for GPUs, and for models that fail the short check."""

import math
from collections.abc import Sequence
from pathlib import Path

import ctranslate2
import numpy as np

from appliance.runtime.compute import Compute
from appliance.speech.recognizer import Hearing, Request
from appliance.speech.whisper.engine import (
    Task,
    Whisper,
    choose_language,
    language_evidence,
    token_limit,
)
from appliance.speech.whisper.features import POSITIONS, log_mel, positions_of


class PaddedWhisper(Whisper):
    def __init__(self, folder: Path, compute: Compute, workers: int = 1) -> None:
        super().__init__(folder)
        self._model = ctranslate2.models.Whisper(
            str(folder),
            device=compute.device,
            compute_type="int8",
            intra_threads=compute.threads,
            inter_threads=workers if compute.device == "cpu" else 1,
        )
        self.device = self._model.device

    def language_scores(self, requests: Sequence[Request]) -> list[dict[str, float]]:
        return self._scores(self._encode(requests), requests)

    def decode(self, requests: Sequence[Request], task: Task) -> list[Hearing]:
        encoded = self._encode(requests)
        scores = self._scores(encoded, requests)
        languages = list(map(choose_language, requests, scores))
        prompts = [self.vocabulary.prompt(language, task) for language in languages]
        results = self._model.generate(
            encoded,
            prompts,
            beam_size=1,
            # CTranslate2 generates half of max_length.
            max_length=min(448, 2 * max(map(token_limit, requests))),
            return_no_speech_prob=True,
        )
        tokens = [
            result.sequences_ids[0][: token_limit(request)]
            for result, request in zip(results, requests, strict=True)
        ]
        # Alignment takes one prompt for the whole batch, so it runs once for each language.
        frames = [2 * positions_of(request.audio) for request in requests]
        aligned = {
            language: self._model.align(encoded, prompt[:-1], tokens, frames)
            for language, prompt in dict(zip(languages, prompts, strict=True)).items()
        }
        hearings = []
        for index, language in enumerate(languages):
            alignment = aligned[language][index]
            path = np.array(alignment.alignments).reshape(-1, 2)
            steps = np.searchsorted(path[:, 0], np.arange(len(tokens[index]) + 1))
            starts = np.append(path[:, 1], frames[index] // 2)[steps]
            words = self.vocabulary.words(tokens[index], alignment.text_token_probs, starts)
            hearings.append(Hearing(words, language, scores[index], results[index].no_speech_prob))
        return hearings

    def _encode(self, requests: Sequence[Request]) -> object:
        features = np.stack([log_mel(each.audio, self._filters, POSITIONS) for each in requests])
        return self._model.encode(ctranslate2.StorageView.from_array(features))

    def _scores(self, encoded: object, requests: Sequence[Request]) -> list[dict[str, float]]:
        detected = map(dict, self._model.detect_language(encoded))
        return [
            language_evidence(
                request,
                {code: math.log(chances[f"<|{code}|>"] + 1e-12) for code in request.languages},
            )
            for request, chances in zip(requests, detected, strict=True)
        ]
