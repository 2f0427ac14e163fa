"""A finished or paused run, which can be opened at any epoch."""

from __future__ import annotations

import math
import os
from dataclasses import replace
from typing import TYPE_CHECKING, cast

import numpy as np

from gcn_core.cached import cached_property
from gcn_core.display import html_table
from gcn_core.errors import require_one_of
from gcn_core.model import GCN
from gcn_core.scores import Summary, summarise

from ..importing.parts.files import File
from ..inspection import Explanation, Trace, explain, trace
from ..inspection.what_if import Edit, edited_run
from ..models import OwnModel
from ..replay.evaluation import Activations, activations
from ..replay.recipe import Recipe
from ..replay.replay import Replay
from ..system.writing import write_file
from . import runfile
from .diagnosis import Diagnosis, diagnose, ending

if TYPE_CHECKING:
    import pandas as pd


class Run(Replay):
    """Epoch e means the weights after e updates. Every `epoch` argument defaults to the last."""

    def model(self, epoch: int | None = None) -> GCN:
        """A copy of the network, in evaluation mode. It reads `task.features` and `task.adjacency`."""
        model = self.learner(epoch).model
        model.load_state_dict({name: tensor.clone() for name, tensor in model.state_dict().items()}, assign=True)
        return model.eval()

    def weights(self, epoch: int | None = None) -> dict[str, np.ndarray]:
        """Under torch's names: layers.0.weight (in × out), layers.0.bias, and so on."""
        own, epoch = self.config.model, self.check_epoch(epoch)
        stored = next((kept for kept in self.checkpoints if kept.epoch == epoch), None)
        if own and not own.build and stored:
            stored = self.editing.applied(stored) if self.editing else stored
            parts = np.split(stored.state[0].copy(), np.cumsum([math.prod(shape) for shape in own.shapes.values()]))
            return {name: part.reshape(shape) for (name, shape), part in zip(own.shapes.items(), parts, strict=False)}
        return {name: tensor.numpy() for name, tensor in self.model(epoch).state_dict().items()}

    def activations(self, epoch: int | None = None) -> Activations:
        return activations(self.learner(epoch).model, self.task.whole_field)

    def trace(self, node_id: str, epoch: int | None = None, *, training: bool = False) -> Trace:
        """Every step of the model for one node; with `training`, in the pass that made that epoch's update."""
        return trace(self, node_id, epoch, training=training)

    def explain(
        self, node_id: str, epoch: int | None = None, *, target: str | None = None, against: str | None = None
    ) -> Explanation:
        """The logit of a class (the predicted one by default), less another's if given, split into its sources."""
        return explain(self, node_id, epoch, target=target, against=against)

    @property
    def history(self) -> pd.DataFrame:
        import pandas as pd  # half a second that the app's first page does not need

        return pd.DataFrame({"epoch": np.arange(1, self.epochs + 1)} | self.scores._asdict())

    @property
    def best_epoch(self) -> int | None:
        """The first epoch with the highest validation accuracy."""
        return int(np.nanargmax(self.scores.val_accuracy)) + 1 if np.isfinite(self.scores.val_accuracy).any() else None

    @cached_property
    def _predictions(self) -> np.ndarray:
        return self.activations().predictions

    def summary(self, part: str = "test") -> Summary:
        """The scores of the "train", "val" or "test" nodes at the last epoch."""
        require_one_of("part", part, ("train", "val", "test"))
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

    @property
    def recipe(self) -> Recipe:
        """The scaling and the decay that are in effect."""
        return self.task.recipe

    @property
    def diverged(self) -> bool:
        return self.stop == "diverged"

    @property
    def note(self) -> str:
        """Why the run ended early, if it did."""
        return ending(self.stop, self.epochs, self.config)

    @cached_property
    def diagnosis(self) -> Diagnosis:
        return diagnose(self.task, self.epochs, self._predictions)

    @property
    def notes(self) -> list[str]:
        """Why the run ended early, what is wrong with its result, and what to try."""
        return [*filter(None, [self.note]), *self.diagnosis.notes()]

    def thinned(self, budget: int) -> Run:
        """The same run with fewer checkpoints, in about `budget` bytes. Its epochs then take longer to replay."""
        stride = math.ceil(len(self.checkpoints) * self.checkpoints[0].state.nbytes / budget)
        fresh = replace(self.task, config=self.config)  # without the fields that training built
        return replace(self, task=fresh, checkpoints=(*self.checkpoints[:-1:stride], self.checkpoints[-1]))

    def to_bytes(self) -> bytes:
        """The contents of a run file. That of an edited copy holds the original, and the edits."""
        return runfile.to_bytes(self.unedited, self.unedited.test_accuracy, self.edits)

    @property
    def edits(self) -> tuple[Edit, ...]:
        """Those that `edited_run` has made in this copy."""
        return self.editing.edits if self.editing else ()

    @property
    def unedited(self) -> Run:
        return cast(Run, self.editing.original) if self.editing else self

    def save(self, path: str | os.PathLike[str]) -> None:
        write_file(path, self.to_bytes())

    def __repr__(self) -> str:
        return f"Run({self.graph.name!r}, {self.epochs} epochs{', ' + self.stop if self.stop else ''})"

    def _repr_html_(self) -> str:
        own, settings = self.config.model, self.config.changed()
        rows = {
            "model": own.title if own else self.config.conv,
            "settings": ", ".join(f"{name}={settings[name]}" for name in settings if name != "conv") or "the defaults",
            "test accuracy": f"{self.test_accuracy:.1%}" if len(self.graph.split.test) else "no test nodes",
        }
        if own is None or own.build:
            rows |= {"macro-F1": f"{self.macro_f1:.1%}", "majority guess": f"{self.majority_accuracy:.1%}"}
            rows |= {"notes": " ".join(self.notes)} if self.notes else {}
        return html_table(repr(self), rows.items())


def load_run(source: str | os.PathLike[str] | File, *, model: object = None) -> Run:
    """Open a saved run. Its numbers are read as stored. `model` is the user's own that made it, if one did."""
    run, edits = runfile.read(source, Run, None if model is None else OwnModel.of(model))
    return edited_run(run, edits) if edits else run
