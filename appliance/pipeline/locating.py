"""Where one call is: what was said, checked against the site's files and what else is known."""

from collections.abc import Callable

from appliance.domain.assessment import Assessment, Location
from appliance.domain.incident import Network, Whereabouts
from appliance.domain.places import Place, Point
from appliance.incident import known
from appliance.pipeline.reading import Reading
from appliance.pipeline.second_hearing import SecondHearing
from appliance.pipeline.stages import Stages
from appliance.runtime.health import log_failure


class Locating:
    def __init__(
        self, stages: Stages, sources: tuple[str, ...], changed: Callable[[], None]
    ) -> None:
        """`sources` are the names under which a call box may stand for this call's line."""
        self.network: Network | None = None
        self.failed = False
        self.second_hearing = SecondHearing(stages, changed)
        self._stages = stages
        self._sources = sources
        self._given: dict[tuple[str | None, Point | None], Place] = {}

    def add(self, news: Network) -> None:
        """A later message replaces the number or the location, whichever it has."""
        old = self.network or Network()
        base = news if news.address or news.point else old
        self.network = base.model_copy(update={"number": news.number or old.number})

    async def locate(self, assessment: Assessment, reading: Reading) -> Whereabouts:
        network = self.network or Network()
        box = known.find_call_box(
            self._stages.settings.site.call_boxes, self._sources, network.number
        )
        given = None
        if box:
            point = Network(latitude=box.latitude, longitude=box.longitude).point
            given = await self._look_up(box.place, point)
        elif network.address or network.point:
            given = await self._look_up(network.address, network.point)
        turns = reading.around(assessment.location.evidence)
        spoken = await self._resolve(
            assessment.location,
            language=assessment.language,
            mentioned=reading.other_places,
            near=given and known.point_of(given),
            turns=turns,
        )
        spoken = self.second_hearing.improve(spoken, turns)
        if given is None:
            return Whereabouts(**dict(spoken))
        return (
            known.at_call_box(spoken, given) if box else known.with_network(spoken, network, given)
        )

    async def _look_up(self, text: str | None, point: Point | None) -> Place:
        """A place that was written down keeps its wording, and any coordinates of its own."""
        if (text, point) not in self._given:
            place = await self._resolve(Location(value=text), language=None, near=point)
            if place.match != "exact":
                place = Place()
            update: dict[str, object] = {"value": text}
            if point:
                update = {"value": text or "{:.5f}, {:.5f}".format(*point), "kind": "point"}
                update |= {"latitude": point[0], "longitude": point[1]}
            self._given = {(text, point): place.model_copy(update=update)}
        return self._given[text, point]

    async def _resolve(self, location: Location, **clues: object) -> Place:
        try:
            return await self._stages.locate(location, **clues)
        except Exception as error:
            self.failed = True
            log_failure("Matching an address", error)
            return Place.unchecked(location)
