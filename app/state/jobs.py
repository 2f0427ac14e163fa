"""A visitor's sweeps, lessons and answers that are being worked out, or have been: one of each kind."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import nullcontext
from typing import TypeVar

from gcn_core import Graph, InputError
from gcn_lab.experiments import Sweep

from ..work.jobs import Collector, SweepJob
from ..work.pool import POOL, Job
from .registry import REGISTRY, Guest, Holdings, sweep_processes

T = TypeVar("T")


class Jobs:
    def __init__(self, owner: Guest) -> None:
        self._owner = owner
        self._by_kind: dict[str, Job] = {}  # it is replaced and never changed, because the pool may be reading it

    def __iter__(self) -> Iterator[Job]:
        return iter(self._by_kind.values())

    def sweeps(self) -> dict[str, SweepJob]:
        return {kind: job for kind, job in self._by_kind.items() if isinstance(job, SweepJob)}

    def ask(
        self, kind: str, question: object, source: Callable[[], Iterator[T]], large: bool = False, memory: int = 0
    ) -> Collector[T]:
        """Have the pool work something out, unless it already has. A new question drops the last of its kind."""
        job = self._by_kind.get(kind)
        if not isinstance(job, Collector) or job.question != question:
            with REGISTRY.reserving(self._owner, memory, "This") if memory else nullcontext():
                job = Collector(question, source(), large, memory)
                self.assign(kind, job)
        if job.error:  # say so, and try again when next asked
            self._by_kind = {other: kept for other, kept in self._by_kind.items() if other != kind}
            raise InputError(job.error)
        return job

    def start_sweep(self, kind: str, sweep: Sweep, title: str, graph: Graph) -> SweepJob:
        sweep.processes = sweep_processes()
        job = SweepJob(sweep, title, graph)
        with REGISTRY.reserving(self._owner, job.memory, "This sweep"):
            self.assign(kind, job)
        return job

    def assign(self, kind: str, job: Job) -> None:
        self._by_kind = self._by_kind | {kind: job}
        POOL.serve(self._owner)

    def holdings(self) -> Holdings:
        return {job: job.memory for job in self if job.busy or isinstance(job, Collector)}

    def pack_away(self) -> None:
        """Let go of what a page can ask for again."""
        self._by_kind = {**self.sweeps()}

    def forget(self, digests: set[str]) -> None:
        """All that may hold on to these graphs."""
        self._by_kind = {kind: job for kind, job in self.sweeps().items() if job.digest not in digests}

    def twin(self, owner: Guest) -> Jobs:
        twin = Jobs(owner)
        twin._by_kind = {kind: job.twin() for kind, job in self.sweeps().items()}
        return twin
