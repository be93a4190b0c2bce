import json
import subprocess

import numpy as np
from support import CALLBOX, RATE, probe, sample_call, silence, write_audio

from appliance.cli.demo import SAMPLE_CALL
from appliance.runtime.compute import Compute
from appliance.speech.recognizer import Request
from appliance.speech.whisper.biasing import NameListener
from appliance.speech.whisper.short import ShortWhisper


def analyze(*paths):
    output = subprocess.check_output([CALLBOX, "analyze", "--json", *paths])
    return [json.loads(line) for line in output.splitlines()]


def test_rustling_is_a_silent_open_line(environment, tmp_path):
    rustle = np.random.default_rng(0).normal(0, 0.01, len(silence(8)))
    (incident,) = analyze(write_audio(tmp_path / "a.wav", rustle[None]))
    assert (incident["type"]["value"], incident["transcript"]) == ("silent_open_line", [])


def test_places_are_checked_against_the_sites_file_and_calls_are_related(environment, tmp_path):
    (tmp_path / "points.csv").write_text(
        "LON,LAT,NUMBER,STREET,UNIT,CITY\n"
        "-72.59,42.10,427,Maple St,,Springfield\n-72.50,42.20,251,Elm St,,Springfield\n"
    )
    environment.setenv("CALLBOX_SITE__ADDRESSES", str(tmp_path / "points.csv"))
    texts = [
        "The house at 215 Elm Street is on fire.",
        "There are flames at 215 Elm Street, the house is burning!",
    ]
    for number, text in enumerate(texts):
        (tmp_path / f"{number}.txt").write_text(f"caller: {text}")
    call, first, second = analyze(SAMPLE_CALL, tmp_path / "0.txt", tmp_path / "1.txt")
    assert (call["location"]["match"], call["location"]["latitude"]) == ("exact", 42.1)
    assert (first["location"]["value"], first["location"]["match"]) == (
        "215 Elm Street",
        "street_only",
    )
    assert first["location"]["candidates"][0].startswith("251 Elm")
    assert [each["call_id"] for each in second["related_calls"]] == [first["call_id"]]


def test_listening_for_the_sites_names_finds_one_that_was_said_and_plants_none(settings):
    whisper = ShortWhisper(settings.models.path / "whisper-base", Compute(), 25)
    listener = NameListener(whisper, ["Mayple Street", "Harbour Road"])
    address = sample_call()[1, 4 * RATE : 10 * RATE]
    said, unsaid = listener.suggest([Request(audio, {"en": 0}) for audio in (address, probe(6))])
    assert (said[0].before[-3:], said[0].name) == ("427", "Mayple Street")
    assert [each for each in unsaid if each.doubt < 9] == []
