import asyncio
import contextlib

import pytest
from support import RATE

from appliance.pipeline.stages import Stages
from appliance.speech.transcriber import Transcriber


class Notes:
    """A transcript that keeps every version of every turn."""

    def __init__(self):
        self.history, self.gaps, self._ids = [], [], iter(range(10**6))

    def new_turn_id(self):
        return next(self._ids)

    def put(self, turn, audio=None):
        self.history.append(turn)

    def expect(self, turn_id, start):
        pass

    def add_gap(self, speaker, start, end):
        self.gaps.append((start, end))

    @property
    def turns(self):
        latest = {turn.id: turn for turn in self.history}
        return [turn for _, turn in sorted(latest.items()) if turn.text]

    @property
    def text(self):
        return " ".join(turn.text for turn in self.turns)


@pytest.fixture(scope="package", params=[True, False], ids=["live", "recording"])
def stages(request, settings):
    quiet = settings.changed("llm", enabled=False).changed("compute", threads=2)
    with contextlib.closing(Stages(quiet, live=request.param)) as stages:
        yield stages


@pytest.fixture
def transcribe(stages):
    def run(audio, rate=RATE, languages=("en",), partials=False):
        async def main():
            notes = Notes()
            channel = Transcriber(stages.listener, notes, "caller", languages, partials=partials)
            for at in range(0, len(audio), rate // 10):
                await channel.hear(audio[at : at + rate // 10], rate)
                # As on a box with room to spare, however slow this one is.
                while partials and not stages.listener.has_room(for_partial=True):  # noqa: ASYNC110
                    await asyncio.sleep(0.005)
            await channel.finish()
            await channel.reread()
            return notes

        return asyncio.run(main())

    return run
