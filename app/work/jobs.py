"""Jobs that run once: a sweep, or anything that can be written as a generator."""

from __future__ import annotations

from collections.abc import Iterator
from copy import copy
from time import monotonic
from typing import Generic, TypeVar

from gcn_core import Graph
from gcn_lab.experiments import SLICE_SECONDS, Sweep

from .. import hosting
from .playback import is_large
from .pool import ANSWER, BACKGROUND, POOL, Job

T = TypeVar("T")


class SweepJob(Job):
    def __init__(self, sweep: Sweep, title: str, graph: Graph) -> None:
        """`graph` is the one that its runs are on, or one like it."""
        self.sweep, self.title, self.digest, self.began = sweep, title, graph.digest, monotonic()
        configs = [trial.setup.config for _, trial in sweep.first_seed]
        self.large = any(is_large(graph, config) for config in configs)
        self.parallel = not (self.large and hosting.is_shared())
        self.memory = sweep.memory(graph) * (min(POOL.workers, len(sweep.trials)) if self.parallel else 1)

    def twin(self) -> SweepJob:
        """One that another visitor can cancel. If it is still running, it begins again."""
        twin = copy(self)
        if not self.sweep.done:
            twin.sweep, twin.running = self.sweep.afresh(), 0
            twin.sweep.processes = self.sweep.processes
        return twin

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

    def __init__(self, question: object, source: Iterator[T], large: bool = False, memory: int = 0) -> None:
        self.question, self.large, self.memory = question, large, memory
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
