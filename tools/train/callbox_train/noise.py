"""Makes a written call look as a recognizer and a mixed channel would deliver it."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from random import Random

from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from appliance.domain.findings import Tag
from appliance.domain.turns import Speaker
from callbox_train.corpus import Call

# A mishearing in any other span would change what its tag means.
_SURVIVES_MISHEARING = {"street", "cross", "town", "landmark", "other", "name", "person"}
_FILLERS = {"en": ["uh,", "um,", "uh", "like,", "you know,", "okay,"], "de": ["äh,", "ähm,"]}
# Lower case; the share of words without punctuation; careless capitals and question marks.
_STYLES = {
    (False, 0.0, False): 46,
    (False, 0.3, True): 17,
    (True, 1.0, False): 29,
    (False, 1.0, False): 4,
    (True, 0.0, False): 4,
}
# Speakers are known; the chances of a cut where a turn starts, and at any other word.
_CHANNELS = {
    (True, 1.0, 0.0): 22,
    (True, 1.0, 0.05): 8,
    (False, 1.0, 0.0): 15,
    (False, 0.6, 0.04): 17,
    (False, 0.0, 0.0): 38,
}


@dataclass(frozen=True, slots=True)
class LabelledWord:
    text: str
    tags: tuple[Tag, ...]
    begins_span: bool
    role: Speaker
    line: int
    tells: bool
    heard_as: Speaker
    opens_turn: bool


def strip_punctuation(word: str) -> str:
    return re.sub(r"^\W+|\W+$", "", word)


def words_of(call: Call) -> list[LabelledWord]:
    return [
        LabelledWord(
            word, chunk.tags, not at, line.speaker, number, line.tells, line.speaker, not at + index
        )
        for number, line in enumerate(call.lines)
        for index, chunk in enumerate(line.chunks)
        for at, word in enumerate(chunk.words)
    ]


class Mishearing:
    """Swaps a word for one of the corpus that is written almost alike."""

    def __init__(self, calls: Iterable[Call]) -> None:
        counts = Counter(
            strip_punctuation(word.text).lower()
            for call in calls
            for word in words_of(call)
            if not word.tags
        )
        self.words = sorted(word for word in counts if word.isalpha())
        self._alike: dict[str, list[str]] = {}

    def garble(self, word: str, random: Random) -> str:
        core = strip_punctuation(word)
        if not core.isalpha():
            return word
        if core not in self._alike:
            found = process.extract(
                core.lower(), self.words, scorer=Levenshtein.distance, score_cutoff=2, limit=5
            )
            self._alike[core] = [each[0] for each in found]
        at = random.randrange(len(core))
        misspelt = core[:at].lower() + random.choice(["", *"aeioustnr"]) + core[at + 1 :]
        other = random.choice([*self._alike[core], misspelt, misspelt]) or core
        return word.replace(core, other.capitalize() if core.istitle() else other)


def mishear(
    words: Sequence[LabelledWord], language: str, mishearing: Mishearing, random: Random
) -> list[LabelledWord]:
    rate = random.choice([0, 0, 0.03, 0.07, 0.12])
    heard: list[LabelledWord] = []
    for word in words:
        chance = random.random()
        if word.tags == ("no",) and language == "en" and chance < rate / 2:
            heard.append(replace(word, text=re.sub(r"\bNo\b", "Now", word.text)))
        elif word.tags and word.tags[0] not in _SURVIVES_MISHEARING:
            heard.append(word)
        elif chance < rate:
            heard.append(replace(word, text=mishearing.garble(word.text, random)))
        elif word.tags or word.opens_turn or chance > 2 * rate:
            heard.append(word)
        elif chance < 1.4 * rate:
            extra = random.choice([word.text, *_FILLERS.get(language, ["eh,"])])
            heard += [replace(word, text=text) for text in [*extra.split(), word.text]]
    return heard


def loop(words: Sequence[LabelledWord], random: Random) -> list[LabelledWord]:
    """Says a few words again and again, as a stuck recognizer does."""
    edges = [at for at, word in enumerate(words) if word.begins_span or not word.tags]
    start = random.randrange(len(edges))
    end = [*edges, len(words)][min(start + random.randint(1, 5), len(edges))]
    again = [replace(word, opens_turn=False) for word in words[edges[start] : end]]
    return [*words[:end], *again * random.randint(1, 5), *words[end:]]


def restyle(words: Sequence[LabelledWord], random: Random) -> list[LabelledWord]:
    """Recognizers give punctuation and capitals, or one of them, or neither."""
    lower, bare, careless = random.choices(list(_STYLES), list(_STYLES.values()))[0]
    styled = []
    for word in words:
        text = word.text.lower() if lower or (careless and random.random() < 0.2) else word.text
        if random.random() < bare:
            text = strip_punctuation(text) or text
            if careless:
                text = word.text.replace("?", ".") if "?" in word.text else text
        styled.append(replace(word, text=text))
    return styled


def rechannel(words: Sequence[LabelledWord], random: Random) -> list[LabelledWord]:
    """Keeps the speakers, or hides them and cuts the turns anew."""
    known, at_turn, elsewhere = random.choices(list(_CHANNELS), list(_CHANNELS.values()))[0]
    return [
        replace(
            word,
            heard_as=word.role if known else "unknown",
            opens_turn=not at or random.random() < (at_turn if word.opens_turn else elsewhere),
        )
        for at, word in enumerate(words)
    ]
