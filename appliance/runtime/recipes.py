"""Which models each profile uses, and where they come from."""

import tomllib
from importlib.resources import files
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict

from appliance.config import Settings

Role = Literal["vad", "whisper", "transducer", "tagger", "llm"]


class Recipe(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str
    role: Role
    licence: str
    quantization: str
    source: str  # a Hugging Face repository, or with `sha256` a Python package
    revision: str
    sha256: str | None = None
    edition: int = 1  # raised when the build changes, so that older builds are redone
    files: tuple[str, ...] = ()  # what to fetch, where the usual weights and settings will not do
    short: bool = False  # whether to build Whisper's short engine as well
    adapter: str | None = None  # a folder of shipped weights that the build merges in
    language: str | None = None  # the one language that a transducer knows


def shipped(name: str) -> Path:
    return Path(str(files("callbox_models") / name))


def needed_recipes(settings: Settings, *, speech: bool = True) -> list[Recipe]:
    book = tomllib.loads(shipped("recipes.toml").read_text("utf-8"))
    recipes = [Recipe(name=name, **book[name]) for name in book["profiles"][settings.profile]]
    wanted = {"tagger": True, "llm": settings.llm.enabled}
    return [recipe for recipe in recipes if wanted.get(recipe.role, speech)]
