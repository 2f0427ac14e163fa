"""A logit split exactly into its sources.

With the ReLU pattern held fixed the network is linear, so any value's share of a logit is that value times
the logit's gradient with respect to it. Attention, and the factor by which ELU scales each value, are held fixed too.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor
from torch.autograd.graph import get_gradient_edge

from gcn_core.errors import InputError

from ..fast.edge_functions import largest_among_neighbours, pattern_of
from ..fast.receptive_fields import ReceptiveField
from ..fast.sparse import Sparse
from ..replay.evaluation import Taps
from ..replay.recorder import Call, Kind, Recorder
from ..replay.replay import Replay
from ..system.threads import repeatable
from .steps import as_matrix

_PIECEWISE_LINEAR = ("relu", "leaky_relu", "abs", "elu")  # the last, once its gains are held fixed


@dataclass(frozen=True, eq=False)
class Explanation:
    """logit = by_node.sum() + bias = by_feature.sum() + bias = by_unit.sum() + output_bias."""

    target: str  # the class explained
    against: str | None  # if given, every figure is the target's less this class's
    logit: float
    by_node: np.ndarray  # (nodes,) zero outside the receptive field
    by_feature: np.ndarray  # (features,)
    bias: float  # all layers' biases
    by_unit: np.ndarray  # (hidden,) the last hidden layer, whose units already hold the earlier biases
    output_bias: float
    own_features: np.ndarray  # (features,) the part of `by_feature` that comes from the node's own row
    held_fixed: tuple[str, ...] = ()  # "attention" and "elu", where the model has them
    remainder: float = 0.0  # of a user's own model: what gradient × input and the biases leave unexplained


@repeatable()
def explain(
    run: Replay, node_id: str, epoch: int | None = None, *, target: str | None = None, against: str | None = None
) -> Explanation:
    graph, node = run.graph, np.array([run.graph.row(node_id)])
    for name in (target, against):
        if name is not None and name not in graph.class_names:
            raise InputError(f"{graph.name} has no class {name!r:.60}. It has {', '.join(graph.class_names[:20])}.")
    field, model = run.task.field(node), run.learner(epoch).model.eval()
    own = run.config.model
    if not isinstance(field.x, Tensor):
        model.double()  # so that thousands of terms still add up
    elif not field.x.is_sparse:
        field = replace(field, x=field.x.detach().requires_grad_())
    recorder = Recorder(model, field, linear=not own)
    recorder.record()
    place = field.places(node)[0]
    logits = recorder.logits.output[place]
    target = graph.class_names[logits.argmax()] if target is None else target
    logit = logits @ logits.new_tensor([(name == target) - (name == against) for name in graph.class_names])
    if isinstance(field.x, Tensor) and field.x.requires_grad:
        recorder.calls[0].edge = get_gradient_edge(field.x)
    slopes = _slopes(logit, recorder.calls)

    by_node, by_feature = np.zeros(graph.num_nodes), np.zeros(len(run.task.feature_names))
    own_features = np.zeros(len(by_feature))
    for shares in _input_shares(field, place, recorder.calls[0], slopes):
        by_node[field.nodes[: len(shares.by_row)]] += shares.by_row
        by_feature += shares.by_column
        own_features += shares.own_row
    biases = {}
    for call, slope in slopes.items():
        if (bias := call.parameter if call.kind == Kind.BIAS else call.bias) is not None:
            biases[call] = float(as_matrix(bias) @ slope.sum(axis=0))
    if own:
        hidden = recorder.hidden
        last = recorder.calls[recorder.calls.index(hidden) + 1 :] if hidden else recorder.calls
    else:
        last = [call for call in recorder.calls if f"{call.module}.".startswith(f"layers.{len(model.layers) - 1}.")]
        hidden = last[0].operands[0] if len(model.layers) > 1 else None
    by_unit = (as_matrix(hidden.output) * slopes[hidden]).sum(axis=0) if hidden and hidden in slopes else np.empty(0)
    found = Explanation(
        target,
        against,
        logit.item(),
        by_node,
        by_feature,
        sum(biases.values()),
        by_unit,
        sum(bias for call, bias in biases.items() if call in last),
        own_features,
        tuple(sorted(recorder.held_fixed)),
    )
    if own:
        return replace(found, remainder=found.logit - by_node.sum() - found.bias)
    _require_exact(found, recorder.calls)
    return found


def _slopes(result: Tensor, calls: list[Call]) -> dict[Call, np.ndarray]:
    """The result's gradient at the output of each call that it depends on."""
    edges = {call: call.edge for call in calls if call.edge}
    gradients = torch.autograd.grad(result, list(edges.values()), allow_unused=True)
    return {call: slope.numpy() for call, slope in zip(edges, gradients, strict=True) if slope is not None}


