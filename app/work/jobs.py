"""Jobs that run once: a sweep, or anything that can be written as a generator."""

from __future__ import annotations

from collections.abc import Iterator
from time import monotonic
from typing import Generic, TypeVar

from gcn_core.experiments import SLICE_SECONDS, Sweep

from .pool import ANSWER, BACKGROUND, Job

T = TypeVar("T")


class SweepJob(Job):
    parallel = True

    def __init__(self, sweep: Sweep, title: str = "") -> None:
        self.sweep, self.title = sweep, title

    @property
    def unfinished(self) -> bool:
        return not self.sweep.done

    def longest_wait(self) -> float | None:
        return BACKGROUND if self.sweep.has_work else None

    def work(self) -> None:
        self.sweep.work()
        self.error = self.error or self.sweep.error


class Collector(Job, Generic[T]):
    """Gathers what an iterator yields. `question` says what it answers, so that a page can tell if it is stale."""

    def __init__(self, question: object, source: Iterator[T]) -> None:
        self.question = question
        self.items: list[T] = []
        self._source: Iterator[T] | None = source

    @property
    def unfinished(self) -> bool:
        return self._source is not None

    def longest_wait(self) -> float:
        return ANSWER

    def work(self) -> None:
        pause = monotonic() + SLICE_SECONDS
        for item in self._source or ():
            self.items.append(item)
            if monotonic() > pause:
                return
        self._source = None

    @property
    def latest(self) -> T | None:
        return self.items[-1] if self.items else None
