"""From edges as files list them to a symmetric adjacency without self-loops."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any

import numpy as np
import scipy.sparse as sp

from gcn_core.errors import InputError
from gcn_core.wording import counted, listed, quoted

from . import limits
from .matrices import numbers, row_numbers

_FLOAT32 = np.finfo(np.float32)
Place = Callable[[int], str]  # where an edge of a batch stands in the data


@dataclass
class Edges:
    """Edges are merged as they arrive, so their memory follows the graph and not the length of the list."""

    ids: Sequence[str] | None = None  # what the rows of `upper` stand for; None if they are the nodes' rows
    directed: bool = True
    upper: sp.csr_matrix = field(default_factory=lambda: sp.csr_matrix((0, 0), dtype=np.float32))
    listed: int = 0
    loops: int = 0
    weightless: int = 0
    upward: int = 0  # of the others, how many run from the lower row to the higher
    weighted: bool = False
    is_matrix: bool = False  # which holds each edge twice as a matter of course

    @classmethod
    def from_ends(cls, ends: np.ndarray, size: int, weights: Any = None, **fields: Any) -> Edges:
        """`ends` is 2 × edges."""
        edges, count = cls(**fields), ends.shape[1]
        if weights is not None and np.shape(weights := numbers(weights, "The edge weights")) != (count,):
            raise InputError(f"There are {count:,} edges but {weights.size:,} weights.")
        for start in range(0, count, limits.BATCH):
            batch = slice(start, start + limits.BATCH)
            source, target = row_numbers(ends[:, batch], size, "The node numbers in the edges")
            given = None if weights is None else weights[batch]
            edges.add(source, target, size, given, lambda edge: f"Edge {edges.listed + edge} (counting from 0)")
        return edges

    @classmethod
    def from_matrix(cls, adjacency: sp.csr_matrix, name: str = "the adjacency") -> Edges:
        edges = cls(is_matrix=True)

        def add(entries: np.ndarray) -> None:
            rows, columns = np.searchsorted(adjacency.indptr, entries, "right") - 1, adjacency.indices[entries]

            def place(edge: int) -> str:
                return f"Row {rows[edge]}, column {columns[edge]} of {name} (counting from 0)"

            edges.add(rows, columns, adjacency.shape[0], adjacency.data[entries], place)

        for start in range(0, adjacency.nnz, limits.BATCH):
            add(np.arange(start, min(start + limits.BATCH, adjacency.nnz), dtype=np.int32))
        return edges

    @classmethod
    def from_pairs(cls, pairs: Iterable[Sequence[str]]) -> Edges:
        edges, position, ends = cls(), dict[str, int](), chain.from_iterable(pairs)
        while batch := [position.setdefault(end, len(position)) for end in islice(ends, 2 * limits.BATCH)]:
            edges.add(np.array(batch[::2]), np.array(batch[1::2]), len(position))
        edges.ids = list(position)
        return edges

    def add(
        self, source: np.ndarray, target: np.ndarray, size: int, weights: np.ndarray | None = None, place: Place = str
    ) -> None:
        """Ends are below `size`, which may grow from one batch to the next."""
        limits.check_count("The graph", self.listed + len(source), limits.MAX_EDGE_ROWS, "or more listed edges")
        limits.check_count("The edge list", size, limits.MAX_NODES * 5 // 4 + 4, "or more different ids")
        keep = source != target
        self.loops += len(keep) - int(keep.sum())
        if weights is not None:
            if (bad := np.flatnonzero(~((weights >= 0) & (weights <= _FLOAT32.max)))).size:
                problem = "cannot be negative" if weights[bad[0]] < 0 else "must be finite numbers below 3e38"
                raise InputError(f"{place(bad[0])} has the weight {weights[bad[0]]:g}. Weights {problem}.")
            self.weightless += int((keep & (weights == 0)).sum())
            keep &= weights > 0
            weights = np.maximum(weights[keep].astype(np.float32), _FLOAT32.tiny)
        self.listed += len(source)
        source, target = source[keep], target[keep]
        self.upward += int((source < target).sum())
        pairs = np.minimum(source, target).astype(np.int64) << 32 | np.maximum(source, target)
        if weights is None or (weights == 1).all():
            pairs, weights = np.sort(pairs), np.ones(len(pairs), np.float32)
        else:
            order, self.weighted = np.argsort(pairs), True
            pairs, weights = pairs[order], weights[order]
        starts = np.flatnonzero(np.diff(pairs, prepend=-1))  # of each run of equal pairs
        rows, columns = pairs[starts] >> 32, (pairs[starts] & 2**32 - 1).astype(np.int32)
        indptr = np.append(0, np.cumsum(np.bincount(rows, minlength=size))).astype(np.int32)
        self.upper.resize(size, size)
        self.upper = self.upper.maximum(
            sp.csr_matrix((np.maximum.reduceat(weights, starts), columns, indptr), (size,) * 2)
        )
        limits.check_count("The graph", self.upper.nnz, limits.MAX_EDGES, "or more edges")


def build_adjacency(edges: Edges, node_ids: Sequence[str], notes: list[str]) -> sp.csr_matrix:
    kept, distinct = edges.listed - edges.loops - edges.weightless, edges.upper.nnz
    if edges.weightless and not kept:
        raise InputError("Every edge has the weight 0, so none would be left. Check which column holds the weights.")
    upper = edges.upper if edges.ids is None else _by_node_row(edges.upper, edges.ids, node_ids, notes)
    if edges.loops:
        notes.append(f"Dropped {counted(edges.loops, 'self-loop')}. The model gives every node exactly one.")
    if edges.weightless:
        notes.append(f"Dropped {counted(edges.weightless, 'edge')} of weight 0.")
    if kept > distinct and not edges.is_matrix:
        heaviest = ", keeping the largest weight" if edges.weighted else ""
        notes.append(f"Merged {counted(kept - distinct, 'duplicate or reciprocal edge')}{heaviest}.")
    if edges.directed and (kept < 2 * distinct or kept != 2 * edges.upward):
        notes.append("Edges were made undirected: a link in either direction joins both nodes.")
    upper.resize(len(node_ids), len(node_ids))
    return (upper + upper.T).tocsr()


def _by_node_row(upper: sp.csr_matrix, ids: Sequence[str], node_ids: Sequence[str], notes: list[str]) -> sp.csr_matrix:
    rows = _match_ids(ids, node_ids, notes)
    source, target = np.repeat(rows[: upper.shape[0]], np.diff(upper.indptr)), rows[upper.indices]
    known = (source >= 0) & (target >= 0)
    if lost := len(known) - int(known.sum()):
        unknown = listed((ids[place] for place in np.flatnonzero(rows < 0).tolist()), 3)
        if 2 * lost > len(known):
            raise InputError(
                f"{lost:,} of the {len(known):,} edges name unknown nodes. The edges have ids such as {unknown}, and "
                f"the nodes have ids such as {listed(node_ids, 3)}. Check that the files belong together, and that "
                "the right column is the id. A node with no label needs a row too."
            )
        notes.append(f"Dropped {counted(lost, 'edge')} to unknown nodes ({unknown}).")
    return Edges.from_ends(np.stack([source[known], target[known]]), len(node_ids), upper.data[known]).upper


def _match_ids(ids: Sequence[str], node_ids: Sequence[str], notes: list[str]) -> np.ndarray:
    """The node row of each id, or −1. Where no node is called 7, the one called 007 or 7.0 is meant."""
    row_of = {node_id: row for row, node_id in enumerate(node_ids)}
    rows = np.array([row_of.get(edge_id, -1) for edge_id in ids], np.int32)
    numbered = {place: number for place in np.flatnonzero(rows < 0).tolist() if (number := _bare_number(ids[place]))}
    if numbered:
        bare = list(map(_bare_number, node_ids))
        times = Counter(bare)
        row_of = {number: row for row, number in enumerate(bare) if times[number] == 1}
        if found := [place for place, number in numbered.items() if number in row_of]:
            rows[found] = [row_of[numbered[place]] for place in found]
            notes.append(
                f"The edges spell {counted(len(found), 'id')} with other zeros than the nodes do. "
                f"Took {quoted(ids[found[0]])} as {quoted(node_ids[rows[found[0]]])}, and so on."
            )
    return rows


def _bare_number(text: str) -> str:
    return found[1] if (found := re.fullmatch(r"0*([1-9]\d*|0)(\.0+)?", text)) else ""
