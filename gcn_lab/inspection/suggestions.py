"""Nodes that teach something."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import dijkstra

from ..replay.evaluation import activations
from ..replay.replay import Replay


def suggest(run: Replay, kind: str, epoch: int | None = None) -> int | None:
    """The row of the best example of a kind, or None if the run has no such node.

    The kinds are "wrong", "unsure", "hub", "far" (from any training node), and "rescued" or "misled" (by neighbours).
    """
    graph, model = run.graph, run.learner(epoch).model
    found = activations(model, run.task.whole_field)
    right, wrong = found.predictions == graph.labels, (found.predictions != graph.labels) & (graph.labels >= 0)
    eligible = np.ones(graph.num_nodes, bool)
    if kind == "wrong":
        eligible, merit = wrong, found.confidence
    elif kind == "unsure":
        merit = -found.confidence
    elif kind == "hub":
        merit = graph.degrees
    elif kind == "far":
        merit = dijkstra(graph.adjacency, indices=graph.split.train, unweighted=True, min_only=True)
        eligible = np.isfinite(merit) & (merit > 0)
    else:
        no_edges = replace(graph, adjacency=sp.csr_matrix(graph.adjacency.shape, dtype=np.float32))
        task = replace(run.task, graph=no_edges, config=replace(run.config, self_loops=True))
        alone = activations(model, task.whole_field)
        gain = (found.probabilities - alone.probabilities)[np.arange(graph.num_nodes), graph.labels]
        right_alone = alone.predictions == graph.labels
        eligible, merit = (right & ~right_alone, gain) if kind == "rescued" else (wrong & right_alone, -gain)
    return int(np.flatnonzero(eligible)[merit[eligible].argmax()]) if eligible.any() else None
