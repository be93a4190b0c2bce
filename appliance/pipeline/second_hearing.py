"""When an address matches nothing, listens to it again for the site's names.

What comes of that only joins the candidates: the value and the transcript stay as first heard.
"""

import asyncio
import re
from collections.abc import Callable, Iterator, Sequence

from appliance.domain.assessment import Location
from appliance.domain.audio import SPEECH_RATE, Samples
from appliance.domain.places import Place
from appliance.domain.turns import Turn
from appliance.pipeline.stages import Stages
from appliance.runtime.health import log_failure
from appliance.speech.recognizer import Suggestion

_KEPT_SAMPLES = 30 * SPEECH_RATE  # of the call's beginning, and again of its latest speech
_MOST_TURNS = 6
_MOST_OFFERS = 2
_MISHEARD = 0.35  # a word's confidence
# How much less likely a hearing may be, where a place was heard and where none was.
_MOST_DOUBT = {True: 9.0, False: 3.0}
_NUMBER = r"\d+(?:[,-]?\d)*"


class SecondHearing:
    def __init__(self, stages: Stages, changed: Callable[[], None]) -> None:
        self._stages = stages
        self._changed = changed
        self._opening: dict[int, Samples] = {}
        self._latest: dict[int, Samples] = {}
        self._tasks: dict[int, asyncio.Task[None]] = {}
        self._offers: dict[int, list[tuple[float, Place]]] = {}

    def keep(self, turn: Turn, audio: Samples | None) -> None:
        if audio is not None and turn.text and self._stages.models.name_listener:
            kept = self._opening if _size(self._opening) < _KEPT_SAMPLES else self._latest
            kept[turn.id] = audio
            while _size(self._latest) > _KEPT_SAMPLES:
                del self._latest[next(iter(self._latest))]

    def improve(self, place: Place, turns: Sequence[Turn]) -> Place:
        """Adds what has been found so far, and starts on any turn that is still to be heard."""
        if place.match == "exact":
            return place
        offers: list[Place] = []
        for turn in _suspects(place, turns):
            self._start(turn)
            limit = _MOST_DOUBT[place.value is not None]
            found = [offer for doubt, offer in self._offers.get(turn.id, ()) if doubt <= limit]
            offers = found[:_MOST_OFFERS] + offers
        if not offers:
            return place
        ranked = list(zip(place.candidates, place.positions, strict=True))
        offered = [(offer.candidates[0], offer.positions[0]) for offer in offers[:_MOST_OFFERS]]
        settled = int(place.match in ("near", "ambiguous") and bool(place.address or ranked))
        merged = dict([*ranked[:settled], *offered, *ranked[settled:]])
        update: dict[str, object] = {"candidates": [*merged], "positions": [*merged.values()]}
        return place.model_copy(update=update | ({} if place.value else {"match": "none"}))

    async def finish(self) -> None:
        await asyncio.gather(*self._tasks.values())

    def _start(self, turn: Turn) -> None:
        audio = self._opening.get(turn.id, self._latest.get(turn.id))
        if audio is not None and turn.id not in self._tasks and len(self._tasks) < _MOST_TURNS:
            self._tasks[turn.id] = asyncio.create_task(self._listen(turn, audio))

    async def _listen(self, turn: Turn, audio: Samples) -> None:
        offers: dict[str | None, tuple[float, Place]] = {}
        try:
            for suggestion in await self._stages.suggest(turn, audio):
                if address := _address(suggestion):
                    place = await self._stages.locate(
                        Location(value=address), language=turn.language
                    )
                    if place.match == "exact":
                        offers.setdefault(place.address, (suggestion.doubt, place))
        except Exception as error:
            log_failure("Listening for the site's names", error)
        self._offers[turn.id] = list(offers.values())
        self._changed()


def _size(kept: dict[int, Samples]) -> int:
    return sum(map(len, kept.values()))


def _suspects(place: Place, turns: Sequence[Turn]) -> Iterator[Turn]:
    """The turns that the place came from or, failing any, those in which one may be lost."""
    for turn in turns:
        if turn.start is None or turn.end is None:
            continue
        if place.evidence:
            if any(turn.start <= (each.start or 0) < turn.end for each in place.evidence):
                yield turn
        elif turn.speaker != "operator" and any(
            word.confidence < _MISHEARD or word.text[0].isdigit() for word in turn.words
        ):
            yield turn


def _address(suggestion: Suggestion) -> str | None:
    """A name with the house number beside it, on whichever side the language puts that."""
    before = re.search(rf"({_NUMBER})[ ,.]*$", suggestion.before)
    number = before or re.match(rf"[ ,]*({_NUMBER})", suggestion.after)
    return f"{re.sub('[,-]', '', number[1])} {suggestion.name}" if number else None
