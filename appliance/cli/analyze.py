"""Runs recordings and transcripts through the pipeline, with no broker."""

import asyncio
import contextlib
from argparse import ArgumentParser, Namespace
from pathlib import Path

from appliance.cli import complain
from appliance.cli.display import Display
from appliance.config import Settings
from appliance.domain.errors import CallboxError
from appliance.domain.turns import CHANNEL_LAYOUTS
from appliance.ingest.transcript import is_transcript


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help="audio, or a .txt")
    parser.add_argument("--json", action="store_true", help="one final incident a line")
    add_channels(parser)
    parser.add_argument(
        "--language", type=str.lower, metavar="CODE", help="instead of detecting it"
    )


def add_channels(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--channels",
        choices=CHANNEL_LAYOUTS,
        metavar="WHO",
        help="caller, mixed (default for mono), operator,caller (for stereo) or caller,operator",
    )


def run(settings: Settings, options: Namespace) -> int:
    if options.language:
        settings = settings.changed("site", languages=(options.language,))
    return asyncio.run(_analyze(settings, options))


async def _analyze(settings: Settings, options: Namespace) -> int:
    from appliance.pipeline.files import analyze_files
    from appliance.pipeline.stages import Stages

    speech = not all(map(is_transcript, options.files))
    failed = False
    with contextlib.closing(Stages(settings, live=False, speech=speech)) as stages:
        async for result in analyze_files(stages, options.files, options.channels):
            if isinstance(result, CallboxError):
                complain(result)
                failed = True
            elif options.json:
                print(result.model_dump_json(), flush=True)
            else:
                Display().report(result)
    return int(failed)
