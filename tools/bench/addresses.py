"""Scores `callbox analyze` on spoken Cambridge addresses, with and without the address files.

python tools/bench/addresses.py DATA/addresses/cambridge-ma --cache FOLDER

The profile and other settings come from the CALLBOX_ variables. Recordings are kept in the folder.
"""

import argparse
import json
import os
import re
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from addresses_spoken import SIZES, TYPES, Case, choose_cases, record

Found = dict[str, Any]  # an incident's location
_SHORT = {full.lower(): short.lower() for short, full in TYPES.items()} | {
    "mount": "mt", "saint": "st", "1st": "first", "2nd": "second", "3rd": "third", "4th": "fourth",
    "5th": "fifth", "6th": "sixth", "7th": "seventh", "8th": "eighth",
}  # fmt: skip


def _plain(address: str) -> str:
    """Apart from the product's own rules, so that a fault in those cannot hide itself."""
    words = re.findall(r"\w+", address.split(",")[0].lower().replace("'", ""))
    return "".join(f"{word} " if word.isdecimal() else _SHORT.get(word, word) for word in words)


def is_right(address: str | None, case: Case) -> bool:
    """Where the caller left the suffix out, so may the answer."""
    name, _, suffix = case.street.rpartition(" ")
    is_unsaid = name and TYPES.get(suffix, "") not in case.sentence
    streets = [case.street, name] if is_unsaid else [case.street]
    return any(_plain(address or "") == _plain(f"{case.number} {street}") for street in streets)


def ranked(found: Found) -> list[str]:
    return list(found["candidates"]) or [found["value"]]


def analyze(files: Sequence[Path], addresses: Path | None, keep: Path) -> list[Found]:
    command = [
        Path(sys.executable).with_name("callbox"),
        "analyze",
        "--json",
        "--channels",
        "caller",
    ]
    environment = os.environ | {"CALLBOX_SITE__ADDRESSES": str(addresses or "")}
    with keep.open("w") as output:
        subprocess.run([*command, *files], env=environment, stdout=output, check=True)  # type: ignore[list-item]
    return read(keep)


def read(kept: Path) -> list[Found]:
    return [json.loads(line)["location"] for line in kept.read_text("utf-8").splitlines()]


def report(cases: Sequence[Case], bare: Sequence[Found], matched: Sequence[Found]) -> None:
    def show(
        name: str, truth: str, results: Sequence[Found], test: Callable[[Found, Case], object]
    ) -> int:
        pairs = [(f, c) for f, c in zip(results, cases, strict=True) if c.truth.startswith(truth)]
        hits = sum(bool(test(found, case)) for found, case in pairs)
        print(f"{name:<58}{hits:>4} of {len(pairs):<4}{hits / len(pairs):>7.1%}")
        return len(pairs) - hits

    def is_value(found: Found, case: Case) -> bool:
        return is_right(found["value"], case)

    def is_false(match: str) -> Callable[[Found, Case], bool]:
        return lambda f, c: f["match"] == match and not (c.truth == "listed" and is_value(f, c))

    before = show("Right without the files", "listed", bare, is_value)
    after = show("Right first", "listed", matched, lambda f, c: is_right(ranked(f)[0], c))
    show(
        "Right in the top three",
        "listed",
        matched,
        lambda f, c: any(is_right(a, c) for a in ranked(f)[:3]),
    )
    show("Right as the published value", "listed", matched, is_value)
    show(
        "Right and marked exact",
        "listed",
        matched,
        lambda f, c: f["match"] == "exact" and is_value(f, c),
    )
    show("Wrong or absent, marked exact", "", matched, is_false("exact"))
    show("Wrong or absent, marked near", "", matched, is_false("near"))
    show(
        "Absent street published as one of the site's",
        "absent street",
        matched,
        lambda f, _: f["match"] in ("exact", "near"),
    )
    show("Absent street transcribed as one of the site's", "absent street", matched, is_planted)
    print(f"Errors left of those without the files: {after} of {before}")


def is_planted(found: Found, _: Case) -> bool:
    """The recognizer itself wrote a street of the site, which biasing makes likelier."""
    heard = _plain(found["parts"].get("street", "?"))
    return any(_plain(street).startswith(heard) for street in found.get("streets", ()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("addresses", type=Path, help="the folder of Cambridge's files")
    parser.add_argument("--cache", type=Path, required=True, help="where recordings are kept")
    parser.add_argument("--half", choices=SIZES, default="test")
    parser.add_argument(
        "--reuse",
        nargs="*",
        choices=("bare", "matched"),
        default=[],
        help="runs to take from the cache",
    )
    options = parser.parse_args()
    cases = choose_cases(next(options.addresses.glob("Master_Address_Database*")), options.half)
    options.cache.mkdir(parents=True, exist_ok=True)
    files = [record(case, options.cache) for case in cases]
    profile = os.environ.get("CALLBOX_PROFILE", "cpu")
    results = []
    for run, addresses in (("bare", None), ("matched", options.addresses)):
        kept = options.cache / f"{options.half}-{profile}-{run}.jsonl"
        results.append(read(kept) if run in options.reuse else analyze(files, addresses, kept))
    report(cases, *results)


if __name__ == "__main__":
    main()
