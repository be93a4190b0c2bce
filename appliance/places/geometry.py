"""Coordinates: reading them in any system, and finding a spot along a street."""

import math
import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import cache
from itertools import accumulate, pairwise
from typing import Any

from appliance.domain.errors import CallboxError
from appliance.domain.places import AddressFile, Point, metres_between
from appliance.places.lexicon import words_of
from appliance.places.tables import Row

Line = list[Point]
_DECIMALS = 6  # a tenth of a metre
_DEPTH = {"point": 0, "linestring": 1, "polygon": 2}  # of the lists around a vertex


class BadCoordinates(ValueError):
    """The message is the reason to report for the row."""


class NotDegrees(BadCoordinates):
    pass


@cache
def _converter(crs: str) -> Callable[[float, float], tuple[float, float]] | None:
    import pyproj  # a tenth of a second that most sites never need

    pyproj.network.set_network_enabled(False)  # type: ignore[attr-defined]
    try:
        return pyproj.Transformer.from_crs(crs, "EPSG:4326", always_xy=True).transform
    except pyproj.exceptions.ProjError:
        return None


def _read_coordinate(cell: object) -> float:
    """Takes a decimal comma, grouped thousands, and degrees with N, S, E or W."""
    try:
        return float(cell)  # type: ignore[arg-type]
    except (TypeError, ValueError):
        text = re.sub(r"[\s°]", "", unicodedata.normalize("NFKC", str(cell))).replace("−", "-")
    sign = -1 if text.upper().endswith(("S", "W")) else 1
    *whole, fraction = re.split("[.,]", text.rstrip("NSEWnsew"))
    return sign * float(f"{''.join(whole)}.{fraction}" if whole else fraction)


def _degrees(x: object, y: object, crs: str | None, row: Row, source: AddressFile) -> Point:
    try:
        east, north = _read_coordinate(x), _read_coordinate(y)
    except ValueError:
        raise BadCoordinates("coordinates that are not two numbers") from None
    if east == north == 0:
        raise BadCoordinates("coordinates of 0, 0")
    if crs:
        convert = _converter(crs)
        if convert is None:
            raise CallboxError(
                f"{source.path}: {crs} is no known coordinate system."
                ' Set its crs in site.addresses to a code such as "EPSG:2249".'
            )
        if row.layout and row.layout.format.negated and crs == row.layout.format.crs:
            east, north = -abs(east), -abs(north)
        east, north = convert(east, north)
    if not (abs(north) <= 90 and abs(east) <= 180):
        raise NotDegrees("coordinates that are not degrees of latitude and longitude")
    return round(north, _DECIMALS), round(east, _DECIMALS)


def _shape_of(geometry: Any) -> str:
    return "".join(words_of(str(geometry["type"])))


def _vertices(geometry: Any) -> list[Any]:
    try:
        nested = [geometry["coordinates"]]
        shape = _shape_of(geometry)
        for _ in range(_DEPTH[shape.removeprefix("multi")] + shape.startswith("multi")):
            nested = [inner for outer in nested for inner in outer]
        return [(vertex[0], vertex[1]) for vertex in nested]
    except (KeyError, IndexError, TypeError):
        raise BadCoordinates("a geometry that is no point, line or polygon") from None


def read_shape(row: Row, source: AddressFile) -> Line:
    """One point for a point or an area, several for a line, none if the row has none."""
    fields = row.fields
    crs = source.crs or row.crs or (row.layout.format.crs if row.layout else None)
    if row.geometry:
        points = [_degrees(x, y, crs, row, source) for x, y in _vertices(row.geometry)]
        return points if "line" in _shape_of(row.geometry) or not points else [centre(points)]
    if "latitude" in fields or "longitude" in fields:
        x, y = fields.get("longitude"), fields.get("latitude")
        try:
            return [_degrees(x, y, None, row, source)]
        except NotDegrees:
            return [_degrees(x, y, crs, row, source)]
    if "x" in fields or "y" in fields:
        return [_degrees(fields.get("x"), fields.get("y"), crs, row, source)]
    return []


def centre(points: Sequence[Point]) -> Point:
    latitudes, longitudes = zip(*points, strict=True)
    return (
        round((min(latitudes) + max(latitudes)) / 2, _DECIMALS),
        round((min(longitudes) + max(longitudes)) / 2, _DECIMALS),
    )


def along(line: Sequence[Point], fraction: float) -> Point:
    lengths = [metres_between(one, other) for one, other in pairwise(line)]
    wanted = fraction * math.fsum(lengths)
    for (start, end), length, so_far in zip(
        pairwise(line), lengths, accumulate(lengths), strict=True
    ):
        if length and so_far >= wanted:
            back = (so_far - wanted) / length
            latitude, longitude = (b + (a - b) * back for a, b in zip(start, end, strict=True))
            return round(latitude, _DECIMALS), round(longitude, _DECIMALS)
    return line[-1][0], line[-1][1]
