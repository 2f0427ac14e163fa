"""Rows that stand for the nodes: after any layer, or smoothed with no training; and which of them lie near."""

from __future__ import annotations

import numpy as np
import scipy.sparse as sp
import torch

from gcn_core.adjacency import normalise

from ..embedding.projection import narrowed
from ..replay.inputs import ModelInputs
from ..replay.replay import Replay
from ..system.threads import repeatable

MAX_SMOOTHED = 2**25  # values


@repeatable()
def layer_values(run: Replay, layer: int, epoch: int | None = None) -> np.ndarray:
    """What a built-in model's layer, counted from 1, passes on to the next."""
    model, heard = run.learner(epoch).model.eval(), []
    with model.layers[layer].register_forward_pre_hook(lambda _, given: heard.append(given[0])), torch.no_grad():
        model(*run.task.whole_field.arguments())
    return heard[0].numpy()


def dense_features(task: ModelInputs) -> np.ndarray:
    """X, or if it is too large to be dense, X on its leading singular vectors."""
    values = task.features
    return values.toarray() if values.shape[0] * values.shape[1] <= MAX_SMOOTHED else narrowed(values)


@repeatable()
def smoothed(task: ModelInputs, hops: int) -> np.ndarray | sp.csr_matrix:
    """ÂᵏX, with the textbook's Â."""
    if not hops:
        return task.features
    values, adjacency = dense_features(task), normalise(task.edges)
    for _ in range(hops):
        values = adjacency @ values
    return values


def nearest(values: np.ndarray, row: int, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The other rows that are closest to this one, and their Euclidean distances, which are what t-SNE reads too."""
    distances = np.linalg.norm(values - values[row], axis=1)
    order = np.argsort(distances, kind="stable")[: count + 1]
    order = order[order != row][:count]
    return order, distances[order]
