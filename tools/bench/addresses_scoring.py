"""Runs `callbox analyze` and scores its locations, for the address benchmarks."""

import json
import os
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

Found = dict[str, Any]  # an incident's location
# Whether the address is listed or has an absent number or street, and the test of an answer.
Truth = tuple[str, Callable[[str | None], bool]]


def analyze(files: Sequence[Path], addresses: Path | None, keep: Path) -> list[Found]:
    callbox = str(Path(sys.executable).with_name("callbox"))
    command = [callbox, "analyze", "--json", "--channels", "caller", *map(str, files)]
    environment = os.environ | {"CALLBOX_SITE__ADDRESSES": str(addresses or "")}
    with keep.open("w") as output:
        subprocess.run(command, env=environment, stdout=output, check=True)
    return read(keep)


def read(kept: Path) -> list[Found]:
    return [json.loads(line)["location"] for line in kept.read_text("utf-8").splitlines()]


def ranked(found: Found) -> list[str | None]:
    return list(found["candidates"]) or [found["value"]]


def show(name: str, hits: Sequence[bool]) -> int:
    """Returns the number of misses."""
    print(f"{name:<50}{sum(hits):>5} of {len(hits):<5}{sum(hits) / len(hits):>7.1%}")
    return len(hits) - sum(hits)


def report(truths: Sequence[Truth], bare: Sequence[Found], matched: Sequence[Found]) -> None:
    rows = list(zip(truths, bare, matched, strict=True))
    listed = [(is_right, b, m) for (kind, is_right), b, m in rows if kind == "listed"]
    before = show("Right without the files", [is_right(b["value"]) for is_right, b, _ in listed])
    after = show("Right first", [is_right(ranked(m)[0]) for is_right, _, m in listed])
    show("Right in the top three", [any(map(test, ranked(m)[:3])) for test, _, m in listed])
    show("Right as the published value", [is_right(m["value"]) for is_right, _, m in listed])
    for match in ("exact", "near"):
        marked = [
            (m["match"] == match, k == "listed" and test(m["value"])) for (k, test), _, m in rows
        ]
        show(
            f"Wrong or absent, marked {match}",
            [is_so and not is_right for is_so, is_right in marked],
        )
    absent = [
        m["match"] in ("exact", "near") for (kind, _), _, m in rows if kind == "absent street"
    ]
    show("Absent street published as one of the site's", absent)
    print(f"Errors in first place: {after}, against {before} without the files")
