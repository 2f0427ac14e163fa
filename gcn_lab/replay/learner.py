"""A model and its optimizer at some epoch, which can be put back to any checkpoint."""

from __future__ import annotations

from contextlib import nullcontext
from dataclasses import dataclass

import numpy as np

from gcn_core.training import Score, evaluate, train_step, weight_decays

from ..fast.adam import Adam
from ..fast.dropout import SeededDropout
from ..fast.receptive_fields import ReceptiveField
from ..models.mistakes import explained
from .inputs import ModelInputs


@dataclass(frozen=True, eq=False)
class Checkpoint:
    """All that is needed to go on from an epoch."""

    epoch: int
    state: np.ndarray  # 3 × parameters: the weights, then Adam's means of the gradient and of its square


class Learner:
    def __init__(self, task: ModelInputs, checkpoint: Checkpoint | None = None) -> None:
        config = task.config
        self.task, self.epoch = task, 0
        self.model = task.new_model(drawn=checkpoint is None)
        self.decays = weight_decays(self.model, task.recipe.weight_decay, config.decay_on)
        self.optimizer = Adam(self.model, config.lr, self.decays)
        if checkpoint:
            self.restore(checkpoint)

    def checkpoint(self) -> Checkpoint:
        return Checkpoint(self.epoch, self.optimizer.state.copy())

    def restore(self, checkpoint: Checkpoint) -> None:
        self.epoch = checkpoint.epoch
        self.optimizer.restore(checkpoint.state, checkpoint.epoch)

    def dropout(self, field: ReceptiveField) -> SeededDropout:
        """That of the next update."""
        return SeededDropout(self.task.config.seed, self.epoch + 1, field)

    def update(self) -> Score:
        """Train for one epoch. If a gradient overflows, the loss comes back as NaN."""
        field, targets = self.task.training
        own = self.task.config.model
        with self.dropout(field), explained(own.name, own.texts) if own else nullcontext():
            score = train_step(self.model, self.optimizer, *field.arguments(), targets)
        self.epoch += 1
        return score if self.optimizer.state[2].max() < np.inf else Score(np.nan, np.nan)

    def validate(self) -> Score:
        if not len(self.task.graph.split.val):
            return Score(np.nan, np.nan)
        field, targets = self.task.validation
        with SeededDropout(0, 0, field) if self.task.config.model else nullcontext():  # it may leave dropout on
            return evaluate(self.model, *field.arguments(), targets)
