import contextlib
from uuid import uuid4

import pytest
from hypothesis import given
from hypothesis import strategies as st

from appliance.ingest.wire import audiosocket as wire

frames = st.one_of(
    st.builds(wire.Frame, st.sampled_from(list(wire.RATES)), st.binary().map(lambda b: b * 2)),
    st.builds(wire.Frame, st.just(wire.IDENTITY), st.binary(min_size=16, max_size=16)),
    st.just(wire.Frame(wire.DTMF, b"5")),
    st.just(wire.Frame(wire.HANG_UP)),
)


@given(st.lists(frames), st.integers(1, 50))
def test_frames_survive_any_split(sent, size):
    data, parser = b"".join(map(bytes, sent)), wire.FrameParser()
    assert [
        f for at in range(0, len(data), size) for f in parser.feed(data[at : at + size])
    ] == sent


@given(st.binary())
def test_any_bytes_give_their_own_frames_or_a_refusal(data):
    parsed = b""
    with contextlib.suppress(wire.MalformedFrame):
        for frame in wire.FrameParser().feed(data):
            parsed += bytes(frame)
    assert data.startswith(parsed)


@pytest.mark.parametrize("header", [b"\x42\x00\x00", b"\x01\x00\x0f", b"\x10\x01\x41", b"GET"])
def test_a_bad_header_is_refused_without_waiting_for_its_payload(header):
    with pytest.raises(wire.MalformedFrame):
        list(wire.FrameParser().feed(header))


def test_only_a_test_call_looks_like_one():
    assert wire.is_test(wire.new_test_identity())
    assert not wire.is_test(uuid4())
