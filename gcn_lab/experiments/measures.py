"""The numbers that are taken from a trial."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy.sparse as sp

from gcn_core.data.graph import Graph
from gcn_core.scores import summarise

from ..inspection import attention, backward_pass
from ..replay.evaluation import Activations
from ..runs.run import Run
from ..runs.trainer import Trainer
from ..system.threads import repeatable


def scores(graph: Graph, predictions: np.ndarray) -> dict[str, float]:
    sets = {name: summarise(graph, predictions, nodes) for name, nodes in vars(graph.split).items()}
    accuracies = {f"{name}_accuracy": summary.accuracy for name, summary in sets.items()}
    return accuracies | {"macro_f1": sets["test"].macro_f1, "majority_accuracy": sets["test"].majority_accuracy}


def overflowed(run: Run, found: Activations) -> bool:
    return run.diverged or not np.isfinite(found.logits).all()


def run_measures(run: Run, found: Activations, extras: Sequence[str]) -> dict[str, Any]:
    with repeatable():
        val_loss = run.learner().validate().loss
    ending = {"val_loss": val_loss, "last_epoch": run.epochs, "diverged": run.diverged}
    return (
        scores(run.graph, found.predictions)
        | ending
        | {name: EXTRAS[name](run, found) for name in extras if name in EXTRAS}
    )


def guesses(run: Run, found: Activations) -> dict[str, Any]:
    """For each test node: its prediction, that class's probability, and the probability of its own label."""
    rows = run.graph.split.test
    return {
        "predictions": found.predictions[rows],
        "confidence": np.nan_to_num(found.confidence[rows]),
        "of_label": np.nan_to_num(found.probabilities[rows, run.graph.labels[rows]]),
        "diverged": run.diverged,
    }


def history(run: Run, found: Activations) -> np.ndarray:
    """4 × epochs, in the order of `Scores`."""
    return np.array(run.scores)


def similarity(run: Run, found: Activations) -> float:
    """The mean cosine between two nodes' hidden embeddings. At 1 they cannot be told apart."""
    if not found.hidden.size:
        return np.nan
    lengths = np.linalg.norm(found.hidden, axis=1)
    directions = found.hidden[lengths > 0] / lengths[lengths > 0, None]
    return float((directions.mean(axis=0) ** 2).sum()) if len(directions) else 1.0


def grouping(run: Run, found: Activations) -> float:
    """The share of labelled nodes whose nearest other node, by hidden embedding, has the same class."""
    from ..embedding.affinities import nearest  # compiled code that no other measure needs
    from ..embedding.projection import components

    if not found.hidden.size:
        return np.nan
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


def _first_weights(run: Run) -> list[sp.csr_matrix]:
    """What the first layer weighs each neighbour by: Â, or each head's attention."""
    layers = attention(run)
    return [layers[0].matrix(head) for head in range(layers[0].values.shape[1])] if layers else [run.task.adjacency]


def unevenness(run: Run, found: Activations) -> float:
    """The mean share of a node's weight that would have to move for all that it hears to count alike."""
    moved = []
    for weights in _first_weights(run):
        sizes = np.diff(weights.indptr)
        totals = np.repeat(np.ravel(weights.sum(axis=1)), sizes)
        moved.append(np.abs(weights.data / totals - 1 / np.repeat(sizes, sizes)).sum() / 2 / max((sizes > 0).sum(), 1))
    return float(np.mean(moved))


def own_class_weight(run: Run, found: Activations) -> float:
    """Of the weight that the first layer gives a node's neighbours, the mean share that goes to its own class."""
    first, *others = _first_weights(run)
    labels, weights = run.graph.labels, sum(others, first).tocoo()
    counts = (weights.row != weights.col) & (labels[weights.row] >= 0) & (labels[weights.col] >= 0)
    own, every = (
        np.bincount(weights.row[edges], weights.data[edges], len(labels))
        for edges in (counts & (labels[weights.row] == labels[weights.col]), counts)
    )
    return float(np.mean(own[every > 0] / every[every > 0])) if every.any() else np.nan


def told_apart(run: Run, found: Activations) -> float:
    """How many different outputs the training nodes get."""
    logits, distinct = found.logits[run.graph.split.train], 0
    while len(logits):  # rounding could part two that differ only by the order of a sum
        logits, distinct = logits[~np.isclose(logits, logits[0], 1e-5, 1e-6, equal_nan=True).all(axis=1)], distinct + 1
    return distinct


EXTRAS = {
    measure.__name__: measure
    for measure in (similarity, grouping, first_gradient, unevenness, own_class_weight, told_apart, history)
}
