"""Times the recognizer beside its peers: the same utterances, weights and cores, in one run."""

import argparse
import asyncio
import json
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from common import PEERS, load, manifest, whisper_folder
from scoring import word_error_rate

from appliance.config import Settings
from appliance.domain.audio import SPEECH_RATE
from appliance.pipeline.stages import Stages
from appliance.runtime.compute import usable_cores
from appliance.speech.languages import LanguageBelief
from appliance.speech.segmenter import Utterance


async def ours(
    profile: str, utterances: list[Utterance], *, queued: bool
) -> tuple[float, list[str]]:
    """The live path, with language detection, word times and guards, which the peers go without."""
    stages = Stages(Settings.model_validate({"profile": profile}), live=True)
    odds = LanguageBelief(stages.settings.site.languages).odds
    room = asyncio.Semaphore(len(utterances) if queued else usable_cores())

    async def hear(utterance: Utterance) -> str:
        async with room:
            heard = await stages.listener.recognize(utterance, odds, "caller")
            return (await stages.listener.guard(heard, utterance, "caller")).text

    await hear(utterances[0])
    started = time.perf_counter()
    texts = await asyncio.gather(*map(hear, utterances))
    seconds = time.perf_counter() - started
    stages.close()
    return seconds, texts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("calls", type=Path, help="a folder of stereo calls with timed transcripts")
    parser.add_argument("--peers", required=True, help="the Python of the peers' environment")
    parser.add_argument("--profile", default="cpu")
    parser.add_argument("--every", type=int, default=1, help="take only every nth utterance")
    options = parser.parse_args()

    spoken = []
    for row in manifest(options.calls):
        channels = load(options.calls / row["path"], SPEECH_RATE)
        for each in row["segments"]:
            if any(word[0].isalpha() for word in each["text"].split()):
                times = (max(0, each["start"] - 0.25), each["end"] + 0.22)
                first, last = (round(seconds * SPEECH_RATE) for seconds in times)
                audio = channels[int(each["speaker"] == "caller"), first:last]
                spoken.append((each["text"], Utterance(0, audio.copy(), 1)))
    references, utterances = map(list, zip(*spoken[:: options.every], strict=True))

    with tempfile.NamedTemporaryFile(suffix=".npz") as file:
        np.savez(file.name, *(utterance.audio for utterance in utterances))
        task = ["utterances", str(whisper_folder(options.profile)), str(usable_cores()), file.name]
        results = json.loads(subprocess.check_output([options.peers, PEERS, *task]))
    for name, queued in (("callbox, one at a time", False), ("callbox, batched", True)):
        results[name] = asyncio.run(ours(options.profile, utterances, queued=queued))
    print(f"{len(utterances)} utterances of {np.mean([u.seconds for u in utterances]):.1f} s")
    for name, (seconds, texts) in results.items():
        rate = word_error_rate(zip(references, texts, strict=True))
        ratio = seconds / results["callbox, batched"][0]
        print(f"{name}: {1000 * seconds / len(texts):.0f} ms each ({ratio:.1f}x), WER {rate:.1%}")


if __name__ == "__main__":
    main()
