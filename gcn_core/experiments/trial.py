"""One run of an experiment. torch is imported only when it is carried out, so that worker processes start first."""

from __future__ import annotations

from collections.abc import Generator
from dataclasses import dataclass
from time import monotonic
from typing import TYPE_CHECKING

from ..data.graph import Graph
from .setup import Setup

if TYPE_CHECKING:
    from ..run import Run

Measures = dict[str, float]
METHODS = ("trained", "untrained", "label_propagation")
SLICE_SECONDS = 0.1


@dataclass(frozen=True)
class Trial:
    setup: Setup
    method: str = "trained"  # one of METHODS
    extras: tuple[str, ...] = ()  # those of `measures.EXTRAS` that are among these are taken too

    def in_slices(self) -> Generator[None, None, Measures]:
        """Carry it out, pausing every tenth of a second so that other work can have a turn."""
        from .baselines import label_propagation
        from .measures import overflowed, run_measures, scores

        graph = self.setup.graph()
        if self.method == "label_propagation":
            return scores(graph, label_propagation(graph))
        run = yield from self._train(graph, validate=False)  # validating every epoch would take a third of the time
        found = run.activations()
        if overflowed(run, found):  # validation may have seen it sooner
            run = yield from self._train(graph, validate=True)
            found = run.activations()
        return run_measures(run, found, self.extras)

    def _train(self, graph: Graph, validate: bool) -> Generator[None, None, Run]:
        from ..trainer import Trainer

        trainer, pause = Trainer(graph, self.setup.config, validate=validate), monotonic() + SLICE_SECONDS
        while self.method == "trained" and not trainer.finished:
            trainer.step(20 if graph.num_nodes < 10_000 and trainer.config.hidden <= 128 else 2)
            if monotonic() > pause:
                yield
                pause = monotonic() + SLICE_SECONDS
        return trainer.run

    def measure(self) -> Measures:
        slices = self.in_slices()
        while True:
            try:
                next(slices)
            except StopIteration as end:
                return end.value

    def run(self) -> Run:
        """The whole run, with its history."""
        from ..trainer import Trainer

        trainer = Trainer(self.setup.graph(), self.setup.config)
        if self.method == "trained":
            trainer.step(trainer.config.epochs)
        return trainer.run
