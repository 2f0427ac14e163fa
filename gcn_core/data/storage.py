"""A Graph as plain named arrays."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import scipy.sparse as sp

from ..errors import InputError
from . import limits
from .assemble import Draft, assemble
from .columns import NodeColumns
from .edges import Edges
from .features import Features
from .graph import Graph, Split
from .labels import Classes
from .matrices import CSR_PARTS, csr_from_arrays, numbers, whole_numbers
from .messages import reading
from .scaling import Scaling

_TEXTS = ("node_ids", "feature_names", "class_names", "notes")
_SCALING_PARTS = ("by_row", "centre", "spread", "compressed")


def graph_to_arrays(graph: Graph) -> dict[str, np.ndarray]:
    # Text travels as JSON: a NumPy string array would pad every id to the longest.
    about = {"name": graph.name, "textbook": graph.textbook, "columns": graph.columns.described()}
    text = json.dumps(about | {key: getattr(graph, key) for key in _TEXTS})
    arrays = {"text": np.frombuffer(text.encode(), np.uint8), "labels": graph.labels, **graph.columns.arrays()}
    for name, matrix in (("features", graph.features), ("edges", sp.triu(graph.adjacency, format="csr"))):
        arrays |= {f"{name}_{part}": np.asarray(getattr(matrix, part)) for part in CSR_PARTS}
    arrays |= {f"scaling_{part}": getattr(graph.scalings["sum"], part) for part in _SCALING_PARTS[:-1]}
    arrays |= {f"length_{part}": getattr(graph.scalings["length"], part) for part in _SCALING_PARTS}
    return arrays | {f"split_{part}": getattr(graph.split, part) for part in ("train", "val", "test")}


def graph_from_arrays(arrays: Mapping[str, Any]) -> Graph:
    """The inverse of graph_to_arrays. Arrays under other names are ignored."""
    with reading("The stored graph", "a whole graph"):
        limits.check_count("The stored graph", arrays["labels"].size, limits.MAX_NODES, "nodes")
        text = json.loads(np.asarray(arrays["text"]).tobytes())
        for strings in ([text["name"]], *(text[key] for key in _TEXTS)):
            _require(isinstance(strings, list) and set(map(type, strings)) <= {str}, "names")
        features, upper = csr_from_arrays(arrays, "features_"), csr_from_arrays(arrays, "edges_", limits.MAX_EDGES)
        _require(np.isfinite(features.data).all() and features.shape[1] > 0, "features")
        _require(upper.shape == (features.shape[0],) * 2, "edges")
        split = Split(*(np.asarray(arrays[f"split_{part}"]) for part in ("train", "val", "test")))
        graph = assemble(
            Draft(
                name=text["name"],
                edges=Edges.from_matrix(upper),
                classes=Classes(whole_numbers(arrays["labels"], "The stored labels"), text["class_names"]),
                node_ids=text["node_ids"],
                features=Features(features, text["feature_names"], _scalings(arrays, features.shape[1])),
                split=split,
                columns=NodeColumns.restored(text.get("columns", NodeColumns().described()), arrays, features.shape[0]),
            )
        )
        # What assembling repairs in a user's file is damage in a stored graph.
        _require(graph.num_edges == upper.nnz, "edges")
        _require(all(map(np.array_equal, vars(graph.split).values(), vars(split).values())), "split")
        return replace(graph, notes=tuple(text["notes"]), textbook=text.get("textbook") is True)


def _scalings(arrays: Mapping[str, Any], width: int) -> dict[str, Scaling]:
    """Format version 1 has only the textbook's scaling, whose columns then serve both."""
    textbook = [*(arrays[f"scaling_{part}"] for part in _SCALING_PARTS[:-1]), np.zeros(width, bool)]
    has_length = any(f"length_{part}" in arrays for part in _SCALING_PARTS)
    stored = {
        "length": [arrays[f"length_{part}"] for part in _SCALING_PARTS] if has_length else textbook,
        "sum": textbook,
    }
    scalings = {}
    for name, (by_row, centre, spread, compressed) in stored.items():
        centre, spread = (numbers(values, "A scaling").astype(float) for values in (centre, spread))
        _require(all(values.shape == (width,) for values in stored[name]), "scaling")
        _require(by_row.dtype == compressed.dtype == bool and np.isfinite([centre, spread]).all(), "scaling")
        by_row, compressed = np.array(by_row), np.array(compressed)
        _require((spread > 0).all() and not (centre[by_row].any() or compressed[by_row].any()), "scaling")
        scalings[name] = Scaling(name, by_row, centre, spread, compressed)
    return scalings


def _require(sound: object, part: str) -> None:
    if not sound:
        raise InputError(f"The stored graph is damaged in its {part}.")
