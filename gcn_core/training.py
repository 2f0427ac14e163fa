"""Training: one step (forward, loss, backward, update), one evaluation, and a loop over the two."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple, Protocol

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .data.graph import Graph


class Score(NamedTuple):
    loss: float
    accuracy: float


class Targets(NamedTuple):
    """The nodes that a loss is taken over. All the others still pass their messages."""

    rows: Tensor | slice  # of the model's output
    labels: Tensor
    weight: Tensor | None = None  # of each class

    @classmethod
    def of(cls, graph: Graph, nodes: np.ndarray, balance: bool = False) -> Targets:
        weight = torch.tensor(balanced_weights(graph, nodes), dtype=torch.float32) if balance else None
        return cls(torch.tensor(nodes), torch.tensor(graph.labels[nodes]), weight)


class Optimizer(Protocol):
    def zero_grad(self) -> None: ...
    def step(self) -> object: ...


def train_step(model: nn.Module, optimizer: Optimizer, x: Tensor, adj: Tensor, targets: Targets) -> Score:
    rows, labels, weight = targets
    model.train()  # dropout on
    optimizer.zero_grad()
    output = model(x, adj)
    loss = F.nll_loss(output[rows], labels, weight)
    loss.backward()
    optimizer.step()
    return Score(loss.item(), accuracy(output.detach()[rows], labels))


def evaluate(model: nn.Module, x: Tensor, adj: Tensor, targets: Targets) -> Score:
    rows, labels, weight = targets
    if len(labels) == 0:
        return Score(math.nan, math.nan)
    model.eval()  # dropout off
    with torch.no_grad():
        output = model(x, adj)[rows]
    return Score(F.nll_loss(output, labels, weight).item(), accuracy(output, labels))


def fit(
    model: nn.Module,
    optimizer: Optimizer,
    x: Tensor,
    adj: Tensor,
    graph: Graph,
    *,
    epochs: int = 200,
    patience: int = 0,
    balance: bool = False,
) -> Iterator[tuple[int, Score, Score]]:
    """Yields each epoch's number, its score on the training nodes, and its score on the validation nodes."""
    train_targets = Targets.of(graph, graph.split.train, balance)
    val_targets = Targets.of(graph, graph.split.val, balance)
    stopping = EarlyStopping(patience)
    for epoch in range(1, epochs + 1):
        train_score = train_step(model, optimizer, x, adj, train_targets)
        val_score = evaluate(model, x, adj, val_targets)
        yield epoch, train_score, val_score
        if stopping.is_due(val_score.loss):
            return


class EarlyStopping:
    """Stop when the validation loss has not improved for `patience` epochs. With a patience of 0, never."""

    def __init__(self, patience: int) -> None:
        self.patience = patience
        self.lowest_loss = math.inf
        self.epochs_since = 0

    def is_due(self, loss: float) -> bool:
        """Call it once an epoch."""
        if loss < self.lowest_loss:
            self.lowest_loss, self.epochs_since = loss, 0
        else:
            self.epochs_since += 1
        return self.patience > 0 and self.epochs_since >= self.patience


def accuracy(output: Tensor, labels: Tensor) -> float:
    right = output.numpy().argmax(axis=1) == labels.numpy()
    return int(right.sum()) / len(right)


def balanced_weights(graph: Graph, nodes: np.ndarray) -> np.ndarray:
    """A weight for each class, under which each counts the same in these nodes' loss. The nodes' mean weight is 1."""
    sizes = np.bincount(graph.labels[nodes], minlength=graph.num_classes)
    classes_present = max(np.count_nonzero(sizes), 1)
    return len(nodes) / (classes_present * np.maximum(sizes, 1))


def weight_decays(model: nn.Module, decay: float, decay_on: str = "all") -> dict[str, float]:
    """For each parameter, by its name. Kipf & Welling decay only the "first" layer."""
    names = [name for name, _ in model.named_parameters()]
    return {name: decay if decay_on == "all" or name.startswith("layers.0.") else 0.0 for name in names}


def adam(model: nn.Module, lr: float = 0.01, decay: float = 5e-4, decay_on: str = "all") -> torch.optim.Adam:
    decays = weight_decays(model, decay, decay_on)
    groups = [{"params": [weights], "weight_decay": decays[name]} for name, weights in model.named_parameters()]
    return torch.optim.Adam(groups, lr=lr)
