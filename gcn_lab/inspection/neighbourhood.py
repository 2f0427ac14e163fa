"""The part of the graph around a node that is worth drawing."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from ..replay.inputs import ModelInputs


@dataclass(frozen=True, eq=False)
class Neighbourhood:
    """A tree with the node first. Each array has a value per node shown."""

    nodes: np.ndarray  # graph rows
    hops: np.ndarray
    parents: np.ndarray  # index into `nodes` of the node that it sends its message to; 0 for the node itself
    omitted: tuple[int, ...]  # how many nodes are left out at one hop, and at two


def neighbourhood(
    task: ModelInputs,
    node: int,
    hops: int,
    importance: np.ndarray | None = None,
    limits: tuple[int, int] = (14, 28),
) -> Neighbourhood:
    """At each hop keep the nodes of most `importance`, which by default is the weight of their path to the node."""
    edges, weighted = task.graph.adjacency, task.adjacency
    nodes, parents, path_weights = np.array([node]), np.array([0]), np.ones(1)
    depths, omitted = [0], []
    ring, seen = nodes, nodes
    for hop, limit in enumerate(limits[:hops], 1):
        ring = np.setdiff1d(edges[ring].indices, seen)
        seen = np.concatenate([seen, ring])
        senders = np.flatnonzero(np.array(depths) == hop - 1)
        steps = edges[nodes[senders]].tocoo()
        fresh = np.isin(steps.col, ring)
        parent, child = senders[steps.row[fresh]], steps.col[fresh]
        path = path_weights[parent] * _entries(weighted, nodes[parent], child)
        ranked = np.lexsort((-path, -(path if importance is None else importance[child])))
        kept = ranked[np.sort(np.unique(child[ranked], return_index=True)[1])][:limit]
        kept = kept[np.argsort(child[kept])]  # so that the picture holds still when importance changes
        nodes, parents = np.append(nodes, child[kept]), np.append(parents, parent[kept])
        path_weights = np.append(path_weights, path[kept])
        depths += [hop] * len(kept)
        omitted.append(len(ring) - len(kept))
    return Neighbourhood(nodes, np.array(depths), parents, tuple(omitted))


def _entries(matrix: sp.csr_matrix, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    return np.asarray(matrix[rows, columns]).ravel() if len(rows) else np.empty(0)
