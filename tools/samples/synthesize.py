"""Speaks the sample call and the probe utterances with Piper's public-domain voices.

Run it from the repository's root after changing a line: python tools/samples/synthesize.py
"""

from functools import cache
from pathlib import Path

import av
import numpy as np
import soxr
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from piper import PiperVoice

RATE = 8000
VOICES_REVISION = "787e2bde51f316fdd6727dbe37b765f37c766413"
OPERATOR, CALLER = "ljspeech", "kristin"
PAUSE_SECONDS = 0.7

CALL = [
    (OPERATOR, "Nine one one, what is the address of your emergency?"),
    (CALLER, "It's four twenty seven Maple Street, in Springfield. Please hurry."),
    (OPERATOR, "Four twenty seven Maple Street, is that right?"),
    (CALLER, "Yes. My husband just collapsed in the kitchen, and he won't wake up."),
    (OPERATOR, "Is he breathing?"),
    (CALLER, "No, he's not breathing."),
    (OPERATOR, "An ambulance is on its way. What is your name?"),
    (CALLER, "My name is Laura Bennett."),
    (OPERATOR, "And the number you are calling from?"),
    (CALLER, "Six one seven, five five five, zero one four two."),
    (OPERATOR, "Stay on the line. I will tell you how to do chest compressions."),
]

# `models build` calibrates on the first list and checks on the second. Short utterances and
# digits are where a shortened Whisper fails first.
PROBES = {
    "calibrate": [
        "Help!",
        "Okay, thank you.",
        "Three seven one, eight two.",
        "Is anybody hurt?",
        "We are behind the old school.",
        "I don't know, it was too dark to see.",
        "Hello?",
        "A truck went off the bridge and the driver is still in it.",
    ],
    "check": [
        "No.",
        "Yes, that's right.",
        "Nine six seven.",
        "Four four four, two two, nine one.",
        "It is the last house on Orchard Road.",
        "Please send an ambulance.",
        "There is smoke coming out of the upstairs window.",
        "She fell down the stairs a little while ago and now she cannot move her leg.",
    ],
}
PROBE_VOICES = ["ljspeech", "norman", "bryce", "kristin", "john"]


@cache
def voice(name: str) -> PiperVoice:
    model = f"en/en_US/{name}/medium/en_US-{name}-medium.onnx"
    files = [
        hf_hub_download("rhasspy/piper-voices", file, revision=VOICES_REVISION)
        for file in (model, f"{model}.json")
    ]
    return PiperVoice.load(*files)


def speak(name: str, text: str) -> NDArray[np.float32]:
    audio = np.concatenate([chunk.audio_float_array for chunk in voice(name).synthesize(text)])
    return np.asarray(soxr.resample(audio / 2, voice(name).config.sample_rate, RATE), np.float32)


def write(path: Path, channels: NDArray[np.float32]) -> None:
    layout = "mono" if len(channels) == 1 else "stereo"
    with av.open(path, "w") as file:
        file.metadata["comment"] = "Synthesized with Piper; not a real call"
        stream = file.add_stream("flac", rate=RATE, layout=layout)
        pcm = (channels.T * 32767).astype(np.int16).reshape(1, -1)
        frame = av.AudioFrame.from_ndarray(pcm, format="s16", layout=layout)
        frame.sample_rate = RATE
        file.mux([*stream.encode(frame), *stream.encode(None)])


def main() -> None:
    turns = []
    for name, text in CALL:
        speech = np.pad(speak(name, text), int(RATE * PAUSE_SECONDS / 2))
        turns.append(np.stack([speech * (name == side) for side in (OPERATOR, CALLER)]))
    write(Path("appliance/data/sample-call.flac"), np.concatenate(turns, axis=1))
    for purpose, lines in PROBES.items():
        for index, text in enumerate(lines):
            speech = np.pad(speak(PROBE_VOICES[index % len(PROBE_VOICES)], text), RATE // 5)
            write(Path(f"models/probe/{purpose}-{index}.flac"), speech[None])


if __name__ == "__main__":
    main()
