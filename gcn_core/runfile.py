"""A run and its graph in one file, with no pickle in it. docs/run-files.md gives the format."""

from __future__ import annotations

import io
import json
import os
import secrets
from pathlib import Path

import numpy as np

from .data import File, limits
from .data.messages import reading
from .data.storage import graph_from_arrays, graph_to_arrays, read_arrays
from .errors import InputError
from .training.config import Config
from .training.learner import Checkpoint
from .training.memory import check_memory
from .training.run import COLUMNS, Run
from .training.task import Task, parameter_count

VERSION = 1
SUFFIX = ".gcnrun"


def run_to_bytes(run: Run) -> bytes:
    test_accuracy = run.test_accuracy if len(run.graph.split.test) else None
    header = {
        "version": VERSION,
        "config": run.config.values(),
        "stop": run.stop,
        "test_accuracy": test_accuracy,
    }
    arrays = graph_to_arrays(run.graph) | {
        "run": np.frombuffer(json.dumps(header).encode(), np.uint8),
        "history": run.scores,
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


def save_run(run: Run, path: str | os.PathLike[str]) -> None:
    """Write beside the target and then rename, so that a failure leaves any earlier file whole."""
    target, data = Path(path), run_to_bytes(run)
    partial = target.parent / f".{secrets.token_hex(8)}.partial"
    try:
        with partial.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    except OSError as error:
        raise InputError(f"{target} could not be written: {error.strerror}.") from error
    finally:
        if partial.exists():
            partial.unlink()


def load_run(source: str | os.PathLike[str] | File) -> Run:
    """Open a saved run. Its numbers are read as they were stored; nothing is trained again."""
    name = source.name if isinstance(source, File) else str(source)
    with reading(name, "a whole run file"):
        if not isinstance(source, File):
            limits.Allowance().take(name, Path(source).stat().st_size)
        data = source.data if isinstance(source, File) else Path(source).read_bytes()
        try:
            arrays = read_arrays(data, name)
        except InputError as error:
            raise InputError(f"{name} is damaged, or is not a run file. {error}") from error
        if "run" not in arrays:
            raise ValueError("it has no run in it")
        header = json.loads(arrays["run"].tobytes())
        if header["version"] != VERSION:
            raise InputError(
                f"{name} has format version {header['version']!r:.20}, and this release reads version {VERSION}. "
                "Upgrade GCN Explorer to open a newer file."
            )
        graph, config = graph_from_arrays(arrays), Config(**header["config"])
        scores, epochs = arrays["history"].astype(float), arrays["checkpoint_epochs"].tolist()
        checkpoints = tuple(Checkpoint(epoch, arrays[f"checkpoint_{epoch}"].astype(np.float32)) for epoch in epochs)
        if scores.shape != (epochs[-1], len(COLUMNS)) or epochs != sorted({0, *epochs}) or epochs[0] != 0:
            raise ValueError("its history and its weights cover different epochs")
        if len(scores) > config.epochs or header["stop"] not in ("", "early", "diverged") or not len(graph.split.train):
            raise ValueError("its history does not fit its settings")
        shape = (3, parameter_count(graph, config))
        if any(kept.state.shape != shape or not np.isfinite(kept.state).all() for kept in checkpoints):
            raise ValueError("its weights do not fit its settings")
        check_memory(graph, config)
        saved = None if header["test_accuracy"] is None else float(header["test_accuracy"])
        return Run(Task(graph, config), config, scores, checkpoints, header["stop"], saved)
