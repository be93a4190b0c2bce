"""Reads the call corpus, whose format tools/train/corpus/README.md defines."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import cast, get_args

from appliance.domain.assessment import Urgency
from appliance.domain.errors import CallboxError
from appliance.domain.findings import ISSUES, NEEDS, Tag
from appliance.domain.turns import Speaker
from appliance.extract.crf import TAGS
from appliance.extract.windows import find_words

SITUATIONS = (*NEEDS, *ISSUES)
FLAGS = ("arrest", "trapped", "child", "over", "helped", *SITUATIONS)
URGENCIES: tuple[str, ...] = get_args(Urgency)

_SPEAKERS: dict[str, Speaker] = {"C": "caller", "T": "operator", "O": "other"}
_TURN = re.compile(r"([CTO])([:!])\s*(\S.*)")
_SPAN = re.compile(r"\[(\S+) ([^\[\]]+)\]")


@dataclass(frozen=True, slots=True)
class Chunk:
    """A span, or the words between two. Public data may leave a choice of tags."""

    words: tuple[str, ...]
    tags: tuple[Tag, ...] = ()


@dataclass(frozen=True, slots=True)
class Line:
    speaker: Speaker
    chunks: tuple[Chunk, ...]
    tells: bool = False

    @property
    def text(self) -> str:
        return " ".join(word for chunk in self.chunks for word in chunk.words)


@dataclass(frozen=True, slots=True)
class Call:
    """A call, or a public text that has only some of a call's labels."""

    language: str
    lines: tuple[Line, ...]
    type: str | None = None
    urgency: str | None = None
    flags: dict[str, bool] = field(default_factory=dict)
    expected: dict[str, str] = field(default_factory=dict)
    has_spans: bool = True
    source: str = ""


def chunk_text(text: str, spans: list[tuple[int, int, tuple[Tag, ...]]]) -> tuple[Chunk, ...]:
    """A word belongs to the first span that it overlaps."""
    groups: list[tuple[int | None, list[str]]] = []
    for word in find_words(text):
        overlapping = (
            index
            for index, (start, end, _) in enumerate(spans)
            if start < word.end() and word.start() < end
        )
        owner = next(overlapping, None)
        if not groups or groups[-1][0] != owner:
            groups.append((owner, []))
        groups[-1][1].append(word[0])
    return tuple(
        Chunk(tuple(words), () if owner is None else spans[owner][2]) for owner, words in groups
    )


def parse_line(line: str) -> Line:
    turn = _TURN.fullmatch(line)
    if not turn:
        raise ValueError("a turn starts with C, T or O, then : or !")
    before, *rest = _SPAN.split(turn[3])
    text = before
    spans: list[tuple[int, int, tuple[Tag, ...]]] = []
    for tag, words, after in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        if tag not in TAGS:
            raise ValueError(f"there is no tag {tag}")
        spans.append((len(text), len(text) + len(words), (cast(Tag, tag),)))
        text += words + after
    if "[" in text or "]" in text:
        raise ValueError("a bracket is not part of a [tag words] span")
    return Line(_SPEAKERS[turn[1]], chunk_text(text, spans), turn[2] == "!")


def parse_call(block: str, language: str, source: str) -> Call:
    header, *rows = (row.strip() for row in block.splitlines() if row.strip())
    kind, urgency, *flags = header.split()
    if urgency not in URGENCIES or set(flags) - set(FLAGS):
        raise ValueError("the header has an unknown urgency or flag")
    pairs = (pair for row in rows if row.startswith("=") for pair in row[1:].split(";"))
    expected = dict(pair.strip().split("=", 1) for pair in pairs if pair.strip())
    lines = tuple(parse_line(row) for row in rows if not row.startswith("="))
    if not lines:
        raise ValueError("the call has no turns")
    marked = {flag: flag in flags for flag in FLAGS}
    return Call(language, lines, kind, urgency, marked, expected, source=source)


def read_file(path: Path) -> Iterator[Call]:
    text = path.read_text(encoding="utf-8")
    for block in re.finditer(r"^== (.*?)(?=^== |\Z)", text, re.MULTILINE | re.DOTALL):
        source = f"{path.name}:{text.count(chr(10), 0, block.start()) + 1}"
        try:
            yield parse_call(block[1], path.name.partition("-")[0], source)
        except ValueError as error:
            raise CallboxError(f"{source}: {error}; see the corpus README") from error


def read_calls(folder: Path) -> list[Call]:
    return [call for path in sorted(folder.glob("*.txt")) for call in read_file(path)]
