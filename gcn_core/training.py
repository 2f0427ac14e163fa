"""One epoch: forward, loss, backward, update. `trainer` repeats it and keeps the record."""

from typing import NamedTuple, Protocol

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class Score(NamedTuple):
    loss: float
    accuracy: float


class Targets(NamedTuple):
    """The nodes that a loss is taken over. All the others still pass their messages."""

    rows: Tensor | slice  # of the model's output
    labels: Tensor
    weight: Tensor | None = None  # of each class


class Optimiser(Protocol):
    def zero_grad(self) -> None: ...
    def step(self) -> object: ...


def train_step(model: nn.Module, optimiser: Optimiser, x: Tensor, adj: Tensor, targets: Targets) -> Score:
    rows, labels, weight = targets
    model.train()  # dropout on
    optimiser.zero_grad()
    output = model(x, adj)
    loss = F.nll_loss(output[rows], labels, weight)
    loss.backward()
    optimiser.step()
    return Score(loss.item(), accuracy(output.detach()[rows], labels))


def evaluate(model: nn.Module, x: Tensor, adj: Tensor, targets: Targets) -> Score:
    rows, labels, weight = targets
    model.eval()  # dropout off
    with torch.no_grad():
        output = model(x, adj)[rows]
    return Score(F.nll_loss(output, labels, weight).item(), accuracy(output, labels))


def accuracy(output: Tensor, labels: Tensor) -> float:
    right = output.numpy().argmax(axis=1) == labels.numpy()
    return int(right.sum()) / len(right)
