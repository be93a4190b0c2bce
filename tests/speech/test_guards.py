import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import silence

from appliance.domain.turns import Word
from appliance.speech import guards, passage
from appliance.speech.languages import LanguageBelief
from appliance.speech.recognizer import Hearing
from appliance.speech.segmenter import Utterance


def heard(text, pace=0.4, confidence=0.9, language="en"):
    words = (Word(w, n * pace, (n + 1) * pace, confidence) for n, w in enumerate(text.split()))
    return Hearing(tuple(words), language)


def lasting(*seconds):
    return [Utterance(0, silence(each), 1) for each in seconds]


@pytest.mark.parametrize(
    "text", ["Help, help, help, help!", "4 4 4 4 1 2 1 2", "no no no no no no"]
)
def test_a_repeat_that_took_time_to_say_is_kept(text):
    assert guards.cut_loop(heard(text), 0.4 * len(text.split())).text == text


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("It is on fire. on fire. on fire. on fire.", "It is on fire."),
        ("number 9 6 7 8 9 6 7 8 9 6", "number"),
        ("call 55555555555555555555", "call"),
    ],
)
def test_a_loop_is_cut_and_never_leaves_a_guessed_number(text, kept):
    assert guards.cut_loop(heard(text, pace=0.05), 1).text == kept


@given(st.lists(st.sampled_from(["a", "help", "7", "-", "77777"]), max_size=30), st.floats(0, 0.5))
def test_cutting_loops_only_ever_shortens(words, pace):
    text = " ".join(words)
    assert text.startswith(guards.cut_loop(heard(text, pace), 2).text)


@given(st.lists(st.floats(0.3, 5), min_size=1, max_size=6), st.integers(0, 40))
def test_a_passage_deals_out_every_word_once_and_in_order(seconds, count):
    whole = heard(" ".join(map(str, range(count))), pace=sum(seconds) / 40)
    parts = passage.split(whole, lasting(*seconds))
    assert " ".join(part.text for part in parts).split() == whole.text.split()
    assert np.concatenate([np.r_[run] for run in passage.runs(parts)]).tolist() == [
        *range(len(parts))
    ]


def test_a_number_that_spans_a_pause_is_never_doubled():
    alone = [heard("The code is 416.", confidence=0.9), heard("97.", confidence=0.2)]
    together = [heard("The code is", confidence=0.6), heard("41697.", confidence=0.7)]
    (run,) = passage.runs(together)
    chosen = passage.better(alone[run], together[run], lasting(2, 1))
    assert guards.digits([word for each in chosen for word in each.words]) == "41697"


@pytest.mark.parametrize(
    ("alone", "together"),
    [
        (heard("Yes, he is breathing but he is very cold."), heard("Yes.")),
        (heard("Hoří tady dům.", language="cs"), heard("The house is on fire.")),
        (heard("It is 215."), heard("It is 250.")),
        (heard(""), heard("Thank you.")),
    ],
    ids=["skipped words", "translated", "changed a number", "noise"],
)
def test_a_passage_does_not_override(alone, together):
    assert passage.better([alone], [together], lasting(4)) == [alone]


def test_history_settles_a_short_word_but_not_a_clear_sentence():
    belief = LanguageBelief(["en", "cs"])
    belief.learn({"en": -7, "cs": 0})
    assert belief.judge({"en": -0.5, "cs": -3}) == "cs"
    assert belief.judge({"en": 0, "cs": -8}) == "en"
