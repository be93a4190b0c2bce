"""Reads turns in their context, with one pass of the encoder for every head."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from appliance.domain.findings import Findings, Votes
from appliance.domain.languages import language_named
from appliance.domain.turns import Turn
from appliance.extract.encoder import Encoder
from appliance.extract.heads import Heads, Scores
from appliance.extract.passages import ScoredTurn, decode, type_votes
from appliance.extract.windows import (
    LOOK_BACK,
    EncodedWord,
    Vocabulary,
    find_words,
    lay_out,
    reach_back,
    slide,
)
from appliance.runtime.compute import Compute


@dataclass(frozen=True, slots=True)
class _Reading:
    turn: Turn
    words: list[EncodedWord]  # the context's, then the turn's
    context: list[str]
    lead_in: int  # how many of the context's last words the same voice may have said


class Tagger:
    def __init__(
        self, folder: Path, compute: Compute, languages: Sequence[str], phone_region: str | None
    ) -> None:
        self._vocabulary = Vocabulary(folder)
        self._encoder = Encoder(folder, compute)
        self._heads = Heads(folder)
        self._languages = list(languages)
        self._phone_region = phone_region
        self.device = self._encoder.device

    def read(self, items: Sequence[tuple[Turn, Sequence[Turn]]]) -> list[Findings]:
        """Each item is a turn and the few before it, in time order. Blocks; thread-safe."""
        readings = [self._prepare(turn, context) for turn, context in items]
        windows = [
            (index, read, kept, lay_out(reading.words[read.start : read.stop]))
            for index, reading in enumerate(readings)
            for read, kept in slide(reading.words)
        ]
        states = self._encoder.encode([ids for *_, (ids, _) in windows])
        parts: list[list[Scores]] = [[] for _ in readings]
        for (index, read, kept, (_, bounds)), hidden in zip(windows, states, strict=True):
            scores = self._heads.score(hidden, bounds)
            parts[index].append(scores[kept.start - read.start : kept.stop - read.start])
        return [
            self._decode(reading, Scores.join(own)) if own else Findings(reading.turn)
            for reading, own in zip(readings, parts, strict=True)
        ]

    def _prepare(self, turn: Turn, context: Sequence[Turn]) -> _Reading:
        texts = [word[0] for word in find_words(turn.text)]
        if not texts:
            return _Reading(turn, [], [], 0)
        before: list[EncodedWord] = []
        said_before: list[str] = []
        lead_in = 0
        for earlier in context:
            last_words = [word[0] for word in find_words(earlier.text)[-LOOK_BACK:]]
            before += self._vocabulary.encode(last_words, earlier.speaker)
            said_before += last_words
            lead_in = len(last_words) if earlier.speaker == turn.speaker else 0
        first = reach_back(before, len(before), LOOK_BACK)
        words = before[first:] + self._vocabulary.encode(texts, turn.speaker)
        return _Reading(turn, words, said_before[first:], min(lead_in, len(before) - first))

    def _decode(self, reading: _Reading, scores: Scores) -> Findings:
        language_votes = self._vote_on_language(reading)
        languages = [language_named(code) for code in language_votes.probabilities()]
        first = len(reading.context) - reading.lead_in
        scored = ScoredTurn(reading.turn, reading.context[first:], scores[first:])
        passages = tuple(decode(scored, self._heads, languages))
        lexical = self._heads.lexicon.score(" ".join(reading.context))
        hindsight = type_votes(scores[: len(reading.context)], lexical, self._heads)
        return Findings(reading.turn, passages, language_votes, self._phone_region, hindsight)

    def _vote_on_language(self, reading: _Reading) -> Votes:
        """The recognizer's word on the language counts where there is one."""
        turn, count = reading.turn, len(reading.words) - len(reading.context)
        text = " ".join([*reading.context, turn.text])
        known = zip(
            self._heads.classes.languages, self._heads.lexicon.score(text).languages, strict=True
        )
        scores = {code: float(score) for code, score in known if code in self._languages}
        if turn.language or not scores:
            scores[turn.language or self._languages[0]] = max([1.0, *scores.values()]) + 1
        least = min(0.0, *scores.values())  # a language that another turn's votes lack counts as 0
        return Votes(count, {code: count * (score - least) for code, score in scores.items()})
