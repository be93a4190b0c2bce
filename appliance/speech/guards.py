"""Keeps words that nobody said out of the transcript."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from statistics import median

from appliance.domain.turns import Word
from appliance.speech.recognizer import Hearing
from appliance.speech.segmenter import Utterance

_SURE_BY_ITSELF = 0.25
_LEAST_ODDS = 0.7
# What Whisper learned from subtitles to write over any noise. Little is lost by doubting it.
_SAID_OF_NOISE = {"you", "thank you", "thank you very much", "thanks", "bye", "bye bye"}
_SURE_OF_STOCK_PHRASE = 0.35
_SUBTITLE_CREDITS = re.compile(r"amara org|^thank(s| you) for watching|^titulky vytvořil")
_LONGEST_UNIT = 12  # words
_FASTEST_CHARACTERS = 28  # a second; a digit takes as long to say as four letters
_SHORTEST_WORD_SECONDS = 0.09


def confidence(words: Sequence[Word]) -> float:
    """The geometric mean, or 0 for no words."""
    logs = [math.log(word.confidence + 1e-3) for word in words]
    return math.exp(sum(logs) / len(logs)) if logs else 0.0


def digits(words: Sequence[Word]) -> str:
    return "".join(re.findall(r"\d", "".join(word.text for word in words)))


def _plain(hearing: Hearing) -> str:
    return " ".join(re.findall(r"\w+", hearing.text.casefold()))


def is_stock_phrase(hearing: Hearing) -> bool:
    return _plain(hearing) in _SAID_OF_NOISE


def is_speech(hearing: Hearing, utterance: Utterance) -> bool:
    """Weighs the recognizer's doubts against the voice detector's."""
    text = _plain(hearing)
    if not text or _SUBTITLE_CREDITS.search(text):
        return False
    belief = confidence(hearing.words) * (1 - hearing.no_speech) ** 2
    if is_stock_phrase(hearing):
        return belief >= _SURE_OF_STOCK_PHRASE
    # The voice detector barely hears a whisper, which the recognizer makes out well.
    return belief >= _SURE_BY_ITSELF or belief / (1.02 - utterance.certainty) >= _LEAST_ODDS


def find_loop(words: Sequence[Word], seconds: float) -> tuple[int, int] | None:
    """Finds a repeat that had no time to be spoken: where it begins, and its unit's length.

    A real "help, help, help" takes time for each word, and a loop does not.
    """
    plain = [re.sub(r"\W", "", word.text.casefold()) for word in words]
    hurried = sum(map(len, plain)) + 3 * len(digits(words)) > _FASTEST_CHARACTERS * seconds
    for first in range(len(words)):
        for size in range(1, min(_LONGEST_UNIT, (len(words) - first) // 2) + 1):
            unit, end = plain[first : first + size], first + size
            while plain[end : end + size] == unit:
                end += size
            if end == first + size:
                continue
            # Times begin again in each of a passage's utterances.
            spans = [later.start - word.start for word, later in pairwise(words[first:end])]
            pace = median(span if span >= 0 else math.inf for span in spans)
            if hurried or (end - first > 2 and pace < _SHORTEST_WORD_SECONDS):
                return first, size
    # A loop inside one word, as in "5555555555555".
    runs = (n for n, word in enumerate(plain) if re.search(r"(\w{1,6}?)\1{4}", word))
    return next(((n, 0) for n in runs), None) if hurried else None


def cut_loop(hearing: Hearing, seconds: float) -> Hearing:
    """Keeps what came before a loop, and its unit once unless that would guess at a number."""
    words = hearing.words
    while loop := find_loop(words, seconds):
        first, size = loop
        words = words[: first if digits(words[first : first + size]) else first + size]
    return replace(hearing, words=words)
