"""Hears an utterance while it is still being spoken, whenever a worker is free."""

import asyncio
import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from appliance.domain.turns import Word
from appliance.runtime.health import log_failure
from appliance.speech import guards
from appliance.speech.listener import Listener, Odds
from appliance.speech.recognizer import Hearing
from appliance.speech.segmenter import Utterance

_STEP_SECONDS = 0.8
_STEP_SHARE = 0.15  # each look costs more as the utterance grows, so they come less often
_STREAMING_STEP_SECONDS = 0.3


def agreed_words(before: Sequence[Word], now: Sequence[Word]) -> int:
    """How many words two looks agree on, short of the last, which may be cut off."""
    for index, (old, new) in enumerate(zip(before, now[:-1], strict=False)):
        if re.sub(r"\W", "", old.text.casefold()) != re.sub(r"\W", "", new.text.casefold()):
            return index
    return max(0, min(len(before), len(now) - 1))


class Preview:
    """One utterance's partial text, which only ever grows."""

    def __init__(
        self, listener: Listener, show: Callable[[Utterance, Hearing], None] | None
    ) -> None:
        self._listener = listener
        self._show = show
        self._task: asyncio.Task[None] | None = None
        self._hearing: Hearing | None = None
        self._seconds = 0.0  # how much the latest look covers
        self._shown: tuple[Word, ...] = ()

    def look(self, utterance: Utterance, odds: Odds, *, paused: bool) -> None:
        """A pause is heard at once: if it turns out to be the end, the text is already there."""
        step = max(_STEP_SECONDS, _STEP_SHARE * utterance.seconds)
        if self._listener.streaming:
            step = _STREAMING_STEP_SECONDS
        grown = utterance.seconds - self._seconds
        due = grown > 0 if paused else grown >= step and self._show is not None
        busy = self._task and not self._task.done()
        if due and not busy and self._listener.has_room(for_partial=not paused):
            self._seconds = utterance.seconds
            self._task = asyncio.create_task(self._look(utterance, odds, paused=paused))

    async def finish(self, utterance: Utterance) -> tuple[Hearing | None, bool]:
        """Returns the latest look, and whether it can serve as the final text."""
        self._show = None
        whole = self._seconds == utterance.seconds and not self._listener.streaming
        if self._task and (whole or self._listener.streaming):
            await self._task
        elif self._task:
            self._task.cancel()
        return self._hearing, whole and self._hearing is not None

    async def _look(self, utterance: Utterance, odds: Odds, *, paused: bool) -> None:
        before = self._hearing
        try:
            self._hearing = now = await self._listener.preview(utterance, odds, before, paused)
        except Exception as error:
            log_failure("Partial text", error)
            self._hearing = None
            return
        if not (before and self._show and guards.is_speech(now, utterance)):
            return
        words = guards.cut_loop(now, utterance.seconds).words
        stable = agreed_words(before.words, words)
        if stable > len(self._shown) == agreed_words(self._shown, words):
            self._shown += words[len(self._shown) : stable]
            self._show(utterance, replace(now, words=self._shown))
