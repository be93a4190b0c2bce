"""Recordings, in whatever FFmpeg decodes, read a block at a time."""

from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from appliance.domain.audio import SPEECH_RATE, Chunk, Samples
from appliance.domain.errors import CallboxError
from appliance.domain.turns import CHANNEL_LAYOUTS

# Phone systems write these with no header, so only the suffix tells the codec and the rate.
_HEADERLESS = {
    ".alaw": ("alaw", 8000),
    ".al": ("alaw", 8000),
    ".pcma": ("alaw", 8000),
    ".ulaw": ("mulaw", 8000),
    ".ul": ("mulaw", 8000),
    ".mulaw": ("mulaw", 8000),
    ".pcmu": ("mulaw", 8000),
    ".sln": ("s16le", 8000),
    ".sln16": ("s16le", 16000),
}
# Two channels that differ by less than this share of their energy are one channel written twice.
_SAME_CHANNEL = 0.01


def read_blocks(path: Path, rate: int = SPEECH_RATE, seconds: float = 2.0) -> Iterator[Samples]:
    """Yields arrays of channels by samples."""
    # A playlist posing as a recording must not reach the network.
    options = {"protocol_whitelist": "file"}
    demuxer, raw_rate = _HEADERLESS.get(path.suffix.lower(), (None, None))
    if raw_rate:
        options["sample_rate"] = str(raw_rate)
    try:
        with av.open(
            str(path.absolute()), format=demuxer, options=options, metadata_errors="replace"
        ) as file:
            if not file.streams.audio:
                raise CallboxError(f"{path}: it has no audio track. Give a recording of a call.")
            resampler = av.AudioResampler("flt", rate=rate, frame_size=round(rate * seconds))
            for frame in _frames(file):
                for block in resampler.resample(frame):
                    samples = np.nan_to_num(block.to_ndarray()).astype(np.float32, copy=False)
                    yield samples.reshape(block.samples, -1).T
    except OSError as error:
        raise CallboxError(f"{path}: {error.strerror}. Check the path and its rights.") from error
    except (av.FFmpegError, ValueError) as error:
        raise CallboxError(
            f"{path}: it is damaged or is not audio. Export it again, for example as WAV; "
            "a transcript's name must end in .txt."
        ) from error


def read_call(
    path: Path, layout: str | None = None, rate: int = SPEECH_RATE, seconds: float = 2.0
) -> Iterator[list[Chunk]]:
    """Yields a chunk for each speaker, a block at a time. One speaker gets all channels mixed."""
    speakers = CHANNEL_LAYOUTS[layout or _default_layout(path)]
    for block in read_blocks(path, rate, seconds):
        if len(speakers) == 1:
            yield [Chunk(speakers[0], block.mean(axis=0), rate)]
        elif len(speakers) == len(block):
            yield [Chunk(who, samples, rate) for who, samples in zip(speakers, block, strict=True)]
        else:
            raise CallboxError(
                f"{path}: it has {len(block)} channel(s), and --channels {layout} needs 2. "
                "Use --channels mixed or caller."
            )


def _default_layout(path: Path) -> str:
    """Editors often save a mono call as stereo, which must not read as two people agreeing."""
    energy = difference = 0.0
    for block in read_blocks(path):
        if len(block) != 2:
            return "mixed"
        energy += float(np.square(block).sum())
        difference += float(np.square(block[0] - block[1]).sum())
        if energy > 1 and difference > 50 * _SAME_CHANNEL * energy:
            return "operator,caller"
    return "operator,caller" if difference > _SAME_CHANNEL * energy else "mixed"


def _frames(file: InputContainer) -> Iterator[av.AudioFrame | None]:
    """Ends with None, which flushes a resampler."""
    cut_off = False
    for packet in file.demux(file.streams.audio[0]):
        if cut_off and packet.size:
            raise ValueError("damaged before its end")
        try:
            yield from packet.decode()
        except av.InvalidDataError:
            # A recorder that stopped in mid-frame leaves a bad last packet, and all before it.
            cut_off = True
    yield None
