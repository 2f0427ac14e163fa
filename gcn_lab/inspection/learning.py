"""How the network came to its answer: a node over the epochs, and one backward pass."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from torch import Tensor

from ..fast.adam import BETAS
from ..replay.evaluation import activations
from ..replay.recorder import Kind
from ..replay.replay import Replay
from ..system.threads import repeatable
from .trace import trace


def probabilities_over(run: Replay, node_id: str, epochs: Iterable[int]) -> Iterator[np.ndarray]:
    """The node's class probabilities at each of these epochs. Rising epochs replay the run at most once."""
    node = np.array([run.graph.row(node_id)])
    field, learner = run.task.field(node), run.learner(0)
    for epoch in epochs:
        with repeatable():
            run.wind(learner, epoch)
            found = activations(learner.model, field)
        yield found.probabilities[field.places(node)[0]]


@dataclass(frozen=True, eq=False)
class ParameterUpdate:
    """Each array has the parameter's shape."""

    before: np.ndarray
    gradient: np.ndarray  # of the loss alone
    decay: float  # Adam adds this much of the parameter to the gradient
    mean: np.ndarray  # Adam's running mean of the gradient, corrected for starting at zero
    size: np.ndarray  # and the root of that of its square
    after: np.ndarray

    def as_matrices(self) -> ParameterUpdate:
        """With rows and columns, whatever its shape."""
        shape = (-1, self.before.shape[-1] if self.before.ndim else 1)
        arrays = {name: values.reshape(shape) for name, values in vars(self).items() if name != "decay"}
        return replace(self, **arrays)

    @property
    def update(self) -> np.ndarray:
        return self.after - self.before


@dataclass(frozen=True, eq=False)
class Backward:
    loss: float
    at_logits: np.ndarray  # training nodes × classes: weight × (probabilities − one-hot label) / training nodes
    parameters: dict[str, ParameterUpdate]  # by torch's names


@repeatable()
def backward_pass(run: Replay, epoch: int | None = None) -> Backward:
    """The gradients of an epoch's training loss, and the Adam update that followed."""
    learner, (_, targets) = run.learner_before(epoch), run.task.training
    before = {name: parameter.detach().numpy().copy() for name, parameter in learner.model.named_parameters()}
    at_logits = []

    def watch(model: object, arguments: object, output: Tensor) -> None:
        def keep(gradient: Tensor) -> None:  # carried back through log-softmax
            at_logits.append((gradient - output.detach().exp() * gradient.sum(1, keepdim=True))[targets.rows].numpy())

        output.register_hook(keep)

    with learner.model.register_forward_hook(watch):
        loss = learner.update().loss
    updates = {}
    for name, parameter in learner.model.named_parameters():
        after, mean, square = (row.reshape(parameter.shape) for row in learner.optimizer.slots[name])
        gradient = np.zeros_like(after) if parameter.grad is None else parameter.grad.numpy()
        mean, square = (
            np.asarray(moment / (1 - beta**learner.epoch)) for moment, beta in zip((mean, square), BETAS, strict=True)
        )
        updates[name] = ParameterUpdate(before[name], gradient, learner.decays[name], mean, np.sqrt(square), after)
    return Backward(loss, at_logits[0], updates)


def training_nodes_reached(run: Replay, node_id: str) -> np.ndarray | None:
    """The other training nodes whose loss this node's features take part in. None if a step is of no known kind."""
    node, train, steps = run.graph.row(node_id), run.graph.split.train, trace(run, node_id, 0)
    reached = {steps.input: np.arange(run.graph.num_nodes) == node}
    for step in steps.steps:
        if step.kind in (Kind.OTHER, Kind.LAYER):
            return None
        if step.kind == Kind.SCORES:  # on the edges, it is kept by their targets
            reached[step] = reached[step.operands[0]] | (run.task.adjacency @ reached[step.operands[1]] > 0)
            continue
        first, *others = (reached[operand] for operand in step.operands)
        first = run.task.adjacency @ first > 0 if step.kind in (Kind.NEIGHBOURS, Kind.MAX) else first
        reached[step] = np.any([first, *others], axis=0)
    return train[reached[steps.steps[-1]][train] & (train != node)]
