"""What a model makes of every node, and how often it is right."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from ..data.graph import Graph
from ..fast.cached import cached_property
from ..fast.fields import Field
from ..fast.threads import repeatable
from ..model import GCN
from ..own.checks import own_of
from .recorder import Recorder


@dataclass(frozen=True, eq=False)
class Activations:
    hidden: np.ndarray  # nodes × hidden: the last hidden layer's output; no columns in a one-layer network
    logits: np.ndarray  # nodes × classes

    @cached_property
    def predictions(self) -> np.ndarray:
        return self.logits.argmax(axis=1)

    @cached_property
    def probabilities(self) -> np.ndarray:
        with np.errstate(all="ignore"):  # a diverged run's logits may overflow
            odds = np.exp(self.logits - self.logits.max(axis=1, keepdims=True))
            return odds / odds.sum(axis=1, keepdims=True)

    @cached_property
    def confidence(self) -> np.ndarray:
        """The probability of each node's predicted class."""
        return self.probabilities[np.arange(len(self.logits)), self.predictions]


@dataclass(frozen=True, eq=False)
class ClassScores:
    """Each array has a value per class, NaN where it would be 0 / 0."""

    confusion: np.ndarray  # true class × predicted class
    precision: np.ndarray
    recall: np.ndarray
    f1: np.ndarray


@dataclass(frozen=True)
class Summary:
    """An accuracy, and what it takes to judge it. All are NaN for no nodes."""

    accuracy: float
    macro_f1: float  # the mean F1 of the classes that these nodes have or are given
    majority_accuracy: float  # of always guessing their commonest class


class Taps(TorchFunctionMode):
    """Within a `with`, keeps what a model gives to its last layer, and to log-softmax."""

    def __init__(self, model: GCN, silenced: Sequence[int] = ()) -> None:
        """The `silenced` hidden units are set to zero, for the last layer and for whatever else reads them later."""
        self.model, self.silenced = model, list(silenced)
        self.hidden: Tensor | None = None
        self._softmax: tuple[Tensor, Tensor] | None = None  # its input and its output

    def forward(self, x: Any, adj: Any) -> Tensor:
        """The logits."""
        with self.model.layers[-1].register_forward_pre_hook(self._hear), self:
            output = self.model(x, adj)
        return self._softmax[0] if self._softmax and self._softmax[1] is output else output

    def _hear(self, layer: object, arguments: tuple[Any, ...]) -> None:
        if len(self.model.layers) > 1:
            self.hidden = arguments[0]
            if self.silenced:
                arguments[0][:, self.silenced] = 0

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        output = function(*args, **kwargs or {})
        if getattr(function, "__name__", "") == "log_softmax":
            self._softmax = args[0], output
        return output


@repeatable()
def activations(model: GCN, field: Field, silenced: Sequence[int] = ()) -> Activations:
    """A row for each node that the field was made for, if it is cut; otherwise for every node."""
    if own_of(model):
        with torch.no_grad():
            (recorder := Recorder(model.eval(), field)).record()
        logits, hidden = recorder.logits.output.numpy(), recorder.hidden
        return Activations(logits[:, :0] if hidden is None else hidden.output.numpy(), logits)
    taps = Taps(model.eval(), silenced)
    with torch.no_grad():
        logits = taps.forward(*field.arguments()).numpy()
    return Activations(logits[:, :0] if taps.hidden is None else taps.hidden.numpy()[: len(logits)], logits)


def accuracy(graph: Graph, predictions: np.ndarray, nodes: np.ndarray) -> float:
    return float(np.mean(predictions[nodes] == graph.labels[nodes])) if len(nodes) else np.nan


def majority_accuracy(graph: Graph, nodes: np.ndarray) -> float:
    return float(np.bincount(graph.labels[nodes]).max() / len(nodes)) if len(nodes) else np.nan


def summarise(graph: Graph, predictions: np.ndarray, nodes: np.ndarray) -> Summary:
    """A prediction of −1 is wrong, and is no class."""
    if not len(nodes):
        return Summary(np.nan, np.nan, np.nan)
    labels, guesses = graph.labels[nodes], predictions[nodes]
    actual, predicted, right = (
        np.bincount(values, minlength=graph.num_classes)
        for values in (labels, guesses[guesses >= 0], labels[labels == guesses])
    )
    seen = actual + predicted > 0
    f1 = 2 * right[seen] / (actual + predicted)[seen]
    return Summary(accuracy(graph, predictions, nodes), float(f1.mean()), majority_accuracy(graph, nodes))


def class_scores(graph: Graph, predictions: np.ndarray, nodes: np.ndarray) -> ClassScores:
    confusion = np.zeros((graph.num_classes, graph.num_classes), np.int64)
    np.add.at(confusion, (graph.labels[nodes], predictions[nodes]), 1)
    right, predicted, actual = confusion.diagonal(), confusion.sum(axis=0), confusion.sum(axis=1)
    with np.errstate(invalid="ignore"):
        return ClassScores(confusion, right / predicted, right / actual, 2 * right / (predicted + actual))
