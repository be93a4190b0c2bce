"""Gets a model's source from Hugging Face, the package index or a folder."""

import subprocess
import sys
from pathlib import Path

from huggingface_hub import snapshot_download

from appliance.domain.errors import CallboxError
from appliance.runtime.manifest import sha256
from appliance.runtime.recipes import Recipe

_USUAL_FILES = ("*.json", "*.txt", "*.model", "model.safetensors")


class Sources:
    def __init__(self, downloads: Path, folder: Path | None = None) -> None:
        """Whatever `folder` holds is used instead of a download."""
        self._downloads = downloads
        self._folder = folder

    def repository(self, recipe: Recipe) -> tuple[Path, str]:
        """Returns the files and their revision. The hub's client resumes and shows progress."""
        if self._folder:
            for name in (recipe.source, recipe.source.split("/")[-1], recipe.name):
                if (self._folder / name).is_dir():
                    return self._folder / name, "from a folder"
        try:
            path = Path(
                snapshot_download(
                    recipe.source,
                    revision=recipe.revision,
                    allow_patterns=list(recipe.files or _USUAL_FILES),
                )
            )
        # The client raises its HTTP library's errors as well as its own.
        except Exception as error:
            raise CallboxError(
                f"Cannot download {recipe.source} from Hugging Face ({type(error).__name__}). "
                f"Run this again when online, or put its files in DIR/{recipe.source} "
                "and add --from DIR."
            ) from error
        return path, path.name

    def package(self, name: str, version: str, digest: str, *, sdist: bool = False) -> Path:
        """Returns a Python package's archive, which is never installed."""
        pattern = f"{name.replace('-', '_')}-{version}{'.tar.gz' if sdist else '-*.whl'}"
        for folder in filter(None, (self._folder, self._downloads)):
            for path in folder.glob(pattern):
                if sha256(path) == digest:
                    return path
        for damaged in self._downloads.glob(pattern):
            damaged.unlink()
        command = [sys.executable, "-m", "pip", "download", "--no-deps", f"{name}=={version}"]
        command += ["--dest", str(self._downloads), "--no-binary" if sdist else "--only-binary"]
        subprocess.run([*command, name], capture_output=True, check=False)
        for path in self._downloads.glob(pattern):
            if sha256(path) == digest:
                return path
        raise CallboxError(
            f"Cannot download {pattern} with SHA-256 {digest[:12]}… through pip. "
            "Run this again when online, or put that file in DIR and add --from DIR."
        )
