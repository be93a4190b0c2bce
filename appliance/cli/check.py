"""Checks the settings, models, devices, store and broker, and names each fault's cure."""

import asyncio
import contextlib
import json
import os
import socket
import sqlite3
from argparse import ArgumentParser, Namespace
from collections.abc import Callable

from appliance.config import Settings
from appliance.delivery import store
from appliance.delivery.embedded import claim_port
from appliance.delivery.mqtt import Broker, BrokerError
from appliance.delivery.publisher import topic_root
from appliance.domain.errors import CallboxError


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="one result a line")


def run(settings: Settings, options: Namespace) -> int:
    checks: dict[str, Callable[[Settings], str]] = {
        "settings": _site_files,
        "addresses": _addresses,
        "models": _models,
        "store": _store,
        "audiosocket": _listeners,
        "soundcard": _sound_card,
        "broker": _broker,
    }
    failed = False
    for name, check in checks.items():
        try:
            ok, detail = True, check(settings)
        except CallboxError as error:
            ok, detail, failed = False, str(error), True
        if options.json:
            print(json.dumps({"check": name, "ok": ok, "detail": detail}))
        else:
            detail = detail.replace("\n", "\n" + " " * 18)
            print(f"{'ok' if ok else 'FAULT':6}{name:12}{detail}", flush=True)
    return int(failed)


def _site_files(settings: Settings) -> str:
    from appliance.incident.rules import load_rules

    load_rules(settings.site.types, settings.site.keywords)
    return f"profile {settings.profile}; languages {', '.join(settings.site.languages)}"


def _addresses(settings: Settings) -> str:
    from appliance.pipeline.models import open_gazetteer

    lines = []
    for report in gazetteer.report if (gazetteer := open_gazetteer(settings)) else ():
        lines.append(str(report))
        lines += (f"  skipped line {row.line}: {row.reason}" for row in report.skipped)
        lines += (f"  line {row.line}: {row.reason}" for row in report.warnings)
    return "\n".join(lines) or "none, so locations are unchecked"


def _models(settings: Settings) -> str:
    from appliance.pipeline.models import load_models

    return ", ".join(f"{name} on {at}" for name, at in load_models(settings).devices.items())


def _store(settings: Settings) -> str:
    """Creates nothing, so that it is safe beside a running daemon and as another user."""
    path = settings.store.path.absolute()
    nearest = next(each for each in (path, *path.parents) if os.path.exists(each))  # noqa: PTH110
    if not os.access(nearest, os.W_OK) or nearest.is_dir() == (nearest == path):
        raise store.unusable(path, OSError(0, f"cannot write to {nearest}"))
    if nearest == path:
        try:
            with contextlib.closing(sqlite3.connect(path)) as db:
                store.check_format(db, path)
        except sqlite3.Error as error:
            raise store.unusable(path, error) from error
    return f"{path}, in use by a running callbox" if store.in_use(path) else str(path)


def _listeners(settings: Settings) -> str:
    from appliance.app import audiosocket_addresses
    from appliance.ingest.audiosocket import cannot_listen

    addresses = audiosocket_addresses(settings)
    for speaker, address in addresses.items():
        family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
        try:
            socket.create_server(address, family=family).close()
        except OSError as error:
            if not store.in_use(settings.store.path):
                raise cannot_listen(address, speaker, error) from error
    return ", ".join(f"{speaker} on {at}" for speaker, at in addresses.items()) or "off"


def _sound_card(settings: Settings) -> str:
    from appliance.ingest.soundcard import open_device

    if not settings.soundcard.enabled:
        return "off"
    if store.in_use(settings.store.path):
        return "not tried while callbox is running"
    with open_device(settings.soundcard) as name:
        return name


def _broker(settings: Settings) -> str:
    broker = Broker(settings.mqtt)
    if settings.mqtt.url is None:
        if not store.in_use(settings.store.path):
            claim_port(settings.mqtt.embedded_port)
        return f"embedded, on {broker.address}"
    return asyncio.run(_try_publishing(broker, f"{topic_root(settings.site)}/check"))


async def _try_publishing(broker: Broker, topic: str) -> str:
    connection = await broker.connect()
    code = await connection.publish(topic, "{}")
    await connection.close()
    if code is None or code.is_failure:
        raise BrokerError(f"The broker refused a message on {topic}. Check its ACL.")
    return f"{broker.address}, MQTT {connection.protocol}{' over TLS' if broker.tls else ''}"
