"""Plays a recording into a running daemon as a test call."""

import asyncio
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from itertools import chain
from pathlib import Path

from appliance.cli.analyze import add_channels
from appliance.config import Address, Settings, parse_address
from appliance.domain.errors import CallboxError
from appliance.domain.turns import Speaker


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.add_argument(
        "--to",
        type=_listener,
        metavar="audiosocket://HOST:PORT",
        help="default: audiosocket.listen",
    )
    parser.add_argument(
        "--operator-to",
        type=_listener,
        metavar="URL",
        help="where a stereo file's operator goes; without --to, audiosocket.operator_listen",
    )
    add_channels(parser)


def run(settings: Settings, options: Namespace) -> int:
    from appliance.ingest.player import FRAME_SECONDS, play
    from appliance.ingest.recording import read_call
    from appliance.ingest.wire.audiosocket import new_test_identity

    frames = read_call(options.file, options.channels, 8000, FRAME_SECONDS)
    if not (first := next(frames, None)):
        raise CallboxError(f"{options.file}: it holds no audio. Export it again.")
    listeners: dict[Speaker, Address] = {
        "caller" if len(first) > 1 else first[0].speaker: options.to or settings.audiosocket.listen
    }
    operator = options.operator_to or (None if options.to else settings.audiosocket.operator_listen)
    if len(first) > 1 and operator:
        listeners["operator"] = operator
    elif len(first) > 1:
        print("Playing the caller's channel; --operator-to adds the other.", file=sys.stderr)
    identity = new_test_identity()
    print(identity, flush=True)
    asyncio.run(play(chain([first], frames), listeners, identity))
    return 0


def _listener(url: str) -> Address:
    try:
        return parse_address(url.removeprefix("audiosocket://").rstrip("/"))
    except ValueError:
        raise ArgumentTypeError("write it as audiosocket://HOST:PORT") from None
