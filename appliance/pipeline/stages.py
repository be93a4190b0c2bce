"""The models at work: what all calls share."""

import asyncio
import threading
from collections.abc import Callable, Generator, Sequence
from functools import partial
from typing import Any

from appliance.config import Settings
from appliance.domain.assessment import Field, Location
from appliance.domain.audio import Samples
from appliance.domain.findings import Findings
from appliance.domain.incident import StageTime
from appliance.domain.places import Place
from appliance.domain.turns import Turn
from appliance.incident.related import RecentCalls
from appliance.incident.rules import load_rules
from appliance.pipeline.models import load_models, open_gazetteer, thread_budget
from appliance.runtime.workers import Lane, Rank, Workers, call_each
from appliance.speech.listener import Listener
from appliance.speech.recognizer import Hearing, Original, Request, Suggestion

_Steps = Generator[None, None, Field[str]]


class Stages:
    def __init__(self, settings: Settings, *, live: bool, speech: bool = True) -> None:
        """Only live stages have deadlines and shed work."""
        self.settings = settings
        self.live = live
        self.rules = load_rules(settings.site.types, settings.site.keywords)
        self.gazetteer = open_gazetteer(settings)
        # Test calls are never suggested to real ones.
        self.recent_calls = {test: RecentCalls() for test in (False, True)}
        names = self.gazetteer.names() if self.gazetteer and speech else []
        self.models = models = load_models(settings, names, speech=speech)
        self._workers = Workers(thread_budget(settings), "model")
        # Endpointing and tagging take milliseconds, and must not queue behind a long utterance.
        self._quick = Workers(1, "quick") if live else self._workers
        self._listener = (
            Listener(models.vad, models.recognizer, self._workers, self._quick, live=live)
            if models.vad and models.recognizer
            else None
        )
        self._tagging = Lane("tagger", Rank.QUICK, models.tagger.read, batch=8 if live else 32)
        self._translating = (
            Lane("translation", Rank.TRANSLATION, models.translator.translate, 4, spare=live)
            if models.translator
            else None
        )
        self._locating: Lane[Callable[[], Place], Place] = Lane("addresses", Rank.QUICK, call_each)
        self._suggesting = (
            Lane("site's names", Rank.TRANSLATION, models.name_listener.suggest, spare=live)
            if models.name_listener
            else None
        )
        self._summarizing = Lane("llm", Rank.LLM, self._step)
        self._llm_turn = asyncio.Lock()
        self._llm_step = threading.Lock()

    @property
    def listener(self) -> Listener:
        assert self._listener, "loaded without the speech models"
        return self._listener

    @property
    def times(self) -> dict[str, StageTime]:
        return {
            name: StageTime(items=items, seconds=round(workers.seconds[name], 3))
            for workers in (self._workers, self._quick)
            for name, items in workers.items.copy().items()
        }

    @property
    def longest_run(self) -> float:
        return max(self._workers.longest_run(), self._quick.longest_run())

    async def tag(self, turn: Turn, context: Sequence[Turn]) -> Findings:
        return await self._quick.run(self._tagging, (turn, context))

    async def locate(self, location: Location, **clues: Any) -> Place:
        """Takes what Gazetteer.resolve does."""
        if self.gazetteer is None:
            return Place.unchecked(location)
        work: Callable[[], Place] = partial(self.gazetteer.resolve, location, **clues)
        return await self._quick.run(self._locating, work)

    async def suggest(self, turn: Turn, audio: Samples) -> list[Suggestion]:
        language = turn.language or "en"
        request = Request(audio, {language: 0.0}, Hearing(turn.words, language))
        return await self._workers.run(self._suggesting, request) if self._suggesting else []

    async def translate(self, original: Original) -> str | None:
        return await self._workers.run(self._translating, original) if self._translating else None

    async def summarize(self, sentences: Sequence[str], turns: Sequence[Turn]) -> Field[str]:
        if self.models.summarizer is None:
            return Field()
        async with self._llm_turn:
            steps = self.models.summarizer.summarize(sentences, turns)
            while (summary := await self._workers.run(self._summarizing, steps)) is None:
                pass
            return summary

    def _step(self, summaries: Sequence[_Steps]) -> list[Field[str] | None]:
        # The last step of a summary that was given up may still be running on another worker.
        with self._llm_step:
            try:
                next(summaries[0])
            except StopIteration as done:
                return [done.value]
        return [None]

    def close(self) -> None:
        self._workers.close()
        self._quick.close()
        if self.gazetteer:
            self.gazetteer.close()
