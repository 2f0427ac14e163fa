"""One run of an experiment, and the numbers taken from it."""

from __future__ import annotations

from collections.abc import Callable, Generator
from dataclasses import dataclass
from time import monotonic
from typing import NamedTuple

import numpy as np

from ..arithmetic import repeatable
from ..data.graph import Graph
from ..maps.affinities import nearest
from ..maps.projection import components
from ..training.evaluation import Activations, summarise
from ..training.learner import score
from ..training.run import Run
from ..training.trainer import Trainer
from .baselines import label_propagation
from .setup import Setup

Measures = dict[str, float]
METHODS = ("trained", "untrained", "label_propagation")
SLICE_SECONDS = 0.1


def similarity(run: Run, seen: Activations) -> float:
    """The mean cosine between two nodes' hidden embeddings. At 1 they cannot be told apart."""
    lengths = np.linalg.norm(seen.hidden, axis=1)
    directions = seen.hidden[lengths > 0] / lengths[lengths > 0, None]
    return float((directions.mean(axis=0) ** 2).sum()) if len(directions) else 1.0


def grouping(run: Run, seen: Activations) -> float:
    """The share of labelled nodes whose nearest other node, by hidden embedding, has the same class."""
    known = run.graph.labels >= 0
    labels, (neighbours, _) = run.graph.labels[known], nearest(components(seen.hidden[known]), 1)
    return float(np.mean(labels[neighbours[:, 0]] == labels))


@repeatable()
def first_gradient(run: Run, seen: Activations) -> float:
    """The length of the loss's gradient at the first layer's weights, before any training."""
    return float(np.linalg.norm(run.learner(0).gradients()[1][0].weight))


class Measure(NamedTuple):
    label: str
    format: str
    extra: Callable[[Run, Activations], float] | None = None  # for those that are taken only on request


MEASURES = {
    "train_accuracy": Measure("Training accuracy", ".1%"),
    "val_accuracy": Measure("Validation accuracy", ".1%"),
    "test_accuracy": Measure("Test accuracy", ".1%"),
    "macro_f1": Measure("Test macro-F1", ".1%"),
    "majority_accuracy": Measure("Guessing the commonest class", ".1%"),
    "val_loss": Measure("Validation loss", ".2f"),
    "similarity": Measure("Similarity of embeddings", ".2f", similarity),
    "grouping": Measure("Nearest node has the same class", ".0%", grouping),
    "first_gradient": Measure("Gradient at the first layer", ".2g", first_gradient),
}


@dataclass(frozen=True)
class Trial:
    setup: Setup
    method: str = "trained"  # one of METHODS
    extras: tuple[str, ...] = ()  # names in MEASURES

    def in_slices(self) -> Generator[None, None, Measures]:
        """Carry it out, pausing every tenth of a second so that other work can have a turn."""
        graph = self.setup.graph()
        if self.method == "label_propagation":
            predictions, measures = label_propagation(graph), {}
        else:
            run = yield from self._train(graph, validate=False)  # validating every epoch would take a third of the time
            seen, val = run.activations(), graph.split.val
            if run.diverged or not np.isfinite(seen.logits).all():  # validation may have seen the overflow sooner
                run = yield from self._train(graph, validate=True)
                seen = run.activations()
            predictions = seen.predictions
            val_loss = score(seen.logits[val], graph.labels[val], run.task.loss_weights(val)).loss
            measures = {"val_loss": val_loss, "last_epoch": run.epochs}
            measures["diverged"] = run.diverged
            measures |= {name: extra(run, seen) for name in self.extras if (extra := MEASURES[name].extra)}
        parts = {part: summarise(graph, predictions, nodes) for part, nodes in vars(graph.split).items()}
        scores = {f"{part}_accuracy": summary.accuracy for part, summary in parts.items()}
        scores |= {"macro_f1": parts["test"].macro_f1, "majority_accuracy": parts["test"].majority_accuracy}
        return scores | measures

    def _train(self, graph: Graph, validate: bool) -> Generator[None, None, Run]:
        trainer, pause = Trainer(graph, self.setup.config, validate=validate), monotonic() + SLICE_SECONDS
        while self.method == "trained" and not trainer.finished:
            trainer.step(5)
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
        trainer = Trainer(self.setup.graph(), self.setup.config)
        trainer.step(trainer.config.epochs * (self.method == "trained"))
        return trainer.run
