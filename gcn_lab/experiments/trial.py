"""One run of an experiment. torch is imported only when it is carried out, so that worker processes start first."""

from __future__ import annotations

from collections.abc import Generator
from dataclasses import dataclass, replace
from itertools import pairwise
from time import monotonic
from typing import TYPE_CHECKING, Any

from gcn_core.data.graph import Graph, Split

from ..replay.config import Config
from .setup import Setup

if TYPE_CHECKING:
    from ..runs.run import Run

Measures = dict[str, Any]  # numbers, a few arrays, and a network's "settings" in effect
FILTERS = ("low_pass", "high_pass", "unfiltered")  # a linear classifier, on features that are filtered once a layer
NETWORKS = ("trained", "untrained")
METHODS = (*NETWORKS, "label_propagation", *FILTERS)
SLICE_SECONDS = 0.1
LAYER_OVERHEAD = 10**6  # the multiplications that fit in the time Python spends on a layer


def epoch_cost(graph: Graph, config: Config) -> int:
    """About how many multiplications a forward pass over the whole graph takes."""
    _, *outputs = config.widths(graph)
    dense = graph.num_nodes * sum(fan_in * fan_out for fan_in, fan_out in pairwise(outputs))
    features = graph.num_nodes * graph.num_features if config.model else graph.features.nnz
    sparse = features * outputs[0] + (graph.adjacency.nnz + graph.num_nodes) * sum(outputs)
    return (sparse + dense + LAYER_OVERHEAD * config.layers) * (1 if config.conv == "gcn" else 2)


@dataclass(frozen=True)
class Trial:
    setup: Setup
    method: str = "trained"  # one of METHODS
    extras: tuple[str, ...] = ()  # those of `measures.EXTRAS` that are among these are taken too
    fold: Split | None = None  # in place of the graph's split. The result is then what its test nodes were given.

    def in_slices(self) -> Generator[None, None, Measures]:
        """Carry it out, pausing every tenth of a second so that other work can have a turn."""
        from .baselines import label_propagation, on_filtered_features
        from .measures import guesses, overflowed, run_measures, scores

        graph = self.setup.graph()
        graph = replace(graph, split=self.fold) if self.fold else graph
        if self.method == "label_propagation":
            predictions = label_propagation(graph)
            return {"predictions": predictions[graph.split.test]} if self.fold else scores(graph, predictions)
        if self.method in FILTERS:
            predictions, roughness = on_filtered_features(graph, self.setup.config, self.method)
            return scores(graph, predictions) | {"roughness": roughness}
        validate = "history" in self.extras  # validating every epoch takes a third of the time
        run = yield from self._train(graph, validate)
        found = run.activations()
        if overflowed(run, found) and not validate:  # validation may have seen it sooner
            run = yield from self._train(graph, validate=True)
            found = run.activations()
        if self.fold:
            return guesses(run, found)
        return run_measures(run, found, self.extras) | {"settings": self.setup.in_effect(run.recipe)}

    def _train(self, graph: Graph, validate: bool) -> Generator[None, None, Run]:
        from ..runs.trainer import Trainer

        trainer, pause = Trainer(graph, self.setup.config, validate=validate), monotonic() + SLICE_SECONDS
        epochs = min(max(10**8 // epoch_cost(graph, trainer.config), 1), 20)  # between looks at the clock
        while self.method == "trained" and not trainer.finished:
            trainer.step(epochs)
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
        from ..runs.trainer import Trainer

        trainer = Trainer(self.setup.graph(), self.setup.config)
        if self.method == "trained":
            trainer.step(trainer.config.epochs)
        return trainer.run
