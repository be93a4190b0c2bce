"""Prints the JSON Schema of a published message."""

import json
from argparse import ArgumentParser, Namespace

from pydantic import BaseModel

from appliance.config import Settings
from appliance.domain.incident import AlertMessage, Incident, Status, TranscriptMessage

MESSAGES: dict[str, type[BaseModel]] = {
    "incident": Incident,
    "transcript": TranscriptMessage,
    "alert": AlertMessage,
    "status": Status,
}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("message", nargs="?", choices=MESSAGES, default="incident")


def run(_settings: Settings, options: Namespace) -> int:
    schema = MESSAGES[options.message].model_json_schema(mode="serialization")
    print(
        json.dumps({"$schema": "https://json-schema.org/draft/2020-12/schema"} | schema, indent=2)
    )
    return 0
