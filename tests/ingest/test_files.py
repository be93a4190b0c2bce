import numpy as np
import pytest
from support import RATE, audio_of, write_audio

from appliance.domain.errors import CallboxError
from appliance.ingest.recording import read_call
from appliance.ingest.transcript import MOST_BYTES, read_transcript


def tone(hertz, rate, seconds=1):
    return (0.4 * np.sin(2 * np.pi * hertz * np.arange(seconds * rate) / rate)).astype(np.float32)


def pitch(samples):
    return np.abs(np.fft.rfft(samples)).argmax() * RATE / len(samples)


@pytest.mark.parametrize(
    ("name", "codec", "rate", "container"),
    [
        ("a.wav", "pcm_mulaw", 8000, None),
        ("a.wav", "pcm_alaw", 8000, None),
        ("a.wav", "adpcm_ima_wav", 8000, None),
        ("a.wav", "pcm_s24le", 96000, None),
        ("a.mp3", "mp3", 22050, None),
        ("a.opus", "libopus", 48000, None),
        ("a.m4a", "aac", 44100, None),
        ("a.flac", "flac", 11025, None),
        ("a.g722", "g722", 16000, None),
        ("a.ALAW", "pcm_alaw", 8000, "alaw"),
        ("a.ulaw", "pcm_mulaw", 8000, "mulaw"),
        ("a.sln16", "pcm_s16le", 16000, "s16le"),
        ("http:a.wav", "pcm_s16le", 8000, None),
    ],
)
def test_a_recording_keeps_its_pitch_and_length(tmp_path, name, codec, rate, container):
    write_audio(tmp_path / name, tone(440, rate)[None], rate, codec, container)
    (samples,) = audio_of(tmp_path / name)
    assert pitch(samples) == pytest.approx(440, abs=3)
    assert len(samples) / RATE == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize(
    ("right", "layout", "expected"),
    [
        (800, None, {"operator": 400, "caller": 800}),
        (800, "caller,operator", {"caller": 400, "operator": 800}),
        (400, None, {"unknown": 400}),
        (400, "caller", {"caller": 400}),
    ],
)
def test_channels_get_their_speakers(tmp_path, right, layout, expected):
    write_audio(tmp_path / "a.wav", np.stack([tone(400, RATE), tone(right, RATE)]))
    chunks = next(read_call(tmp_path / "a.wav", layout))
    assert {chunk.speaker: round(pitch(chunk.samples)) for chunk in chunks} == expected


def test_a_recording_that_was_cut_off_gives_what_it_has(tmp_path):
    path = tmp_path / "a.flac"
    write_audio(path, tone(440, RATE, 10)[None], codec="flac")
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    assert 6 < audio_of(path).shape[1] / RATE < 8


def test_bad_recordings_are_named(tmp_path):
    (tmp_path / "words.wav").write_text("not audio at all")
    (tmp_path / "empty.mp3").touch()
    write_audio(tmp_path / "mono.wav", tone(400, RATE)[None])
    for name, message in [
        ("words.wav", "not audio"),
        ("empty.mp3", "not audio"),
        ("gone.wav", "No such file"),
        ("mono.wav", "needs 2"),
    ]:
        with pytest.raises(CallboxError, match=f"{name}.*{message}"):
            list(read_call(tmp_path / name, "operator,caller"))


@pytest.mark.parametrize(
    "text",
    [
        "operator: Where?\ncaller: Na Bečvě: 5\nboth talk",
        "\ufeffOPERATOR:Where?\r\n\r\n  Caller :  Na\u00a0Bec\u030cve\u030c: 5 \r\nboth\ttalk\r\n",
        "Call-taker:\rWhere?\rcaller:\r\rNa Bečvě: 5\rboth talk",
    ],
)
def test_a_transcript_reads_the_same_however_it_was_typed(tmp_path, text):
    (tmp_path / "a.txt").write_bytes(text.encode())
    assert [(turn.speaker, turn.text) for turn in read_transcript(tmp_path / "a.txt")] == [
        ("operator", "Where?"),
        ("caller", "Na Bečvě: 5"),
        ("unknown", "both talk"),
    ]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("Bečva".encode("cp1250"), "UTF-8"),
        ("caller: hi".encode("utf-16-le"), "UTF-8"),
        (b"a" * (MOST_BYTES + 1), "over 2 MB"),
    ],
    ids=["cp1250", "utf-16", "huge"],
)
def test_a_bad_transcript_is_named(tmp_path, data, message):
    (tmp_path / "a.txt").write_bytes(data)
    with pytest.raises(CallboxError, match=message):
        read_transcript(tmp_path / "a.txt")
