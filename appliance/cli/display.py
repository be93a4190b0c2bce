"""Incidents as a person reads them in a terminal."""

import re
from collections import defaultdict
from typing import Any

from pydantic import ValidationError
from rich.console import Console
from rich.text import Text

from appliance.domain.assessment import Field
from appliance.domain.incident import Incident, Line, Status, TranscriptMessage

_LABELS = {
    "location": "Where",
    "callback": "Callback",
    "type": "What",
    "urgency": "Urgency",
    "weapons": "Weapons",
    "conscious": "Conscious",
    "breathing": "Breathing",
    "caller_name": "Caller",
    "summary": "Summary",
}


class Display:
    def __init__(self) -> None:
        self._console = Console(soft_wrap=True)
        self._shown: dict[str, dict[str, str]] = defaultdict(dict)
        self._revisions: dict[str, int] = {}
        self._statuses: dict[str, str] = {}

    def report(self, incident: Incident) -> None:
        """A finished call, whole."""
        self._print((incident.source, "bold underline"))
        for line in incident.transcript or ():
            self._line("", line)
        for label, text in _rows(incident).items():
            self._row("", label, text)
        self._print()

    def follow(self, topic: str, payload: bytes) -> None:
        """A live message: only what it changes."""
        try:
            match topic.rsplit("/", 1)[-1]:
                case "status":
                    self._status(topic, Status.model_validate_json(payload))
                case "transcript":
                    if (line := TranscriptMessage.model_validate_json(payload)).final:
                        self._new_line(line)
                case "incident":
                    self._revision(Incident.model_validate_json(payload))
        except ValidationError:
            self._print((f"{topic}: not a callbox message", "dim"))

    def _status(self, topic: str, status: Status) -> None:
        text = " ".join([status.state, *status.faults.values()])
        if self._statuses.get(topic) != text:
            self._statuses[topic] = text
            self._print(f"{topic}: ", (text, "green" if status.state == "ready" else "bold red"))

    def _new_line(self, line: TranscriptMessage) -> None:
        shown, key = self._shown[line.call_id], f"turn {line.id}"
        # A turn comes again when its translation is ready, or its punctuation has changed.
        gist = re.sub(r"\W", "", f"{line.text}{line.translation}".casefold())
        if line.text and shown.get(key) != gist:
            self._line(_tag(line.call_id), line, " (revised)" * (key in shown))
            shown[key] = gist

    def _revision(self, incident: Incident) -> None:
        call, tag = incident.call_id, _tag(incident.call_id)
        if incident.revision <= self._revisions.get(call, 0):
            return
        if call not in self._revisions:
            self._print((f"{tag}{'Test call' if incident.test else 'Call'} {call} began", "bold"))
        self._revisions[call] = incident.revision
        for label, text in _rows(incident).items():
            if self._shown[call].get(label, "unknown") != text:
                self._shown[call][label] = text
                self._row(tag, label, text)
        if incident.final:
            self._print((f"{tag}Call ended at revision {incident.revision}", "bold"))
            del self._shown[call]

    def _line(self, tag: str, line: Line, note: str = "") -> None:
        time = "" if line.start is None else f"{line.start:6.1f}s "
        english = f"  [{line.translation}]" if line.translation else ""
        self._print((f"{tag}{time}{line.speaker + ':':9} {line.text}{english}{note}", "dim"))

    def _row(self, tag: str, label: str, text: str) -> None:
        style = "bold red" if label == "Alerts" else "bold"
        self._print((tag, "dim"), (f"  {label:10}", "cyan"), (text, style))

    def _print(self, *parts: str | tuple[str, str]) -> None:
        text = Text.assemble(*parts)
        # Nothing that a caller says may steer the terminal.
        text.plain = re.sub(r"[\x00-\x1f\x7f-\x9f]", "?", text.plain)
        self._console.print(text)


def _tag(call_id: str) -> str:
    return f"{call_id[-4:]} "


def _rows(incident: Incident) -> dict[str, str]:
    rows = {label: _describe(getattr(incident, name)) for name, label in _LABELS.items()}
    place = incident.location
    notes: list[str] = [place.match] * (place.match != "unchecked" and bool(place.value))
    if notes := notes + [place.source] * (place.source != "speech"):
        rows["Where"] += f" [{', '.join(notes)}]"
    lists = {
        "Heard as": [place.heard] if place.heard and place.match == "near" else [],
        "May be": ["; ".join(place.candidates)] if place.match != "exact" else [],
        "Related": [
            f"{each.call_id[-4:]}" + "".join(f" (new: {fact})" for fact in each.adds)
            for each in incident.related_calls
        ],
        "Alerts": [alert.kind for alert in incident.alerts],
        "Keywords": [keyword.name for keyword in incident.keywords],
        "Send": incident.services if incident.type.value != "unknown" or incident.final else [],
        "No audio": [f"{gap.speaker} {gap.start:.0f}-{gap.end:.0f} s" for gap in incident.gaps],
        "Skipped": incident.skipped,
    }
    return rows | {label: ", ".join(items) for label, items in lists.items() if any(items)}


def _describe(field: Field[Any]) -> str:
    text = " or ".join(map(_value, [field.value, *field.alternatives]))
    return text if field.status in ("unknown", "heard") else f"{text} ({field.status})"


def _value(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(value) or "none"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "unknown" if value is None else str(value)