class _Shares(NamedTuple):
    """Sums of the matrix x ⊙ gradient, which has a row for each node of a field. It may be too large to make."""

    by_row: np.ndarray
    by_column: np.ndarray
    own_row: np.ndarray

    @classmethod
    def of(cls, matrix: np.ndarray | sp.csr_matrix, place: int) -> _Shares:
        by_row, by_column = np.ravel(matrix.sum(axis=1)), np.ravel(matrix.sum(axis=0, dtype=float))
        return cls(by_row, by_column, _dense_row(matrix, place))


def _dense_row(matrix: np.ndarray | sp.csr_matrix, place: int) -> np.ndarray:
    return sp.csr_matrix(matrix[[place]]).toarray()[0]


def _input_shares(field: ReceptiveField, place: int, x: Call, slopes: dict[Call, np.ndarray]) -> Iterator[_Shares]:
    """For each way by which x reaches the logit. `place` is the explained node's row."""
    features = as_matrix(x.output)
    if x in slopes:  # x is an ordinary tensor, so autograd has its gradient
        yield _Shares.of(features * slopes[x], place)
        return
    for call, slope in slopes.items():
        if call.kind != Kind.PRODUCT or call.parameter is None:
            continue
        read, weight = call.operands[0], as_matrix(call.parameter)
        if read.output is x.output:
            by_row = (as_matrix(call.output) * slope).sum(axis=1)
            by_column = (weight * (features[: len(slope)].T @ slope)).sum(axis=1)
            yield _Shares(by_row, by_column, _dense_row(features, place) * (weight @ slope[place]))
        elif read.kind == Kind.MAX and read.operands[0].output is x.output:
            yield _Shares.of(_through_maximum(field, sp.csr_matrix(features), slope, weight), place)


def _through_maximum(
    field: ReceptiveField, features: sp.csr_matrix, slope: np.ndarray, weight: np.ndarray
) -> sp.csr_matrix:
    """Each maximum is the value of one neighbour, which gets all of its share."""
    _, adjacency = field.arguments()
    largest, winners = largest_among_neighbours(pattern_of(adjacency), Sparse.of(features))
    entries = largest.tocoo()
    shares = entries.data * _at_entries(slope, weight, entries)
    return sp.csr_matrix((shares, (winners, entries.col)), features.shape)


def _at_entries(slope: np.ndarray, weight: np.ndarray, entries: sp.coo_matrix) -> np.ndarray:
    """`slope @ weight.T` at these entries alone, a batch at a time."""
    gradients = np.zeros(entries.nnz)
    batch = 2**18 // slope.shape[1]
    for start in range(0, entries.nnz, batch):
        part = slice(start, start + batch)
        gradients[part] = np.einsum("ij,ij->i", slope[entries.row[part]], weight[entries.col[part]])
    return gradients


def _require_exact(found: Explanation, calls: list[Call]) -> None:
    for call in calls:
        if call.kind == Kind.ELEMENTWISE and call.function not in _PIECEWISE_LINEAR:
            raise InputError(
                f"{call.function} is curved, so a logit does not split exactly into contributions. "
                "Train with ReLU or no activation to see the breakdown."
            )
    for shares, bias in (found.by_node, found.bias), (found.by_unit, found.output_bias):
        if shares.size and abs(shares.sum() + bias - found.logit) > 1e-4 * (1 + np.abs(shares).sum() + abs(bias)):
            raise InputError(
                "The contributions do not add up to this model's logit, so they are not shown. They follow products "
                "with a weight, sums over neighbours, added biases and ReLU, all by way of the last layer."
            )


@dataclass(frozen=True, eq=False)
class UnitProfile:
    """What one unit of the last hidden layer responds to."""

    values: np.ndarray  # (nodes,)
    feature_weights: np.ndarray  # (features,) its column of W₁; in a deeper network, the mean effective weight
    class_means: np.ndarray  # (classes,)

    @property
    def dead(self) -> bool:
        return not self.values.any()


@repeatable()
def unit_profile(run: Replay, unit: int, epoch: int | None = None) -> UnitProfile:
    if run.config.model:
        raise InputError("A unit's profile needs to know the model's layers, so it is for the built-in models only.")
    model, labels = run.learner(epoch).model.eval(), run.graph.labels
    first, taps = model.layers[0], Taps(model)
    outputs: list[Tensor] = []
    with (
        first.register_forward_hook(lambda *call: outputs.append(call[-1])),
        torch.set_grad_enabled(len(model.layers) > 2),
    ):
        taps.forward(*run.task.whole_field.arguments())
    assert taps.hidden is not None
    values, through_first = as_matrix(taps.hidden)[:, unit].copy(), np.arange(outputs[0].shape[1]) == unit
    if len(model.layers) > 2:
        through_first = torch.autograd.grad(taps.hidden[:, unit].mean(), outputs)[0].sum(dim=0).numpy()
    known, classes = labels >= 0, run.graph.num_classes
    totals, counts = (
        np.bincount(labels[known], values[known], classes),
        np.bincount(labels[known], None, classes),
    )
    weight = sum(as_matrix(each) for name, each in first.named_parameters() if name in ("weight", "own_weight"))
    return UnitProfile(values, weight @ through_first, totals / np.maximum(counts, 1))
