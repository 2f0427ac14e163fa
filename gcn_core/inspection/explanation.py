"""A logit split exactly into its sources.

With the ReLU pattern held fixed the network is linear, so any value's share of a logit is that value times
the logit's gradient with respect to it.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..arithmetic import repeatable
from ..backward import backward
from ..errors import InputError
from ..model import Layer
from ..training.run import Run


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


@repeatable()
def explain(
    run: Run, node_id: str, epoch: int | None = None, *, target: str | None = None, against: str | None = None
) -> Explanation:
    graph = run.graph
    if run.config.activation == "tanh" and run.config.layers > 1:
        raise InputError(
            "tanh is curved, so a logit does not split exactly into contributions. "
            "Train with ReLU or no activation to see the breakdown."
        )
    for name in (target, against):
        if name is not None and name not in graph.class_names:
            raise InputError(f"{graph.name} has no class {name!r:.60}. It has {', '.join(graph.class_names[:20])}.")
    field = run.task.field(np.array([graph.row(node_id)]))
    network = run.learner(epoch).network
    # In double precision, so that thousands of terms still add up.
    layers = [Layer(weight.astype(float), bias) for weight, bias in network.layers]
    network = replace(network, layers=layers)
    passes = list(network.forward(field.features, field.adjacencies))
    logits = passes[-1].output[0]
    target = graph.class_names[logits.argmax()] if target is None else target
    direction = np.array([(name == target) - (name == against) for name in graph.class_names], float)
    gradients = backward(network, passes, field.adjacencies, direction[None])

    by_node = np.zeros(graph.num_nodes)
    by_node[field.nodes] = (passes[0].support * gradients[0].support).sum(axis=1)
    by_feature = (layers[0].weight * gradients[0].weight).sum(axis=1)
    by_unit = (passes[-2].output * gradients[-2].output).sum(axis=0) if len(layers) > 1 else np.empty(0)
    biases = [
        0.0 if layer.bias is None else float(layer.bias @ gradient.bias)
        for layer, gradient in zip(layers, gradients, strict=True)
    ]
    return Explanation(
        target, against, float(logits @ direction), by_node, by_feature, sum(biases), by_unit, biases[-1]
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
def unit_profile(run: Run, unit: int, epoch: int | None = None) -> UnitProfile:
    network, field, labels = run.learner(epoch).network, run.task.whole_field, run.graph.labels
    *passes, _ = network.forward(field.features, field.adjacencies)
    values = passes[-1].output[:, unit].copy()
    through_first = np.arange(run.config.hidden) == unit
    if len(passes) > 1:
        at_output = np.tile(through_first.astype(np.float32), (len(values), 1))
        through_first = backward(network, passes, field.adjacencies, at_output)[0].bias / len(values)
    known, classes = labels >= 0, run.graph.num_classes
    totals, counts = (
        np.bincount(labels[known], values[known], classes),
        np.bincount(labels[known], None, classes),
    )
    return UnitProfile(values, network.layers[0].weight @ through_first, totals / np.maximum(counts, 1))
