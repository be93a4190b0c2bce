"""Turns the rows of one address file into streets, addresses, ranges, crossings and landmarks."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, islice

from appliance.domain.errors import CallboxError
from appliance.domain.languages import language_named
from appliance.domain.places import AddressFile, Kind, Point, Role
from appliance.places import geometry
from appliance.places.geometry import Line
from appliance.places.layouts import Fields
from appliance.places.lexicon import Lexicon, lexicon_for, lexicons, words_of
from appliance.places.names import parse_name
from appliance.places.numbers import base_of, number_key, split_address, unformatted
from appliance.places.report import FileReport
from appliance.places.tables import Row, read_rows
from appliance.places.writer import IndexWriter, NameKind

LONGEST_NAME = 200
MOST_ALIASES = 40
_SAMPLE_ROWS = 2000
_SIDES: tuple[tuple[Role, Role, Role], ...] = (
    ("from_left", "to_left", "parity_left"),
    ("from_right", "to_right", "parity_right"),
)
_TEXTS: tuple[Role, ...] = ("address", "street", "crossing", "name", "landmark")


class _Unusable(ValueError):
    """The message is the reason to report for the row."""


def _language_of(rows: Iterable[Row], languages: Sequence[str]) -> str:
    """The one whose street types the names use. A tie goes to the site's first."""
    words = Counter(
        word
        for row in rows
        for role in (*_TEXTS, "street_type")
        for word in words_of(row.fields.get(role, "")[:LONGEST_NAME])
    )

    def votes(code: str) -> int:
        lexicon = lexicons()[code]
        joined = tuple(t for t in lexicon.type_of if t[2:]) if lexicon.types_join else ()
        return sum(
            count
            for word, count in words.items()
            if (word[1:] and word in lexicon.type_of) or word.endswith(joined)
        )

    return max([*(code for code in languages if code in lexicons()), *lexicons()], key=votes)


def load_file(source: AddressFile, writer: IndexWriter, languages: Sequence[str]) -> FileReport:
    if source.language and source.language not in lexicons():
        raise CallboxError(
            f"{source.path}: there are no rules for the language {source.language}."
            f" Set it to one of {', '.join(lexicons())}, or leave it out."
        )
    rows = read_rows(source)
    sample = list(islice(rows, _SAMPLE_ROWS))
    layout = next((row.layout for row in sample if row.layout), None)
    language = source.language or (layout and layout.format.language)
    loader = _Loader(source, writer, lexicon_for(language or _language_of(sample, languages)))
    for row in chain(sample, rows):
        loader.load(row)
    return loader.finish()


