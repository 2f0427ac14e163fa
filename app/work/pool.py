"""One bounded pool of threads for every visitor. Jobs work in short slices and take turns."""

from __future__ import annotations

import logging
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from time import monotonic
from typing import Protocol
from weakref import WeakSet

from gcn_core import CORES, InputError

# How many seconds each kind of work can wait while others want a turn. The most overdue job goes first, so live
# map frames are what gives way under load, and yet nothing starves.
TRAINING, ANSWER, BACKGROUND = 0.0, 0.3, 2.0


class Job(ABC):
    parallel = False  # whether several workers may be in `work` at once
    running = 0
    served = 0.0  # when it last had a turn
    error = ""

    @property
    @abstractmethod
    def unfinished(self) -> bool:
        """Whether it has anything left to do, now or later."""

    @abstractmethod
    def longest_wait(self) -> float | None:
        """TRAINING, ANSWER or BACKGROUND if it wants a turn now."""

    @abstractmethod
    def work(self) -> None:
        """Work for about a tenth of a second at most."""

    @property
    def busy(self) -> bool:
        return not self.error and (self.unfinished or self.running > 0)


class Owner(Protocol):
    def jobs(self) -> Iterable[Job]: ...


class Pool:
    def __init__(self, workers: int) -> None:
        self.workers = workers
        self.active = 0  # how many owners have work in hand
        self._pages, self._last_turn = 0, 0.0
        self._owners: WeakSet[Owner] = WeakSet()
        self._changed = threading.Condition()
        self._threads: list[threading.Thread] = []

    def serve(self, owner: Owner) -> None:
        """Call this whenever an owner's jobs may want something new."""
        with self._changed:
            self._owners.add(owner)
            while len(self._threads) < self.workers:
                self._threads.append(threading.Thread(target=self._keep_working, name="worker", daemon=True))
                self._threads[-1].start()
            self._changed.notify_all()

    @contextmanager
    def answering(self) -> Iterator[None]:
        """Held while a page is drawn. On a crowded server the workers then stand back, so that clicks come first."""
        with self._changed:
            self._pages += 1
        try:
            yield
        finally:
            with self._changed:
                self._pages -= 1

    @property
    def crowded(self) -> bool:
        return self.active > self.workers

    @property
    def tick(self) -> float:
        """Seconds between live updates. The more visitors are watching something, the fewer each one gets."""
        return 0.08 if self.active <= 2 else 0.3 if self.active <= 6 else 1.5

    def _choose(self) -> Job | None:
        busy = [waits for owner in self._owners if (waits := _busy_jobs(owner))]
        self.active = len(busy)
        if self._pages and self.crowded and monotonic() - self._last_turn < 0.25:
            return None
        ready = [(job.served + wait, job) for waits in busy for job, wait in waits if wait is not None]
        return min(ready, key=lambda pair: pair[0])[1] if ready else None

    def _keep_working(self) -> None:
        while True:
            self._take_turn()

    def _take_turn(self) -> None:
        with self._changed:
            while (job := self._choose()) is None:
                self._changed.wait(0.02 if self.active else 1.0)  # paced jobs fall due with the clock
            job.running += 1
            job.served = self._last_turn = monotonic()
        with _errors_kept_by(job):
            job.work()
        with self._changed:
            job.running -= 1
            job.served = monotonic()
            self._changed.notify_all()


def _busy_jobs(owner: Owner) -> list[tuple[Job, float | None]]:
    """Each with its longest wait. A job that fails to answer has failed, and no other with it."""
    found = []
    for job in owner.jobs():
        with _errors_kept_by(job):
            if job.busy:
                found.append((job, job.longest_wait() if job.parallel or not job.running else None))
    return found


@contextmanager
def _errors_kept_by(job: Job) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        job.error = str(error)
    except Exception:
        logging.getLogger(__name__).exception("A background job failed")
        job.error = "That could not be worked out. The server's log has the details; Reset starts afresh."


POOL = Pool(max(2, CORES))
