"""One update of the weights: forward, loss, backward, Adam."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numba
import numpy as np

from ..backward import ACTIVATIONS, LayerGradient, backward
from ..dropout import SeededDropout
from ..kernel import aligned_empty
from ..model import Layer, LayerPass, Network, initial_bounds
from ..sparse import Field
from .task import Task, parameter_count, widths

BETA1, BETA2, EPSILON = 0.9, 0.999, 1e-8


class Score(NamedTuple):
    loss: float
    accuracy: float


@dataclass(frozen=True, eq=False)
class Checkpoint:
    """All that is needed to go on from an epoch."""

    epoch: int
    state: np.ndarray  # 3 × parameters: the weights, then Adam's means of the gradient and of its square


def score(logits: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> Score:
    return Score(*_cross_entropy(logits, labels, weights)[:2]) if len(labels) else Score(np.nan, np.nan)


class Learner:
    """A network and its optimiser, at some epoch. Its parameters are views of one array, for quick copying."""

    def __init__(self, task: Task, checkpoint: Checkpoint | None = None) -> None:
        config = task.config
        self.task, self.epoch = task, 0
        self._labels = task.graph.labels[task.graph.split.train]
        self._loss_weights = task.loss_weights(task.graph.split.train)
        self._state = aligned_empty(3, parameter_count(task.graph, config))
        self._slots: list[list[np.ndarray]] = []  # for each layer, the state of its weight and of its bias
        layers, start = [], 0
        for fan_in, fan_out in pairwise(widths(task.graph, config)):
            middle, end = start + fan_in * fan_out, start + (fan_in + config.bias) * fan_out
            weight, bias = self._state[:, start:middle], self._state[:, middle:end]
            self._slots.append([weight, bias] if config.bias else [weight])
            layers.append(Layer(weight[0].reshape(fan_in, fan_out), bias[0] if config.bias else None))
            start = end
        activation = ACTIVATIONS[config.activation]
        self.network = Network(layers, activation, config.dropout, config.input_dropout, config.residual)
        if checkpoint:
            self.restore(checkpoint)
        else:
            self._initialise()

    def _initialise(self) -> None:
        self._state[1:] = 0
        rng = np.random.default_rng(self.task.config.seed)
        for layer, slots in zip(self.network.layers, self._slots, strict=True):
            fan_in, fan_out = layer.weight.shape
            bounds = initial_bounds(fan_in, fan_out, glorot=self.task.config.init == "glorot")
            for state, bound in zip(slots, bounds, strict=False):
                state[0] = rng.uniform(-bound, bound, state.shape[1])

    def checkpoint(self) -> Checkpoint:
        return Checkpoint(self.epoch, self._state.copy())

    def restore(self, checkpoint: Checkpoint) -> None:
        self.epoch, self._state[:] = checkpoint.epoch, checkpoint.state

    def training_pass(self, field: Field) -> list[LayerPass]:
        """The forward pass of the next update, with its dropout."""
        drop = SeededDropout(self.task.config.seed, self.epoch + 1, field.nodes)
        return list(self.network.forward(field.features, field.adjacencies, drop))

    def gradients(self) -> tuple[Score, list[LayerGradient]]:
        """The next update's score, and the gradients of its loss."""
        field = self.task.train_field
        passes = self.training_pass(field)
        loss, accuracy, at_logits = _cross_entropy(passes[-1].output, self._labels, self._loss_weights)
        return Score(loss, accuracy), backward(self.network, passes, field.adjacencies, at_logits)

    def update(self) -> Score:
        """Train for one epoch. If a gradient overflows, the loss comes back as NaN."""
        config, finite = self.task.config, True
        result, gradients = self.gradients()
        self.epoch += 1
        for depth, (gradient, slots) in enumerate(zip(gradients, self._slots, strict=True)):
            decay = self.task.recipe.weight_decay if config.decay_on == "all" or depth == 0 else 0.0
            for values, state in zip((gradient.weight.ravel(), gradient.bias), slots, strict=False):
                finite &= _adam(values, state[0], state[1], state[2], decay, config.lr, self.epoch)
        return result if finite else Score(np.nan, np.nan)


@numba.njit(nogil=True, cache=True, error_model="numpy")
def _cross_entropy(logits: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> tuple[float, float, np.ndarray]:
    """The mean of −weight · log softmax(z)[label], the accuracy, and the gradient: weight · (softmax − one-hot) / n."""
    n, classes = logits.shape
    gradient = np.empty_like(logits)
    loss, correct = 0.0, 0
    for node in range(n):
        best = 0
        for c in range(classes):
            best = c if logits[node, c] > logits[node, best] else best
        total = 0.0
        for c in range(classes):
            gradient[node, c] = np.exp(logits[node, c] - logits[node, best])
            total += gradient[node, c]
        for c in range(classes):
            gradient[node, c] = weights[node] * (gradient[node, c] / total - (c == labels[node])) / n
        loss += weights[node] * (np.log(total) - (logits[node, labels[node]] - logits[node, best]))
        correct += best == labels[node]
    return loss / n, correct / n, gradient


@numba.njit(nogil=True, cache=True, error_model="numpy")
def _adam(
    gradient: np.ndarray,
    weights: np.ndarray,
    mean: np.ndarray,
    square: np.ndarray,
    decay: float,
    lr: float,
    step: int,
) -> bool:
    """Adam (Kingma & Ba 2015) with torch's defaults and its L2 weight decay, in place. False on overflow."""
    f32 = np.float32
    rate, correction = f32(lr / (1 - BETA1**step)), f32(1 / np.sqrt(1 - BETA2**step))
    overflows = 0
    for i in range(len(weights)):
        g = gradient[i] + f32(decay) * weights[i]
        mean[i] = f32(BETA1) * mean[i] + f32(1 - BETA1) * g
        square[i] = f32(BETA2) * square[i] + f32(1 - BETA2) * g * g
        weights[i] -= rate * mean[i] / (np.sqrt(square[i]) * correction + f32(EPSILON))
        overflows += not square[i] < np.inf
    return overflows == 0
