"""The site's address files, a location checked against them, and calls that belong together."""

# ruff: noqa: RUF012  (pydantic copies defaults)

import codecs
import math
from pathlib import Path
from typing import Annotated, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    ValidationInfo,
    model_validator,
)

from appliance.domain.assessment import Location, Message

Point = tuple[float, float]  # latitude and longitude, WGS 84
Kind = Literal["point", "range", "crossing", "marker", "landmark", "street", "town"]
# docs/addresses.md says what each column holds.
Role = Literal[
    "address", "number", "number_suffix", "building_number", "building_series", "marker",
    "street", "street_name", "street_type", "direction",
    "cross", "crossing", "landmark", "name", "kind",
    "aliases", "town", "district", "latitude", "longitude", "x", "y", "id", "address_id",
    "from_left", "to_left", "parity_left", "from_right", "to_right", "parity_right", "town_right",
]  # fmt: skip

METRES_A_DEGREE = 111_195


def metres_between(one: Point, other: Point) -> float:
    """On a flat map, which is close enough over the area that one call centre serves."""
    east = ((one[1] - other[1] + 180) % 360 - 180) * math.cos(math.radians((one[0] + other[0]) / 2))
    return METRES_A_DEGREE * math.hypot(one[0] - other[0], east)


def _text_encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise ValueError("name a text encoding, such as utf-8, utf-16 or cp1250") from None
    return "utf-8-sig" if codecs.lookup(name).name == "utf-8" else name


def _beside_settings(path: Path, info: ValidationInfo) -> Path:
    return Path((info.context or {}).get("folder", ""), path.expanduser())


def _several(value: object) -> object:
    return value if isinstance(value, list | tuple) else (value,)


class AddressFile(BaseModel):
    """A file, or a folder of files. A bare path stands for one with nothing else set."""

    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True)

    path: Annotated[Path, AfterValidator(_beside_settings)]
    encoding: Annotated[str, AfterValidator(_text_encoding)] | None = None
    # A heading, or a position counted from 1. Several are joined with spaces.
    columns: dict[Role, Annotated[tuple[int | str, ...], BeforeValidator(_several)]] = {}
    crs: str | None = None  # such as EPSG:2249
    town: str | None = None  # of the rows that name none
    language: str | None = None  # of the names, where their street types do not tell
    aliases: dict[str, str] = {}  # what people say, to the street or landmark that it means

    @model_validator(mode="before")
    @classmethod
    def _bare_path(cls, value: object) -> object:
        return {"path": value} if isinstance(value, str | Path) else value


class Position(Message):
    kind: Kind
    latitude: float | None = None
    longitude: float | None = None


class Place(Location):
    """A location and what the site's files say of it."""

    heard: str | None = None
    address: str | None = None  # the candidate that matched, if one did
    streets: list[str] = []  # the site's streets that it lies on
    kind: Kind | None = None  # what the coordinates are those of
    latitude: float | None = None
    longitude: float | None = None
    positions: list[Position] = []  # one for each candidate

    @classmethod
    def unchecked(cls, location: Location) -> "Place":
        return cls(**{**dict(location), "heard": location.value})


class RelatedCall(Message):
    """An earlier or later call that may be about the same event."""

    call_id: str
    why: list[str]
    metres: int | None = None
    adds: list[str] = []  # what this call tells that no earlier one of the group did


class Relation(Message):
    """The group that a call is suggested for. Its id is that of the call that started it."""

    group: str | None = None
    size: int = 1
    calls: list[RelatedCall] = []  # the first and the latest, if there are many
