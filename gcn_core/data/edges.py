"""From edges as files list them to a symmetric adjacency without self-loops."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from ..errors import InputError
from . import limits
from .matrices import numbers, row_numbers
from .messages import counted, listed

_FLOAT32 = np.finfo(np.float32)


@dataclass(frozen=True)
class Edges:
    ends: np.ndarray  # (2, edges): positions in `ids`, or node rows where `ids` is None
    ids: Sequence[str] | None = None
    weights: np.ndarray | None = None
    directed: bool = True
    place: Callable[[int], str] = "Edge {} (counting from 0)".format  # where an edge stands in the data

    @classmethod
    def from_matrix(cls, adjacency: sp.csr_matrix) -> Edges:
        entries = adjacency.tocoo()
        return cls(
            np.stack([entries.row, entries.col]),
            weights=entries.data,
            place=lambda edge: f"Row {entries.row[edge]}, column {entries.col[edge]} of the adjacency",
        )


def build_adjacency(edges: Edges, node_ids: Sequence[str], notes: list[str]) -> sp.csr_matrix:
    num_nodes = len(node_ids)
    limits.check_count("The graph", edges.ends.shape[1], limits.MAX_EDGE_ROWS, "listed edges")
    weights = _weights(edges)
    if edges.ids is None:
        source, target = row_numbers(edges.ends, num_nodes, "The node numbers in the edges")
    else:
        source, target = _match_ids(edges.ends, edges.ids, node_ids, notes)

    known = (source >= 0) & (target >= 0)
    if loops := (known & (source == target)).sum():
        notes.append(f"Dropped {counted(loops, 'self-loop')}. The model gives every node exactly one.")
    if weightless := (weights == 0).sum():
        notes.append(f"Dropped {counted(weightless, 'edge')} of weight 0.")
    keep = known & (source != target) & (weights > 0)
    source, target, weights = source[keep], target[keep], weights[keep]

    pairs = np.minimum(source, target).astype(np.int64) * num_nodes + np.maximum(source, target)
    order = np.argsort(pairs)
    starts = np.flatnonzero(np.diff(pairs[order], prepend=-1))  # of each run of equal pairs
    limits.check_count("The graph", len(starts), limits.MAX_EDGES, "edges")
    heaviest = np.maximum.reduceat(weights[order], starts)
    if merged := len(pairs) - len(starts):
        differ = (heaviest != np.minimum.reduceat(weights[order], starts)).any()
        kept = ", keeping the largest weight" if differ else ""
        notes.append(f"Merged {counted(merged, 'duplicate or reciprocal edge')}{kept}.")
    forward = (source < target)[order]
    both_ways = np.logical_or.reduceat(forward, starts) & np.logical_or.reduceat(~forward, starts)
    if edges.directed and not both_ways.all():
        notes.append("Edges were made undirected: a link in either direction joins both nodes.")

    upper = sp.csr_matrix((heaviest, np.divmod(pairs[order[starts]], num_nodes)), (num_nodes, num_nodes))
    return (upper + upper.T).tocsr()


def _weights(edges: Edges) -> np.ndarray:
    if edges.weights is None:
        return np.ones(edges.ends.shape[1], np.float32)
    weights = numbers(edges.weights, "The edge weights")
    if weights.shape != edges.ends.shape[1:]:
        raise InputError(f"There are {edges.ends.shape[1]:,} edges but {weights.size:,} weights.")
    if (bad := np.flatnonzero(~((weights >= 0) & (weights <= _FLOAT32.max)))).size:
        weight = weights[bad[0]]
        problem = "cannot be negative" if weight < 0 else "must be finite numbers below 3e38"
        raise InputError(f"{edges.place(bad[0])} has the weight {weight:g}. Weights {problem}.")
    return weights.astype(np.float32)


def _match_ids(ends: np.ndarray, ids: Sequence[str], node_ids: Sequence[str], notes: list[str]) -> np.ndarray:
    """The node row of each end, or −1 where no node has that id."""
    row_of = {node_id: row for row, node_id in enumerate(node_ids)}
    rows = np.array([row_of.get(edge_id, -1) for edge_id in ids], np.int32)[ends]
    if lost := int((rows < 0).any(axis=0).sum()):
        unknown = listed(dict.fromkeys(ids[end] for end in ends.T[rows.T < 0][:100]), 3)
        if 2 * lost > rows.shape[1]:
            raise InputError(
                f"{lost:,} of the {rows.shape[1]:,} edges name unknown nodes. The edges have ids such as "
                f"{unknown}, and the nodes have ids such as {listed(node_ids, 3)}. Check that the files "
                "belong together and spell ids alike; for tables, check id_column."
            )
        notes.append(f"Dropped {counted(lost, 'edge')} to unknown nodes ({unknown}).")
    return rows
