"""One bounded pool of threads for every visitor. Jobs work in short slices, and visitors take turns."""

from __future__ import annotations

import logging
import threading
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from time import monotonic, sleep, thread_time
from typing import Protocol
from weakref import WeakKeyDictionary

from gcn_core import InputError
from gcn_lab.system import CORES, paced

# How many seconds each kind of work can wait while others want a turn. The most overdue job goes first, so live
# map frames are what gives way under load, and yet nothing starves.
TRAINING, ANSWER, BACKGROUND = 0.0, 0.3, 2.0
RAPID = 0.4  # seconds between pages
QUICK_PAGE = 1.0  # seconds
AT_WORK = 3.0  # for so many seconds after a page is drawn, its visitor counts as being at work
LONGEST_DEBT = 30.0


class Job(ABC):
    parallel = False  # whether several workers may be in `work` at once
    large = False  # whether its smallest piece of work makes a long turn
    memory = 0  # bytes that it needs, beyond those of the run on screen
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
        """Work for about a tenth of a second, or do the smallest piece if that takes longer."""

    @property
    def busy(self) -> bool:
        return not self.error and (self.unfinished or self.running > 0)


class Owner(Protocol):
    def active_jobs(self) -> Iterable[Job]: ...


@dataclass
class _Account:
    """One visitor's use of the time."""

    earned_at: float = 0.0  # when an equal share will have covered what they have used
    drew_at: float = -AT_WORK
    turns: Counter[bool] = field(default_factory=Counter)  # in progress, by whether they are large


class Pool:
    """The turns of large jobs are long, so they have threads of their own and never keep a quick one waiting."""

    def __init__(self, workers: int) -> None:
        self.workers = workers
        self.active = 0  # how many owners have work in hand
        self._at_work = 0  # how many want a processor: also those who are clicking, but none who queue with large jobs
        self._pages: list[float] = []  # when each page that is being drawn began
        self._last_turn = 0.0
        self._accounts: WeakKeyDictionary[Owner, _Account] = WeakKeyDictionary()
        self._changed = threading.Condition()
        self._threads: list[threading.Thread] = []

    def serve(self, owner: Owner) -> None:
        """Call this whenever an owner's jobs may want something new."""
        with self._changed:
            self._accounts.setdefault(owner, _Account())
            while len(self._threads) < 3 * self.workers:
                large = len(self._threads) >= self.workers
                self._threads.append(threading.Thread(target=self._keep_working, args=[large], daemon=True))
                self._threads[-1].start()
            self._changed.notify_all()

    @contextmanager
    def answering(self, owner: Owner, large: bool, waiting: Callable[[], object]) -> Iterator[None]:
        """Held while a page is drawn. On a crowded server the workers then stand back, so that clicks come first.

        A page about a large run keeps to its visitor's share instead, and calls `waiting` while it waits.
        """
        began = monotonic()
        with self._changed:
            account = self._accounts.setdefault(owner, _Account())
            goes_first = not large and began - account.drew_at > RAPID  # or a held key could keep the workers away
            account.drew_at = began
            self._pages += [began] if goes_first else []
        try:
            with self._within_share(account, waiting) if large else nullcontext():
                yield
        finally:
            if goes_first:
                with self._changed:
                    self._pages.remove(began)

    @contextmanager
    def _within_share(self, account: _Account, waiting: Callable[[], object] = lambda: None) -> Iterator[None]:
        """Large work stops between its products until its visitor has earned what it has used."""
        last = monotonic(), thread_time()

        def settle_up() -> None:
            nonlocal last
            with self._changed:
                self._charge(account, last[0], thread_time() - last[1])
            last = monotonic(), thread_time()

        def pause() -> bool:
            settle_up()
            while self._at_work > self.workers and account.earned_at > monotonic():
                account.drew_at = monotonic()
                waiting()
                sleep(0.1)
            return self._at_work <= 1

        try:
            with paced(pause):
                pause()
                yield
        finally:
            settle_up()

    @property
    def crowded(self) -> bool:
        return self.active > self.workers

    @property
    def tick(self) -> float:
        """Seconds between live updates. The more visitors are watching something, the fewer each one gets."""
        return 0.08 if self.active <= 2 else 0.3 if self.active <= 6 else 1.5

    def _charge(self, account: _Account, began: float, seconds: float) -> None:
        owed = max(account.earned_at, began) + seconds * self._at_work / self.workers
        account.earned_at = min(owed, monotonic() + LONGEST_DEBT)

    def _choose(self, large: bool) -> tuple[Job, _Account] | None:
        now = monotonic()
        everyone = [(account, _busy_jobs(owner)) for owner, account in self._accounts.items()]
        busy = [(account, waits) for account, waits in everyone if waits]
        self.active = len(busy)
        self._at_work = sum(
            account.turns[True] > 0 or now - account.drew_at < AT_WORK or any(not job.large for job, _ in waits)
            for account, waits in everyone
        )
        clicking = any(now - began < QUICK_PAGE for began in self._pages)  # a slow page must not hold up the rest
        if clicking and self.crowded and now - self._last_turn < 0.25:
            return None
        share = max(1, self.workers // max(self._at_work if large else 1, self.active, 1))
        ready = [
            (job.served + wait + max(account.earned_at - now, 0), job, account)
            for account, waits in busy
            for job, wait in waits
            if wait is not None and job.large == large and account.turns[large] < share
        ]
        return min(ready, key=lambda entry: entry[0])[1:] if ready else None

    def _keep_working(self, large: bool) -> None:
        while True:
            self._take_turn(large)

    def _take_turn(self, large: bool) -> None:
        look_again = 0.1 if large else 0.02  # paced jobs fall due with the clock
        with self._changed:
            while (chosen := self._choose(large)) is None:
                self._changed.wait(look_again if self.active else 1.0)
            job, account = chosen
            job.running += 1
            account.turns[large] += 1
            job.served = self._last_turn = began = monotonic()
        with _errors_kept_by(job), self._within_share(account) if large else nullcontext():
            job.work()
        with self._changed:
            job.running -= 1
            account.turns[large] -= 1
            job.served = monotonic()
            if not large:
                self._charge(account, began, job.served - began)
            self._changed.notify_all()


def _busy_jobs(owner: Owner) -> list[tuple[Job, float | None]]:
    """Each with its longest wait. A job that fails to answer has failed, and no other with it."""
    found = []
    for job in owner.active_jobs():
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
