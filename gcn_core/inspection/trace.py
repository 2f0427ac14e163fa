"""Every intermediate value behind one node's prediction."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from ..arithmetic import repeatable
from ..data.graph import UNLABELLED
from ..dropout import SeededDropout
from ..errors import InputError
from ..model import LayerPass, Matrix, Network
from ..sparse import Field, Sparse
from ..training.evaluation import log_softmax
from ..training.learner import Learner
from ..training.run import Run


@dataclass(frozen=True, eq=False)
class LayerTrace:
    """One layer, seen from one node. Its sources are the node itself, then its neighbours."""

    sources: np.ndarray  # graph rows
    coefficients: np.ndarray  # Â[node, sources]
    input: np.ndarray  # (in,) the node's own input
    mask: np.ndarray  # (in,) 0 or 1 / (1 − p) under dropout, otherwise 1
    dropped: sp.csr_matrix  # sources × in, after dropout
    weight: np.ndarray  # in × out
    support: np.ndarray  # sources × out
    aggregate: np.ndarray  # (out,)
    bias: np.ndarray  # (out,), zeros if the layer has none
    biased: np.ndarray  # (out,)
    activated: np.ndarray  # (out,)
    output: np.ndarray  # (out,)
    residual: bool
    dropout: float  # the rate that training applies to this layer's input

    @property
    def messages(self) -> np.ndarray:
        """sources × out: the rows that add up to the aggregate."""
        return self.coefficients[:, None] * self.support


@dataclass(frozen=True, eq=False)
class Trace:
    node: int  # graph row
    epoch: int
    training: bool
    layers: tuple[LayerTrace, ...]
    log_probabilities: np.ndarray
    loss: float | None  # −log p(true class); None for an unlabelled node

    @property
    def logits(self) -> np.ndarray:
        return self.layers[-1].output

    @property
    def probabilities(self) -> np.ndarray:
        return np.exp(self.log_probabilities)

    @property
    def prediction(self) -> int:
        return int(self.logits.argmax())


def learner_before(run: Run, epoch: int | None) -> Learner:
    """The learner that is about to make this epoch's update."""
    epoch = run.check_epoch(epoch)
    if epoch == 0:
        raise InputError("Epoch 0 is the untrained model, so it has no training pass. Choose a later epoch.")
    return run.learner(epoch - 1)


@repeatable()
def recorded_pass(run: Run, field: Field, epoch: int | None, training: bool) -> tuple[Network, list[LayerPass]]:
    """The evaluation pass after an epoch's update, or the training pass that made it."""
    if training:
        learner = learner_before(run, epoch)
        return learner.network, learner.training_pass(field)
    network = run.learner(epoch).network
    return network, list(network.forward(field.features, field.adjacencies))


def trace(run: Run, node_id: str, epoch: int | None = None, *, training: bool = False) -> Trace:
    node, epoch = run.graph.row(node_id), run.check_epoch(epoch)
    field = run.task.field(np.array([node]))
    network, passes = recorded_pass(run, field, epoch, training)
    dropout = SeededDropout(run.config.seed, epoch, field.nodes)
    own_row = field.adjacencies[-1].scipy().toarray()[0]  # a field starts with the node and its neighbours
    count = len(own_row)

    def layer_trace(depth: int, layer: LayerPass) -> LayerTrace:
        weight, bias = network.layers[depth]
        return LayerTrace(
            sources=field.nodes[:count],
            coefficients=own_row,
            input=first_rows(layer.input, 1).toarray()[0],
            mask=dropout.mask(depth, network.rate(depth) * training, 1, len(weight))[0],
            dropped=first_rows(layer.dropped, count),
            weight=weight,
            support=layer.support[:count],
            aggregate=layer.aggregate[0],
            bias=np.zeros_like(weight[0]) if bias is None else bias,
            biased=layer.biased[0],
            activated=layer.activated[0],
            output=layer.output[0],
            residual=network.adds_input(depth),
            dropout=network.rate(depth),
        )

    log_probabilities = log_softmax(passes[-1].output[0])
    label = run.graph.labels[node]
    loss = None if label == UNLABELLED else abs(float(log_probabilities[label]))
    layers = tuple(layer_trace(depth, layer) for depth, layer in enumerate(passes))
    return Trace(node, epoch, training, layers, log_probabilities, loss)


def first_rows(matrix: Matrix, count: int) -> sp.csr_matrix:
    return matrix.scipy()[:count] if isinstance(matrix, Sparse) else sp.csr_matrix(matrix[:count])
