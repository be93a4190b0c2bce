"""Scores calls that went through speech synthesis, a phone codec and the whole pipeline."""

import argparse
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from random import Random

import av
import numpy as np
import soxr
from piper import PiperVoice

from appliance.domain.assessment import Assessment
from callbox_train.corpus import Call, read_calls
from callbox_train.evaluate import print_table
from callbox_train.scoring import Tally

PHONE_RATE = 8000


def record(call: Call, voices: Sequence[PiperVoice], path: Path) -> None:
    """Both voices on one G.711 channel, with uneven pauses."""
    random = Random(call.source)
    cast = dict(zip(("caller", "operator", "other"), random.sample(voices, 3), strict=True))
    parts = []
    for line in call.lines:
        for sentence in cast[line.speaker].synthesize(line.text):
            parts.append(
                soxr.resample(sentence.audio_float_array, sentence.sample_rate, PHONE_RATE)
            )
            parts.append(np.zeros(PHONE_RATE // 6, np.float32))
        parts.append(np.zeros(int(random.uniform(0.1, 0.8) * PHONE_RATE), np.float32))
    samples = (np.concatenate(parts) * 20_000).astype(np.int16)
    frame = av.AudioFrame.from_ndarray(samples[None], format="s16", layout="mono")
    frame.sample_rate = PHONE_RATE
    with av.open(str(path), "w") as container:
        stream = container.add_stream("pcm_mulaw", rate=PHONE_RATE, layout="mono")
        container.mux([*stream.encode(frame), *stream.encode(None)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("calls", type=Path, help="every third English call here is spoken")
    parser.add_argument(
        "--voices", type=Path, nargs="+", required=True, help="three or more Piper .onnx files"
    )
    parser.add_argument("--out", type=Path, required=True, help="where the recordings are kept")
    parser.add_argument("--record-only", action="store_true")
    options = parser.parse_args()
    calls = [call for call in read_calls(options.calls) if call.language == "en"][::3]
    paths = [options.out / f"{index:03}.wav" for index in range(len(calls))]
    options.out.mkdir(parents=True, exist_ok=True)
    voices = [PiperVoice.load(path) for path in options.voices]
    for call, path in zip(calls, paths, strict=True):
        if not path.exists():
            record(call, voices, path)
    if options.record_only:
        return
    command = [
        str(Path(sys.executable).with_name("callbox")),
        "analyze",
        "--json",
        "--channels",
        "mixed",
    ]
    output = subprocess.run([*command, *paths], check=True, stdout=subprocess.PIPE).stdout
    (options.out / "incidents.jsonl").write_bytes(output)
    results = map(Assessment.model_validate_json, output.splitlines())
    print_table({"spoken": Tally(list(zip(calls, results, strict=True)))})


if __name__ == "__main__":
    main()
