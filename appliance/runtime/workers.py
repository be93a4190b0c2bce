"""The threads that run models: most urgent work first, and like work in batches."""

import asyncio
import math
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from enum import IntEnum, auto
from typing import Any, Generic, TypeVar

In = TypeVar("In")
Out = TypeVar("Out")


class Rank(IntEnum):
    """What goes first. Under load, work is shed from the bottom."""

    QUICK = auto()
    SPEECH = auto()
    TRANSLATION = auto()
    PARTIAL = auto()
    PASSAGE = auto()
    LLM = auto()


@dataclass(frozen=True, eq=False)
class Lane(Generic[In, Out]):
    """A kind of work."""

    name: str
    rank: Rank
    run: Callable[[Sequence[In]], Sequence[Out]]
    batch: float = 1  # the most cost that runs together
    spare: bool = False  # work that can wait, and so never takes the last worker


def call_each(work: Sequence[Callable[[], Out]]) -> list[Out]:
    """For a lane whose items are the work itself."""
    return [each() for each in work]


@dataclass(eq=False)
class _Job:
    lane: Lane[Any, Any]
    item: object
    cost: float
    due: float
    future: Future[Any] = field(default_factory=Future)


class Workers:
    """The queue is as long as its callers let it grow: each awaits a bounded number of jobs."""

    def __init__(self, threads: int, name: str) -> None:
        self.threads = threads
        self.items: Counter[str] = Counter()
        self.seconds: defaultdict[str, float] = defaultdict(float)
        self._jobs: list[_Job] = []
        self._busy_since: dict[int, float] = {}
        self._spare_running = 0
        self._closed = False
        self._changed = threading.Condition()
        self._pool = [
            threading.Thread(target=self._work, args=(n,), name=f"{name}-{n}", daemon=True)
            for n in range(threads)
        ]
        for thread in self._pool:
            thread.start()

    async def run(self, lane: Lane[In, Out], item: In, *, cost: float = 1, after: float = 0) -> Out:
        """`after` lets work of the same rank that comes within so many seconds go first."""
        job = _Job(lane, item, cost, time.monotonic() + after)
        with self._changed:
            self._jobs.append(job)
            self._changed.notify()
        result: Out = await asyncio.wrap_future(job.future)
        return result

    @property
    def idle(self) -> int:
        """How many workers have nothing to do."""
        with self._changed:
            return self.threads - len(self._busy_since) - len(self._startable())

    def waited(self, lane: Lane[Any, Any]) -> float:
        """Seconds since the lane's oldest waiting job was due."""
        with self._changed:
            now = time.monotonic()
            return max((now - job.due for job in self._jobs if job.lane is lane), default=0)

    def longest_run(self) -> float:
        with self._changed:
            return time.monotonic() - min(self._busy_since.values(), default=time.monotonic())

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        for thread in self._pool:
            thread.join(timeout=10)

    def _work(self, worker: int) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._closed or self._startable())
                if self._closed:
                    return
                lane, batch = self._take()
                self._spare_running += lane.spare
                self._busy_since[worker] = time.monotonic()
            started = time.thread_time()
            outcomes = self._attempt(batch) if batch else []
            with self._changed:
                del self._busy_since[worker]
                self._spare_running -= lane.spare
                self.items[lane.name] += len(batch)
                self.seconds[lane.name] += time.thread_time() - started
                self._changed.notify()
            for job, outcome in zip(batch, outcomes, strict=True):
                if isinstance(outcome, Exception):
                    job.future.set_exception(outcome)
                else:
                    job.future.set_result(outcome)

    def _startable(self) -> list[_Job]:
        room = self._spare_running < max(1, self.threads - 1)
        return [job for job in self._jobs if room or not job.lane.spare]

    def _take(self) -> tuple[Lane[Any, Any], list[_Job]]:
        jobs = sorted(self._startable(), key=lambda job: (job.lane.rank, job.due))
        lane = jobs[0].lane
        alike = [job for job in jobs if job.lane is lane]
        # Leave the idle workers their share.
        share = math.ceil(len(alike) / (self.threads - len(self._busy_since)))
        batch, cost = alike[:1], alike[0].cost
        for job in alike[1:share]:
            if (cost := cost + job.cost) > lane.batch:
                break
            batch.append(job)
        self._jobs = [job for job in self._jobs if job not in batch]
        return lane, [job for job in batch if job.future.set_running_or_notify_cancel()]

    def _attempt(self, batch: list[_Job]) -> list[object]:
        try:
            return list(batch[0].lane.run([job.item for job in batch]))
        except Exception as error:
            # One call's bad input must not fail the others in its batch.
            return [error] if len(batch) == 1 else [self._attempt([job])[0] for job in batch]
