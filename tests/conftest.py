"""Fixtures that give tests the real models and a real broker."""

import os
from pathlib import Path

import pytest
from hypothesis import settings as hypothesis_settings
from support import Daemon, Mosquitto

from appliance.cli.models import build
from appliance.config import Settings

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")

MODELS = Path(os.environ.get("CALLBOX_MODELS__PATH") or Settings().models.path)
for name in [name for name in os.environ if name.startswith("CALLBOX_")]:
    del os.environ[name]


@pytest.fixture(scope="session")
def settings():
    """The cpu-fast profile, built if it is not yet."""
    fast = Settings(profile="cpu-fast").changed("models", path=MODELS)
    build(fast)
    return fast


@pytest.fixture(scope="session")
def tagger_folder(settings):
    return settings.models.path / "tagger"


@pytest.fixture
def environment(settings, tmp_path, monkeypatch):
    """Variables that point a callbox command at the test's own store and ports."""
    variables = {
        "CALLBOX_PROFILE": settings.profile,
        "CALLBOX_MODELS__PATH": str(settings.models.path),
        "CALLBOX_STORE__PATH": str(tmp_path / "callbox.db"),
        "CALLBOX_AUDIOSOCKET__LISTEN": "127.0.0.1:0",
        "CALLBOX_MQTT__EMBEDDED_PORT": "0",
    }
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    return monkeypatch


@pytest.fixture
def mosquitto(tmp_path):
    broker = Mosquitto(tmp_path / "mosquitto")
    yield broker
    broker.stop()


@pytest.fixture
def serve(environment, tmp_path):
    """Starts `callbox serve` as systemd would, and returns once it says that it is ready."""
    daemons = []

    def start(*options):
        daemons.append(Daemon(environment, tmp_path / f"daemon-{len(daemons)}.log", options))
        return daemons[-1]

    yield start
    for daemon in daemons:
        daemon.kill()
