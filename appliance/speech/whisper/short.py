"""Whisper that pays only for the audio it hears.

One greedy decode also yields the language, word times and confidence, and it checks the earlier
partial text in a single pass instead of spelling it out again.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import cast

import numpy as np

from appliance.domain.audio import Samples
from appliance.runtime.compute import Compute
from appliance.speech.recognizer import Hearing, Request
from appliance.speech.whisper.alignment import token_starts
from appliance.speech.whisper.engine import (
    Task,
    Whisper,
    choose_language,
    language_evidence,
    token_limit,
)
from appliance.speech.whisper.features import POSITIONS, Floats, log_mel, positions_of
from appliance.speech.whisper.graphs import Decoding, Graphs


@dataclass
class _Hypothesis:
    request: Request
    language: str
    language_scores: dict[str, float]
    no_speech: float
    prompt: list[int] = field(default_factory=list)
    draft: list[int] = field(default_factory=list)
    # One entry for each token chosen, the end token included.
    tokens: list[int] = field(default_factory=list)
    probabilities: list[float] = field(default_factory=list)
    attention: list[Floats] = field(default_factory=list)


class ShortWhisper(Whisper):
    def __init__(self, folder: Path, compute: Compute, tail: int) -> None:
        """`tail` is how many positions of padding are really computed after the audio."""
        super().__init__(folder)
        self._graphs = Graphs(folder, compute)
        self._tail = tail
        self._banned = np.zeros(self.vocabulary.end + 1, np.float32)
        self._banned[self.vocabulary.captions] = -np.inf

    def language_scores(self, requests: Sequence[Request]) -> list[dict[str, float]]:
        return [each.language_scores for each in self._begin(requests)[1]]

    def decoding_of(self, audio: Samples) -> Decoding:
        return Decoding(self._graphs, [self._graphs.encode(self._mel(audio))])

    def decode(self, requests: Sequence[Request], task: Task) -> list[Hearing]:
        decoding, hypotheses = self._begin(requests)
        feeds: dict[int, Sequence[int]] = {}
        wanted: dict[int, Sequence[int]] = {}
        for index, each in enumerate(hypotheses):
            each.prompt = self.vocabulary.prompt(each.language, task)
            if (earlier := each.request.earlier) and earlier.language == each.language:
                each.draft = cast(list[int], earlier.memory)
            feeds[index] = each.prompt[1:] + each.draft
            wanted[index] = range(len(each.prompt) - 2, len(feeds[index]))
        while feeds:
            results = decoding.step(feeds, wanted)
            feeds, wanted = {}, {}
            for index, (scores, attention) in results.items():
                each = hypotheses[index]
                if self._extend(each, scores, attention):
                    decoding.rewind(index, len(each.prompt) + len(each.tokens) - 1)
                    feeds[index], wanted[index] = each.tokens[-1:], [0]
        return [self._hearing(each) for each in hypotheses]

    def _begin(self, requests: Sequence[Request]) -> tuple[Decoding, list[_Hypothesis]]:
        """Encodes, then asks which language it is and whether anybody spoke."""
        decoding = Decoding(
            self._graphs, [self._graphs.encode(self._mel(r.audio)) for r in requests]
        )
        everyone = range(len(requests))
        results = decoding.step(
            dict.fromkeys(everyone, (self.vocabulary.start,)), dict.fromkeys(everyone, (0,))
        )
        hypotheses = []
        for request, ((scores,), _) in zip(requests, results.values(), strict=True):
            odds = {c: float(scores[self.vocabulary.languages[c]]) for c in request.languages}
            odds = language_evidence(request, odds)
            no_speech = math.exp(scores[self.vocabulary.no_speech])
            hypotheses.append(_Hypothesis(request, choose_language(request, odds), odds, no_speech))
        return decoding, hypotheses

    def _mel(self, audio: Samples) -> Floats:
        positions = min(POSITIONS, positions_of(audio) + self._tail)
        return log_mel(audio, self._filters, positions)

    def _extend(self, each: _Hypothesis, scores: Floats, attention: Floats) -> bool:
        """Takes tokens for as long as they agree with the draft. False once the text is whole."""
        end = self.vocabulary.end
        if not each.tokens:
            # Given the choice, Whisper would begin a caption such as "[music]".
            caption = float(np.exp(scores[0, self.vocabulary.captions]).sum())
            each.no_speech = max(each.no_speech, caption)
        for row, guess in enumerate([*each.draft, None]):
            allowed = scores[row, : end + 1] + self._banned
            token = int(allowed.argmax()) if len(each.tokens) < token_limit(each.request) else end
            each.tokens.append(token)
            each.probabilities.append(math.exp(scores[row, token]))
            each.attention.append(attention[row, :, : positions_of(each.request.audio)].copy())
            if token != guess:
                break
        each.draft = []
        return each.tokens[-1] != end

    def _hearing(self, each: _Hypothesis) -> Hearing:
        spoken = each.tokens[:-1]
        starts = token_starts(np.stack(each.attention))
        words = self.vocabulary.words(spoken, each.probabilities, starts)
        return Hearing(words, each.language, each.language_scores, each.no_speech, spoken)