class _Loader:
    def __init__(self, source: AddressFile, writer: IndexWriter, lexicon: Lexicon) -> None:
        self._source = source
        self._writer = writer
        self._lexicon = lexicon
        self._template = language_named(lexicon.code).address
        self._report = FileReport(path=source.path, language=lexicon.code)
        self._placed = 0
        self._not_degrees: list[int] = []

    def load(self, row: Row) -> None:
        self._report.rows += 1
        if row.layout and not self._report.format:
            is_geojson = row.geometry is not None
            self._report.format = row.layout.name + " in GeoJSON" * is_geojson
        try:
            if row.fault:
                raise _Unusable(row.fault)
            for role, text in row.fields.items():
                if len(text) > LONGEST_NAME and role != "aliases":
                    raise _Unusable(f"the {role} is over {LONGEST_NAME} characters long")
            self._load(row, self._shape(row))
        except _Unusable as reason:
            self._report.skip(row.line, str(reason))

    def finish(self) -> FileReport:
        report, path = self._report, self._source.path
        if len(self._not_degrees) > self._placed:
            raise CallboxError(
                f"{path}: the coordinates on line {self._not_degrees[0]} are not degrees. Name"
                ' their system in site.addresses, such as crs = "EPSG:2249".'
            )
        if report.skipped_count == report.rows:
            first = "".join(f" (line {f.line}: {f.reason})" for f in report.skipped[:1])
            raise CallboxError(f"{path}: no row holds a place{first}. Check the file's columns.")
        return report

    def _shape(self, row: Row) -> Line:
        """An address with broken coordinates still exists, so it is kept without them."""
        try:
            shape = geometry.read_shape(row, self._source)
        except geometry.BadCoordinates as reason:
            self._report.warn(row.line, f"kept without its {reason}")
            if isinstance(reason, geometry.NotDegrees):
                self._not_degrees.append(row.line)
            return []
        self._placed += bool(shape)
        return shape

    def _load(self, row: Row, shape: Line) -> None:
        fields = row.fields
        kinds = row.layout.format.kinds if row.layout else {}
        kind: Kind = kinds.get(fields.get("kind", "").lower(), "landmark")
        if "name" in fields and "street" not in fields and (shape[1:] or kind == "street"):
            fields["street"] = fields.pop("name")
        if "address" in fields and not ("street" in fields and "number" in fields):
            fields = self._address_parts(fields["address"]) | fields
        town = fields.get("town") or self._source.town or ""
        point = geometry.along(shape, 0.5) if shape else None
        named = None
        address = ""
        street = self._street(fields) or fields.get("district", "") * ("building_number" in fields)
        if "crossing" in fields or (street and "cross" in fields and "number" not in fields):
            names = re.split(r"\s*[&@/]\s*|\s+and\s+", fields.get("crossing", ""), flags=re.I)
            self._crossing(
                names if "crossing" in fields else [street, fields["cross"]], town, point
            )
        elif street:
            named = self._name("street", street, town, point)
            address = self._address(fields, named, street, town, point)
            if not self._ranges(row, street, town, shape) and not address:
                self._report.count("streets")
            if shape[1:]:
                self._writer.add_vertices(named, shape)
        elif "landmark" not in fields and "name" not in fields:
            raise _Unusable("no street or landmark")
        if landmark := fields.get("landmark") or fields.get("name"):
            kind = "town" if kind == "town" else "landmark"
            self._check(landmark)
            on_street = named if address else None
            named = self._writer.add_landmark(
                kind,
                landmark,
                town,
                self._lexicon,
                point,
                on_street,
                address,
                unformatted(fields.get("address_id", "")),
            )
            self._report.count(f"{kind}s")
        if named is not None and "aliases" in fields:
            for alias in re.split(r"[,;|]", fields["aliases"])[:MOST_ALIASES]:
                self._writer.add_alias(named, alias[:LONGEST_NAME], self._lexicon)

    def _address_parts(self, text: str) -> Fields:
        way, *rest = (piece.strip() for piece in text.split(","))
        if rest and (way.isdecimal() or rest[0].isdecimal()):  # Calle Mayor, 12
            way = f"{way} {rest.pop(0)}"
        parts: Fields = {"street": way}
        readings = split_address(way)
        if self._template.startswith("{num}"):  # so that Route 9 is not number 9 of Route
            readings = [each for each in readings if each[1].lower() not in self._lexicon.type_of]
        else:
            readings.reverse()
        if readings:
            parts["number"], parts["street"] = readings[0]
        towns = (re.sub(r"^[\d ]+|( [A-Z]{2})? [\d -]+$", "", piece) for piece in rest)
        if town := next((each for each in towns if each and not re.search(r"\d", each)), None):
            parts["town"] = town
        return parts

    def _street(self, fields: Fields) -> str:
        street = fields.get("street", "")
        if street and (kind := fields.get("street_type")):
            words = words_of(street)
            in_full = self._lexicon.in_full
            held = {in_full.get(word, word) for word in words[-2:] if words[1:]}
            if in_full.get(plain := "".join(words_of(kind)), plain) not in held:
                leads = self._lexicon.type_position == "first"
                street = f"{kind} {street}" if leads else f"{street} {kind}"
        if street and (direction := fields.get("direction")):
            street = f"{direction} {street.removeprefix(f'{direction} ')}"
        return street

    def _check(self, name: str) -> None:
        if not parse_name(name, self._lexicon).words:
            raise _Unusable("a name with no letter or digit")

    def _name(self, kind: NameKind, name: str, town: str, point: Point | None) -> int:
        known = self._writer.known(kind, name, town, point)
        if known is None:
            self._check(name)
            return self._writer.add_name(kind, name, town, self._lexicon, point)
        return known

    def _address(
        self, fields: Fields, street: int, name: str, town: str, point: Point | None
    ) -> str:
        """Adds the row's house number, and returns it as the site writes it."""
        lexicon, add = self._lexicon, self._writer.add_address
        district = fields.get("district", "")
        if district:
            self._name("district", district, town, point)
        number = unformatted(fields.get("number", ""))
        if suffix := fields.get("number_suffix", "") if number else "":
            number += suffix if suffix.isalpha() else f" {suffix}"
        key = number_key(number, lexicon)
        if number and base_of(key) is None:
            raise _Unusable("a house number that is no number")
        if key == "0":  # what many exports write for none
            number = key = ""
        if "marker" in fields and not number:
            add(
                street,
                f"marker {number_key(fields['marker'], lexicon)}",
                fields["marker"],
                "",
                point,
            )
            self._report.count("markers")
            return fields["marker"]
        if building := unformatted(fields.get("building_number", "")):
            series = number_key(f"{fields.get('building_series', '')} 1", lexicon)[:-1].strip()
            building = f"{series}. {building}" if series else building
            own = number_key(building, lexicon)
            number = f"{building}/{number}" if number else building
            # Either number names the house, though alone it is more often the street's own.
            others = (
                [f"{own} {key}", f"{key} {own}", own] if key else [own.split()[-1]] * bool(series)
            )
            for other in others:
                add(street, other, number, district, point, is_second=other.isdecimal())
            key = key or own
            if district and district != name:
                village = self._name("district", district, town, point)
                add(village, own, number, district, point, on_street=street)
        if not number:
            return ""
        add(street, key, number, district, point)
        if "id" in fields:
            self._writer.add_row_id(unformatted(fields["id"]), street, number, point)
        self._report.count("addresses")
        return number

    def _ranges(self, row: Row, street: str, town: str, shape: Line) -> bool:
        found = False
        for first, last, parity in _SIDES:
            if first not in row.fields or last not in row.fields:
                continue
            try:
                start, end = (int(unformatted(row.fields[r])) for r in (first, last))
            except ValueError:
                self._report.warn(row.line, "kept without a range that is not two numbers")
                continue
            side = row.fields.get(parity, "")[:1].lower()
            if side == "z" or min(start, end) < 0 or not 0 < max(start, end) < 10**9:
                continue
            # Without a parity, the ends tell: 1 to 99 is one side, 1 to 100 both.
            remainder = start % 2 if start % 2 == end % 2 else None
            remainder = {"o": 1, "e": 0, "b": None}.get(side, remainder)
            side_town = row.fields.get("town_right", town) if first == "from_right" else town
            named = self._name("street", street, side_town, shape[0] if shape else None)
            self._writer.add_range(named, start, end, remainder, shape)
            self._report.count("ranges")
            found = True
        return found

    def _crossing(self, names: Sequence[str], town: str, point: Point | None) -> None:
        streets = [self._name("street", name, town, point) for name in names if name.strip()]
        if len(streets) < 2:
            raise _Unusable("a crossing of fewer than two streets")
        self._writer.add_crossing(streets, point)
        self._report.count("crossings")
