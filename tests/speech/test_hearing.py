"""Silero and Whisper base on synthesized speech."""

import re
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from support import RATE, audio_of, probe, sample_call, silence, spanish

from appliance.runtime.compute import Compute
from appliance.runtime.recipes import shipped
from appliance.speech.recognizer import Original, Request
from appliance.speech.whisper.padded import PaddedWhisper
from appliance.speech.whisper.short import ShortWhisper

ENGLISH = {"en": 0.0}
SITE = ("en", "cs", "ro", "az", "es", "de")
TIME = np.arange(6 * RATE) / RATE


def tones(*hertz):
    return sum(np.sin(2 * np.pi * each * TIME) for each in hertz) / 4


def plain(text):
    return " ".join(re.findall(r"\w+", text.lower()))


@pytest.fixture(scope="module")
def short(settings):
    return ShortWhisper(settings.models.path / "whisper-base", Compute(), 25)


NOT_SPEECH = {
    "silence": 0 * TIME,
    "hiss": np.random.default_rng(0).normal(0, 0.1, len(TIME)),
    "ringback": tones(440, 480) * (TIME % 3 < 1),
    "dtmf": tones(770, 1336) * (TIME % 0.3 < 0.15),
    "siren": np.sin(2 * np.pi * np.cumsum(900 + 400 * np.sin(2 * TIME)) / RATE) / 2,
    "chords": tones(262, 330, 392, 523) * np.exp(-4 * (TIME % 0.75)),
}


@pytest.mark.parametrize("name", NOT_SPEECH)
def test_no_words_come_from_what_is_not_speech(transcribe, name):
    assert transcribe(NOT_SPEECH[name].astype(np.float32), languages=SITE).text == ""


def test_a_lone_no_a_faint_voice_and_a_hang_up_in_mid_word_are_kept(transcribe):
    audio = np.concatenate(
        [spanish("vm-no"), silence(1), probe(5) / 50, silence(1), probe(6)[: -RATE // 2]]
    )
    assert plain(transcribe(audio).text).startswith(
        "no please send an ambulance there is smoke coming out of the upstairs"
    )


def test_repeated_digits_and_words_are_neither_doubled_nor_dropped(transcribe):
    notes = transcribe(np.concatenate([probe(2), silence(1), probe(3), silence(1), probe(2)]))
    assert [re.sub(r"\D", "", turn.text) for turn in notes.turns] == ["967", "4442291", "967"]


def test_a_real_help_help_help_survives(transcribe):
    cry = audio_of(shipped("probe") / "calibrate-0.flac")[0, RATE // 10 : -RATE // 10]
    assert plain(transcribe(np.tile(cry, 3)).text) == "help help help"


def test_words_have_times_in_the_call_and_confidence(transcribe):
    (turn,) = transcribe(np.concatenate([silence(5, 8000), probe(7, 8000)]), 8000).turns
    assert [word.text for word in turn.words] == turn.text.split()
    assert 4.8 < turn.start == turn.words[0].start < 5.3
    assert all(a.start <= a.end <= b.start for a, b in pairwise(turn.words))
    assert turn.words[-1].end == pytest.approx(4.7 + len(probe(7)) / RATE, abs=0.3)
    assert all(0 < word.confidence <= 1 for word in turn.words)


@pytest.mark.parametrize("stages", [True], indirect=True, ids=["live"])
def test_an_unbroken_talker_gives_partial_text_that_only_grows(transcribe):
    breathless = np.concatenate([probe(n)[RATE // 5 : -RATE // 4] for n in (7, 6, 4, 5)] * 2)
    notes = transcribe(breathless, partials=True)
    assert len(notes.turns) > 1
    assert plain(notes.text).count("upstairs window") == 2
    partials = [turn.text for turn in notes.history if turn.id == 0 and not turn.final]
    assert len(partials) >= 3
    assert all(later.startswith(earlier) for earlier, later in pairwise(partials))


def test_a_wrong_first_guess_at_the_language_is_mended(transcribe):
    assert transcribe(spanish("vm-no"), languages=SITE).turns[0].language == "en"
    audio = np.concatenate([spanish("vm-no"), silence(1), spanish("conf-onlyperson")])
    first, second = transcribe(audio, languages=SITE).turns
    assert (first.language, second.language) == ("es", "es")
    assert "persona en la conferencia" in second.text


def test_a_second_language_on_the_line_is_kept_as_spoken(transcribe):
    audio = np.concatenate([probe(7), silence(1), spanish("conf-onlyperson"), silence(1), probe(6)])
    assert [turn.language for turn in transcribe(audio, languages=SITE).turns] == ["en", "es", "en"]


def test_whisper_translates_speech_but_not_text(short):
    audio = spanish("conf-onlyperson")
    english, nothing = short.translate([Original("", "es", audio), Original("Hola", "es")])
    assert "only person in the conference" in english.lower()
    assert nothing is None


def test_neither_the_batch_nor_a_wrong_draft_changes_a_letter_or_digit(short):
    def letters(hearings):  # rounding may tip a comma
        return [re.sub(r"\W", "", each.text.lower()) for each in hearings]

    requests = [Request(probe(n), ENGLISH) for n in range(1, 8)]
    alone = [short.recognize([request])[0] for request in requests]
    assert letters(short.recognize(requests)) == letters(alone)
    drafts = [alone[n] for n in (0, 2, 1, 3, 6, 5, 0)]
    drafted = short.recognize(
        [replace(r, earlier=d) for r, d in zip(requests, drafts, strict=True)]
    )
    assert letters(drafted) == letters(alone)


def test_the_short_engine_agrees_with_the_padded_one(short, settings):
    padded = PaddedWhisper(settings.models.path / "whisper-base", Compute(threads=2))
    languages = dict.fromkeys(SITE, 0.0)
    requests = [Request(probe(n), languages) for n in (6, 7)]
    for ours, theirs in zip(short.recognize(requests), padded.recognize(requests), strict=True):
        assert (plain(ours.text), ours.language) == (plain(theirs.text), theirs.language)
        starts = [[word.start for word in each.words[1:]] for each in (ours, theirs)]
        assert np.abs(np.subtract(*starts)).mean() < 0.1


def test_a_failing_recognizer_leaves_a_gap_not_silence(transcribe, stages, monkeypatch, caplog):
    def fail(*_):
        raise RuntimeError("what the caller said")

    monkeypatch.setattr(stages.models.recognizer, "decode", fail)
    notes = transcribe(sample_call()[1, : 12 * RATE])
    assert notes.text == ""
    assert notes.gaps
    assert "RuntimeError" in caplog.text
    assert "what the caller said" not in caplog.text
