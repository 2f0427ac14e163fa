"""A finished or paused run, which can be opened at any epoch."""

from __future__ import annotations

import numbers
import os
from collections import deque
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ..arithmetic import repeatable
from ..data.graph import Graph
from ..errors import InputError
from .config import Config
from .diagnosis import Diagnosis, diagnose
from .evaluation import Activations, Summary, activations, summarise
from .learner import Checkpoint, Learner
from .recipe import Recipe
from .task import Task, widths

if TYPE_CHECKING:
    import pandas as pd

    from ..inspection.explanation import Explanation
    from ..inspection.trace import Trace
    from ..modules import GCN

COLUMNS = ("train_loss", "train_accuracy", "val_loss", "val_accuracy")


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """Epoch e means the weights after e updates. Every `epoch` argument defaults to the last."""

    task: Task
    config: Config
    scores: np.ndarray  # epochs × COLUMNS; row e − 1 is the pass that made update e, and the validation after it
    checkpoints: tuple[Checkpoint, ...]  # in order, from epoch 0 to the last
    stop: str = ""  # "early" or "diverged", if it ended before config.epochs
    saved_test_accuracy: float | None = None  # what the machine that wrote its file measured
    _replayed: deque[Checkpoint] = field(default_factory=lambda: deque(maxlen=2), init=False)

    @property
    def graph(self) -> Graph:
        return self.task.graph

    @property
    def recipe(self) -> Recipe:
        """The scaling and the decay that are in effect."""
        return self.task.recipe

    @property
    def epochs(self) -> int:
        return len(self.scores)

    @property
    def diverged(self) -> bool:
        return self.stop == "diverged"

    @property
    def note(self) -> str:
        """Why the run ended early, if it did."""
        if self.diverged:
            return (
                f"Training diverged: the numbers overflowed in epoch {self.epochs + 1}, so the run ends at epoch "
                f"{self.epochs}. Lower the learning rate or the layers, or normalise the adjacency."
            )
        if self.stop == "early":
            return (
                f"Stopped early at epoch {self.epochs}: the validation loss had not improved for "
                f"{self.config.patience} epochs."
            )
        return ""

    @property
    def history(self) -> pd.DataFrame:
        import pandas as pd  # half a second that the app's first page does not need

        return pd.DataFrame({"epoch": np.arange(1, self.epochs + 1)} | dict(zip(COLUMNS, self.scores.T, strict=True)))

    @property
    def best_epoch(self) -> int | None:
        """The first epoch with the highest validation accuracy."""
        val_accuracy = self.scores[:, 3]
        return int(np.nanargmax(val_accuracy)) + 1 if np.isfinite(val_accuracy).any() else None

    @cached_property
    def _predictions(self) -> np.ndarray:
        return self.activations().predictions

    def summary(self, part: str = "test") -> Summary:
        """The scores of the "train", "val" or "test" nodes at the last epoch."""
        return summarise(self.graph, self._predictions, getattr(self.graph.split, part))

    @property
    def test_accuracy(self) -> float:
        return self.summary().accuracy if self.saved_test_accuracy is None else self.saved_test_accuracy

    @property
    def macro_f1(self) -> float:
        return self.summary().macro_f1

    @property
    def majority_accuracy(self) -> float:
        return self.summary().majority_accuracy

    @cached_property
    def diagnosis(self) -> Diagnosis:
        return diagnose(self.task, self.epochs, self._predictions)

    @property
    def notes(self) -> list[str]:
        """Why the run ended early, what is wrong with its result, and what to try."""
        return [*filter(None, [self.note]), *self.diagnosis.notes()]

    def check_epoch(self, epoch: int | None) -> int:
        if epoch is None:
            return self.epochs
        if not isinstance(epoch, numbers.Integral) or not 0 <= epoch <= self.epochs:
            raise InputError(f"epoch must be a whole number from 0 to {self.epochs}, not {epoch!r}.")
        return int(epoch)

    def learner(self, epoch: int | None = None) -> Learner:
        """A private model and optimiser at an epoch."""
        learner = Learner(self.task, self.checkpoints[0])
        self.wind(learner, epoch)
        if self._state_before(learner.epoch).epoch < learner.epoch:  # a page asks for one epoch several times
            self._replayed.append(learner.checkpoint())
        return learner

    def _state_before(self, epoch: int) -> Checkpoint:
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

    def thinned(self, budget: int) -> Run:
        """The same run with fewer checkpoints, in about `budget` bytes. Its epochs then take longer to replay."""
        stride = -(-len(self.checkpoints) * self.checkpoints[0].state.nbytes // budget)
        fresh = replace(self.task, config=self.config)  # without the slices that training built
        return replace(self, task=fresh, checkpoints=(*self.checkpoints[:-1:stride], self.checkpoints[-1]))

    def weights(self, epoch: int | None = None) -> dict[str, np.ndarray]:
        """The parameters under torch's names: layers.0.weight (in × out), layers.0.bias, and so on."""
        return {
            f"layers.{depth}.{name}": values.copy()
            for depth, layer in enumerate(self.learner(epoch).network.layers)
            for name, values in layer._asdict().items()
            if values is not None
        }

    def model(self, epoch: int | None = None) -> GCN:
        """A torch module with these weights, in evaluation mode. It reads `task.features` and `task.adjacency`."""
        import torch

        from ..modules import GCN

        config, (nfeat, *_, nclass) = self.config, widths(self.graph, self.config)
        options = {
            name: getattr(config, name) for name in ("layers", "bias", "activation", "input_dropout", "residual")
        }
        with torch.device("meta"):  # draws nothing from the caller's random numbers
            model = GCN(nfeat, config.hidden, nclass, config.dropout, **options)
        weights = {name: torch.from_numpy(values) for name, values in self.weights(epoch).items()}
        model.load_state_dict(weights, assign=True)
        return model.eval()

    def activations(self, epoch: int | None = None) -> Activations:
        return activations(self.learner(epoch).network, self.task.whole_field)

    # The modules behind the next three are built on Run, so they are imported when called.

    def trace(self, node_id: str, epoch: int | None = None, *, training: bool = False) -> Trace:
        """Every intermediate value for one node; with `training`, in the pass that made that epoch's update."""
        from ..inspection.trace import trace

        return trace(self, node_id, epoch, training=training)

    def explain(
        self, node_id: str, epoch: int | None = None, *, target: str | None = None, against: str | None = None
    ) -> Explanation:
        """The logit of a class (the predicted one by default), less another's if given, split into its sources."""
        from ..inspection.explanation import explain

        return explain(self, node_id, epoch, target=target, against=against)

    def save(self, path: str | os.PathLike[str]) -> None:
        from ..runfile import save_run

        save_run(self, path)

    def __repr__(self) -> str:
        return f"Run({self.graph.name!r}, {self.epochs} epochs{', ' + self.stop if self.stop else ''})"
