"""The numbers that are taken from a trial."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..data.graph import Graph
from ..fast.threads import repeatable
from ..inspection import backward_pass
from ..run import Run
from ..runs import Activations, summarise
from ..trainer import Trainer


def scores(graph: Graph, predictions: np.ndarray) -> dict[str, float]:
    sets = {name: summarise(graph, predictions, nodes) for name, nodes in vars(graph.split).items()}
    accuracies = {f"{name}_accuracy": summary.accuracy for name, summary in sets.items()}
    return accuracies | {"macro_f1": sets["test"].macro_f1, "majority_accuracy": sets["test"].majority_accuracy}


def overflowed(run: Run, found: Activations) -> bool:
    return run.diverged or not np.isfinite(found.logits).all()


def run_measures(run: Run, found: Activations, extras: Sequence[str]) -> dict[str, float]:
    with repeatable():
        val_loss = run.learner().validate().loss
    ending = {"val_loss": val_loss, "last_epoch": run.epochs, "diverged": run.diverged}
    return (
        scores(run.graph, found.predictions)
        | ending
        | {name: EXTRAS[name](run, found) for name in extras if name in EXTRAS}
    )


def similarity(run: Run, found: Activations) -> float:
    """The mean cosine between two nodes' hidden embeddings. At 1 they cannot be told apart."""
    lengths = np.linalg.norm(found.hidden, axis=1)
    directions = found.hidden[lengths > 0] / lengths[lengths > 0, None]
    return float((directions.mean(axis=0) ** 2).sum()) if len(directions) else 1.0


def grouping(run: Run, found: Activations) -> float:
    """The share of labelled nodes whose nearest other node, by hidden embedding, has the same class."""
    from ..maps.affinities import nearest  # compiled code that no other measure needs
    from ..maps.projection import components

    known = run.graph.labels >= 0
    labels, (neighbours, _) = run.graph.labels[known], nearest(components(found.hidden[known]), 1)
    return float(np.mean(labels[neighbours[:, 0]] == labels))


def first_gradient(run: Run, found: Activations) -> float:
    """The length of the loss's gradient at the first layer's weights, before any training."""
    trainer = Trainer(run.graph, run.config, validate=False)
    trainer.step()
    return (
        float(np.linalg.norm(next(iter(backward_pass(trainer.run).parameters.values())).gradient))
        if trainer.epoch
        else np.nan
    )


EXTRAS = {measure.__name__: measure for measure in (similarity, grouping, first_gradient)}
