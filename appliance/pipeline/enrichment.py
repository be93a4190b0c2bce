"""What a call gets beside the fast path, when there is time: translations and a summary."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from typing import TypeVar

from appliance.domain.assessment import Assessment, Field
from appliance.domain.audio import Samples
from appliance.domain.turns import Turn
from appliance.extract.llm import candidates
from appliance.pipeline.stages import Stages
from appliance.runtime.health import log_failure
from appliance.speech.recognizer import Original

T = TypeVar("T")

_TRANSLATION_SECONDS = 20  # a live call's translation is given up after this long


class Enrichment:
    def __init__(self, stages: Stages, changed: Callable[[int | None], None]) -> None:
        """`changed` gets the id of a turn that has been translated, or None for the summary."""
        self.translations: dict[int, str] = {}
        self.summary: Field[str] = Field()
        self.skipped: set[str] = set()
        self._stages = stages
        self._changed = changed
        self._tasks: dict[int | None, asyncio.Task[None]] = {}
        self._languages: dict[int, str | None] = {}
        self._sentences: list[str] = []
        self._given_up = False

    def translate(self, turn: Turn, audio: Samples | None) -> None:
        """Does nothing for a turn that was already sent in the same language."""
        language = turn.language if turn.text and turn.language != "en" else None
        if self._languages.get(turn.id) != language:
            self._languages[turn.id] = language
            self.translations.pop(turn.id, None)
            self._start(turn.id, self._translate(turn, language, audio))

    def summarize(self, assessment: Assessment, turns: Callable[[], Sequence[Turn]]) -> None:
        """The LLM reads only the caller's words that the type was taken from."""
        known = (assessment.location, assessment.caller_name, assessment.callback)
        sentences = candidates(
            [each.quote for each in assessment.type.evidence if each.speaker != "operator"],
            [field.value or "" for field in known],
        )
        if not sentences and assessment.type.evidence:
            return  # the summary so far is better than none
        if sentences != self._sentences and self._stages.models.summarizer and not self._given_up:
            self._sentences = sentences
            self._start(None, self._summarize(sentences, turns()))

    async def finish(self) -> None:
        while running := [task for task in self._tasks.values() if not task.done()]:
            await asyncio.wait(running)

    def give_up(self) -> None:
        self._given_up = True
        for key, task in self._tasks.items():
            if task.cancel():
                self.skipped.add("llm" if key is None else "translation")

    def _start(self, key: int | None, work: Coroutine[None, None, None]) -> None:
        if old := self._tasks.get(key):
            old.cancel()
        self._tasks[key] = asyncio.create_task(work)

    async def _translate(self, turn: Turn, language: str | None, audio: Samples | None) -> None:
        if language:
            work = self._stages.translate(Original(turn.text, language, audio))
            if english := await self._attempt("translation", work, _TRANSLATION_SECONDS):
                self.translations[turn.id] = english
                self._changed(turn.id)

    async def _summarize(self, sentences: list[str], turns: Sequence[Turn]) -> None:
        self.skipped.discard("llm")
        summary = None
        if sentences:
            seconds = self._stages.settings.llm.deadline_seconds
            summary = await self._attempt("llm", self._stages.summarize(sentences, turns), seconds)
        self.summary = summary or Field()
        self._changed(None)

    async def _attempt(self, stage: str, work: Awaitable[T], seconds: float) -> T | None:
        try:
            return await asyncio.wait_for(work, seconds if self._stages.live else None)
        except TimeoutError:
            pass
        except Exception as error:
            log_failure(stage, error)
        self.skipped.add(stage)
        return None
