"""All that one browser tab has chosen and made. It carries across pages, and no other tab can reach it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np
import psutil

from gcn_core import Config, Graph, InputError, Run, Trainer
from gcn_core.experiments import Setup
from gcn_core.inspection.what_if import Edit
from gcn_core.runs import check_memory

from . import door
from .upload import Upload
from .work.experiment import Experiment
from .work.jobs import Collector
from .work.pool import POOL, Job

MAX_KEPT = 12
MAX_OWN = 4
KEPT_RUN_BYTES = 24 * 2**20
T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class KeptRun:
    number: int
    serial: int  # of the experiment that made it
    setup: Setup
    run: Run


@dataclass(frozen=True, eq=False)
class Highlight:
    rows: np.ndarray
    title: str


class Visitor:
    def __init__(self) -> None:
        self.away = False
        self.setup = Setup()  # what the controls say; the experiment's set-up may be older
        self.experiment = Experiment(self.setup, Trainer(self.setup.graph()))
        self.own: list[Setup] = []  # one for each graph that was uploaded
        self.upload: Upload | None = None  # the files on the Data page
        self.uploads: dict[Graph, Upload] = {}  # those of `own`, so that they can be read another way
        self.node: str | None = None
        self.highlight: Highlight | None = None
        self.edits: list[Edit] = []
        self.kept: list[KeptRun] = []
        self.errands: dict[str, Job] = {}  # sweeps, lessons and answers being worked out, one of each kind
        self.choices: dict[str, Any] = {}  # the pages' own controls
        self.problems: list[str] = []  # shown once, at the top of the page

    def jobs(self) -> list[Job]:
        return [] if self.away else [*self.experiment.jobs(), *self.errands.values()]

    @property
    def mismatch(self) -> list[str]:
        """The settings that no longer match the run on screen."""
        wanted, shown = self.setup.config.values(), self.experiment.setup.config.values()
        return [name for name in wanted if wanted[name] != shown[name]]

    def change(self, changes: Mapping[str, Any]) -> None:
        self.adopt(self.setup.changed(changes))

    def adopt(self, setup: Setup) -> None:
        """Take new settings. A trained run stays on screen, unless the graph or the split has changed."""
        shown, playback = self.experiment.setup, self.experiment.playback
        if setup.data != shown.data or self.experiment.untouched:
            self.start(setup)
            return
        if replace(setup.config, epochs=shown.config.epochs) == shown.config:
            self.keep()
            playback.extend(setup.config.epochs)
        self.setup = setup

    def start(self, setup: Setup, run: Run | None = None, replacing: Graph | None = None) -> None:
        """Put an untrained network on screen, or a run made earlier. If that is refused, nothing changes."""
        same_data = setup.data == self.experiment.setup.data
        graph = run.graph if run else self.experiment.graph if same_data else setup.graph()
        check_room(graph, setup.config)
        experiment = Experiment(setup, Trainer.resume(run) if run else Trainer(graph, setup.config))
        experiment.playback.set_speed(self.experiment.playback.speed)
        self.keep()
        if graph.node_ids is not self.experiment.graph.node_ids:
            self.node = None
        self.setup, self.experiment, self.highlight, self.edits = setup, experiment, None, []
        if isinstance(setup.source, Graph):
            self.own = [*(own for own in self.own if own.source not in (setup.source, replacing)), setup][-MAX_OWN:]
            self.uploads = {
                graph: self.uploads[graph] for graph in self.uploads.keys() & {own.source for own in self.own}
            }

    def keep(self) -> None:
        """Put the run on screen on the Compare page, if it is finished."""
        experiment, run = self.experiment, self.experiment.playback.run
        if not experiment.playback.complete or any(
            kept.setup == experiment.setup and kept.run.epochs == run.epochs for kept in self.kept
        ):
            return
        number = self.kept[-1].number + 1 if self.kept else 1
        others = [kept for kept in self.kept if kept.serial != experiment.serial]  # a run trained further stays one run
        number -= len(others) < len(self.kept)
        kept = KeptRun(number, experiment.serial, experiment.setup, run.thinned(KEPT_RUN_BYTES))
        self.kept = [*others, kept][-MAX_KEPT:]

    def ask(self, kind: str, question: object, source: Callable[[], Iterator[T]]) -> Collector[T]:
        """Have the pool work something out, unless it already has. A new question drops the last of its kind."""
        job = self.errands.get(kind)
        if not isinstance(job, Collector) or job.question != question:
            self.assign(kind, job := Collector(question, source()))
        if job.error:  # say so, and try again when next asked
            self.errands = {other: errand for other, errand in self.errands.items() if other != kind}
            raise InputError(job.error)
        return job

    def assign(self, kind: str, job: Job) -> None:
        self.errands = self.errands | {kind: job}  # a new dictionary, because the pool may be reading the old one
        POOL.serve(self)


def check_room(graph: Graph, config: Config) -> None:
    """In a classroom, no one visitor may take more than an eighth of the memory."""
    if door.join_code():
        memory = psutil.virtual_memory()
        check_memory(graph, config, min(memory.available, memory.total // 8))
