"""The speech models, shared by all calls and run off the event loop."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from appliance.domain.audio import SPEECH_RATE
from appliance.domain.turns import Speaker
from appliance.runtime.workers import Lane, Rank, Workers, call_each
from appliance.speech import guards, passage
from appliance.speech.recognizer import Hearing, Recognizer, Request
from appliance.speech.segmenter import Utterance
from appliance.speech.vad import Vad

Odds = Mapping[str, float]
Segmenting = Callable[[], list[Utterance]]

_CALLER_FIRST_SECONDS = 0.4
_SHORTEST_TO_HALVE = 1.5


class Listener:
    def __init__(
        self, vad: Vad, recognizer: Recognizer, workers: Workers, quick: Workers, *, live: bool
    ) -> None:
        self.vad = vad
        self.live = live
        self.streaming = recognizer.streaming
        # With this many of a channel's utterances or passages waiting, its source must wait too.
        self.backlog = 24 if live or self.streaming else workers.threads + 1
        self._workers = workers
        self._quick = quick
        run = recognizer.recognize
        self._segmenting: Lane[Segmenting, list[Utterance]] = Lane("vad", Rank.QUICK, call_each)
        # Batches are measured in seconds of audio. A bigger one is cheaper and ends later.
        self._final = Lane("speech", Rank.SPEECH, run, batch=12 if live else 30)
        self._partial = Lane("partial text", Rank.PARTIAL, run, spare=not self.streaming)
        self._passage = Lane("passages", Rank.PASSAGE, run, batch=1 if live else 60, spare=live)

    @property
    def late_by(self) -> float:
        return self._workers.waited(self._final)

    def has_room(self, *, for_partial: bool) -> bool:
        wanted = 2 if for_partial and not self.streaming else 1
        return self._workers.idle >= min(wanted, self._workers.threads)

    async def segment(self, work: Segmenting) -> list[Utterance]:
        return await self._quick.run(self._segmenting, work)

    async def preview(
        self, utterance: Utterance, odds: Odds, earlier: Hearing | None, paused: bool
    ) -> Hearing:
        request = Request(utterance.audio, odds, earlier, complete=False)
        lane = self._final if paused else self._partial
        return await self._workers.run(lane, request, cost=utterance.seconds)

    async def recognize(
        self, utterance: Utterance, odds: Odds, speaker: Speaker, earlier: Hearing | None = None
    ) -> Hearing:
        """The result has not been past the guards yet."""
        return await self._workers.run(
            self._final,
            Request(utterance.audio, odds, earlier),
            cost=utterance.seconds,
            after=_CALLER_FIRST_SECONDS * (speaker == "operator"),
        )

    async def guard(self, hearing: Hearing, utterance: Utterance, speaker: Speaker) -> Hearing:
        if not guards.is_speech(hearing, utterance):
            return replace(hearing, words=())
        if not guards.find_loop(hearing.words, utterance.seconds):
            return hearing
        if utterance.seconds < _SHORTEST_TO_HALVE:
            return guards.cut_loop(hearing, utterance.seconds)

        # A loop hides whatever was said after it, and seldom survives a change of input.
        async def again(half: Utterance) -> Hearing:
            heard = await self.recognize(half, {hearing.language: 0.0}, speaker)
            return await self.guard(heard, half, speaker)

        halves = _halve(utterance)
        first, second = await asyncio.gather(*map(again, halves))
        later = (word.shifted(halves[0].seconds) for word in second.words)
        return replace(hearing, words=(*first.words, *later))

    async def recognize_together(
        self, utterances: Sequence[Utterance], odds: Odds
    ) -> list[Hearing]:
        audio = passage.join(utterances)
        cost = len(audio) / SPEECH_RATE
        hearing = await self._workers.run(self._passage, Request(audio, odds), cost=cost)
        return passage.split(hearing, utterances)


def _halve(utterance: Utterance) -> tuple[Utterance, Utterance]:
    """Cuts at the quietest 50 ms of the middle third."""
    audio, window = utterance.audio, SPEECH_RATE // 20
    third = len(audio) // 3
    middle = audio[third : third + third // window * window].reshape(-1, window)
    cut = third + int(np.square(middle).sum(axis=1).argmin()) * window + window // 2
    return (
        replace(utterance, audio=audio[:cut]),
        replace(utterance, audio=audio[cut:], start=utterance.start + cut / SPEECH_RATE),
    )
