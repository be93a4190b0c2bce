from itertools import pairwise

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from appliance.speech.endpointing import LONGEST, Endpointer
from appliance.speech.whisper.alignment import token_starts

stretches = st.lists(st.tuples(st.floats(0, 1), st.integers(1, 700)), max_size=8)


def cut(probabilities):
    endpointer = Endpointer()
    return [span for span in [*map(endpointer.push, probabilities), endpointer.flush()] if span]


@given(stretches)
def test_every_frame_of_speech_is_in_exactly_one_short_utterance(stretches):
    probabilities = [value for value, frames in stretches for _ in range(frames)]
    spans = cut(probabilities)
    assert all(0 < span.end - span.start <= LONGEST for span in spans)
    assert all(before.end <= after.start for before, after in pairwise(spans))
    covered = {frame for span in spans for frame in range(span.start, span.end)}
    assert {frame for frame, value in enumerate(probabilities) if value >= 0.5} <= covered


def test_a_breath_does_not_end_an_utterance_but_half_a_second_does():
    assert len(cut([1] * 20 + [0] * 10 + [1] * 20)) == 1
    assert len(cut([1] * 20 + [0] * 16 + [1] * 20)) == 2


def test_a_long_talker_is_cut_at_a_dip():
    assert cut([1] * 500 + [0.6] + [1] * 200)[0].end == 500


def test_a_pause_already_has_the_final_span():
    endpointer = Endpointer()
    for probability in [1] * 20 + [0] * 8:
        endpointer.push(probability)
    assert endpointer.paused
    assert endpointer.open == next(filter(None, map(endpointer.push, [0] * 20)))


@given(st.lists(st.integers(1, 9), min_size=2, max_size=9))
def test_alignment_finds_each_tokens_start(lengths):
    attention = np.repeat(np.eye(len(lengths), dtype=np.float32), lengths, axis=1)[:, None]
    assert token_starts(attention).tolist() == [0, *np.cumsum(lengths)[:-1]]
