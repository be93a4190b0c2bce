"""Writes the index: one SQLite file that a look-up reads a few pages of."""

import json
import sqlite3
import unicodedata
from array import array
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations
from pathlib import Path
from typing import Literal

from appliance.domain.errors import CallboxError
from appliance.domain.places import Kind, Point, metres_between
from appliance.places.lexicon import Lexicon, words_of
from appliance.places.likeness import grams_of
from appliance.places.names import parse_name, sound_of, tidy
from appliance.places.numbers import base_of

MOST_NAMES = 500_000
SAME_LANDMARK_METRES = 1000
_NOWHERE = (None, None)

NameKind = Kind | Literal["district"]

_SCHEMA = """
PRAGMA journal_mode = OFF;
PRAGMA synchronous = OFF;
CREATE TABLE about (key TEXT PRIMARY KEY, value);
-- Streets, landmarks, towns and districts. A landmark may stand at a number of a street.
CREATE TABLE places (
    id INTEGER PRIMARY KEY, kind, name, town, language, latitude, longitude, size, street, number
);
-- Each way to write a name. Places of one name in several towns share a spelling.
CREATE TABLE spellings (id INTEGER PRIMARY KEY, text, language, sound, whole_sound, is_street);
CREATE TABLE meanings (spelling, place, PRIMARY KEY (spelling, place)) WITHOUT ROWID;
CREATE TABLE grams (gram TEXT PRIMARY KEY, spellings BLOB);
-- An address is listed under each key that names it, on its street and in its village.
CREATE TABLE addresses (
    place, key, base, number, district, latitude, longitude, is_second, on_street
);
CREATE TABLE ranges (place, start, end, remainder, line);
CREATE TABLE crossings (place, other, latitude, longitude);
CREATE TEMP TABLE vertices (place, latitude, longitude);
CREATE TEMP TABLE row_ids (id TEXT PRIMARY KEY, place, number, latitude, longitude);
"""
_FINISH = """
CREATE INDEX temp.vertices_at ON vertices (latitude, longitude);
INSERT INTO crossings SELECT DISTINCT a.place, b.place, a.latitude, a.longitude
    FROM vertices a JOIN vertices b USING (latitude, longitude) WHERE a.place != b.place;
CREATE INDEX addresses_of ON addresses (place, base);
CREATE INDEX addresses_numbered ON addresses (base, place);
CREATE INDEX meanings_of ON meanings (place);
CREATE INDEX ranges_of ON ranges (place);
CREATE INDEX crossings_of ON crossings (place, other);
"""
_STREET_COLUMNS = (
    ("addresses", "place"), ("addresses", "on_street"), ("ranges", "place"), ("vertices", "place"),
    ("crossings", "place"), ("crossings", "other"), ("row_ids", "place"),
)  # fmt: skip


@dataclass(slots=True)
class _Place:
    kind: NameKind
    name: str
    town: str
    lexicon: Lexicon
    point: Point | None
    size: int = 0  # addresses
    street: int | None = None
    number: str = ""
    row_id: str | None = None


def _identity(name: str, lexicon: Lexicon) -> str:
    """Equal for two ways of writing one name. Accents count: Máchova is not Machová."""
    parsed = parse_name(name, lexicon)
    if name.isascii():
        return f"{parsed.core} {parsed.type}"
    own = (w for w in name.lower().split() if "".join(words_of(w)) not in lexicon.in_full)
    accented = (c for c in unicodedata.normalize("NFC", "".join(own)) if not c.isascii())
    return f"{parsed.core} {parsed.type}{''.join(c for c in accented if c.isalpha() and c != 'ß')}"


