"""The journal of everything published. Its rows without an acknowledgement are the outbox."""

import fcntl
import os
import sqlite3
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from appliance.domain.errors import CallboxError

FORMAT = 1
_APPLICATION = 0x43424F58  # "CBOX"
_SCHEMA = f"""
BEGIN;
CREATE TABLE messages (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    call_id TEXT NOT NULL,
    kind TEXT NOT NULL,
    payload TEXT NOT NULL,
    created_at REAL NOT NULL,
    acknowledged_at REAL
);
CREATE INDEX messages_by_call ON messages (call_id, id);
CREATE INDEX outbox ON messages (id) WHERE acknowledged_at IS NULL;
PRAGMA application_id = {_APPLICATION};
PRAGMA user_version = {FORMAT};
COMMIT;
"""


@dataclass(frozen=True, slots=True)
class Record:
    call_id: str
    kind: str  # the last level of its topic
    payload: str


class Store:
    """One thread at a time may write; another may call `knows`."""

    def __init__(self, path: Path) -> None:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            # A lock on the database's own file would be dropped whenever SQLite closes a handle.
            self._lock = os.open(f"{path}.lock", os.O_RDWR | os.O_CREAT, 0o600)
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            path.touch(0o600)
            self._db = sqlite3.connect(path, check_same_thread=False)
            if not check_format(self._db, path):
                self._db.executescript(_SCHEMA)
            self._db.execute("PRAGMA journal_mode = WAL")
            self._db.execute("PRAGMA synchronous = FULL")
            self._reader = sqlite3.connect(path, check_same_thread=False)
        except BlockingIOError:
            os.close(self._lock)
            raise CallboxError(
                f"Another callbox is using {path}. Stop it, or set another store.path."
            ) from None
        except (OSError, sqlite3.Error) as error:
            raise unusable(path, error) from error

    def append(self, records: Iterable[Record]) -> None:
        with self._db:
            self._db.executemany(
                "INSERT INTO messages (call_id, kind, payload, created_at) VALUES (?, ?, ?, ?)",
                [(each.call_id, each.kind, each.payload, time.time()) for each in records],
            )

    def outbox(self, after: int, limit: int) -> dict[int, Record]:
        rows = self._db.execute(
            "SELECT id, call_id, kind, payload FROM messages"
            " WHERE acknowledged_at IS NULL AND id > ? ORDER BY id LIMIT ?",
            (after, limit),
        )
        return {row[0]: Record(*row[1:]) for row in rows}

    def acknowledge(self, ids: Sequence[int]) -> None:
        with self._db:
            self._db.executemany(
                "UPDATE messages SET acknowledged_at = ? WHERE id = ?",
                [(time.time(), each) for each in ids],
            )

    def knows(self, call_id: str) -> bool:
        query = "SELECT 1 FROM messages WHERE call_id = ? LIMIT 1"
        return bool(self._reader.execute(query, (call_id,)).fetchall())

    def close(self) -> None:
        self._reader.close()
        self._db.close()
        os.close(self._lock)


def check_format(db: sqlite3.Connection, path: Path) -> bool:
    """False for an empty database; an error for one that this release must not touch."""
    (application,) = db.execute("PRAGMA application_id").fetchone()
    (version,) = db.execute("PRAGMA user_version").fetchone()
    if not application and not db.execute("SELECT 1 FROM sqlite_master").fetchall():
        return False
    if application != _APPLICATION:
        raise CallboxError(f"{path} is another program's database. Set another store.path.")
    if version > FORMAT:
        raise CallboxError(
            f"{path} has store format {version}, and this release reads {FORMAT}. Upgrade callbox."
        )
    return True


def unusable(path: Path, error: Exception) -> CallboxError:
    reason = getattr(error, "strerror", None) or error
    return CallboxError(f"Cannot use the store {path}: {reason}. Mend it, or set store.path.")


def in_use(path: Path) -> bool:
    """Whether a daemon has this store open."""
    try:
        with Path(f"{path}.lock").open() as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False
