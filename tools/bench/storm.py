"""Scores the grouping of a simulated storm: 1,000 calls about 50 events in one city, in two hours.

python tools/bench/storm.py DATA/addresses/cambridge-ma

Calls are simulated as tagged places and types, with errors in both. Places go through the matcher.
"""

import argparse
import json
import random
import statistics
import tempfile
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import comb
from pathlib import Path

from appliance.domain.assessment import Alert, Assessment, IncidentType, Location
from appliance.domain.places import AddressFile, Place, Point, metres_between
from appliance.incident.related import RecentCalls
from appliance.places.gazetteer import Gazetteer

SECONDS = 7200
CALLS_LAST = 900  # seconds from an event to its calls, on average
# What happened, how often, from how far it is reported, and what else callers take it for.
EVENTS = (
    ("flood_storm_damage", 18, 70, ("road_hazard_breakdown", "utility_hazard")),
    ("utility_hazard", 12, 70, ("flood_storm_damage", "smoke_or_alarm")),
    ("traffic_collision", 6, 60, ("road_hazard_breakdown", "injury")),
    ("structure_fire", 5, 130, ("smoke_or_alarm", "explosion_collapse")),
    ("gas_hazmat", 3, 70, ("smoke_or_alarm",)),
    ("chest_pain", 6, 0, ("breathing_difficulty",)),
)


@dataclass(frozen=True)
class Spot:
    point: Point
    parts: dict[str, str]


@dataclass(frozen=True)
class Call:
    event: int
    at: float
    location: Location
    assessment: Assessment


def read_spots(folder: Path) -> tuple[list[Spot], list[Spot]]:
    """The first house on each side of each block, and the crossings."""
    houses, crossings = [], []
    for feature in json.loads((folder / "TRANS_Centerlines.geojson").read_bytes())["features"]:
        block, line = feature["properties"], feature["geometry"]["coordinates"]
        for key, end in (("L_From", 0), ("R_From", 0), ("L_To", -1), ("R_To", -1)):
            if (block.get(key) or 0) > 0 and feature["geometry"]["type"] == "LineString":
                parts = {"num": str(block[key]), "street": block["Street"]}
                houses.append(Spot((line[end][1], line[end][0]), parts))
    for feature in json.loads((folder / "TRANS_Intersections.geojson").read_bytes())["features"]:
        names = (feature["properties"].get("Intersection") or "").split(" & ")
        if names[1:]:
            longitude, latitude = feature["geometry"]["coordinates"]
            crossings.append(Spot((latitude, longitude), {"street": names[0], "cross": names[1]}))
    return houses, crossings


def said_of(spot: Spot, chance: random.Random) -> Location:
    parts = dict(spot.parts)
    if chance.random() < 0.08:
        parts = {"street": parts["street"]}
    if chance.random() < 0.15:
        parts["street"] = parts["street"].rsplit(" ", 1)[0]
    if chance.random() < 0.15:
        at = chance.randrange(len(parts["street"]))
        parts["street"] = (
            parts["street"][:at] + chance.choice("aeilnrst") + parts["street"][at + 1 :]
        )
    if "num" in parts and chance.random() < 0.03:
        parts["num"] = str(chance.randint(1, 400))
    return Location(value=" ".join(parts.values()), status="heard", parts=parts)


def simulate(
    houses: list[Spot], crossings: list[Spot], calls: int, seed: int, apart: float
) -> list[Call]:
    chance = random.Random(seed)
    events = []
    centres: list[Spot] = []
    for kind, count, metres, mistaken in EVENTS:
        for centre in chance.sample(houses, count):
            while any(metres_between(centre.point, other.point) < apart for other in centres):
                centre = chance.choice(houses)
            centres.append(centre)
            around = [
                s for s in houses + crossings if metres_between(s.point, centre.point) < metres
            ]
            events.append((kind, mistaken, centre, around or [centre], chance.uniform(0, SECONDS)))
    # A few events draw most of the calls, and a patient draws few.
    weights = [chance.lognormvariate(0, 0.7) if around[1:] else 0.1 for *_, around, _ in events]
    made = []
    every = range(len(events))
    for event in [*every, *chance.choices(every, weights, k=calls - len(events))]:
        kind, mistaken, centre, around, began = events[event]
        spot = centre if chance.random() < 0.3 else chance.choice(around)
        kind = chance.choices([kind, chance.choice(mistaken), "unknown"], [80, 17, 3])[0]
        alerts = [Alert(kind="person_trapped")] * (chance.random() < 0.02)
        assessment = Assessment(language="en", type=IncidentType(value=kind), alerts=alerts)
        at = began + chance.expovariate(1 / CALLS_LAST)
        made.append(Call(event, at, said_of(spot, chance), assessment))
    return sorted(made, key=lambda call: call.at)


def _pairs(labels: Iterable[object]) -> int:
    return sum(comb(size, 2) for size in Counter(labels).values())


def score(calls: Sequence[Call], places: Sequence[Place]) -> tuple[float, float, float, float]:
    """Precision, recall and F1 over pairs of calls, and milliseconds an update."""
    recent = RecentCalls()
    groups = []
    started = time.process_time()
    for number, (call, place) in enumerate(zip(calls, places, strict=True)):
        # The place is known a revision before the type is.
        recent.update(str(number), call.at, place, Assessment(language="en"))
        groups.append(recent.update(str(number), call.at, place, call.assessment).group or number)
    cost = 1000 * (time.process_time() - started) / (2 * len(calls))
    events = [call.event for call in calls]
    right, suggested, true = (
        _pairs(zip(groups, events, strict=True)),
        _pairs(groups),
        _pairs(events),
    )
    return right / suggested, right / true, 2 * right / (suggested + true), cost


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("addresses", type=Path, help="the folder of Cambridge's files")
    parser.add_argument("--calls", type=int, default=1000)
    parser.add_argument(
        "--seeds",
        type=int,
        nargs="+",
        default=[1, 2, 3, 4, 5],
        help="settings were chosen on seeds from 100",
    )
    parser.add_argument(
        "--apart", type=int, choices=(0, 200, 300), default=0, help="least metres between events"
    )
    options = parser.parse_args()
    spots = read_spots(options.addresses)
    results: dict[str, list[tuple[float, ...]]] = {"With the files": [], "Without": []}
    with tempfile.TemporaryDirectory() as folder:
        gazetteer = Gazetteer([AddressFile(path=options.addresses)], Path(folder), ["en"])
        for seed in options.seeds:
            calls = simulate(*spots, options.calls, seed, options.apart)
            matched = [gazetteer.resolve(call.location, language="en") for call in calls]
            results["With the files"].append(score(calls, matched))
            results["Without"].append(score(calls, [Place.unchecked(c.location) for c in calls]))
    for name, scores in results.items():
        precision, recall, f1, cost = map(statistics.fmean, zip(*scores, strict=True))
        each = ", ".join(f"{one[2]:.3f}" for one in scores)
        print(
            f"{name}: precision {precision:.3f}, recall {recall:.3f}, F1 {f1:.3f} ({each})"
            f"; {cost:.2f} ms an update"
        )


if __name__ == "__main__":
    main()
