"""Nodes that teach something."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import dijkstra

from ..training.evaluation import activations
from ..training.run import Run

KINDS = {
    "Most confidently wrong": "The wrong prediction with the highest probability.",
    "Least sure": "The node whose best class has the lowest probability.",
    "Rescued by its neighbours": "Wrong on its own features, right with the graph.",
    "Misled by its neighbours": "Right on its own features, wrong with the graph.",
    "A hub": "The node with the most neighbours.",
    "Far from any labelled node": "The most hops from a training node, among those that can reach one.",
}


def suggest(run: Run, kind: str, epoch: int | None = None) -> int | None:
    """The row of the best example of one of KINDS, or None if the run has no such node."""
    graph, network = run.graph, run.learner(epoch).network
    seen = activations(network, run.task.whole_field)
    right, wrong = seen.predictions == graph.labels, (seen.predictions != graph.labels) & (graph.labels >= 0)
    eligible = np.ones(graph.num_nodes, bool)
    if kind == "Most confidently wrong":
        eligible, merit = wrong, seen.confidence
    elif kind == "Least sure":
        merit = -seen.confidence
    elif kind == "A hub":
        merit = graph.degrees
    elif kind == "Far from any labelled node":
        merit = dijkstra(graph.adjacency, indices=graph.split.train, unweighted=True, min_only=True)
        eligible = np.isfinite(merit) & (merit > 0)
    else:
        no_edges = replace(graph, adjacency=sp.csr_matrix(graph.adjacency.shape, dtype=np.float32))
        task = replace(run.task, graph=no_edges, config=replace(run.config, self_loops=True))
        alone = activations(network, task.whole_field)
        gain = (seen.probabilities - alone.probabilities)[np.arange(graph.num_nodes), graph.labels]
        right_alone = alone.predictions == graph.labels
        rescued = kind == "Rescued by its neighbours"
        eligible, merit = (right & ~right_alone, gain) if rescued else (wrong & right_alone, -gain)
    return int(np.flatnonzero(eligible)[merit[eligible].argmax()]) if eligible.any() else None
