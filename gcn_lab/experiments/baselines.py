"""Baselines that are no networks. For those that are, see `Config.inputs`."""

from __future__ import annotations

import numpy as np

from gcn_core.adjacency import normalise
from gcn_core.data.graph import Graph

from ..fast.sparse import Sparse
from ..inspection.embeddings import dense_features
from ..replay.config import Config
from ..replay.inputs import ModelInputs
from ..replay.recipe import Recipe
from ..system.threads import repeatable


def label_propagation(graph: Graph, steps: int = 50) -> np.ndarray:
    """A class for each node, after Zhu & Ghahramani (2002); −1 where no label arrives.

    In each step a node takes the mean of its neighbours' label scores, and training nodes keep their own.
    """
    train = graph.split.train
    averaging = Sparse.of(normalise(graph.adjacency, "row", self_loops=False))
    known = np.eye(graph.num_classes, dtype=np.float32)[graph.labels[train]]
    scores = np.zeros((graph.num_nodes, graph.num_classes), np.float32)
    scores[train] = known
    for _ in range(steps):
        scores = averaging.times(scores)
        scores[train] = known
    return np.where(scores.any(axis=1), scores.argmax(axis=1), -1)


@repeatable()
def on_filtered_features(graph: Graph, config: Config, method: str) -> tuple[np.ndarray, float]:
    """Logistic regression's classes from ÂᵏX, (I − Â)ᵏX or X, where k is the layers; and those features' roughness.

    It shows what smoothing does where nothing is hard to train, after Wu et al. (2019). Roughness is xᵀ(I − Â)x / xᵀx
    over all columns: 0 where neighbours are alike, and about 1 where they are unrelated.
    """
    from sklearn.linear_model import LogisticRegression

    task, adjacency = ModelInputs(graph, config, Recipe.of(graph, config)), normalise(graph.adjacency)
    values = dense_features(task)
    for _ in range(config.layers * (method != "unfiltered")):
        values = adjacency @ values if method == "low_pass" else values - adjacency @ values
    energy = float(np.vdot(values, values))
    roughness = 1 - float(np.vdot(values, adjacency @ values)) / energy if energy else np.nan
    values = values / np.maximum(np.linalg.norm(values, axis=1, keepdims=True), 1e-30)
    train = graph.split.train
    if len(known := np.unique(graph.labels[train])) == 1:
        return np.full(graph.num_nodes, known[0]), roughness
    return LogisticRegression(C=30, max_iter=500).fit(values[train], graph.labels[train]).predict(values), roughness
