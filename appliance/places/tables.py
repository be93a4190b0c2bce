"""Reads a delimited or GeoJSON file as rows, one at a time."""

import codecs
import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import ijson  # type: ignore[import-untyped]

from appliance.domain.errors import CallboxError
from appliance.domain.places import AddressFile
from appliance.places import layouts
from appliance.places.layouts import Fields, Layout

LARGEST_FILE = 4 << 30
_HEAD_BYTES = 1 << 16
_SAMPLE_ROWS = 40
_LONGEST_CELL = 20  # lines
_SEPARATORS = ",;\t|"
_WHOLE_LINES = "\x1f"  # a separator that no file has
_OTHER_FORMATS = {
    b"PK\x03\x04": "a ZIP archive or an Excel workbook. Unpack it, or save it as CSV",
    b"\xd0\xcf\x11\xe0": "an Excel workbook. Save it as CSV",
    b"\x1f\x8b": "compressed. Unpack it with gunzip",
    b"SQLite format": "a GeoPackage. Convert it with ogr2ogr -f GeoJSON",
    b"\x00\x00\x27\x0a": "a shapefile. Convert it with ogr2ogr -f GeoJSON",
}


@dataclass(slots=True)
class Row:
    line: int  # in GeoJSON, the feature's number
    layout: Layout | None  # None where a feature has nothing that names a place
    fields: Fields
    geometry: Any = None
    crs: str | None = None
    fault: str | None = None


def read_rows(source: AddressFile) -> Iterator[Row]:
    path = source.path
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise CallboxError(f"{path}: it is over 4 GiB. Cut it down to the site's own area.")
        with path.open("rb") as file:
            head = file.read(_HEAD_BYTES)
        for magic, cure in _OTHER_FORMATS.items():
            if head.startswith(magic):
                raise CallboxError(f"{path}: it is {cure}.")
        encoding = source.encoding or _default_encoding(head)
        start = codecs.getincrementaldecoder(encoding)().decode(head).lstrip()
        if start.count("\0") > len(start) / 4:  # UTF-16 without its mark
            raise UnicodeError
        if not start:
            raise CallboxError(f"{path}: it is empty. Export the addresses again.")
        if re.match(r'\{\s*"|\[\s*\{', start):
            yield from _features(source, encoding, start)
        else:
            yield from _records(source, encoding)
    except OSError as error:
        raise CallboxError(f"{path}: {error.strerror}. Check site.addresses.") from error
    except UnicodeError as error:
        raise CallboxError(
            f"{path}: it is not {encoding.removesuffix('-sig')} text. Save it as UTF-8, or set"
            ' its encoding in site.addresses, such as encoding = "cp1252" or "utf-16".'
        ) from error
    except ijson.JSONError as error:
        raise CallboxError(
            f"{path}: it is not valid JSON, or is cut short. Export it again as GeoJSON."
        ) from error


def _default_encoding(head: bytes) -> str:
    for known in layouts.formats().values():
        if known.signature and known.encoding:
            text = layouts.heading_key(head[:4096].decode(known.encoding, "replace"))
            if not head.isascii() and layouts.heading_key(known.signature) in text:
                return known.encoding
    return "utf-8-sig"


