"""Readers of the public data sets. docs/training.md credits them and shows the folder's layout."""

import csv
import gzip
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from appliance.domain.findings import Tag
from callbox_train.corpus import SITUATIONS, Call, Line, chunk_text

MASSIVE_LANGUAGES = ("en", "ro", "az", "es", "de")
PERSON: tuple[Tag, ...] = ("person", "name")
PLACE: tuple[Tag, ...] = ("other", "town", "landmark", "street", "road")
_MASSIVE_SLOTS: dict[str, tuple[Tag, ...]] = {"person": PERSON, "place_name": PLACE}
# Names in these slots are neither marked as people or places nor safe to teach as nothing.
_MASSIVE_UNCLEAR = re.compile(r"\[(artist_name|business_name|business_type|transport_name) :")

_DISASTER_LABELS = {
    "med": {"medical_help", "medical_products"},
    "search": {"search_and_rescue", "missing_people"},
    "evac": {"refugees"},
    "shelter": {"shelter"},
    "food": {"food"},
    "water": {"water"},
    "utils": {"electricity"},
    "infra": {"infrastructure_related", "buildings", "transport"},
}
_MAY_BE_VIOLENT = {"security", "military", "death"}


def _rows(path: Path) -> Iterator[Any]:
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        yield from map(json.loads, lines)


def _plain(text: str) -> tuple[Line, ...]:
    return (Line("caller", chunk_text(text, [])),)


def massive(data: Path, language: str, partition: str) -> list[Call]:
    calls = []
    for row in _rows(data / "text/massive" / f"{language}.jsonl.gz"):
        marked = row["annot_utt"]
        unclear = partition == "train" and _MASSIVE_UNCLEAR.search(marked)
        if row["partition"] != partition or unclear:
            continue
        text, *rest = re.split(r"\[(\w+) : ([^\]]+)\]", marked)
        spans = []
        for slot, words, after in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
            if slot in _MASSIVE_SLOTS:
                spans.append((len(text), len(text) + len(words), _MASSIVE_SLOTS[slot]))
            text += words + after
        calls.append(Call(language, (Line("caller", chunk_text(text, spans)),)))
    return calls


def situations(data: Path, name: str) -> list[Call]:
    """For measuring only: the set states no licence."""
    with gzip.open(data / "text/situations" / f"{name}.txt.gz", "rt", encoding="utf-8") as lines:
        rows = [line.rstrip("\n").split("\t", 1) for line in lines]
    return [
        Call("en", _plain(text), flags={kind: kind in labels.split() for kind in SITUATIONS})
        for labels, text in rows
    ]


def _fingerprint(text: str) -> str:
    return re.sub(r"[^a-z]", "", text.lower())[:50]


def disaster_messages(data: Path) -> list[Call]:
    """Without the rows that also stand in the situations dev set."""
    held_out = {_fingerprint(call.lines[0].text) for call in situations(data, "dev")}
    calls = []
    for row in _rows(data / "text/disaster-messages/messages.jsonl.gz"):
        if not 4 <= len(row["text"].split()) <= 60 or _fingerprint(row["text"]) in held_out:
            continue
        labels = set(row["labels"])
        flags = {kind: bool(labels & names) for kind, names in _DISASTER_LABELS.items()}
        # The set has no label for the issues, but a plea or a report of aid is seldom one.
        if not labels & _MAY_BE_VIOLENT and (any(flags.values()) or row["genre"] != "news"):
            flags |= dict.fromkeys(set(SITUATIONS) - set(flags), False)
        calls.append(Call("en", _plain(row["text"]), flags=flags, has_spans=False))
    return calls


def _table(path: Path, encoding: str, delimiter: str = ",") -> list[list[str]]:
    with path.open(encoding=encoding, newline="") as lines:
        return list(csv.reader(lines, delimiter=delimiter))


def us_streets(data: Path) -> list[str]:
    with gzip.open(data / "text/usaddress/labeled.xml.gz") as xml:
        addresses = ElementTree.parse(xml).getroot()
    streets = {
        " ".join(part.text or "" for part in address if part.tag.startswith("StreetName"))
        for address in addresses
    }
    master = data / "addresses/cambridge-ma/Master_Address_Database_with_MapLot_and_BldgID.csv"
    streets |= {f"{row[3]} {row[4]}" for row in _table(master, "utf-8-sig")}
    return sorted(
        " ".join(word.strip(".,").capitalize() for word in street.split())
        for street in streets
        if street.strip()
    )


def us_landmarks(data: Path) -> list[str]:
    path = data / "addresses/cambridge-ma/Master_Address_Points_of_Interest.csv"
    return sorted({row[3] for row in _table(path, "utf-8-sig")[1:] if "," not in row[3] and row[3]})


def czech_streets(data: Path) -> list[str]:
    rows = _table(data / "addresses/olomouc-ruian.csv", "cp1250", ";")[1:]
    return sorted({row[10] for row in rows if row[10]})
