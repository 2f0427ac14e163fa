"""A stored graph from a file that anyone may have made, with every part checked."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from gcn_core.data import storage
from gcn_core.data.columns import NodeColumns
from gcn_core.data.graph import Graph
from gcn_core.data.scaling import Scaling
from gcn_core.errors import InputError

from . import limits
from .assemble import Draft, assemble
from .damage import Damaged, reading
from .edge_lists import Edges
from .features import Features
from .kept_columns import MAX_KEPT, to_arrow
from .labels import Classes
from .matrices import csr_from_arrays, numbers, whole_numbers


def graph_from_arrays(arrays: storage.Arrays) -> Graph:
    """The inverse of `graph_to_arrays`. Arrays under other names are ignored."""
    with reading("The stored graph", "a whole graph"):
        limits.check_count("The stored graph", arrays["labels"].size, limits.MAX_NODES, "nodes")
        text = storage.stored_text(arrays)
        for strings in ([text["name"]], *(text[key] for key in storage.TEXTS)):
            _require(isinstance(strings, list) and set(map(type, strings)) <= {str}, "names")
        features, upper = csr_from_arrays(arrays, "features_"), csr_from_arrays(arrays, "edges_", limits.MAX_EDGES)
        nodes, width = features.shape
        _require(np.isfinite(features.data).all() and width > 0, "features")
        _require(upper.shape == (nodes, nodes), "edges")
        scalings = {name: _checked_scaling(each, width) for name, each in storage.stored_scalings(arrays).items()}
        split = storage.stored_split(arrays)
        graph = assemble(
            Draft(
                name=text["name"],
                edges=Edges.from_matrix(upper),
                classes=Classes(whole_numbers(arrays["labels"], "The stored labels"), text["class_names"]),
                node_ids=text["node_ids"],
                features=Features(features, text["feature_names"], scalings),
                split=split,
                columns=_checked_columns(storage.stored_columns(arrays, text), nodes),
            )
        )
        # What assembling repairs in a user's file is damage in a stored graph.
        _require(graph.num_edges == upper.nnz, "edges")
        _require(all(map(np.array_equal, vars(graph.split).values(), vars(split).values())), "split")
        return replace(graph, notes=tuple(text["notes"]), textbook=text.get("textbook") is True)


def _checked_scaling(scaling: Scaling, width: int) -> Scaling:
    by_row, compressed = scaling.by_row, scaling.compressed
    centre, spread = (numbers(values, "A scaling").astype(float) for values in (scaling.centre, scaling.spread))
    _require(all(values.shape == (width,) for values in (by_row, centre, spread, compressed)), "scaling")
    _require(by_row.dtype == compressed.dtype == bool and np.isfinite([centre, spread]).all(), "scaling")
    _require((spread > 0).all() and not (centre[by_row].any() or compressed[by_row].any()), "scaling")
    return replace(scaling, centre=centre, spread=spread)


def _checked_columns(columns: NodeColumns, nodes: int) -> NodeColumns:
    titles = set(columns.cells)
    are_texts = all(isinstance(title, str) for title in titles)
    if len(titles) > MAX_KEPT or not are_texts or columns.name not in {"", *titles} or set(columns.texts) - titles:
        raise Damaged("its columns are not named properly")
    for column in columns.cells.values():
        layout = column.offsets.dtype, column.offsets.shape, column.utf8.dtype, column.utf8.ndim
        if layout != (np.int32, (nodes + 1,), np.uint8, 1):
            raise Damaged("a column does not fit its nodes")
        to_arrow(column).validate(full=True)
    if any(values.shape != (nodes,) for values in columns.numbers.values()):
        raise Damaged("a column does not fit its nodes")
    return columns


def _require(sound: object, part: str) -> None:
    if not sound:
        raise InputError(f"The stored graph is damaged in its {part}.")
