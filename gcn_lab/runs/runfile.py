"""A run and its graph in one file, with no pickle in it. docs/run-files.md gives the format."""

from __future__ import annotations

import io
import json
import math
import os
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from gcn_core.data.settings import AUTO
from gcn_core.data.storage import graph_to_arrays
from gcn_core.errors import InputError

from ..importing.parts import limits
from ..importing.parts.damage import Damaged, reading
from ..importing.parts.files import File, Source
from ..importing.parts.stored_graph import graph_from_arrays
from ..importing.readers.stored import read_npz
from ..models import ModelError, OwnModel
from ..replay.config import Config
from ..replay.edits import Edit, read_edit, write_edit
from ..replay.inputs import ModelInputs
from ..replay.learner import Checkpoint, Learner
from ..replay.memory import check_memory
from ..replay.recipe import Recipe
from ..replay.replay import Replay, Scores
from ..system.threads import repeatable

R = TypeVar("R", bound=Replay)
VERSION = 5
SUFFIX = ".gcnrun"


def to_bytes(run: Replay, test_accuracy: float, edits: Sequence[Edit]) -> bytes:
    """`run` is without the edits."""
    header = {
        "version": VERSION,
        "config": run.config.values(),
        "recipe": asdict(run.task.recipe),
        "stop": run.stop,
        "test_accuracy": test_accuracy if len(run.graph.split.test) else None,
        "edits": [write_edit(edit) for edit in edits],
    }
    if own := run.config.model:
        header["model"] = {"name": own.name, "source": own.source, "shapes": run.shapes}
    arrays = graph_to_arrays(run.graph) | {
        "run": np.frombuffer(json.dumps(header).encode(), np.uint8),
        "history": np.column_stack(run.scores),
        "checkpoint_epochs": np.array([checkpoint.epoch for checkpoint in run.checkpoints]),
        **{f"checkpoint_{checkpoint.epoch}": checkpoint.state for checkpoint in run.checkpoints},
    }
    if sum(array.nbytes for array in arrays.values()) > limits.MAX_UNPACKED_BYTES - limits.MEGABYTE:
        raise InputError(
            f"This run and its graph are past the {limits.MAX_UNPACKED_BYTES // limits.MEGABYTE:,} MB that a run file "
            "can hold. Keep run.weights() instead."
        )
    buffer = io.BytesIO()
    np.savez_compressed(buffer, allow_pickle=False, **arrays)
    return buffer.getvalue()


def read(source: str | os.PathLike[str] | File, kind: type[R], model: OwnModel | None = None) -> tuple[R, list[Edit]]:
    """`model` is used only if the run was made with one of the user's own. The file's source is never run."""
    name = source.name if isinstance(source, File) else str(source)
    with reading(name, "a whole run file"):
        file = Source.of(source if isinstance(source, File) else Path(source))
        limits.Allowance().take(name, file.size)
        arrays = read_npz(file, "a whole run file")
        if "run" not in arrays:
            raise Damaged("it has no run in it")
        header = _upgraded(json.loads(np.asarray(arrays["run"]).tobytes()), name)
        told = _told_of(header["model"]) if "model" in header else None
        config = Config(**header["config"], model=(model or told) if told else None)
        graph, recipe = graph_from_arrays(arrays), Recipe(**header["recipe"])
        replace(config, scaling=recipe.scaling, weight_decay=recipe.weight_decay)  # checks their ranges
        if AUTO in recipe.settings().values() or not 0 < recipe.weight_unit < np.inf:
            raise Damaged("its scaling, decay or unit of edge weights is impossible")
        check_memory(graph, config)
        scores, epochs = np.asarray(arrays["history"], float), np.asarray(arrays["checkpoint_epochs"]).tolist()
        if scores.shape != (epochs[-1], len(Scores._fields)) or epochs != sorted({0, *epochs}) or epochs[0] != 0:
            raise Damaged("its history and its weights cover different epochs")
        if len(scores) > config.epochs or header["stop"] not in ("", "early", "diverged") or not len(graph.split.train):
            raise Damaged("its history does not fit its settings")
        saved = None if header["test_accuracy"] is None else float(header["test_accuracy"])
        _check_scores(scores, saved, validated=bool(len(graph.split.val)))
        task = ModelInputs(graph, config, recipe)
        if told and model and _shapes(task) != told.shapes:
            raise ModelError(f"{name} was made with the model {told.name}, whose weights do not fit {model.title}.")
        size = sum(map(math.prod, (told.shapes if told else _shapes(task)).values()))
        checkpoints = tuple(_checkpoint(epoch, arrays.get(f"checkpoint_{epoch}"), size) for epoch in epochs)
        run = kind(task, config, Scores(*scores.T), checkpoints, header["stop"], saved)
        if told and model and not _replays(run):
            raise ModelError(f"{name} was made with other code than {model.title}'s, which gives other numbers.")
        return run, [read_edit(str(text)) for text in header.get("edits", [])]


def _shapes(task: ModelInputs) -> dict[str, list[int]]:
    """Of what a checkpoint holds, in its order."""
    return Learner(task).optimizer.shapes


def _told_of(entry: dict[str, Any]) -> OwnModel:
    shapes = {str(name): [int(size) for size in shape] for name, shape in entry["shapes"].items()}
    if any(size < 0 for shape in shapes.values() for size in shape):
        raise Damaged("its model has a weight of impossible size")
    return OwnModel(str(entry["name"])[:80], str(entry["source"]), shapes=shapes)


@repeatable()
def _replays(run: Replay) -> bool:
    """Whether the model makes the stored numbers: in the first epoch's training, and in the last one's validation."""
    if not run.epochs:
        return True
    made = run.learner(0).update().loss, run.learner().validate().loss
    return bool(np.allclose(made, (run.scores.train_loss[0], run.scores.val_loss[-1]), 1e-4, 1e-6, equal_nan=True))


def _upgraded(header: dict[str, Any], name: str) -> dict[str, Any]:
    if header["version"] == 1:  # every run had the textbook's scaling, a fixed decay, and edge weights as given
        config = header["config"] | {"scaling": "sum", "edge_weights": "given"}
        recipe = Recipe("sum", config["weight_decay"], 1.0)
        return header | {"config": config, "recipe": asdict(recipe)}
    if header["version"] not in (2, 3, 4, VERSION):  # what those lack has a default: the GCN, no columns, no edits
        raise InputError(
            f"{name} has format version {header['version']!r:.20}, and this release reads up to version {VERSION}. "
            "Upgrade GCN Explorer to open a newer file."
        )
    return header


def _check_scores(scores: np.ndarray, test_accuracy: float | None, validated: bool) -> None:
    measured = scores if validated else scores[:, :2]
    losses, accuracies = measured[:, ::2], np.append(measured[:, 1::2], test_accuracy or 0)
    if not ((accuracies >= 0) & (accuracies <= 1)).all():
        raise Damaged("it holds an accuracy that is not between 0 and 1")
    if not ((losses >= 0) & (losses < np.inf)).all() or not (validated or np.isnan(scores[:, 2:]).all()):
        raise Damaged("its history holds an impossible score")


def _checkpoint(epoch: int, stored: Any, size: int) -> Checkpoint:
    if stored is None:
        raise Damaged(f"its weights of epoch {epoch} are missing")
    if stored.shape != (3, size) or not np.isfinite(state := np.asarray(stored, np.float32)).all():
        raise Damaged("its weights do not fit its settings, or the model's code has been changed since")
    if (state[2] < 0).any():
        raise Damaged("its optimizer has a negative second moment")
    return Checkpoint(epoch, state)
