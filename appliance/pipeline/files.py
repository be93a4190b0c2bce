"""Runs recordings and transcripts through the pipeline, as fast as it can."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Sequence
from dataclasses import replace
from pathlib import Path
from uuid import uuid4

from appliance.domain.errors import CallboxError
from appliance.domain.incident import Incident
from appliance.ingest.recording import read_call
from appliance.ingest.transcript import is_transcript, read_transcript
from appliance.pipeline.call import Call
from appliance.pipeline.stages import Stages

_AT_ONCE = 12  # enough to fill every worker's batch
_BLOCK_SECONDS = 10


async def analyze_files(
    stages: Stages, paths: Sequence[Path], layout: str | None
) -> AsyncIterator[Incident | CallboxError]:
    """Yields a result for each path, in order."""
    running: deque[asyncio.Task[Incident | CallboxError]] = deque()

    async def next_result() -> Incident | CallboxError:
        result = await running.popleft()
        if isinstance(result, CallboxError):
            return result
        # Files carry no time of day, so each is taken to come straight after those before it.
        relation = stages.recent_calls[False].update(result.call_id, 0, result.location, result)
        return result.model_copy(update={"related_calls": relation.calls, "group": relation.group})

    for path in paths:
        running.append(asyncio.create_task(_analyze(stages, path, layout)))
        if len(running) == _AT_ONCE:
            yield await next_result()
    while running:
        yield await next_result()


async def _analyze(stages: Stages, path: Path, layout: str | None) -> Incident | CallboxError:
    name = str(path).encode(errors="replace").decode()
    call = Call(stages, str(uuid4()), name)
    try:
        if is_transcript(path):
            return await _read(stages, call, path, layout)
        blocks = read_call(path, layout, seconds=_BLOCK_SECONDS)
        while chunks := await asyncio.to_thread(next, blocks, None):
            for chunk in chunks:
                if chunk.speaker not in call.channels:
                    call.open_channel(chunk.speaker, stages.settings.site.languages)
                await call.channels[chunk.speaker].hear(chunk.samples, chunk.rate)
        if not call.channels:
            raise CallboxError(f"{path}: it holds no audio. Export it again.")
    except CallboxError as error:
        return error
    return await call.finish()


async def _read(stages: Stages, call: Call, path: Path, layout: str | None) -> Incident:
    turns = read_transcript(path, "caller" if layout == "caller" else "unknown")
    languages = stages.settings.site.languages
    for turn in turns:
        call.put(replace(turn, language=languages[0]) if len(languages) == 1 else turn)
    return await call.finish()
