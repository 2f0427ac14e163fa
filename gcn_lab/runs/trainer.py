"""Training, an epoch at a time."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from gcn_core.data.graph import Graph
from gcn_core.errors import InputError
from gcn_core.training import EarlyStopping, Score

from ..fast.dropout import SeededDropout
from ..models.checks import try_out
from ..replay.config import Config
from ..replay.inputs import ModelInputs
from ..replay.learner import Checkpoint, Learner
from ..replay.memory import CHECKPOINT_BYTES, check_memory
from ..replay.recipe import Recipe
from ..replay.replay import Scores
from ..system.threads import repeatable
from .diagnosis import PoorResultWarning
from .run import Run


class Trainer:
    """Trains in as many stretches as you like. The result does not depend on where it paused."""

    def __init__(
        self, graph: Graph, config: Config | None = None, *, model: object = None, validate: bool = True
    ) -> None:
        """`validate=False` is for when only the end matters: no checkpoints, and validation only for early stopping."""
        config = config or Config()
        if not isinstance(graph, Graph) or not isinstance(config, Config):
            raise InputError('Training takes a Graph and a Config, as in gcn.train(gcn.load("cora"), gcn.Config()).')
        config = config.with_model(model)
        if not len(graph.split.train):
            raise InputError(f"{graph.name} has no training nodes. Choose another split.")
        if config.patience and not len(graph.split.val):
            raise InputError(f"patience needs validation nodes, and {graph.name} has none. Set it to 0.")
        check_memory(graph, config)
        self.config = config
        self._task = ModelInputs(graph, config, Recipe.of(graph, config))
        if config.model:
            with repeatable(), SeededDropout(config.seed, 0, field := self._task.whole_field):
                try_out(config.model, self._task.new_model, *field.arguments())
        self._learner = Learner(self._task)
        self._validates = len(graph.split.val) > 0 and (validate or config.patience > 0)
        self._checkpoints = [self._learner.checkpoint()]
        self._interval = 10 if validate else config.epochs  # epochs between checkpoints
        self._rows: list[tuple[float, ...]] = []
        self._stopping = EarlyStopping(config.patience)
        self._stop = ""
        self._saved_accuracies: dict[int, float | None] = {}  # by epoch, for a run that came from a file

    @classmethod
    def resume(cls, run: Run) -> Trainer:
        """Go on from where a run ended; call `extend` to give it more epochs."""
        if run.edits:
            raise InputError("An edited copy cannot be trained further. Resume run.unedited, and edit the result.")
        trainer = cls(run.graph, run.config)
        trainer._task = replace(trainer._task, recipe=run.recipe)
        trainer._learner = Learner(trainer._task, run.checkpoints[-1])
        trainer._checkpoints, trainer._rows, trainer._stop = (
            list(run.checkpoints),
            list(zip(*run.scores, strict=True)),
            run.stop,
        )
        for loss in run.scores.val_loss:
            trainer._stopping.is_due(loss)
        trainer._saved_accuracies[run.epochs] = run.saved_test_accuracy
        return trainer

    @property
    def epoch(self) -> int:
        return len(self._rows)

    @property
    def finished(self) -> bool:
        return bool(self._stop) or self.epoch >= self.config.epochs

    def extend(self, epochs: int) -> None:
        """Set the epoch to train up to."""
        if epochs < self.epoch:
            raise InputError(f"epochs must be at least {self.epoch}, which this run has reached, not {epochs}.")
        self.config = replace(self.config, epochs=epochs)

    @repeatable()
    def step(self, epochs: int = 1) -> None:
        """Train for some epochs, or until the run ends."""
        for _ in range(epochs):
            if self.finished:
                return
            training = self._learner.update()
            validation = self._learner.validate() if self._validates else Score(math.nan, math.nan)
            if not math.isfinite(training.loss) or (self._validates and not math.isfinite(validation.loss)):
                self._stop = "diverged"
                self._snapshot(self._checkpoints).wind(self._learner, self.epoch)  # undo the bad update
                return
            self._rows.append((*training, *validation))
            if self._stopping.is_due(validation.loss):
                self._stop = "early"
            if self.epoch % self._interval == 0:
                self._keep_checkpoint()

    def _keep_checkpoint(self) -> None:
        """When the checkpoints outgrow their budget, keep every second one."""
        self._checkpoints.append(self._learner.checkpoint())
        if len(self._checkpoints) * self._checkpoints[0].state.nbytes > CHECKPOINT_BYTES:
            self._interval *= 2
            self._checkpoints = [kept for kept in self._checkpoints if kept.epoch % self._interval == 0]

    @property
    def run(self) -> Run:
        """The run so far. Later training does not change it."""
        latest = [self._learner.checkpoint()] if self._checkpoints[-1].epoch < self.epoch else []
        return self._snapshot(self._checkpoints + latest)

    def _snapshot(self, checkpoints: list[Checkpoint]) -> Run:
        scores, saved = Scores(*np.array(self._rows).reshape(-1, 4).T), self._saved_accuracies.get(self.epoch)
        return Run(self._task, self.config, scores, tuple(checkpoints), self._stop, saved)


def train(
    graph: Graph, config: Config | None = None, progress: Callable[[int], object] | None = None, *, model: object = None
) -> Run:
    """Train to the end, and warn if the result is of no use. `progress` is called with the epoch reached.

    `model` is a class of your own, which is called as `model(nfeat, nhid, nclass, dropout)`.
    """
    trainer = Trainer(graph, config, model=model)
    while not trainer.finished:
        trainer.step(1 if progress else trainer.config.epochs)
        if progress:
            progress(trainer.epoch)
    run = trainer.run
    if notes := run.diagnosis.notes():
        warnings.warn(" ".join(notes), PoorResultWarning, stacklevel=2)
    return run
