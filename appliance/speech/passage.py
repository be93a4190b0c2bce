"""Hearing several of one channel's utterances together.

Whisper makes about a third fewer errors on half a minute of a voice than on a few seconds of it,
but it may also skip words there, or translate a second language. So each utterance has two
possible readings, alone and in its passage, and the better is kept.
"""

from bisect import bisect
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

import numpy as np

from appliance.domain.audio import Samples
from appliance.domain.turns import Word
from appliance.speech.guards import confidence, digits, find_loop, is_stock_phrase
from appliance.speech.recognizer import Hearing
from appliance.speech.segmenter import Utterance

PASSAGE_SECONDS = 28
_SURE_SPEECH = 0.9
_SURE_WORDS = 0.7
_LEAST_LENGTH = 0.7  # a passage's reading that is shorter than this has skipped words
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


def belongs(utterance: Utterance) -> bool:
    """What may be only noise would take words from its neighbours."""
    return utterance.certainty >= _SURE_SPEECH


def runs(together: Sequence[Hearing]) -> list[slice]:
    """Groups utterances that one sentence flows across, where a word may have been misdealt.

    A run takes one reading or the other as a whole, so that no word is doubled or dropped.
    """
    breaks, flowing = [], False
    for index, hearing in enumerate(together):
        if not flowing:
            breaks.append(index)
        if hearing.words:
            flowing = hearing.text[-1] not in ".?!"
    return [slice(*pair) for pair in pairwise([*breaks, len(together)])]


def needs_no_check(together: Hearing, utterance: Utterance) -> bool:
    """Whether the passage's reading can do without a second one. A number never can."""
    times = [0, *(t for word in together.words for t in (word.start, word.end)), utterance.seconds]
    return (
        confidence(together.words) * (1 - together.no_speech) >= _SURE_WORDS
        and np.diff(times).max() < _LONGEST_SKIP_SECONDS
        and not digits(together.words)
        and not find_loop(together.words, utterance.seconds)
    )


def better(
    alone: Sequence[Hearing], together: Sequence[Hearing], utterances: Sequence[Utterance]
) -> Sequence[Hearing]:
    """Chooses between the two readings of a run."""
    first, second = ([w for each in reading for w in each.words] for reading in (alone, together))
    if not second and all(map(is_stock_phrase, alone)):
        return together
    if (
        not first
        or any(each.words and each.language != together[0].language for each in alone)
        or _letters(second) < _LEAST_LENGTH * _letters(first)
        or find_loop(second, sum(utterance.seconds for utterance in utterances))
    ):
        return alone
    # The passage gets the benefit of the doubt, except for a changed number.
    margin = 1.0 if digits(first) != digits(second) else 0.8
    if confidence(second) <= margin * confidence(first):
        return alone
    return [
        replace(old, words=new.words, language=new.language)
        for old, new in zip(alone, together, strict=True)
    ]


def _letters(words: Sequence[Word]) -> int:
    return sum(character.isalnum() for word in words for character in word.text)
