"""The real tagger on what a live call and a long transcript give it."""

from concurrent.futures import ThreadPoolExecutor
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from appliance.domain.turns import Turn, Word
from appliance.extract import crf
from appliance.extract.windows import WINDOW, EncodedWord, lay_out, slide
from appliance.incident.dialogue import assess

OPENING = (
    "Clark County 911, this is Dana, what is your emergency? Oh Jesus, there's flames coming "
    "through my neighbor's roof. What's the address? It's four seventeen Alder Street. "
    "What's your name? Ana Ruiz. And your phone number? 617-555-0142."
)
CHATTER = "Okay, stay on the line with me. Please hurry. They're on the way, ma'am. Okay. "


def result_of(understanding, turns):
    items = [(turn, turns[max(0, at - 4) : at]) for at, turn in enumerate(turns)]
    return assess(understanding.fold(understanding.tagger.read(items)), understanding.rules)


@pytest.mark.parametrize(
    "text",
    [
        OPENING,
        OPENING.upper(),
        "".join(letter for letter in OPENING.lower() if letter not in ",.?"),
        CHATTER * 40 + OPENING + " " + CHATTER * 40,
    ],
    ids=["plain", "capitals", "bare", "long"],
)
def test_an_opening_with_no_turns(understanding, text):
    result = understanding.assess([("unknown", text)])
    assert (result.type.value, result.language) == ("structure_fire", "en")
    assert (result.location.value, result.location.status) == ("417 Alder Street", "heard")
    assert (result.caller_name.value, result.callback.value) == ("Ana Ruiz", "6175550142")
    assert "flames" in result.type.evidence[0].quote.lower()
    assert all(
        each.quote in text and each.speaker == "unknown" for each in result.location.evidence
    )


def test_a_call_that_names_nobody_and_nowhere(understanding):
    text = "Marion County 911, this is Dana. Oh my God, oh Jesus, Ray is having a seizure."
    result = understanding.assess([("unknown", text)])
    assert (result.location.value, result.caller_name.value) == (None, None)


@pytest.mark.parametrize("speaker", ["caller", "unknown"])
@pytest.mark.parametrize("cut", [3, 4, 5, 6])
def test_an_address_cut_by_a_pause(understanding, speaker, cut):
    words = ["I", "live", "at", "four", "seventeen", "Alder", "Street."]
    script = [(speaker, " ".join(words[:cut])), (speaker, " ".join(words[cut:]))]
    location = understanding.assess(script).location
    assert (location.value, location.status, location.superseded) == (
        "417 Alder Street",
        "heard",
        [],
    )


def test_partial_text_gives_no_half_address_but_does_alert(understanding):
    def partial(text):
        return result_of(understanding, [Turn(0, "caller", text, final=False)])

    assert partial("We're on Alder Street, number forty").location.value == "Alder Street"
    assert partial("My husband is not breathing").alerts[0].kind == "possible_cardiac_arrest"


def test_evidence_has_the_times_of_its_words(understanding):
    text = "I live at 417 Alder Street."
    words = tuple(Word(word, at, at + 0.5, 1) for at, word in enumerate(text.split()))
    result = result_of(understanding, [Turn(0, "caller", text, 0, 6, "en", words)])
    assert [(each.quote, each.start, each.end) for each in result.location.evidence] == [
        ("417", 3, 3.5),
        ("Alder Street.", 4, 5.5),
    ]


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("cs", "Hoří nám střecha, přijeďte rychle"),
        ("ro", "Ne arde acoperișul, veniți repede"),
        ("az", "Evimizin damı yanır, tez gəlin"),
        ("es", "Se nos quema el tejado, vengan rápido"),
        ("de", "Unser Dach brennt, kommen Sie schnell"),
    ],
)
def test_the_language_is_detected(understanding, language, text):
    result = understanding.assess([("caller", text)])
    assert (result.language, result.type.value) == (language, "structure_fire")


@pytest.mark.parametrize("text", ["", "  ", "...", "\0", "🔥" * 300, "7" * 5000, "1 " * 400])
def test_text_without_words_says_nothing(understanding, text):
    result = understanding.assess([("caller", text), ("caller", text)])
    assert (result.location.value, result.caller_name.value, result.alerts) == (None, None, [])


def test_two_threads_read_as_one_does(understanding):
    scripts = [[("caller", f"I live at {number} Alder Street.")] for number in range(10, 30)]
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(understanding.read, scripts)) == list(map(understanding.read, scripts))


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(st.tuples(st.integers(1, 14), st.booleans()), max_size=200))
def test_windows_answer_for_each_word_once(shapes):
    words = [EncodedWord([5] * size, "caller", opens) for size, opens in shapes]
    windows = list(slide(words))
    assert [at for _, kept in windows for at in kept] == list(range(len(words)))
    for read, kept in windows:
        assert set(kept) <= set(read)
        assert len(lay_out(words[read.start : read.stop])[0]) <= WINDOW


def test_the_crf_agrees_with_trying_every_path():
    random = np.random.default_rng(0)
    emissions, transitions = random.normal(size=(5, 3)), random.normal(size=(3, 3))
    paths = np.array(list(product(range(3), repeat=5)))
    scores = emissions[range(5), paths].sum(1) + transitions[paths[:, :-1], paths[:, 1:]].sum(1)
    odds = np.exp(scores) / np.exp(scores).sum()
    assert crf.best_path(emissions, transitions) == list(paths[scores.argmax()])
    assert np.allclose(crf.marginals(emissions, transitions)[:, 0], odds @ (paths == 0), atol=1e-6)
