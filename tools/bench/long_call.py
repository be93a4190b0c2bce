"""Runs one call of an hour down the live path, faster than real time, and times each tenth."""

import argparse
import asyncio
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from common import RATE, load

from appliance.config import load_settings
from appliance.domain.turns import CHANNEL_LAYOUTS
from appliance.pipeline.call import Call, Outgoing
from appliance.pipeline.stages import Stages
from appliance.runtime.health import memory_mb

_TENTH = 360 * RATE


async def _publish(messages: Sequence[Outgoing]) -> None:
    for message in messages:
        message.model_dump_json()


async def _run(audio: np.ndarray) -> None:
    stages = Stages(load_settings().changed("speech", partials=False), live=True)
    call = Call(stages, "long", "benchmark", publish=_publish)
    languages = stages.settings.site.languages
    channels = [call.open_channel(side, languages) for side in CHANNEL_LAYOUTS["operator,caller"]]
    for tenth in range(1, 11):
        started = time.process_time()
        for first in range(0, audio.shape[1], RATE):
            for channel, samples in zip(channels, audio[:, first : first + RATE], strict=True):
                await channel.hear(samples, RATE)
        await asyncio.gather(*(channel.finish() for channel in channels))
        seconds = (time.process_time() - started) * 60 * RATE / audio.shape[1]
        print(
            f"to minute {6 * tenth}: {seconds:.2f} s of CPU a minute, {memory_mb()} MB", flush=True
        )
    await call.finish()
    stages.close()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="stereo calls, six minutes or more")
    asyncio.run(_run(np.concatenate([load(f) for f in parser.parse_args().files], 1)[:, :_TENTH]))
