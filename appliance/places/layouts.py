"""Works out which column of a file holds what: appliance/data/places/formats.toml."""

# ruff: noqa: RUF012  (pydantic copies defaults)

import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from appliance.domain.languages import Strict
from appliance.domain.places import AddressFile, Kind, Role
from appliance.places.lexicon import DATA, words_of
from appliance.places.numbers import split_address

NAMING: frozenset[Role] = frozenset({"address", "street", "crossing", "landmark", "name"})
# What exports write in an empty cell.
_BLANKS = frozenset({"", "null", "<null>", "none", "n/a", "#n/a", "na", "nan", "-", "\\n"})
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_MOST = 0.8  # of the sampled rows, for a shape to fit

Fields = dict[Role, str]


class Format(Strict):
    columns: dict[Role, str]
    requires: frozenset[Role] = frozenset()
    marks: str | None = None
    signature: str | None = None
    encoding: str | None = None
    language: str | None = None
    crs: str | None = None
    negated: bool = False
    blanks: frozenset[str] = frozenset()
    kinds: dict[str, Kind] = {}
    width: int | None = None
    shape: dict[int, re.Pattern[str]] = {}


@cache
def formats() -> dict[str, Format]:
    tables = tomllib.loads((DATA / "formats.toml").read_text("utf-8"))
    return {name: Format(**table) for name, table in tables.items()}


@dataclass(frozen=True)
class Layout:
    name: str
    format: Format
    # For each role its alternatives, each of which is the positions to join.
    positions: Mapping[Role, Sequence[Sequence[int]]]

    def fields(self, cells: Sequence[str]) -> Fields:
        found: Fields = {}
        width, blanks = len(cells), self.format.blanks
        for role, alternatives in self.positions.items():
            for joined in alternatives:
                text = ""
                for at in joined:
                    cell = cells[at].strip() if at < width else ""
                    if not cell.isprintable():
                        cell = " ".join(_CONTROLS.sub(" ", cell).split())
                    if cell and (lower := cell.lower()) not in _BLANKS and lower not in blanks:
                        text = f"{text} {cell}" if text else cell
                if text:
                    found[role] = text
                    break
        if "street_name" in self.positions and "street_name" not in found:
            found.pop("street", None)  # only its type or direction is there
        return found


def heading_key(heading: str) -> str:
    return "".join(words_of(heading))


def _positions(
    columns: Mapping[Role, str], headings: Mapping[str, int]
) -> dict[Role, list[list[int]]]:
    found: dict[Role, list[list[int]]] = {}
    for role, choices in columns.items():
        for choice in choices.split("|"):
            keys = map(heading_key, choice.split("+"))
            if joined := [headings[key] for key in keys if key in headings]:
                found.setdefault(role, []).append(joined)
    return found


def _numbered(width: int) -> dict[str, int]:
    return {str(at + 1): at for at in range(width)}


def _mapped(source: AddressFile, headings: Mapping[str, int]) -> dict[Role, list[list[int]]] | None:
    """The site's own column map, if the file has every column in it."""
    wanted = {role: [heading_key(str(c)) for c in each] for role, each in source.columns.items()}
    if any(key not in headings for keys in wanted.values() for key in keys):
        return None
    return {role: [[headings[key] for key in keys]] for role, keys in wanted.items()}


def from_header(cells: Sequence[str], source: AddressFile) -> Layout | None:
    headings = {heading_key(cell): at for at, cell in reversed(list(enumerate(cells)))}
    mapped = _mapped(source, headings | _numbered(len(cells)))
    if mapped is None:
        return None
    claimed = {at for alternatives in mapped.values() for at in alternatives[0]}
    unclaimed = {key: at for key, at in headings.items() if at not in claimed}
    by_name = any(isinstance(c, str) for each in source.columns.values() for c in each)
    for name, known in formats().items():
        if known.width or (known.marks and heading_key(known.marks) not in headings):
            continue
        is_header = by_name or NAMING & _positions(known.columns, headings).keys()
        positions = _positions(known.columns, unclaimed) | mapped
        if is_header and known.requires <= positions.keys() and NAMING & positions.keys():
            return Layout(name, known, positions)
    return None


def _mostly(verdicts: Sequence[object]) -> bool:
    return sum(map(bool, verdicts)) >= _MOST * len(verdicts) > 0


def fits_shape(cells: Sequence[str], known: Format) -> bool:
    return len(cells) >= (known.width or 0) and all(
        pattern.fullmatch(cells[at - 1].strip()) for at, pattern in known.shape.items()
    )


def from_shape(rows: Sequence[Sequence[str]], source: AddressFile) -> Layout | None:
    """For a file with no header."""
    width = max(map(len, rows), default=0)
    mapped = _mapped(source, _numbered(width))
    if mapped is None:
        return None
    full = [row for row in rows if sum(map(bool, row)) > 1] or rows  # a title is one cell
    for name, known in formats().items():
        if known.width and _mostly([fits_shape(row, known) for row in full]):
            return Layout(name, known, _positions(known.columns, _numbered(width)) | mapped)
    if NAMING & mapped.keys():
        return Layout("table", formats()["table"], mapped)
    if width == 1 and _mostly([split_address(row[0].split(",")[0].strip()) for row in rows]):
        return Layout("list of addresses", formats()["table"], {"address": [[0]]})
    return None
