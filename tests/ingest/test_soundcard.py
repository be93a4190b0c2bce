"""Real PortAudio, recording from an ALSA device that plays a file."""

import json
import subprocess

import numpy as np
from support import CALLBOX, probe, silence, wait_for

from appliance.domain.audio import to_pcm16


def virtual_card(environment, folder, source):
    (folder / ".asoundrc").write_text(
        f'pcm.line {{ type file; slave.pcm {{ type null }}; file "/dev/null"; infile "{source}" }}'
    )
    environment.setenv("HOME", str(folder))
    environment.setenv("CALLBOX_SOUNDCARD__ENABLED", "true")


def test_speech_on_a_sound_card_becomes_a_call(environment, tmp_path, mosquitto, serve):
    pipe = tmp_path / "line"
    subprocess.run(["mkfifo", pipe], check=True)
    virtual_card(environment, tmp_path, pipe)
    environment.setenv("CALLBOX_SOUNDCARD__DEVICE", "LINE")
    environment.setenv("CALLBOX_SOUNDCARD__CHANNELS", "caller")
    environment.setenv("CALLBOX_SOUNDCARD__END_AFTER_SECONDS", "2")
    environment.setenv("CALLBOX_MQTT__URL", mosquitto.start().url)
    inbox = mosquitto.subscribe()
    with pipe.open("r+b", buffering=0) as line:
        daemon = serve()
        audio = to_pcm16(np.concatenate([silence(1), probe(6), silence(3)]))
        # A write of one page or less is whole, so the device never reads half a block.
        for at in range(0, len(audio), 3200):
            line.write(audio[at : at + 3200])
        (incident,) = wait_for(inbox.finals)
        daemon.kill()
    (turn,) = incident["transcript"]
    assert (incident["source"], turn["speaker"]) == ("soundcard", "caller")
    assert "smoke coming out of the upstairs window" in turn["text"]


def test_check_lists_the_cards_when_the_name_is_wrong(environment, tmp_path):
    virtual_card(environment, tmp_path, "/dev/zero")
    environment.setenv("CALLBOX_SOUNDCARD__DEVICE", "USB")
    output = subprocess.run([CALLBOX, "check", "--json"], capture_output=True, text=True).stdout
    (fault,) = [row for row in map(json.loads, output.splitlines()) if not row["ok"]]
    assert "No sound card is called 'USB'" in fault["detail"]
    assert "'line'" in fault["detail"]
