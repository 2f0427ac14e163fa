"""The forward pass's lines in reverse, each replaced by its derivative.

Autograd gives the same gradients, and the tests hold the two together, but on a small graph its bookkeeping
takes longer than the arithmetic.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .model import LayerPass, Network
from .sparse import Sparse


@dataclass(frozen=True)
class Activation:
    function: Callable[[np.ndarray], np.ndarray]
    slope: Callable[[np.ndarray], np.ndarray | float]  # from the function's output

    def __call__(self, z: np.ndarray) -> np.ndarray:
        return self.function(z)


ACTIVATIONS = {
    "relu": Activation(lambda z: np.maximum(z, 0), lambda h: h > 0),
    "tanh": Activation(np.tanh, lambda h: 1 - h * h),
    "none": Activation(lambda z: z, lambda h: 1.0),
}


class LayerGradient(NamedTuple):
    """The gradient with respect to each of a layer's values and parameters."""

    output: np.ndarray
    support: np.ndarray
    weight: np.ndarray
    bias: np.ndarray


def backward(
    network: Network, passes: Sequence[LayerPass], adjacencies: Sequence[Sparse], at_output: np.ndarray
) -> list[LayerGradient]:
    """Carry a gradient from the output of the last of `passes` back to the first layer."""
    assert isinstance(network.activation, Activation)
    gradients = []
    for depth in reversed(range(len(passes))):
        layer, is_last = passes[depth], depth == len(network.layers) - 1
        at_biased = at_output if is_last else at_output * network.activation.slope(layer.activated)
        at_bias = np.ones(len(at_biased), at_biased.dtype) @ at_biased  # a faster sum over the nodes
        at_support = adjacencies[depth].T @ at_biased
        gradients.append(LayerGradient(at_output, at_support, layer.dropped.T @ at_support, at_bias))
        if depth:
            at_input = at_support @ network.layers[depth].weight.T
            if layer.mask is not None:
                at_input *= layer.mask
            if network.adds_input(depth):
                at_input[: len(at_output)] += at_output
            at_output = at_input
    return gradients[::-1]