class IndexWriter:
    def __init__(self, path: Path) -> None:
        self._db = sqlite3.connect(path)
        self._db.executescript(_SCHEMA)
        self._places: list[_Place] = []
        self._as_written: dict[tuple[NameKind, str, str], int] = {}
        self._by_identity: dict[tuple[NameKind, str], dict[str, int]] = defaultdict(dict)
        self._landmarks: dict[tuple[str, str], list[int]] = defaultdict(list)
        self._spellings: dict[tuple[str, Lexicon], set[int]] = defaultdict(set)
        self._towns: dict[str, str] = {}

    def close(self) -> None:
        self._db.close()

    def known(self, kind: NameKind, name: str, town: str, point: Point | None) -> int | None:
        """The quick way for the many rows that repeat a name."""
        found = self._as_written.get((kind, name, town))
        if found is not None and self._places[found].point is None:
            self._places[found].point = point
        return found

    def add_name(
        self, kind: NameKind, name: str, town: str, lexicon: Lexicon, point: Point | None
    ) -> int:
        spelled_town = self._town(town, lexicon)
        by_town = self._by_identity[kind, _identity(name, lexicon)]
        if spelled_town not in by_town:
            by_town[spelled_town] = self._add(
                _Place(kind, tidy(name, lexicon), spelled_town, lexicon, point)
            )
        self._as_written[kind, name, town] = by_town[spelled_town]
        self.known(kind, name, town, point)
        return by_town[spelled_town]

    def add_landmark(
        self,
        kind: Kind,
        name: str,
        town: str,
        lexicon: Lexicon,
        point: Point | None,
        street: int | None,
        number: str,
        row_id: str | None,
    ) -> int:
        """The doors of one building are one landmark; branches of a chain are several."""
        town = self._town(town, lexicon)
        namesakes = self._landmarks[_identity(name, lexicon), town]
        for other in namesakes[-20:]:
            there = self._places[other].point
            if not (point and there and metres_between(point, there) > SAME_LANDMARK_METRES):
                return other
        name = tidy(name, lexicon, has_acronyms=True)
        place = _Place(kind, name, town, lexicon, point, 0, street, number, row_id)
        namesakes.append(self._add(place))
        return namesakes[-1]

    def add_alias(self, place: int, alias: str, lexicon: Lexicon) -> None:
        if parse_name(alias, lexicon).words:
            self._spellings[tidy(alias, lexicon, has_acronyms=True), lexicon].add(place)

    def add_alias_of(self, name: str, alias: str) -> bool:
        """False if no place has that name."""
        meant = [
            (place, lexicon)
            for lexicon in {place.lexicon for place in self._places}
            for key in [_identity(name, lexicon)]
            for place in (
                *self._by_identity.get(("street", key), {}).values(),
                *(p for (k, _), each in self._landmarks.items() if k == key for p in each),
            )
        ]
        for place, lexicon in meant:
            self.add_alias(place, alias, lexicon)
        return bool(meant)

    def add_address(
        self,
        place: int,
        key: str,
        number: str,
        district: str,
        point: Point | None,
        *,
        is_second: bool = False,
        on_street: int | None = None,
    ) -> None:
        self._places[place].size += 1
        self._db.execute(
            "INSERT INTO addresses VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                place,
                key,
                base_of(key),
                number,
                district,
                *(point or _NOWHERE),
                is_second,
                on_street,
            ),
        )

    def add_row_id(self, row_id: str, place: int, number: str, point: Point | None) -> None:
        values = (row_id, place, number, *(point or _NOWHERE))
        self._db.execute("INSERT OR IGNORE INTO row_ids VALUES (?, ?, ?, ?, ?)", values)

    def add_range(
        self, place: int, start: int, end: int, remainder: int | None, line: Sequence[Point]
    ) -> None:
        values = (place, start, end, remainder, json.dumps(line))
        self._db.execute("INSERT INTO ranges VALUES (?, ?, ?, ?, ?)", values)

    def add_vertices(self, place: int, line: Sequence[Point]) -> None:
        self._db.executemany("INSERT INTO vertices VALUES (?, ?, ?)", [(place, *p) for p in line])

    def add_crossing(self, streets: Sequence[int], point: Point | None) -> None:
        pairs = [(*pair, *(point or _NOWHERE)) for pair in permutations(set(streets), 2)]
        self._db.executemany("INSERT INTO crossings VALUES (?, ?, ?, ?)", pairs)

    def finish(self, report: str) -> None:
        merged = self._merge_townless()
        self._db.executescript(_FINISH)
        for number, place in enumerate(self._places):
            if number not in merged:
                self._write_place(number, place, merged)
        sizes = self._write_spellings(merged)
        about = {"report": report, "gram_counts": sizes.tobytes(), "towns": len(self._towns)}
        self._db.executemany("INSERT INTO about VALUES (?, ?)", about.items())
        self._db.commit()

    def _add(self, place: _Place) -> int:
        if len(self._places) >= MOST_NAMES:
            raise CallboxError(
                f"site.addresses: the files name over {MOST_NAMES:,} streets and landmarks."
                " Cut them down to the site's own area."
            )
        self._places.append(place)
        self._spellings[place.name, place.lexicon].add(len(self._places) - 1)
        return len(self._places) - 1

    def _town(self, town: str, lexicon: Lexicon) -> str:
        key = "".join(words_of(town))
        if key and key not in self._towns:
            self._towns[key] = name = tidy(town, lexicon)
            self._add(_Place("town", name, name, lexicon, None))
        return self._towns.get(key, "")

    def _merge_townless(self) -> dict[int, int]:
        """A street whose file names no town is the one of that name that another file places."""
        merged = {}
        for by_town in self._by_identity.values():
            if "" in by_town and len(by_town) == 2:
                townless, placed = by_town[""], next(p for town, p in by_town.items() if town)
                merged[townless] = placed
                target, source = self._places[placed], self._places[townless]
                target.size += source.size
                target.point = target.point or source.point
        if merged:
            self._db.execute("CREATE TEMP TABLE merged (old INTEGER PRIMARY KEY, new)")
            self._db.executemany("INSERT INTO merged VALUES (?, ?)", merged.items())
            for table, column in _STREET_COLUMNS:
                self._db.execute(
                    f"UPDATE {table} SET {column} = new FROM merged WHERE {column} = old"
                )
        return merged

    def _write_place(self, number: int, place: _Place, merged: dict[int, int]) -> None:
        point = place.point or _NOWHERE
        street = None if place.street is None else merged.get(place.street, place.street)
        house = place.number
        if place.kind == "street":
            point = self._middle(number) or point
        elif place.row_id and street is None:
            query = "SELECT place, number, latitude, longitude FROM row_ids WHERE id = ?"
            if found := self._db.execute(query, (place.row_id,)).fetchone():
                street, house, point = found[0], found[1], place.point or found[2:]
        values = (place.kind, place.name, place.town, place.lexicon.code, *point, place.size)
        self._db.execute(
            "INSERT INTO places VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (number, *values, street, house),
        )

    def _middle(self, street: int) -> Point | None:
        """A point on the street itself, which the centre of a bent one is not."""
        points: list[Point] = self._db.execute(
            """SELECT latitude, longitude FROM addresses WHERE place = ?1 AND latitude NOT NULL
            UNION
            SELECT latitude, longitude FROM crossings WHERE place = ?1 AND latitude NOT NULL""",
            (street,),
        ).fetchall()
        return points[len(points) // 2] if points else None

    def _write_spellings(self, merged: dict[int, int]) -> "array[int]":
        postings: dict[str, array[int]] = defaultdict(lambda: array("i"))
        sizes = array("i")
        for number, ((text, lexicon), places) in enumerate(self._spellings.items()):
            name = parse_name(text, lexicon)
            sound, whole_sound = sound_of(name.words, lexicon), sound_of(name.all_words, lexicon)
            is_street = any(self._places[place].kind != "landmark" for place in places)
            values = (number, text, lexicon.code, sound, whole_sound, is_street)
            self._db.execute("INSERT INTO spellings VALUES (?, ?, ?, ?, ?, ?)", values)
            meanings = {(number, merged.get(place, place)) for place in places}
            self._db.executemany("INSERT INTO meanings VALUES (?, ?)", meanings)
            grams = grams_of(name.core, sound)
            sizes.append(len(grams))
            for gram in grams | {f"={name.whole}", f"={name.core}"}:
                postings[gram].append(number)
        rows = ((gram, spellings.tobytes()) for gram, spellings in postings.items())
        self._db.executemany("INSERT INTO grams VALUES (?, ?)", rows)
        codes = sorted({lexicon.code for _, lexicon in self._spellings})
        self._db.execute("INSERT INTO about VALUES ('languages', ?)", (" ".join(codes),))
        return sizes
