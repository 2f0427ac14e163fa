"""A Graph as plain named arrays, which is how the built-in ones are stored. docs/run-files.md lists the arrays."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from typing import Any

import numpy as np
import scipy.sparse as sp

from .columns import Column, NodeColumns
from .graph import Graph, Split
from .scaling import Scaling

Arrays = Mapping[str, Any]
TEXTS = ("node_ids", "feature_names", "class_names", "notes")
CSR_PARTS = ("data", "indices", "indptr", "shape")


def graph_to_arrays(graph: Graph) -> dict[str, np.ndarray]:
    # Text travels as JSON: a NumPy string array would pad every id to the longest.
    about = {"name": graph.name, "textbook": graph.textbook, "columns": graph.columns.described()}
    text = json.dumps(about | {key: getattr(graph, key) for key in TEXTS})
    arrays = {"text": np.frombuffer(text.encode(), np.uint8), "labels": graph.labels, **graph.columns.arrays()}
    for name, matrix in (("features", graph.features), ("edges", sp.triu(graph.adjacency, format="csr"))):
        arrays |= {f"{name}_{part}": np.asarray(getattr(matrix, part)) for part in CSR_PARTS}
    for prefix, scaling in (("scaling", graph.scalings["sum"]), ("length", graph.scalings["length"])):
        arrays |= {f"{prefix}_{part}": getattr(scaling, part) for part in ("by_row", "centre", "spread")}
    arrays["length_compressed"] = graph.scalings["length"].compressed
    return arrays | {f"split_{part}": rows for part, rows in vars(graph.split).items()}


def read_graph(path: str | os.PathLike[str]) -> Graph:
    """From an .npz of those arrays. It checks nothing, so it is for files that this package wrote."""
    with np.load(path) as arrays:
        text = stored_text(arrays)
        upper = _stored_matrix(arrays, "edges")  # each edge once
        return Graph(
            name=text["name"],
            node_ids=tuple(text["node_ids"]),
            features=_stored_matrix(arrays, "features"),
            feature_names=tuple(text["feature_names"]),
            scalings=stored_scalings(arrays),
            adjacency=(upper + upper.T).tocsr(),
            labels=arrays["labels"],
            class_names=tuple(text["class_names"]),
            split=stored_split(arrays),
            notes=tuple(text["notes"]),
            textbook=text.get("textbook", False),
            columns=stored_columns(arrays, text),
        )


def stored_text(arrays: Arrays) -> dict[str, Any]:
    return json.loads(np.asarray(arrays["text"]).tobytes())


def _stored_matrix(arrays: Arrays, name: str) -> sp.csr_matrix:
    data, indices, indptr, shape = (arrays[f"{name}_{part}"] for part in CSR_PARTS)
    return sp.csr_matrix((data, indices, indptr), tuple(shape))


def stored_split(arrays: Arrays) -> Split:
    return Split(*(np.asarray(arrays[f"split_{part}"]) for part in ("train", "val", "test")))


def stored_scalings(arrays: Arrays) -> dict[str, Scaling]:
    """Where only the textbook's scaling is stored, its columns serve both."""
    by_sum = [np.array(arrays[f"scaling_{part}"]) for part in ("by_row", "centre", "spread")]
    by_sum.append(np.zeros_like(by_sum[0]))  # it draws no outliers in
    by_length = by_sum
    if any(name.startswith("length_") for name in arrays):
        by_length = [np.array(arrays[f"length_{part}"]) for part in ("by_row", "centre", "spread", "compressed")]
    return {"length": Scaling("length", *by_length), "sum": Scaling("sum", *by_sum)}


def stored_columns(arrays: Arrays, text: Mapping[str, Any]) -> NodeColumns:
    described = text.get("columns", NodeColumns().described())
    cells, numbers = {}, {}
    for index, title in enumerate(described["titles"]):
        prefix = f"column_{index}"
        cells[title] = Column(np.asarray(arrays[f"{prefix}_bytes"]), np.asarray(arrays[f"{prefix}_offsets"]))
        if f"{prefix}_numbers" in arrays:
            numbers[title] = np.asarray(arrays[f"{prefix}_numbers"], np.float64)
    return NodeColumns(cells, described["name"], tuple(described["texts"]), numbers)
