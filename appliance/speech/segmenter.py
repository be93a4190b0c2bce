"""Turns one channel's audio, at any rate, into utterances."""

from dataclasses import dataclass

import numpy as np
import soxr

from appliance.domain.audio import SPEECH_RATE, Samples
from appliance.speech.endpointing import Endpointer, Span
from appliance.speech.vad import FRAME, FRAME_SECONDS, Vad, VadStream


@dataclass(frozen=True, slots=True)
class Utterance:
    start: float  # seconds from the start of the call
    audio: Samples
    certainty: float  # of the voice activity detector, that this is speech

    @property
    def seconds(self) -> float:
        return len(self.audio) / SPEECH_RATE


class Segmenter:
    def __init__(self, vad: Vad, start: float = 0.0) -> None:
        self._vad = VadStream(vad)
        self._endpointer = Endpointer()
        self._start = start
        self._rate = SPEECH_RATE
        self._resampler: soxr.ResampleStream | None = None
        self._audio: Samples = np.zeros(0, np.float32)
        self._first_frame = 0  # of self._audio

    @property
    def paused(self) -> bool:
        return self._endpointer.paused

    @property
    def open(self) -> Utterance | None:
        """The utterance under way, as far as it has come."""
        span = self._endpointer.open
        return self._utterance(span) if span else None

    def push(self, samples: Samples, rate: int) -> list[Utterance]:
        """Returns the utterances that these samples finish."""
        finished = []
        if rate != self._rate:
            finished = self._take(self._drain())
            self._rate, self._resampler = rate, soxr.ResampleStream(rate, SPEECH_RATE, 1)
        if self._resampler:
            samples = self._resampler.resample_chunk(samples)
        return finished + self._take(samples)

    def flush(self) -> list[Utterance]:
        """Ends the channel, keeping a word that was cut off."""
        finished = self._take(np.pad(self._drain(), (0, FRAME)))
        span = self._endpointer.flush()
        return [*finished, self._utterance(span)] if span else finished

    def _drain(self) -> Samples:
        nothing = np.zeros(0, np.float32)
        resampler, self._resampler, self._rate = self._resampler, None, SPEECH_RATE
        return resampler.resample_chunk(nothing, last=True) if resampler else nothing

    def _take(self, samples: Samples) -> list[Utterance]:
        self._audio = np.concatenate([self._audio, samples])
        spans = map(self._endpointer.push, self._vad.push(samples))
        finished = [self._utterance(span) for span in spans if span]
        needed = self._endpointer.needed_from
        self._audio = self._audio[(needed - self._first_frame) * FRAME :]
        self._first_frame = needed
        return finished

    def _utterance(self, span: Span) -> Utterance:
        first, last = ((frame - self._first_frame) * FRAME for frame in (span.start, span.end))
        start = self._start + span.start * FRAME_SECONDS
        return Utterance(start, self._audio[first:last].copy(), span.certainty)
