"""Hears an utterance again, listening out for the site's own names.

What it finds is a suggestion. It never enters the transcript, where a street that nobody said
would pass for one that was.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from appliance.speech.recognizer import Request, Suggestion
from appliance.speech.whisper.engine import choose_language, token_limit
from appliance.speech.whisper.features import Floats
from appliance.speech.whisper.short import ShortWhisper

_BEAM = 8
_BONUS = 3.0  # log-odds for each token of a name, taken back if the name is left unfinished
_REWARDED_TOKENS = 4
_STILL_IN_REACH = 3.0
_LEAST_LENGTH = 0.7  # a hearing that is shorter than this share of the plain one has skipped words
# Makes Whisper write "4 Jackson" and not "for Jackson". It copies from its prompt, so these
# streets must not exist.
_MANNER = {"en": "It is at 14 Quillon Street. 207 Varnock Road. 8 Ondrel Avenue."}


@dataclass(eq=False)
class _Node:
    """A tree of the names' tokens."""

    children: dict[int, "_Node"] = field(default_factory=dict)
    name: str | None = None


@dataclass(frozen=True)
class _Path:
    tokens: tuple[int, ...]
    lineage: tuple[int, ...]
    likelihood: float = 0.0
    node: _Node | None = None  # while it is within a name
    first: int = 0  # where its name begins and ends
    after: int = 0
    name: str | None = None

    @property
    def score(self) -> float:
        end = len(self.tokens) if self.node else self.after
        return self.likelihood + _BONUS * min(_REWARDED_TOKENS, end - self.first)


class NameListener:
    def __init__(self, whisper: ShortWhisper, names: Sequence[str]) -> None:
        self._whisper = whisper
        self._vocabulary = whisper.vocabulary
        self._root = _Node()
        for name in names:
            node = self._root
            for token in self._vocabulary.tokens(name):
                node = node.children.setdefault(token, _Node())
            node.name = name
        self._first_tokens = np.fromiter(self._root.children, np.int64)

    def suggest(self, requests: Sequence[Request]) -> list[list[Suggestion]]:
        return [self._search(request) for request in requests]

    def _search(self, request: Request) -> list[Suggestion]:
        vocabulary, decoding = self._vocabulary, self._whisper.decoding_of(request.audio)
        language = choose_language(request, {})
        prompt = vocabulary.prompt(language, "transcribe")
        if language in _MANNER:
            prompt = vocabulary.after(_MANNER[language]) + prompt
        scores = decoding.step({0: prompt}, {0: [len(prompt) - 1]})[0][0]
        fed = len(prompt)
        paths, ended = [_Path((), tuple(range(fed)))], list[_Path]()
        for _ in range(token_limit(request)):
            scores[:, vocabulary.captions] = -np.inf
            grown = [new for pair in zip(paths, scores, strict=True) for new in self._grow(*pair)]
            grown = sorted(grown, key=lambda path: -path.score)[:_BEAM]
            ended += (path for path in grown if path.tokens[-1] == vocabulary.end)
            best = max((path.score for path in ended), default=-np.inf)
            going = (path for path in grown if path.tokens[-1] != vocabulary.end)
            paths = [path for path in going if path.score > best - _STILL_IN_REACH]
            if not paths:
                break
            scores = decoding.branch([p.tokens[-1] for p in paths], [p.lineage for p in paths])
            paths = [replace(p, lineage=(*p.lineage, fed + n)) for n, p in enumerate(paths)]
            fed += len(paths)
        return list(self._suggestions(ended, request.earlier.text if request.earlier else ""))

    def _grow(self, path: _Path, scores: Floats) -> Iterator[_Path]:
        scores = scores[: self._vocabulary.end + 1]

        def then(token: int) -> _Path:
            likelihood = path.likelihood + float(scores[token])
            return replace(path, tokens=(*path.tokens, token), likelihood=likelihood)

        length = len(path.tokens)
        if node := path.node or (None if path.name else self._root):
            options = np.fromiter(node.children, np.int64) if path.node else self._first_tokens
            for token in options[_best(scores[options])].tolist():
                child = node.children[token]
                longer = replace(then(token), first=path.first if path.node else length)
                if child.children:
                    yield replace(longer, node=child)
                if child.name:
                    yield replace(longer, node=None, after=length + 1, name=child.name)
        if not path.node:
            yield from map(then, _best(scores).tolist())

    def _suggestions(self, ended: list[_Path], plain: str) -> Iterator[Suggestion]:
        text = self._vocabulary.text
        whole = [
            path for path in ended if len(text(path.tokens[:-1])) >= _LEAST_LENGTH * len(plain)
        ]
        for path in sorted(whole, key=lambda path: -path.score):
            if path.name:
                doubt = max(each.likelihood for each in ended) - path.likelihood
                before, after = text(path.tokens[: path.first]), text(path.tokens[path.after : -1])
                yield Suggestion(before, path.name, after, doubt)


def _best(scores: Floats) -> np.ndarray:
    return np.argpartition(-scores, min(_BEAM // 2, len(scores) - 1))[: _BEAM // 2]
