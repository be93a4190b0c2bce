"""Downloads and quantizes a profile's models, or checks their hashes."""

import json
import subprocess
import sys
from argparse import ArgumentParser, Namespace
from importlib.util import find_spec
from pathlib import Path

from appliance.cli import complain
from appliance.config import PROFILES, Settings
from appliance.domain.errors import CallboxError
from appliance.runtime.manifest import open_built
from appliance.runtime.recipes import Recipe, needed_recipes


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("action", choices=("build", "verify"))
    parser.add_argument("--profile", choices=PROFILES, help="instead of the configured one")
    parser.add_argument(
        "--from", dest="folder", type=Path, metavar="DIR", help="take sources from this folder"
    )
    parser.add_argument("--json", action="store_true", help="one manifest a line")


def run(settings: Settings, options: Namespace) -> int:
    if options.profile:
        settings = settings.model_copy(update={"profile": options.profile})
    if options.folder and not options.folder.is_dir():
        raise CallboxError(f"{options.folder} is not a folder. Check --from.")
    if options.action == "build":
        build(settings, options.folder)
    failed = False
    for recipe in needed_recipes(settings):
        try:
            manifest = open_built(settings.models.path, recipe).manifest
        except CallboxError as error:
            complain(error)
            failed = True
            continue
        checks = "".join(f", {name} {value:g}" for name, value in manifest.checks.items())
        readable = f"ok  {recipe.name} ({recipe.quantization}, {recipe.licence}{checks})"
        print(manifest.model_dump_json() if options.json else readable)
    return int(failed)


def build(settings: Settings, folder: Path | None = None) -> None:
    """The builder has a process of its own, so that torch never enters the daemon's."""
    root = settings.models.path
    missing = [recipe for recipe in needed_recipes(settings) if not _is_built(root, recipe)]
    if not missing:
        return
    if not all(map(find_spec, ("torch", "transformers", "onnx"))):
        raise CallboxError(
            f"Building {missing[0].name} needs the build extra: run pip install '.[build]' in the "
            f"checkout, or copy built models into {root}."
        )
    order = {
        "recipes": [recipe.model_dump() for recipe in missing],
        "root": str(root),
        "folder": folder and str(folder),
    }
    builder = subprocess.run([sys.executable, "-m", "callbox_quantize", json.dumps(order)])
    if builder.returncode < 0:
        raise CallboxError("The build was killed, perhaps for lack of memory. Run it again.")
    if builder.returncode:
        raise SystemExit(builder.returncode)


def _is_built(root: Path, recipe: Recipe) -> bool:
    try:
        open_built(root, recipe)
    except CallboxError:
        return False
    return True
