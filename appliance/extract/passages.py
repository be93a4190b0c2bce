"""Decodes the scores of a turn's words into passages and spans."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import numpy as np

from appliance.domain.assessment import Evidence
from appliance.domain.findings import PLACE_TAGS, Passage, Span, Tag, Votes
from appliance.domain.languages import Language, fold
from appliance.domain.turns import Speaker, Turn
from appliance.extract import crf
from appliance.extract.crf import Floats
from appliance.extract.heads import ROLES, Heads, Scores, sigmoid
from appliance.extract.lexicon import LexicalScores
from appliance.extract.values import starts_again, value_of
from appliance.extract.windows import find_words

CHANGE_OF_VOICE_COST = 3.0
ADJOINING_GAP = 2  # words
LONGEST_QUESTION = 12  # words
# The last words of partial text may be half a number or "No" of "No idea". These cannot wait.
_TAKEN_FROM_UNFINISHED_SPEECH: tuple[Tag, ...] = ("br-", "br~", "con-", "weapon")


def _votes(logits: Floats, weights: Floats, names: Sequence[str]) -> Votes:
    return Votes(float(weights.sum()), dict(zip(names, (weights @ logits).tolist(), strict=True)))


def type_votes(scores: Scores, lexical: LexicalScores, heads: Heads) -> Votes:
    logits = heads.calibration.types.mix(scores.types, lexical.types)
    return _votes(logits, scores.weights, heads.classes.types)


@dataclass(frozen=True)
class ScoredTurn:
    """`lead_in` is the end of the turn before, if the same voice may have said it."""

    turn: Turn
    lead_in: Sequence[str]
    scores: Scores  # of the lead-in's words, then the turn's

    @cached_property
    def words(self) -> list[re.Match[str]]:
        return find_words(self.turn.text)

    @cached_property
    def _timed_word_starts(self) -> list[int]:
        return [word.start() for word in re.finditer(r"\S+", self.turn.text)]

    def is_in_question(self, at: int) -> bool:
        ahead = (word[0][-1] for word in self.words[at : at + LONGEST_QUESTION])
        return next((mark for mark in ahead if mark in ".!?"), "") == "?"

    def quote(self, start: int, stop: int) -> Evidence:
        turn, first, last = self.turn, self.words[start], self.words[stop - 1]
        began, ended = turn.start, turn.end
        if len(turn.words) == len(self._timed_word_starts):
            began = turn.words[bisect_right(self._timed_word_starts, first.start()) - 1].start
            ended = turn.words[bisect_right(self._timed_word_starts, last.start()) - 1].end
        text = turn.text[first.start() : last.end()]
        return Evidence(speaker=turn.speaker, quote=text, start=began, end=ended)


def _tagged(
    texts: Sequence[str], path: Sequence[int], languages: Sequence[Language]
) -> Iterator[tuple[Tag, range]]:
    path = list(path)
    for at in range(1, len(path)):  # number words with no pause between them are one number
        follows_number = path[at - 1] in (crf.begin("num"), crf.inside("num"))
        if path[at] == crf.begin("num") and follows_number and texts[at - 1].isalpha():
            path[at] = crf.inside("num")
    for tag, words in crf.spans_of(path):
        while cut := tag == "num" and starts_again(texts[words.start : words.stop], languages):
            yield tag, words[:cut]
            words = words[cut:]
        yield tag, words


def _confidence(tag: Tag, probabilities: Floats) -> float:
    """Doubt whether a place is a street or a landmark counts for half."""

    def mass(tags: Sequence[Tag]) -> float:
        labels = [label(each) for each in tags for label in (crf.begin, crf.inside)]
        return float(probabilities[:, labels].sum(axis=1).mean())

    return min(1.0, (mass([tag]) + mass(PLACE_TAGS if tag in PLACE_TAGS else [tag])) / 2)


def _spans(
    scored: ScoredTurn, heads: Heads, languages: Sequence[Language]
) -> Iterator[tuple[range, Span]]:
    lead = len(scored.lead_in)
    texts = [*scored.lead_in, *(word[0] for word in scored.words)]
    found = list(_tagged(texts, crf.best_path(scored.scores.labels, heads.transitions), languages))
    if not found or found[-1][1].stop <= lead:
        return
    probabilities = crf.marginals(scored.scores.labels, heads.transitions)
    ends_before = [-ADJOINING_GAP - 1, *(words.stop for _, words in found)]
    for (tag, words), end_before in zip(found, ends_before, strict=False):
        unfinished = not scored.turn.final and words.stop == len(texts)
        if words.stop <= lead or (unfinished and tag not in _TAKEN_FROM_UNFINISHED_SPEECH):
            continue
        text = " ".join(texts[words.start : words.stop])
        if value := value_of(tag, text, languages):
            own = range(max(0, words.start - lead), words.stop - lead)
            span = Span(
                tag,
                value,
                confidence=_confidence(tag, probabilities[words.start : words.stop]),
                evidence=scored.quote(own.start, own.stop),
                negated=bool(languages[0].negation.search(fold(text))),
                asked=scored.is_in_question(own.stop - 1),
                continues=words.start < lead,
                adjoins=words.start - end_before <= ADJOINING_GAP,
            )
            yield own, span


def _roles(speaker: Speaker, logits: Floats, spans: Sequence[range]) -> list[Speaker]:
    if speaker != "unknown":
        return [speaker] * len(logits)
    changes = (np.eye(len(ROLES), dtype=np.float32) - 1) * np.float32(CHANGE_OF_VOICE_COST)
    path = crf.best_path(logits, changes)
    for words in spans:  # one voice says the whole of a span
        path[words.start : words.stop] = [path[(words.start + words.stop) // 2]] * len(words)
    return [ROLES[index] for index in path]


def decode(scored: ScoredTurn, heads: Heads, languages: Sequence[Language]) -> Iterator[Passage]:
    spans = {words.start: (words, span) for words, span in _spans(scored, heads, languages)}
    scores = scored.scores[len(scored.lead_in) :]
    roles = _roles(scored.turn.speaker, scores.roles, [words for words, _ in spans.values()])
    stop = 0
    for role, run in groupby(roles):
        start, stop = stop, stop + len(list(run))
        own, evidence = scores[start:stop], scored.quote(start, stop)
        lexical, blends, names = (
            heads.lexicon.score(evidence.quote),
            heads.calibration,
            heads.classes,
        )
        flags = sigmoid(blends.flags.mix(own.flags.mean(axis=0), lexical.flags))
        yield Passage(
            role,
            evidence,
            tuple(spans[at][1] for at in range(start, stop) if at in spans),
            type_votes(own, lexical, heads),
            _votes(
                blends.urgencies.mix(own.urgencies, lexical.urgencies), own.weights, names.urgencies
            ),
            dict(zip(names.flags, flags.tolist(), strict=True)),
        )
