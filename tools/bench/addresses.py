"""Scores `callbox analyze` on spoken Cambridge addresses, with and without the address files.

python tools/bench/addresses.py DATA/addresses/cambridge-ma --cache FOLDER

The profile and other settings come from the CALLBOX_ variables. Recordings are kept in the folder.
"""

import argparse
import os
import re
from functools import partial
from pathlib import Path

from addresses_scoring import analyze, read, report, show
from addresses_spoken import SIZES, TYPES, Case, choose_cases, record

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
    bare, matched = results
    report([(case.truth, partial(is_right, case=case)) for case in cases], bare, matched)
    # The recognizer itself wrote a street of the site, which biasing makes likelier.
    planted = [
        any(
            _plain(each).startswith(_plain(found["parts"].get("street", "?")))
            for each in found["streets"]
        )
        for case, found in zip(cases, matched, strict=True)
        if case.truth == "absent street"
    ]
    show("Absent street transcribed as one of the site's", planted)


if __name__ == "__main__":
    main()
