"""Where a graph's nodes stand in a picture of it."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from gcn_core import Graph
from gcn_lab.embedding import draw_graph
from gcn_lab.graphs import Drawing, drawable_nodes

MAX_DRAWN, MAX_EDGES = 3500, 12_000
KEPT = 16

_kept: dict[str, Layout] = {}  # by digest, for all visitors
_lock = threading.Lock()


@dataclass(frozen=True, eq=False)
class Lines:
    pairs: np.ndarray  # edges × 2, graph rows
    stride: int  # one edge in so many is among them


@dataclass(frozen=True, eq=False)
class Layout:
    rows: np.ndarray
    positions: np.ndarray
    lines: Lines


def lines_among(graph: Graph, rows: np.ndarray) -> Lines:
    pairs = rows[np.column_stack(sp.triu(graph.adjacency[rows][:, rows]).nonzero())]
    stride = len(pairs) // MAX_EDGES + 1
    return Lines(pairs[::stride].copy(), stride)


def lay_out(graph: Graph, drawing: Drawing | None = None) -> Iterator[Layout]:
    """Yields once. A drawn graph keeps the places that it was given."""
    if drawing:
        rows = np.arange(graph.num_nodes)
        yield Layout(rows, drawing.places, lines_among(graph, rows))
        return
    if not (layout := _kept.get(graph.digest)):
        rows = drawable_nodes(graph, MAX_DRAWN)
        layout = Layout(rows, draw_graph(graph.adjacency[rows][:, rows]), lines_among(graph, rows))
    with _lock:
        _kept.pop(graph.digest, None)
        _kept[graph.digest] = layout
        for digest in list(_kept)[:-KEPT]:
            del _kept[digest]
    yield layout
