"""The graph convolutional network of Kipf & Welling (2017): Z = Â (H W) + b, layer after layer.

This is the one forward pass. It needs only `@` and `+`, so it runs on NumPy arrays and `Sparse` matrices in
training, the maps and the inspector, and on torch tensors in `modules`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

Matrix = Any  # a NumPy array, a Sparse or a torch tensor, with a row per node
Drop = Callable[[Matrix, int, float], tuple[Matrix, Matrix]]  # (H, depth, rate) → (H ⊙ mask, mask)


class Layer(NamedTuple):
    weight: Matrix  # in × out
    bias: Matrix | None  # out

    def __call__(self, h: Matrix, adjacency: Matrix) -> tuple[Matrix, Matrix, Matrix]:
        support = h @ self.weight
        aggregate = adjacency @ support
        return support, aggregate, aggregate if self.bias is None else aggregate + self.bias


class LayerPass(NamedTuple):
    """Everything that one layer computed."""

    input: Matrix  # H
    mask: Matrix | None  # 0 or 1 / (1 − rate), where there was dropout
    dropped: Matrix  # H ⊙ mask
    support: Matrix  # H W
    aggregate: Matrix  # Â H W
    biased: Matrix  # Z = Â H W + b
    activated: Matrix  # σ(Z); in the last layer Z itself, the logits
    output: Matrix  # σ(Z), plus H where the layer has a residual connection


@dataclass(frozen=True, eq=False)
class Network:
    layers: Sequence[Any]  # each is called like a Layer
    activation: Callable[[Matrix], Matrix]
    dropout: float
    input_dropout: bool = False
    residual: bool = False

    def rate(self, depth: int) -> float:
        """The dropout that training applies to a layer's input."""
        return self.dropout if depth or self.input_dropout else 0.0

    def adds_input(self, depth: int) -> bool:
        """Only the middle layers can have a residual connection: their input is as wide as their output."""
        return self.residual and 0 < depth < len(self.layers) - 1

    def forward(self, h: Matrix, adjacencies: Sequence[Matrix], drop: Drop | None = None) -> Iterator[LayerPass]:
        """A layer's Â may have fewer rows than columns; see `sparse.receptive_field`."""
        for depth, (layer, adjacency) in enumerate(zip(self.layers, adjacencies, strict=True)):
            dropped, mask = drop(h, depth, self.rate(depth)) if drop else (h, None)
            support, aggregate, biased = layer(dropped, adjacency)
            activated = self.activation(biased) if depth < len(self.layers) - 1 else biased
            output = activated + h[: len(activated)] if self.adds_input(depth) else activated
            yield LayerPass(h, mask, dropped, support, aggregate, biased, activated, output)
            h = output


def initial_bounds(fan_in: int, fan_out: int, glorot: bool = False) -> tuple[float, float]:
    """A layer's first weights, and its first biases, are uniform within ± these."""
    return ((6 / (fan_in + fan_out)) ** 0.5, 0.0) if glorot else (fan_out**-0.5, fan_out**-0.5)
