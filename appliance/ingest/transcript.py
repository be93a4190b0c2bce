"""Transcripts: one turn a line, each optionally starting with who speaks."""

import re
import unicodedata
from pathlib import Path

from appliance.domain.errors import CallboxError
from appliance.domain.turns import Speaker, Turn

MOST_BYTES = 2_000_000  # more than a day of talk
_SPEAKERS: dict[str, Speaker] = {
    "caller": "caller",
    "operator": "operator",
    "dispatcher": "operator",
    "calltaker": "operator",
    "other": "other",
}
_LABEL = re.compile(r"(caller|operator|dispatcher|call[- ]?taker|other) ?: ?", re.I | re.A)


def is_transcript(path: Path) -> bool:
    return path.suffix.lower() == ".txt"


def read_transcript(path: Path, unlabelled: Speaker = "unknown") -> list[Turn]:
    try:
        if path.stat().st_size > MOST_BYTES:
            raise CallboxError(
                f"{path}: it is over {MOST_BYTES // 10**6} MB. Give one call a file."
            )
        text = path.read_text("utf-8-sig")
    except OSError as error:
        raise CallboxError(f"{path}: {error.strerror}. Check the path and its rights.") from error
    except UnicodeDecodeError as error:
        raise CallboxError(f"{path}: it is not UTF-8 text. Save it as UTF-8.") from error
    if "\0" in text:
        raise CallboxError(f"{path}: it is not UTF-8 text. Save it as UTF-8.")
    return parse_transcript(text, unlabelled)


def parse_transcript(text: str, unlabelled: Speaker = "unknown") -> list[Turn]:
    turns: list[Turn] = []
    speaker = unlabelled
    for raw in unicodedata.normalize("NFC", text).splitlines():
        line = " ".join(raw.split())
        if label := _LABEL.match(line):
            speaker = _SPEAKERS[re.sub("[- ]", "", label[1].casefold())]
            line = line[label.end() :]
        # A label alone on its line belongs to the next line that has words.
        if line:
            turns.append(Turn(len(turns), speaker, line))
            speaker = unlabelled
    return turns
