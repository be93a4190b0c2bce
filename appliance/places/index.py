"""Reads the index. Nothing is held in memory but one number for each name."""

import json
import sqlite3
import threading
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from appliance.domain.places import Point
from appliance.places import geometry
from appliance.places.lexicon import Lexicon, lexicon_for
from appliance.places.likeness import Fit, Heard, Spelling
from appliance.places.names import parse_name
from appliance.places.writer import NameKind

FEW_STREETS = 100
MOST_ROWS = 400
_ALIAS = Fit(0.15)  # a place's own name comes before another's nickname
_IN = "IN (SELECT value FROM json_each(?))"


class Entry(NamedTuple):
    """A street, landmark, town or district."""

    id: int
    kind: NameKind
    name: str
    town: str
    language: str
    latitude: float | None
    longitude: float | None
    size: int  # addresses
    street: int | None
    number: str

    @property
    def point(self) -> Point | None:
        return _point(self.latitude, self.longitude)


class House(NamedTuple):
    place: int
    key: str
    base: int
    number: str
    district: str
    latitude: float | None
    longitude: float | None
    is_second: bool  # known by this number, though better known by another
    on_street: int | None  # if it was found by its village

    @property
    def point(self) -> Point | None:
        return _point(self.latitude, self.longitude)


def _point(latitude: float | None, longitude: float | None) -> Point | None:
    return None if latitude is None or longitude is None else (latitude, longitude)


def _listed(values: Iterable[int | str]) -> str:
    return json.dumps(list(values))


class Index:
    def __init__(self, path: Path) -> None:
        uri = f"{path.absolute().as_uri()}?mode=ro&immutable=1"
        self._db = sqlite3.connect(uri, uri=True, check_same_thread=False)
        self._lock = threading.Lock()
        try:
            about = dict(self._rows("SELECT key, value FROM about"))
        except sqlite3.Error:
            self._db.close()
            raise
        self.report: str = about["report"]
        self.town_count: int = about["towns"]
        self.lexicons: list[Lexicon] = [lexicon_for(code) for code in about["languages"].split()]
        self._gram_counts = np.frombuffer(about["gram_counts"], np.intc)

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def _rows(self, query: str, *values: object) -> list[Any]:
        with self._lock:
            return self._db.execute(query, values).fetchall()

    def _filed_under(self, grams: Iterable[str]) -> np.ndarray:
        rows = self._rows(f"SELECT spellings FROM grams WHERE gram {_IN}", _listed(grams))
        return np.frombuffer(b"".join(row[0] for row in rows), np.intc)

    def _shortlist(self, heard: Heard, most: int) -> set[int]:
        grams = heard.grams()
        shared = np.bincount(self._filed_under(grams), minlength=len(self._gram_counts))
        found = np.flatnonzero(shared > 0)
        # A long name is forgiven half its length, since people shorten it.
        scores = shared[found] / (len(grams) + self._gram_counts[found] / 2)
        if len(found) > most:
            found = found[np.argpartition(-scores, most)[:most]]
        same = self._filed_under(f"={key}" for key in heard.keys())  # noqa: SIM118
        return {*found.tolist(), *same[:MOST_ROWS].tolist()}

    def having(self, base: int) -> set[int]:
        """The spellings of the streets with this number, if they are few enough to try them all."""
        rows = self._rows(
            """SELECT spelling FROM meanings WHERE place IN
            (SELECT DISTINCT place FROM addresses WHERE base = ? LIMIT ?)""",
            base,
            FEW_STREETS,
        )
        return {row[0] for row in rows} if len(rows) < FEW_STREETS else set()

    def search(
        self, heard: Heard, lexicon: Lexicon, limit: float, most: int, also: set[int]
    ) -> list[tuple[Entry, Fit]]:
        rows = self._rows(
            f"""SELECT id, text, sound, whole_sound, is_street FROM spellings
            WHERE id {_IN} AND language = ?""",
            _listed(self._shortlist(heard, most) | also),
            lexicon.code,
        )
        fits = {
            spelling: (text, fit)
            for spelling, text, sound, whole, is_street in rows
            for written in [Spelling(parse_name(text, lexicon), sound, whole)]
            if (fit := heard.fit(written, is_street=is_street)).cost <= limit
        }
        rows = self._rows(
            f"""SELECT spelling, places.* FROM meanings JOIN places ON id = place
            WHERE spelling {_IN}""",
            _listed(fits),
        )
        found = ((Entry(*row[1:]), *fits[row[0]]) for row in rows)
        return [(entry, fit if text == entry.name else fit + _ALIAS) for entry, text, fit in found]

    def entry(self, place: int) -> Entry:
        return Entry(*self._rows("SELECT * FROM places WHERE id = ?", place)[0])

    def houses(self, places: Iterable[int], bases: Iterable[int]) -> list[House]:
        """Flats that share a door are one house."""
        query = f"""SELECT DISTINCT * FROM addresses WHERE place {_IN} AND base {_IN} LIMIT ?"""
        return [
            House(*r) for r in self._rows(query, _listed(places), _listed(bases), MOST_ROWS * 10)
        ]

    def neighbours(self, place: int, base: int) -> list[House]:
        """The next house on either side."""
        query = """SELECT * FROM addresses WHERE place = ? AND base {} ? AND NOT is_second
            ORDER BY base {} LIMIT 1"""
        sides = (query.format("<", "DESC"), query.format(">", "ASC"))
        return [House(*row) for side in sides for row in self._rows(side, place, base)]

    def in_ranges(self, places: Iterable[int], base: int) -> dict[int, Point | None]:
        """The streets with a range that holds the number, and where along it the number falls."""
        rows = self._rows(
            f"""SELECT place, start, end, line FROM ranges WHERE place {_IN}
            AND ?2 BETWEEN min(start, end) AND max(start, end) AND coalesce(remainder = ?2 % 2, 1)
            ORDER BY abs(start - end) DESC""",
            _listed(places),
            base,
        )
        found: dict[int, Point | None] = {}
        for place, start, end, text in rows:  # the narrowest comes last, and stays
            line = json.loads(text)
            # Houses stand between the corners, not on them.
            fraction = (abs(base - start) + 1) / (abs(end - start) + 2)
            found[place] = geometry.along(line, fraction) if line else None
        return found

    def crossings(
        self, places: Iterable[int], others: Iterable[int]
    ) -> list[tuple[int, int, Point | None]]:
        query = f"SELECT * FROM crossings WHERE place {_IN} AND +other {_IN}"
        rows = self._rows(query, _listed(places), _listed(others))
        return [(place, other, _point(*point)) for place, other, *point in rows]

    def spellings(self) -> list[tuple[str, str]]:
        """Each with its language; streets with the most addresses come first."""
        return self._rows(
            """SELECT text, spellings.language FROM spellings
            JOIN meanings ON spelling = spellings.id JOIN places ON places.id = place
            GROUP BY spellings.id ORDER BY sum(size * (kind = 'street')) DESC, text"""
        )
