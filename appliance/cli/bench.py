"""Plays simultaneous calls in real time into a daemon of its own, to size a box."""

import asyncio
import json
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from dataclasses import asdict
from pathlib import Path

from appliance.cli.analyze import add_channels
from appliance.cli.demo import SAMPLE_CALL
from appliance.config import Settings


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="*", type=Path, metavar="FILE", help="recordings; default: the sample call"
    )
    parser.add_argument(
        "--calls",
        type=_counts,
        metavar="N[,N...]",
        help="the loads to try; default: doubling until the box falls behind",
    )
    parser.add_argument("--seconds", type=_count, default=60, help="for each load (default: 60)")
    add_channels(parser)
    parser.add_argument("--json", action="store_true", help="one result a line")


def run(settings: Settings, options: Namespace) -> int:
    from appliance.cli.load import HELD_SECONDS, read_recording, try_load

    files = options.files or [SAMPLE_CALL]
    recordings = [read_recording(path, options.channels) for path in files]
    held = 0
    for calls in options.calls or (1, 2, 4, 8, 16, 32, 64, 128):
        result = asyncio.run(try_load(settings, recordings, calls, options.seconds))
        held = max(held, calls * result.held)
        if options.json:
            print(json.dumps(asdict(result)), flush=True)
        else:
            print(
                f"{calls:3} calls: end of speech to MQTT p50 {result.p50:.2f} s, "
                f"p95 {result.p95:.2f} s over {result.turns} turns; {result.memory_mb} MB"
            )
            for name, stage in result.stages.items():
                each = 1000 * stage["seconds"] / max(1, stage["items"])
                print(f"{'':11}{name:13}{stage['seconds']:7.1f} s of CPU, {each:6.1f} ms each")
        if not (result.held or options.calls):
            break
    if not options.json:
        print(f"Calls held at p95 <= {HELD_SECONDS} s, of the loads tried: {held}")
    return 0


def _count(text: str) -> int:
    if not text.strip().isdecimal() or not 1 <= int(text) <= 3600:
        raise ArgumentTypeError("give a whole number from 1 to 3600")
    return int(text)


def _counts(text: str) -> list[int]:
    return [_count(part) for part in text.split(",")]
