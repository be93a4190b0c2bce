"""Cuts a channel into utterances, given the probability of speech in each 32 ms frame."""

from dataclasses import dataclass

_SPEECH_BEGINS = 0.15  # low, so that a whisper or a clipped "no" counts; the guards sort it out
_SPEECH_GOES_ON = 0.25  # as a share of the utterance's highest probability
_LEAD = 8  # frames kept before the first speech
TRAIL = 7  # and after the last
_PAUSE = 16  # the silence that ends an utterance
# Past this length ever shorter pauses will do, so that a long talker is cut between words.
_PATIENCE = 250
_SHORTEST_PAUSE = 2
LONGEST = 560
_SEARCH = 90  # at the limit, cut at the least speech-like of this many last frames


@dataclass(frozen=True, slots=True)
class Span:
    start: int
    end: int
    certainty: float  # the highest probability of speech in it


class Endpointer:
    def __init__(self) -> None:
        self._now = 0
        self._last_end = 0
        self._start: int | None = None
        self._probabilities: list[float] = []  # of the open utterance, up to now
        self._silent = 0

    @property
    def needed_from(self) -> int:
        """Audio before this frame can be dropped."""
        return max(self._last_end, self._now - _LEAD) if self._start is None else self._start

    @property
    def paused(self) -> bool:
        """Whether the open span is already what it will be unless speech resumes."""
        return self._start is not None and self._silent >= TRAIL

    @property
    def open(self) -> Span | None:
        if self._start is None:
            return None
        end = self._now - max(0, self._silent - TRAIL)
        return Span(self._start, end, max(self._probabilities))

    def push(self, probability: float) -> Span | None:
        """Returns the utterance that this frame ends, if any."""
        if self._start is None and probability >= _SPEECH_BEGINS:
            self._start = self.needed_from
        self._now += 1
        if self._start is None:
            return None
        self._probabilities.append(probability)
        spoken = probability >= _SPEECH_GOES_ON * max(self._probabilities)
        self._silent = 0 if spoken else self._silent + 1
        length = self._now - self._start
        overrun = max(0, length - _PATIENCE) / (LONGEST - _SEARCH - _PATIENCE)
        if self._silent >= max(_SHORTEST_PAUSE, _PAUSE * (1 - overrun)):
            return self.flush()
        return self._cut(self._start) if length >= LONGEST else None

    def flush(self) -> Span | None:
        """Ends the open utterance where it stands, as a hang-up does."""
        if span := self.open:
            self._last_end = span.end
        self._start, self._probabilities, self._silent = None, [], 0
        return span

    def _cut(self, start: int) -> Span:
        kept = min(range(1, _SEARCH), key=lambda back: self._probabilities[-back])
        span = Span(start, self._now - kept, max(self._probabilities))
        self._start = self._last_end = span.end
        self._probabilities = self._probabilities[-kept:]
        return span
