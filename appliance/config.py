"""Settings: one TOML file, overridden by CALLBOX_SECTION__KEY variables."""

import difflib
import hashlib
import os
import re
import socket
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self
from urllib.parse import urlsplit

import platformdirs
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SecretStr,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from appliance.domain.errors import CallboxError
from appliance.domain.places import AddressFile
from appliance.domain.turns import CHANNEL_LAYOUTS, Speaker

_PREFIX = "CALLBOX_"
_SOURCES = r"soundcard|audiosocket|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"
PROFILES = ("cpu", "cpu-fast", "gpu", "jetson")


class Address(NamedTuple):
    host: str
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def parse_address(text: object) -> Address:
    found = re.fullmatch(r"\[?([\w.:-]+?)\]?:(\d{1,5})", str(text).strip())
    if not found or int(found[2]) > 65535:
        raise ValueError("write it as HOST:PORT, such as 127.0.0.1:9092")
    return Address(found[1], int(found[2]))


def _broker_url(text: str) -> str:
    url = urlsplit(text)
    if url.scheme not in ("mqtt", "mqtts") or not url.hostname or url.port == 0:
        raise ValueError("write it as mqtt://HOST:PORT, or mqtts://HOST:PORT for TLS")
    return text


def _topic_level(text: str) -> str:
    if not re.fullmatch(r"[\w.-]{1,64}", text):
        raise ValueError("it goes into MQTT topics, so use only letters, digits, '.', '-' and '_'")
    return text


def _beside_file(path: Path, info: ValidationInfo) -> Path:
    return Path((info.context or {}).get("folder", ""), path.expanduser())


def _listed(value: object) -> object:
    return re.findall(r"[^\s,;\[\]\"']+", value) if isinstance(value, str) else value


def _one_or_more(value: object) -> object:
    return value if isinstance(value, list | tuple) else [value]


def _lower(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _speakers(layout: object) -> tuple[Speaker, ...]:
    name = str(layout).lower().replace(" ", "")
    if name not in CHANNEL_LAYOUTS:
        raise ValueError("write " + " or ".join(f'"{known}"' for known in CHANNEL_LAYOUTS))
    return CHANNEL_LAYOUTS[name]


def _region(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z]{2}", text):
        raise ValueError("write a country's two-letter code, such as US or CZ")
    return text.upper()


Lower = BeforeValidator(_lower)
Listed = BeforeValidator(_listed)
Listen = Annotated[Address, BeforeValidator(parse_address)]
SettingsPath = Annotated[Path, AfterValidator(_beside_file)]
TopicLevel = Annotated[str, AfterValidator(_topic_level)]
Language = Annotated[str, Lower, Field(pattern="^[a-z]{2,3}$")]


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, str_strip_whitespace=True, coerce_numbers_to_str=True
    )


class CallBox(Section):
    """A line that stands for a fixed place."""

    place: str = Field(min_length=1)
    source: str | None = None  # "soundcard", "audiosocket", or the UUID that a line always dials
    number: str | None = Field(None, pattern=r"\d")
    latitude: float | None = Field(None, ge=-90, le=90)
    longitude: float | None = Field(None, ge=-180, le=180)

    @model_validator(mode="after")
    def _can_be_found(self) -> Self:
        if (self.source is None) == (self.number is None):
            raise ValueError(f"give {self.place!r} either a source or a number")
        if (self.latitude is None) != (self.longitude is None):
            raise ValueError(f"give {self.place!r} both latitude and longitude, or neither")
        if self.source and not re.fullmatch(_SOURCES, self.source.lower()):
            raise ValueError(
                f"the source of {self.place!r} must be soundcard, audiosocket or a UUID"
            )
        return self


class Site(Section):
    name: TopicLevel = "default"
    node: TopicLevel = re.sub(r"[^\w-]", "-", socket.gethostname().split(".")[0]) or "box"
    languages: Annotated[tuple[Language, ...], Listed, Field(min_length=1)] = (
        *("en", "cs", "ro", "az", "es", "de"),
    )
    phone_region: Annotated[str, AfterValidator(_region)] | None = None
    types: SettingsPath | None = None
    keywords: SettingsPath | None = None
    addresses: Annotated[tuple[AddressFile, ...], BeforeValidator(_one_or_more)] = ()
    call_boxes: tuple[CallBox, ...] = ()


class Mqtt(Section):
    url: Annotated[str, AfterValidator(_broker_url)] | None = None
    username: str | None = None
    password: SecretStr | None = None
    password_file: SettingsPath | None = None
    ca_file: SettingsPath | None = None
    cert_file: SettingsPath | None = None
    key_file: SettingsPath | None = None
    embedded_port: int = Field(1883, ge=0, le=65535)

    @model_validator(mode="after")
    def _certificates_need_tls(self) -> Self:
        if (self.ca_file or self.cert_file) and urlsplit(self.url or "").scheme != "mqtts":
            raise ValueError("certificates are set, so mqtt.url must start with mqtts://")
        return self


class Store(Section):
    path: SettingsPath = Field(
        default_factory=lambda: platformdirs.user_state_path("callbox") / "callbox.db"
    )


class AudioSocket(Section):
    enabled: bool = True
    listen: Listen = Address("127.0.0.1", 9092)
    operator_listen: Listen | None = None


class SoundCard(Section):
    enabled: bool = False
    device: str | None = None
    rate: int = Field(16_000, ge=8000, le=192_000)
    channels: Annotated[tuple[Speaker, ...], BeforeValidator(_speakers)] = ("unknown",)
    start_level_db: float = Field(-45, ge=-90, le=0)
    end_after_seconds: float = Field(20, ge=1, le=3600)


