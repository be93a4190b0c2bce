"""Built models on disk: a folder each, with a manifest that is written last."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from appliance.domain.errors import CallboxError
from appliance.runtime.recipes import Recipe, shipped

MANIFEST = "manifest.json"


class Manifest(BaseModel):
    format: Literal[1] = 1
    name: str
    source: str
    revision: str
    licence: str
    quantization: str
    fingerprint: str
    source_files: dict[str, str]  # SHA-256 by name
    files: dict[str, str]
    checks: dict[str, float]  # how the built model compared with its source


@dataclass(frozen=True)
class Built:
    folder: Path
    manifest: Manifest

    @property
    def version(self) -> str:
        digest = hashlib.sha256("".join(self.manifest.files.values()).encode()).hexdigest()
        return f"{self.manifest.name}@{digest[:12]}"


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def hashes(folder: Path) -> dict[str, str]:
    paths = (path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file())
    return {str(path): sha256(folder / path) for path in paths if str(path)[0] != "."}


def fingerprint(recipe: Recipe) -> str:
    """Changes whenever the same build would give another model."""
    adapter = hashes(shipped(recipe.adapter)) if recipe.adapter else {}
    weights = [digest for name, digest in adapter.items() if not name.endswith(".md")]
    text = recipe.model_dump_json(exclude_defaults=True) + "".join(weights)
    return hashlib.sha256(text.encode()).hexdigest()


def open_built(root: Path, recipe: Recipe) -> Built:
    """Checks every file first, because a damaged one can end the process that loads it."""
    folder = root / recipe.name

    def fault(what: str) -> CallboxError:
        return CallboxError(f"Model {recipe.name} {what}. Run `callbox models build`.")

    try:
        manifest = Manifest.model_validate_json((folder / MANIFEST).read_bytes())
    except FileNotFoundError:
        raise fault(f"is not in {root}") from None
    except (OSError, ValidationError):
        raise fault(f"has an unreadable manifest, {folder / MANIFEST}") from None
    if manifest.fingerprint != fingerprint(recipe):
        raise fault("was built for another release")
    for name, digest in manifest.files.items():
        try:
            if sha256(folder / name) != digest:
                raise fault(f"has a corrupt file, {folder / name}")
        except OSError as error:
            raise fault(f"cannot read {folder / name}: {error.strerror}") from None
    return Built(folder, manifest)
