"""The `callbox` command. Each module is one subcommand, and imports what it runs only then."""

import argparse
import io
import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

from appliance.domain.errors import CallboxError

_COMMANDS = ("demo", "serve", "analyze", "call", "watch", "check", "models", "bench", "schema")


def main(arguments: Sequence[str] | None = None) -> int:
    # The workers are the only parallelism; libraries read these once, when they are imported.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    options = _parser().parse_args(arguments)
    logging.basicConfig(level=logging.WARNING, format="%(levelname)s %(message)s")
    try:
        from appliance.config import load_settings

        return int(options.run(load_settings(getattr(options, "config", None)), options))
    except CallboxError as error:
        complain(error)
        return 1
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # Python would try to flush into the closed pipe again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141


def complain(error: CallboxError) -> None:
    print("callbox:", *str(error).splitlines(), file=sys.stderr)


def _parser() -> argparse.ArgumentParser:
    common = argparse.ArgumentParser(add_help=False)
    common.add_argument(
        "--config",
        type=Path,
        metavar="FILE",
        default=argparse.SUPPRESS,
        help="a TOML settings file",
    )
    parser = argparse.ArgumentParser(
        prog="callbox",
        description="Hears emergency calls and publishes incidents over MQTT.",
        parents=[common],
    )
    parser.add_argument("--version", action="version", version=f"callbox {version('callbox')}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name in _COMMANDS:
        module = import_module(f"{__name__}.{name}")
        about = module.__doc__
        command = commands.add_parser(name, help=about, description=about, parents=[common])
        command.set_defaults(run=module.run)
        if hasattr(module, "add_arguments"):
            module.add_arguments(command)
    return parser
