"""Incident types, alert rules and keyword lists: the shipped files, with the site's laid over."""

import re
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import Field, StringConstraints, ValidationError

from appliance.domain.assessment import Urgency
from appliance.domain.errors import CallboxError
from appliance.domain.languages import Strict, fold

M = TypeVar("M", bound=Strict)
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Phrase = Annotated[str, StringConstraints(pattern=r"\w")]
Topic = Literal["ongoing", "weapons", "conscious", "breathing", "how_many"]


class TypeRule(Strict):
    name: Name | None = None  # published in place of the key
    services: list[Name]
    code: Name | None = None
    urgency: Urgency | None = None  # the least
    ask: tuple[Topic, ...] = ()
    unless: tuple[str, ...] = ()  # facts that rule it out


class Condition(Strict):
    all: list[str]
    unless: tuple[str, ...] = ()


class AlertRule(Strict):
    rules: list[Condition]
    urgency: Urgency | None = None
    services: tuple[str, ...] = ()
    type: str | None = None
    replaces: tuple[str, ...] = ()


class KeywordList(Strict):
    words: list[Phrase] = Field(min_length=1)
    alert: Name | None = None
    type: Name | None = None
    urgency: Urgency | None = None

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        """For folded text. Punctuation between words is ignored, and * is any ending."""
        phrases = (r"\W+".join(re.findall(r"[\w*]+", fold(phrase))) for phrase in self.words)
        return re.compile(r"\b(?:{})\b".format("|".join(phrases).replace("*", r"\w*")))


@dataclass(frozen=True, slots=True)
class Rules:
    types: Mapping[str, TypeRule]
    alerts: Mapping[str, AlertRule]
    flag_thresholds: Mapping[str, float]
    keywords: Mapping[str, KeywordList]

    def published_name(self, kind: str) -> str:
        return self.types[kind].name or kind


def _shipped(name: str) -> dict[str, Any]:
    return tomllib.loads((files("appliance") / "data" / name).read_text("utf-8"))


def _site_tables(path: Path | None) -> dict[str, dict[str, Any]]:
    if path is None:
        return {}
    try:
        tables = tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise CallboxError(f"Cannot read {path}: {error.strerror}; check the path") from error
    except ValueError as error:
        raise CallboxError(f"{path}: {error}; mend it and save it as UTF-8 TOML") from error
    for name, table in tables.items():
        if not isinstance(table, dict):
            raise CallboxError(f"{path}: {name} is not a table; put its keys under [{name}]")
    return tables


def _suggestion(word: str, choices: Iterable[str]) -> str:
    choices = list(choices)
    close = get_close_matches(word, choices, n=1)
    return f"did you mean {close[0]}?" if close else f"use one of {', '.join(choices)}"


def _validated(model: type[M], table: dict[str, Any], where: str) -> M:
    for key in table.keys() - model.model_fields.keys():
        raise CallboxError(f"{where} has no key {key}; {_suggestion(key, model.model_fields)}")
    try:
        return model(**table)
    except ValidationError as error:
        fault = error.errors()[0]
        raise CallboxError(f"{where} {fault['loc'][0]}: {fault['msg']}; correct it") from error


def load_rules(types: Path | None, keywords: Path | None) -> Rules:
    shipped, changes = _shipped("types.toml"), _site_tables(types)
    lists = {
        name: _validated(KeywordList, table, f"{keywords}: [{name}]")
        for name, table in _site_tables(keywords).items()
    }
    # The tagger knows only the shipped types, so any other is reached by keywords or is a typo.
    for name in changes.keys() - shipped.keys() - {each.type for each in lists.values()}:
        raise CallboxError(
            f"{types}: [{name}] is a new type that no keyword list leads to; "
            f'give a list type = "{name}", or {_suggestion(name, shipped)}'
        )
    kinds = {
        name: _validated(
            TypeRule, shipped.get(name, {}) | changes.get(name, {}), f"{types}: [{name}]"
        )
        for name in shipped | changes
    }
    for name, each in lists.items():
        if each.type and each.type not in kinds:
            raise CallboxError(
                f"{keywords}: [{name}] leads to the unknown type {each.type}; "
                f"add it to the site's types, or {_suggestion(each.type, kinds)}"
            )
    alerts = _shipped("alerts.toml")
    alert_rules = {kind: AlertRule(**table) for kind, table in alerts["alerts"].items()}
    return Rules(kinds, alert_rules, alerts["flags"], lists)