class Speech(Section):
    partials: bool = True
    hotwords: tuple[str, ...] = ()


class Translation(Section):
    enabled: bool = True
    model: SettingsPath | None = None
    source_tags: dict[Language, str] = {}
    target_tag: str | None = None


class Llm(Section):
    enabled: bool = True
    deadline_seconds: float = Field(10, gt=0, le=60)


class Models(Section):
    path: SettingsPath = Field(
        default_factory=lambda: platformdirs.user_cache_path("callbox") / "models"
    )


class Compute(Section):
    device: Annotated[Literal["auto", "cpu", "cuda"], Lower] = "auto"
    threads: int | None = Field(None, ge=1, le=256)


class Limits(Section):
    calls: int = Field(64, ge=1, le=1000)


class Settings(Section):
    profile: Annotated[Literal["cpu", "cpu-fast", "gpu", "jetson"], Lower] = "cpu"
    site: Site = Site()
    mqtt: Mqtt = Mqtt()
    store: Store = Field(default_factory=Store)
    audiosocket: AudioSocket = AudioSocket()
    soundcard: SoundCard = SoundCard()
    speech: Speech = Speech()
    translation: Translation = Translation()
    llm: Llm = Llm()
    models: Models = Field(default_factory=Models)
    compute: Compute = Compute()
    limits: Limits = Limits()

    def digest(self) -> str:
        """Identifies the settings that can change what an incident says."""
        shaping = {"profile", "site", "speech", "translation", "llm"}
        return hashlib.sha256(self.model_dump_json(include=shaping).encode()).hexdigest()[:12]

    def changed(self, section: str, **values: object) -> Self:
        return self.model_copy(update={section: getattr(self, section).model_copy(update=values)})


def load_settings(file: Path | None = None) -> Settings:
    values = _read(file) if file else {}
    variables: dict[tuple[str, ...], str] = {}
    for name, text in os.environ.items():
        if name.startswith(_PREFIX):
            key = tuple(name.removeprefix(_PREFIX).lower().split("__"))
            variables[key] = name
            _override(values, key, text)
    try:
        # Relative paths are relative to the file, so a service and a shell agree on them.
        return Settings.model_validate(values, context={"folder": file.parent if file else ""})
    except ValidationError as error:
        fault = error.errors()[0]
        key = tuple(part for part in fault["loc"] if isinstance(part, str))
        source = next((name for at, name in variables.items() if at[: len(key)] == key), file)
        name = ".".join(key)
        if fault["type"] == "extra_forbidden":
            raise CallboxError(f"{source}: unknown setting {name}. {_nearest(name)}") from None
        cure = fault["msg"].removeprefix("Value error, ")
        if fault["type"] == "model_type":
            cure = f"it is a section, so write [{name}] with its keys below"
        raise CallboxError(f"{source}: bad setting {name}: {cure}.") from None


def _read(file: Path) -> dict[str, Any]:
    try:
        return _lower_keys(tomllib.loads(file.read_text("utf-8-sig")), file)
    except OSError as error:
        raise CallboxError(f"{file}: {error.strerror}. Check the path in --config.") from error
    except UnicodeDecodeError as error:
        raise CallboxError(f"{file}: it is not UTF-8 text. Save it as UTF-8.") from error
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise CallboxError(
            f'{file}: it is not valid TOML: {error}. Write lines such as profile = "cpu".'
        ) from error


def _lower_keys(table: dict[str, Any], file: Path) -> dict[str, Any]:
    lowered: dict[str, Any] = {}
    for key, value in table.items():
        if key.lower() in lowered:
            raise CallboxError(f"{file}: {key} is there twice, in different cases. Keep one.")
        if value != "":
            # The keys of `aliases` are the site's own words.
            lowered[key.lower()] = value if key.lower() == "aliases" else _lowered(value, file)
    return lowered


def _lowered(value: object, file: Path) -> object:
    if isinstance(value, list):
        return [_lowered(item, file) for item in value]
    return _lower_keys(value, file) if isinstance(value, dict) else value


def _override(values: dict[str, Any], key: tuple[str, ...], text: str) -> None:
    """An empty variable restores the default. A path in one is relative to the shell."""
    for section in key[:-1]:
        if not isinstance(values.get(section), dict):
            values[section] = {}
        values = values[section]
    field = _FIELDS.get(".".join(key))
    if not text:
        values.pop(key[-1], None)
    elif key == ("site", "addresses"):
        values[key[-1]] = [Path(each).expanduser().absolute() for each in text.split(os.pathsep)]
    elif field and "Path" in repr(field.annotation):
        values[key[-1]] = Path(text).expanduser().absolute()
    else:
        values[key[-1]] = text


def _nearest(name: str) -> str:
    same_key = [known for known in _FIELDS if known.split(".")[-1] == name.split(".")[-1]]
    known = [*_FIELDS, *Settings.model_fields]
    known += [f"site.addresses.{key}" for key in AddressFile.model_fields]
    known += [f"site.call_boxes.{key}" for key in CallBox.model_fields]
    if name.count(".") > 1:
        same_key = []
    close = difflib.get_close_matches(name, same_key or known, n=1, cutoff=0)
    return f"Did you mean {close[0]}?"


_FIELDS = {
    f"{section}.{key}": field
    for section, outer in Settings.model_fields.items()
    for key, field in getattr(outer.annotation, "model_fields", {}).items()
} | {"profile": Settings.model_fields["profile"]}
