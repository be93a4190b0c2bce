"""Builds the models that are missing, damaged or out of date."""

import fcntl
import logging
import shutil
import sys
import zipfile
from collections.abc import Sequence
from pathlib import Path

import transformers

from appliance.domain.errors import CallboxError
from appliance.runtime.manifest import MANIFEST, Manifest, fingerprint, hashes, open_built, sha256
from appliance.runtime.recipes import Recipe
from callbox_quantize import llm, tagger, transducer, whisper
from callbox_quantize.fetch import Sources


def build_models(recipes: Sequence[Recipe], root: Path, folder: Path | None) -> None:
    """Each model appears whole or not at all, so an interrupted build resumes where it was."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    root.mkdir(parents=True, exist_ok=True)
    sources = Sources(root / ".downloads", folder)
    with (root / ".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        for number, recipe in enumerate(recipes, 1):
            try:
                open_built(root, recipe)
            except CallboxError:
                _build(recipe, root, sources, f"[{number}/{len(recipes)}] {recipe.name}:")


def _build(recipe: Recipe, root: Path, sources: Sources, step: str) -> None:
    out = root / f".building-{recipe.name}"
    shutil.rmtree(out, ignore_errors=True)
    out.mkdir()
    print(step, f"fetching {recipe.source}", file=sys.stderr)
    if recipe.sha256:
        wheel = sources.package(recipe.source, recipe.revision, recipe.sha256)
        with zipfile.ZipFile(wheel) as archive:
            for name in recipe.files:
                (out / Path(name).name).write_bytes(archive.read(name))
        revision, source_files, checks = recipe.revision, {wheel.name: sha256(wheel)}, {}
    else:
        source, revision = sources.repository(recipe)
        print(step, f"converting to {recipe.quantization} and checking it", file=sys.stderr)
        source_files, checks = hashes(source), _convert(recipe, source, out, sources)
    manifest = Manifest(
        **recipe.model_dump(include={"name", "source", "licence", "quantization"}),
        revision=revision,
        fingerprint=fingerprint(recipe),
        source_files=source_files,
        files=hashes(out),
        checks=checks,
    )
    (out / MANIFEST).write_text(manifest.model_dump_json(indent=2))
    # The service's user reads what an administrator built.
    for path in (out, *out.rglob("*")):
        path.chmod(0o755 if path.is_dir() else 0o644)
    shutil.rmtree(root / recipe.name, ignore_errors=True)
    out.rename(root / recipe.name)


def _convert(recipe: Recipe, source: Path, out: Path, sources: Sources) -> dict[str, float]:
    try:
        match recipe.role:
            case "whisper":
                return whisper.build(source, out, short=recipe.short)
            case "tagger":
                return tagger.build(source, out)
            case "llm":
                return llm.build(source, out, recipe.quantization, sources)
            case _:
                return transducer.build(source, out, recipe)
    except CallboxError:
        raise
    # Each converter has errors of its own for a file that it cannot read.
    except Exception as error:
        reason = str(error).partition("\n")[0][:200]
        raise CallboxError(
            f"Cannot convert {source}: {reason}. Check that it holds all of {recipe.source}, "
            "and that the disk has room."
        ) from error
