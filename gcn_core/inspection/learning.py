"""How the network came to its answer: a node over the epochs, and one backward pass."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from ..arithmetic import repeatable
from ..training.evaluation import activations
from ..training.run import Run
from .trace import learner_before


def probabilities_over(run: Run, node_id: str, epochs: Iterable[int]) -> Iterator[np.ndarray]:
    """The node's class probabilities at each of these epochs. Rising epochs replay the run at most once."""
    field, learner = run.task.field(np.array([run.graph.row(node_id)])), run.learner(0)
    for epoch in epochs:
        run.wind(learner, epoch)
        yield activations(learner.network, field).probabilities[0]


@dataclass(frozen=True, eq=False)
class ParameterUpdate:
    """Each array has the parameter's shape."""

    depth: int
    kind: str  # "weight" or "bias"
    before: np.ndarray
    gradient: np.ndarray  # of the loss alone; Adam adds the weight decay
    update: np.ndarray


@dataclass(frozen=True, eq=False)
class Backward:
    at_logits: np.ndarray  # training nodes × classes: (probabilities − one-hot label) / training nodes
    parameters: tuple[ParameterUpdate, ...]


@repeatable()
def backward_pass(run: Run, epoch: int | None = None) -> Backward:
    """The gradients of an epoch's training loss, and the Adam update that followed."""
    learner = learner_before(run, epoch)
    _, gradients = learner.gradients()
    layers = learner.network.layers
    before = copy.deepcopy(layers)
    learner.update()
    updates = (
        ParameterUpdate(depth, kind, old, getattr(gradients[depth], kind), getattr(layers[depth], kind) - old)
        for depth, layer in enumerate(before)
        for kind, old in layer._asdict().items()
        if old is not None
    )
    return Backward(gradients[-1].output, tuple(updates))


def training_nodes_reached(run: Run, node_id: str) -> np.ndarray:
    """The other training nodes whose loss this node's features take part in."""
    node = run.graph.row(node_id)
    reached = np.zeros(run.graph.num_nodes)
    reached[node] = 1
    network = run.learner(0).network
    for depth in range(run.config.layers):
        reached = (run.task.adjacency @ reached > 0) + reached * network.adds_input(depth)
    train = run.graph.split.train
    return train[(reached[train] > 0) & (train != node)]
