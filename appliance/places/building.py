"""Builds the index when the address files have changed, and otherwise finds the one there is."""

import contextlib
import fcntl
import hashlib
import os
import sqlite3
from collections.abc import Sequence
from pathlib import Path

from pydantic import TypeAdapter

from appliance.domain.errors import CallboxError
from appliance.domain.places import AddressFile
from appliance.places.index import Index
from appliance.places.lexicon import lexicons
from appliance.places.loading import load_file
from appliance.places.report import FileReport
from appliance.places.writer import IndexWriter

REPORTS = TypeAdapter(list[FileReport])
MOST_FILES = 1000
INDEXES_KEPT = 4  # so that trying another file does not cost the daemon its index
_SUFFIXES = (".csv", ".tsv", ".txt", ".geojson", ".geojsonl", ".json")


def _files_of(source: AddressFile) -> list[AddressFile]:
    if not source.path.is_dir():
        return [source]
    paths = sorted(
        path
        for path in source.path.iterdir()
        if path.suffix.lower() in _SUFFIXES and not path.name.lower().startswith((".", "readme"))
    )
    if not 0 < len(paths) <= MOST_FILES:
        raise CallboxError(
            f"{source.path}: it holds {len(paths)} CSV, text or GeoJSON files."
            f" Give site.addresses a file, or a folder of 1 to {MOST_FILES}."
        )
    return [source.model_copy(update={"path": path}) for path in paths]


def _fingerprint(files: Sequence[AddressFile], languages: Sequence[str]) -> str:
    """Covers the code and rules that write the index, so that an upgrade rebuilds it."""
    package = Path(__file__).parent
    makers = [*package.glob("*.py"), *(package.parent / "data" / "places").rglob("*.toml")]
    digest = hashlib.sha256(repr([code for code in languages if code in lexicons()]).encode())
    for path in sorted(makers):
        digest.update(path.read_bytes())
    for source in files:
        if not source.path.is_file():
            raise CallboxError(f"{source.path}: there is no such file. Check site.addresses.")
        stat = source.path.stat()
        marks = (source.path.resolve(), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
        digest.update(f"{source.model_dump_json()}{marks}".encode())
    return digest.hexdigest()[:24]


def _build(files: Sequence[AddressFile], languages: Sequence[str], path: Path) -> None:
    unfinished = path.with_name("addresses.unfinished")
    unfinished.unlink(missing_ok=True)
    try:
        with contextlib.closing(IndexWriter(unfinished)) as writer:
            reports = [load_file(source, writer, languages) for source in files]
            for source in files:
                for alias, name in source.aliases.items():
                    if not writer.add_alias_of(name, alias):
                        raise CallboxError(
                            f'{source.path}: the alias "{alias}" stands for "{name}", which is no'
                            " street or landmark of the site. Write the name as the file does."
                        )
            writer.finish(REPORTS.dump_json(reports).decode())
        with unfinished.open("rb") as file:
            os.fsync(file.fileno())
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)
    # A process that has an old index open keeps it until it closes it.
    by_age = sorted(path.parent.glob("addresses-*.sqlite"), key=lambda p: -p.stat().st_mtime)
    for old in by_age[INDEXES_KEPT:]:
        old.unlink()


def open_index(sources: Sequence[AddressFile], folder: Path, languages: Sequence[str]) -> Index:
    try:
        files = [file for source in sources for file in _files_of(source)]
        path = folder / f"addresses-{_fingerprint(files, languages)}.sqlite"
    except OSError as error:
        raise CallboxError(f"{error.filename}: {error.strerror}. Check site.addresses.") from error
    with contextlib.suppress(sqlite3.Error):  # missing, or damaged
        return Index(path)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / "addresses.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            with contextlib.suppress(sqlite3.Error):  # another process may just have built it
                return Index(path)
            _build(files, languages, path)
            return Index(path)
    except (OSError, sqlite3.Error) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise CallboxError(
            f"{folder}: the address index cannot be written: {cause}."
            " Make the folder writable, with room for twice the address files."
        ) from error