def _cells(path: Path, encoding: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """The rows that hold anything, each with the line that it starts on."""
    with path.open(encoding=encoding, newline="") as file:
        reader = csv.reader(file, delimiter=separator, skipinitialspace=True)
        line = 1
        try:
            for cells in reader:
                if reader.line_num - line > _LONGEST_CELL or (
                    reader.line_num > line and cells[-1].endswith("\n")
                ):
                    raise csv.Error  # an open quotation mark has swallowed the rows after it
                if "".join(cells).strip():
                    yield line, cells
                line = reader.line_num + 1
        except csv.Error as error:
            raise CallboxError(
                f"{path}: line {line} has a cell that never ends. Close its quotation mark."
            ) from error


def _find_layout(source: AddressFile, encoding: str) -> tuple[Layout, str, int, Sequence[str]]:
    """The layout, the separator, the line that the rows come after, and the header."""
    samples = {
        separator: list(islice(_cells(source.path, encoding, separator), _SAMPLE_ROWS))
        for separator in _SEPARATORS + _WHOLE_LINES
    }
    ranked = sorted(samples, key=lambda each: -sum(len(cells) for _, cells in samples[each]))
    headers = [
        (layout, separator, line, cells)
        for separator in ranked
        for line, cells in samples[separator]
        if (layout := layouts.from_header(cells, source))
    ]
    if headers:  # a title such as "Streets" can pass for a header, but names fewer columns
        layout, separator, line, cells = max(headers, key=lambda found: len(found[0].positions))
        is_one_column = len(cells) == 1 and layout.positions.keys() == {"address"}
        return layout, _WHOLE_LINES if is_one_column else separator, line, cells
    for separator in dict.fromkeys([ranked[0], "\t", _WHOLE_LINES]):
        sample = samples[separator]
        if shaped := layouts.from_shape([cells for _, cells in sample], source):
            if separator == _WHOLE_LINES and any(re.search(r"[;\t|]|,\S", c[0]) for _, c in sample):
                break
            wide = (line for line, cells in sample if sum(map(bool, cells)) > 1)
            return shaped, separator, next(wide, 1) - 1, ()
    widest = max((cells for _, cells in samples[ranked[0]]), key=len, default=[])
    raise _unknown_columns(source, widest)


def _unknown_columns(source: AddressFile, headings: Sequence[str]) -> CallboxError:
    seen = " ".join(", ".join(headings).split())[:160]
    if source.columns:
        keys = set(map(layouts.heading_key, headings)) | {str(n + 1) for n in range(len(headings))}
        wanted = [str(column) for each in source.columns.values() for column in each]
        if missing := [column for column in wanted if layouts.heading_key(column) not in keys]:
            return CallboxError(
                f"{source.path}: it has no column {missing[0]} (it has: {seen})."
                " Correct its columns in site.addresses."
            )
    return CallboxError(
        f"{source.path}: no column is known to hold a street, address or landmark (it has: {seen})."
        ' Name them in site.addresses, such as columns = { number = "No", street = "Road" }.'
    )


def _records(source: AddressFile, encoding: str) -> Iterator[Row]:
    layout, separator, header_line, header = _find_layout(source, encoding)
    for line, cells in _cells(source.path, encoding, separator):
        if line <= header_line or cells == header:
            continue
        row = Row(line, layout, layout.fields(cells))
        if header and len(cells) > len(header) and "".join(cells[len(header) :]).strip():
            row.fault = "more cells than the header has; quote any that hold the separator"
        elif not header and not layouts.fits_shape(cells, layout.format):
            row.fault = f"not a row of a {layout.name} file"
        yield row


def _cell(value: object) -> str:
    if isinstance(value, list):
        return ";".join(map(_cell, value))
    return "" if value is None or isinstance(value, dict) else str(value)


def _features(source: AddressFile, encoding: str, start: str) -> Iterator[Row]:
    """A FeatureCollection, a list of features, or one feature a line."""
    is_collection = re.search(r'"features"\s*:', start)
    prefix = "features.item" if is_collection else "item" if start.startswith("[") else ""
    declared = re.search(r'"crs"\s*:.{0,200}?"name"\s*:\s*"([^"]+)"', start, re.DOTALL)
    by_headings: dict[tuple[str, ...], Layout | None] = {}
    with source.path.open(encoding=encoding) as file:
        as_utf8 = SimpleNamespace(read=lambda size: file.read(size).encode())
        features = ijson.items(as_utf8, prefix, use_float=True, multiple_values=True)
        for number, feature in enumerate(features, 1):
            feature = feature if isinstance(feature, dict) else {}
            properties = feature.get("properties", feature.get("attributes", feature))
            properties = properties if isinstance(properties, dict) else {}
            headings = tuple(properties)
            if headings not in by_headings:
                by_headings[headings] = layouts.from_header(headings, source)
            layout = by_headings[headings]
            fields = layout.fields([_cell(each) for each in properties.values()]) if layout else {}
            yield Row(number, layout, fields, feature.get("geometry"), declared and declared[1])
    if by_headings and not any(by_headings.values()):
        raise _unknown_columns(source, max(by_headings, key=len))
