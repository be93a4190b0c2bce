"""One channel of one call, from samples to turns."""

import asyncio
from collections.abc import Coroutine, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Protocol

import numpy as np

from appliance.domain.audio import Samples
from appliance.domain.turns import Speaker, Turn
from appliance.runtime.health import log_failure
from appliance.speech import passage
from appliance.speech.languages import LanguageBelief
from appliance.speech.listener import Listener, Segmenting
from appliance.speech.preview import Preview
from appliance.speech.recognizer import Hearing
from appliance.speech.segmenter import Segmenter, Utterance

_NOTHING = Hearing((), "")
_BLOCK_SECONDS = 0.095


class Transcript(Protocol):
    """Where a transcriber writes."""

    def new_turn_id(self) -> int: ...

    def put(self, turn: Turn, audio: Samples | None = None) -> None:
        """Replaces the turn with its id. Empty text withdraws it."""

    def expect(self, turn_id: int, start: float | None) -> None:
        """Says that a turn has ended and its text is on the way; None, that it has come."""

    def add_gap(self, speaker: Speaker, start: float, end: float) -> None: ...


@dataclass(eq=False)
class _Spoken:
    id: int
    utterance: Utterance
    hearing: Hearing | None = None


class Transcriber:
    """A live channel hears each utterance alone, at once, and its passage when there is time.

    A recording hears the passage first, and alone only the utterances that it leaves in doubt.
    """

    def __init__(
        self,
        listener: Listener,
        transcript: Transcript,
        speaker: Speaker,
        languages: Sequence[str],
        *,
        start: float = 0.0,
        partials: bool = False,
    ) -> None:
        self.seconds_heard = 0.0
        self._listener = listener
        self._transcript = transcript
        self._speaker = speaker
        self._belief = LanguageBelief(languages)
        self._partials = partials
        self._clock = start
        self._segmenter = Segmenter(listener.vad, start)
        self._block: list[Samples] = []
        self._rate = 0
        self._open: tuple[int, Preview] | None = None
        self._passage: list[_Spoken] = []
        self._tasks: set[asyncio.Task[None]] = set()
        self._rereadings: set[asyncio.Task[None]] = set()

    @property
    def is_speaking(self) -> bool:
        return self._open is not None

    async def hear(self, samples: Samples, rate: int) -> None:
        if rate != self._rate:
            await self._segment_block()
            self._rate = rate
        self._block.append(samples)
        self._clock += len(samples) / rate
        self.seconds_heard += len(samples) / rate
        if sum(map(len, self._block)) >= _BLOCK_SECONDS * rate:
            await self._segment_block()
            self._look_ahead()
        while len(self._tasks) >= self._listener.backlog:
            await asyncio.wait(self._tasks, return_when=asyncio.FIRST_COMPLETED)

    async def lose(self, seconds: float) -> None:
        await self._flush()
        self._transcript.add_gap(self._speaker, self._clock, self._clock + seconds)
        self._clock += seconds
        self._segmenter = Segmenter(self._listener.vad, self._clock)

    async def finish(self) -> None:
        """Returns once every utterance has its text."""
        await self._flush()
        self._close_passage()
        await asyncio.gather(*self._tasks)

    async def reread(self) -> None:
        """Returns once the passages have been heard too. Cancelling it gives them up."""
        await asyncio.gather(*self._rereadings)

    async def _flush(self) -> None:
        await self._segment_block()
        await self._segment(self._segmenter.flush)

    async def _segment_block(self) -> None:
        if self._block:
            samples, self._block = np.concatenate(self._block), []
            await self._segment(partial(self._segmenter.push, samples, self._rate))

    async def _segment(self, work: Segmenting) -> None:
        for utterance in await self._listener.segment(work):
            turn_id, preview = self._open or (self._transcript.new_turn_id(), None)
            self._open = None
            held = sum(each.utterance.seconds for each in self._passage)
            if held + utterance.seconds > passage.PASSAGE_SECONDS:
                self._close_passage()
            self._passage.append(spoken := _Spoken(turn_id, utterance))
            if self._listener.live or self._listener.streaming:
                self._transcript.expect(turn_id, utterance.start)
                _start(self._tasks, self._hear_at_once(spoken, preview, self._passage))

    def _look_ahead(self) -> None:
        if self._listener.live and (utterance := self._segmenter.open):
            if not self._open:
                turn_id = self._transcript.new_turn_id()
                show = partial(self._put, turn_id, final=False) if self._partials else None
                self._open = turn_id, Preview(self._listener, show)
            self._open[1].look(utterance, self._belief.odds, paused=self._segmenter.paused)

    def _close_passage(self) -> None:
        spoken, self._passage = self._passage, []
        if self._listener.streaming or not spoken:
            return
        if not self._listener.live:
            _start(self._tasks, self._read_passage(spoken))
        elif len(self._rereadings) < 2:  # under load, passages are dropped, not queued
            _start(self._rereadings, self._reread_passage(spoken, list(self._tasks)))

    async def _hear_at_once(
        self, spoken: _Spoken, preview: Preview | None, neighbours: list[_Spoken]
    ) -> None:
        await self._hear_alone(spoken, preview)
        self._settle(spoken)
        self._transcript.expect(spoken.id, None)
        if spoken.hearing and spoken.hearing.words:
            self._belief.learn(spoken.hearing.language_scores)
            await self._mend_languages(neighbours)

    async def _hear_alone(self, spoken: _Spoken, preview: Preview | None = None) -> None:
        utterance, listener = spoken.utterance, self._listener
        try:
            heard, whole = await preview.finish(utterance) if preview else (None, False)
            if not (heard and whole):
                heard = await listener.recognize(utterance, self._belief.odds, self._speaker, heard)
            spoken.hearing = await listener.guard(heard, utterance, self._speaker)
        except Exception as error:
            log_failure("Recognition", error)
            end = utterance.start + utterance.seconds
            self._transcript.add_gap(self._speaker, utterance.start, end)

    async def _mend_languages(self, neighbours: Sequence[_Spoken]) -> None:
        """Hears again whatever was taken for a language that now looks wrong."""
        for each in list(neighbours):
            if (old := each.hearing) and old.words and old.language_scores:
                if self._belief.judge(old.language_scores) == old.language:
                    continue
                each.hearing = None  # so that no other utterance's task mends it too
                await self._hear_alone(each)
                each.hearing = each.hearing or old
                self._settle(each)

    async def _read_passage(self, spoken: list[_Spoken]) -> None:
        sure = [each for each in spoken if passage.belongs(each.utterance)]
        together = await self._hear_together(sure, self._belief.odds)
        if any(each.words for each in together):
            self._belief.learn(together[0].language_scores)

        async def read(run: list[_Spoken], readings: list[Hearing]) -> None:
            if readings and all(map(passage.needs_no_check, readings, _utterances(run))):
                _assign(run, readings)
            else:
                await asyncio.gather(*map(self._hear_alone, run))
                _choose(run, readings)
            for each in run:
                self._settle(each)

        rest = [each for each in spoken if not (together and each in sure)]
        runs = passage.runs(together)
        await asyncio.gather(read(rest, []), *(read(sure[run], together[run]) for run in runs))

    async def _reread_passage(self, spoken: list[_Spoken], first: list[asyncio.Task[None]]) -> None:
        if first:
            await asyncio.wait(first)
        language = self._belief.best
        same = [
            s for s in spoken if s.hearing and s.hearing.words and s.hearing.language == language
        ]
        before = [each.hearing for each in same]
        together = await self._hear_together(same, {language: 0.0})
        for run in passage.runs(together):
            _choose(same[run], together[run])
        for each, old in zip(same, before, strict=True):
            if old and each.hearing and each.hearing.text != old.text:
                self._settle(each)

    async def _hear_together(self, spoken: list[_Spoken], odds: dict[str, float]) -> list[Hearing]:
        """Empty when there is nothing to gain, or it failed."""
        try:
            if len(spoken) > 1:
                return await self._listener.recognize_together(_utterances(spoken), odds)
        except Exception as error:
            log_failure("Recognition of a passage", error)
        return []

    def _settle(self, spoken: _Spoken) -> None:
        self._put(spoken.id, spoken.utterance, spoken.hearing or _NOTHING, final=True)

    def _put(self, turn_id: int, utterance: Utterance, hearing: Hearing, *, final: bool) -> None:
        start, end = round(utterance.start, 2), round(utterance.start + utterance.seconds, 2)
        words = tuple(word.shifted(start) for word in hearing.words)
        turn = Turn(
            turn_id, self._speaker, hearing.text, start, end, hearing.language, words, final=final
        )
        self._transcript.put(turn, utterance.audio if final else None)


def _start(tasks: set[asyncio.Task[None]], work: Coroutine[None, None, None]) -> None:
    task = asyncio.create_task(work)
    tasks.add(task)
    task.add_done_callback(tasks.discard)


def _utterances(spoken: Sequence[_Spoken]) -> list[Utterance]:
    return [each.utterance for each in spoken]


def _assign(run: Sequence[_Spoken], readings: Sequence[Hearing]) -> None:
    for each, reading in zip(run, readings, strict=True):
        each.hearing = reading


def _choose(run: Sequence[_Spoken], together: Sequence[Hearing]) -> None:
    if together:
        alone = [each.hearing or _NOTHING for each in run]
        _assign(run, passage.better(alone, together, _utterances(run)))
