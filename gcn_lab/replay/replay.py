"""A run's record, from which the weights of any epoch can be had again."""

from __future__ import annotations

import numbers
from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import torch

from gcn_core.data.graph import Graph
from gcn_core.errors import InputError

from ..fast.receptive_fields import ReceptiveField
from ..system.threads import repeatable
from .config import Config
from .edits import Edit
from .inputs import ModelInputs
from .learner import Checkpoint, Learner
from .recorder import Recorder


class Scores(NamedTuple):
    """A value an epoch. Entry e − 1 is of the pass that made update e, and of the validation after it."""

    train_loss: np.ndarray
    train_accuracy: np.ndarray
    val_loss: np.ndarray
    val_accuracy: np.ndarray


@dataclass(frozen=True, eq=False)
class Editing:
    """What makes a run an edited copy of another. The copy replays nothing: its weights are the original's."""

    original: Replay
    edits: tuple[Edit, ...]
    fixed: dict[int, float]  # the weights that the edits set, by their place in a checkpoint

    def applied(self, checkpoint: Checkpoint) -> Checkpoint:
        state = checkpoint.state.copy()
        state[0, list(self.fixed)] = list(self.fixed.values())
        return Checkpoint(checkpoint.epoch, state)


@dataclass(frozen=True, eq=False, repr=False)
class Replay:
    task: ModelInputs
    config: Config
    scores: Scores
    checkpoints: tuple[Checkpoint, ...]  # in order, from epoch 0 to the last
    stop: str = ""  # "early" or "diverged", if it ended before config.epochs
    saved_test_accuracy: float | None = None  # what the machine that wrote its file measured
    editing: Editing | None = None  # in a copy for what-if
    _replayed: deque[Checkpoint] = field(default_factory=lambda: deque(maxlen=2), init=False)

    @property
    def graph(self) -> Graph:
        return self.task.graph

    @property
    def epochs(self) -> int:
        return len(self.scores.train_loss)

    @property
    def shapes(self) -> dict[str, list[int]]:
        """Of what a checkpoint holds, in its order. A run file gives them for a model whose code is not here."""
        own = self.config.model
        return own.shapes if own and not own.build else Learner(self.task, self.checkpoints[0]).optimizer.shapes

    def check_epoch(self, epoch: int | None) -> int:
        if epoch is None:
            return self.epochs
        if not isinstance(epoch, numbers.Integral) or not 0 <= epoch <= self.epochs:
            raise InputError(f"epoch must be a whole number from 0 to {self.epochs}, not {epoch!r}.")
        return int(epoch)

    @repeatable()
    def learner(self, epoch: int | None = None) -> Learner:
        """A private model and optimizer at an epoch."""
        before = self._state_before(self.check_epoch(epoch))
        learner = Learner(self.task, before)
        self.wind(learner, epoch)
        if before.epoch < learner.epoch:  # a page asks for one epoch several times
            self._replayed.append(learner.checkpoint())
        return learner

    @repeatable()
    def recording(self, field: ReceptiveField, epoch: int | None = None, training: bool = False) -> Recorder:
        """A pass at an epoch, or with `training`, the pass that made that epoch's update."""
        epoch = self.check_epoch(epoch)
        model = (self.learner_before(epoch) if training else self.learner(epoch)).model.train(training)
        recorder = Recorder(model, field, *((self.config.seed, epoch) if training else ()))
        with torch.no_grad():
            recorder.record()
        return recorder

    def learner_before(self, epoch: int | None) -> Learner:
        """The learner that is about to make this epoch's update."""
        epoch = self.check_epoch(epoch)
        if epoch == 0:
            raise InputError("Epoch 0 is the untrained model, so it has no training pass. Choose a later epoch.")
        return self.learner(epoch - 1)

    def _state_before(self, epoch: int) -> Checkpoint:
        if self.editing:
            return self.editing.applied(self.editing.original.learner(epoch).checkpoint())
        states = (*self.checkpoints, *self._replayed.copy())
        return max((state for state in states if state.epoch <= epoch), key=lambda state: state.epoch)

    @repeatable()
    def wind(self, learner: Learner, epoch: int | None) -> None:
        """Bring one of this run's learners to an epoch, replaying from the nearest state before it."""
        epoch = self.check_epoch(epoch)
        before = self._state_before(epoch)
        if not before.epoch <= learner.epoch <= epoch:
            learner.restore(before)
        while learner.epoch < epoch:
            learner.update()
