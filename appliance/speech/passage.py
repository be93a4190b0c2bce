"""Hearing several of one channel's utterances together.

Whisper makes about a third fewer errors on half a minute of a voice than on a few seconds of it,
but it may also skip words there, or translate a second language. So each utterance has two
possible readings, alone and in its passage, and the better is kept.
"""

from bisect import bisect
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

import numpy as np

from appliance.domain.audio import Samples
from appliance.domain.turns import Word
from appliance.speech.guards import confidence, digits, find_loop
from appliance.speech.recognizer import Hearing
from appliance.speech.segmenter import Utterance

PASSAGE_SECONDS = 28
_SURE_SPEECH = 0.95
_SURE_WORDS = 0.7
_LONGEST_SKIP_SECONDS = 1.2


def join(utterances: Sequence[Utterance]) -> Samples:
    return np.concatenate([utterance.audio for utterance in utterances])


def split(hearing: Hearing, utterances: Sequence[Utterance]) -> list[Hearing]:
    """Deals a passage's words back to its utterances, by time."""
    edges = list(accumulate((utterance.seconds for utterance in utterances), initial=0.0))
    dealt: list[list[Word]] = [[] for _ in utterances]
    for word in hearing.words:
        # Silence before a word is counted into it, so its end says more than its start.
        index = bisect(edges[1:-1], max(word.end - 0.15, (word.start + word.end) / 2))
        start, end = (
            round(min(max(time - edges[index], 0), utterances[index].seconds), 2)
            for time in (word.start, word.end)
        )
        dealt[index].append(replace(word, start=start, end=end))
    return [replace(hearing, words=tuple(words), memory=None) for words in dealt]


def stands_alone(together: Hearing, utterance: Utterance) -> bool:
    """Whether the passage's reading needs no second one. A number always does."""
    times = [0, *(t for word in together.words for t in (word.start, word.end)), utterance.seconds]
    return (
        utterance.certainty >= _SURE_SPEECH
        and confidence(together.words) * (1 - together.no_speech) >= _SURE_WORDS
        and np.diff(times).max() < _LONGEST_SKIP_SECONDS
        and not digits(together.words)
        and not find_loop(together.words, utterance.seconds)
    )


def better(alone: Hearing, together: Hearing, utterance: Utterance) -> Hearing:
    if (
        not alone.words
        or alone.language != together.language
        or len(together.text) < 0.7 * len(alone.text)
        or find_loop(together.words, utterance.seconds)
    ):
        return alone
    # Context raises Whisper's confidence by itself, so it must earn a changed number.
    margin = 1.15 if digits(alone.words) != digits(together.words) else 0.8
    wins = confidence(together.words) >= margin * confidence(alone.words)
    return replace(alone, words=together.words) if wins else alone
