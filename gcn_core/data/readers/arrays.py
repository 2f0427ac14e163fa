"""Named arrays: the contents of an .npz file, the attributes of a PyG Data object, or keywords of `load`."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import count
from typing import Any

import numpy as np
import scipy.sparse as sp

from ...errors import InputError
from .. import limits
from ..assemble import Parts
from ..edges import Edges
from ..features import Features
from ..graph import Split
from ..labels import Classes, as_text
from ..matrices import as_csr, csr_from_arrays
from ..messages import listed

# Each part of a graph, and the names that it goes by.
ALIASES = {
    "edges": ("edges", "edge_index", "edge_list"),
    "weights": ("weights", "edge_weight", "edge_weights"),
    "adjacency": ("adjacency", "adj", "adj_matrix"),
    "features": ("features", "x", "node_features", "attr", "attr_matrix"),
    "labels": ("labels", "y", "node_labels", "label"),
    "node_ids": ("node_ids", "node_names"),
    "feature_names": ("feature_names", "attr_names"),
    "class_names": ("class_names",),
    "train": ("train", "train_mask", "train_masks", "train_idx", "idx_train"),
    "val": ("val", "val_mask", "val_masks", "val_idx", "idx_val"),
    "test": ("test", "test_mask", "test_masks", "test_idx", "idx_test"),
}
_SETS = ("train", "val", "test")


def read_named_arrays(name: str, arrays: Mapping[str, Any]) -> Parts:
    arrays = {key.lower(): value for key, value in arrays.items() if value is not None}
    found = {part: value for part in ALIASES if (value := _find(arrays, part)) is not None}
    for wanted in (["labels"], ["edges", "adjacency"]):
        if sum(part in found for part in wanted) != 1:
            raise InputError(
                f"{name} needs one array named {' or '.join(wanted)}, and has {listed(arrays) or 'none'}. "
                "In a file, arrays of Python objects are pickles and stay unread."
            )
    classes = Classes.from_array(found["labels"], _texts(found, "class_names"))
    node_ids, notes = _texts(found, "node_ids"), list[str]()
    features = None
    if "features" in found:
        features = Features(as_csr(found["features"], "the features"), _texts(found, "feature_names"))
    split = None
    if any(part in found for part in _SETS):
        split = Split(*(_rows(found.get(part, np.zeros(0, int)), len(classes.labels), part) for part in _SETS))
        if np.ndim(found.get("train", 0)) == 2:
            notes.append("The data holds several splits, and the first is used.")
    if "edge_attr" in arrays and "weights" not in found:
        notes.append("Edge attributes are not used. Give weights as edge_weight.")
    edges = _edges(found, len(classes.labels), by_column="edge_index" in arrays)
    if node_ids and "edges" in arrays and edges.ids is None:
        edges = _by_id_if_meant(edges, node_ids)
    if len(set(classes.names)) == 2 and "-1" in classes.names:
        notes.append("The labels are all −1 or 1, so they are two classes; −1 does not mean unlabelled here.")
    return Parts(name, edges, classes, node_ids, features, split, notes)


def pyg_arrays(data: Any) -> dict[str, Any]:
    return {key: getattr(data, key, None) for keys in (*ALIASES.values(), ["edge_attr"]) for key in keys}


def _find(arrays: Mapping[str, Any], part: str) -> Any:
    for key in ALIASES[part]:
        if key in arrays:
            return _without_torch(arrays[key])
        for prefix in (f"{key}_", f"{key}."):
            if f"{prefix}indptr" in arrays:
                return csr_from_arrays(arrays, prefix)
    return None


def _without_torch(value: Any) -> Any:
    if not hasattr(value, "detach"):
        return value if sp.issparse(value) else np.asarray(value)
    tensor = value.detach().cpu()
    if str(tensor.layout) == "torch.strided":
        return tensor.numpy()
    entries = tensor.to_sparse_coo().coalesce()
    return sp.coo_matrix((entries.values().numpy(), tuple(entries.indices().numpy())), tuple(tensor.shape))


def _texts(found: Mapping[str, Any], part: str) -> list[str] | None:
    if part not in found:
        return None
    limits.check_count(part, found[part].size, limits.MAX_NODES, "entries")
    return [as_text(value) for value in found[part].ravel().tolist()]


def _edges(found: Mapping[str, Any], num_nodes: int, by_column: bool) -> Edges:
    if "adjacency" in found:
        adjacency = as_csr(found["adjacency"], "the adjacency")
        if adjacency.shape != (num_nodes, num_nodes):
            raise InputError(f"There are {num_nodes:,} labels, but the adjacency has the shape {adjacency.shape}.")
        return Edges.from_matrix(adjacency)
    ends = found["edges"] if found["edges"].size else np.zeros((2, 0), int)
    if ends.ndim != 2 or 2 not in ends.shape:
        raise InputError(f"The edges need the shape (edges, 2) or (2, edges), and have {ends.shape}.")
    limits.check_count("The graph", ends.size // 2, limits.MAX_EDGE_ROWS, "listed edges")
    if ends.shape[1] == 2 and not (by_column and ends.shape[0] == 2):
        ends = ends.T
    if ends.dtype.kind in "biuf":
        return Edges(ends, weights=found.get("weights"))
    ids = [as_text(end) for end in ends.ravel().tolist()]
    return Edges(np.arange(ends.size).reshape(2, -1), ids, found.get("weights"))


def _by_id_if_meant(edges: Edges, node_ids: list[str]) -> Edges:
    """Numbers in an edge list are rows, unless the nodes' ids are those numbers."""
    numbers, ends = np.unique(edges.ends, return_inverse=True)
    named, rows = [as_text(number) for number in numbers.tolist()], dict(zip(node_ids, count()))
    if not set(named) <= rows.keys() or [rows[name] for name in named] == numbers.tolist():
        return edges
    if numbers.min() >= 0 and numbers.max() < len(node_ids):
        raise InputError(
            "The edges' numbers could be rows or node ids, and the two differ. Give ids as text, or rows as edge_index."
        )
    return Edges(ends.reshape(edges.ends.shape), named, edges.weights)


def _rows(chosen: np.ndarray, num_nodes: int, part: str) -> np.ndarray:
    """From a mask, the first of several masks, or row numbers."""
    if chosen.ndim == 2:
        chosen = chosen[0] if chosen.shape[1] == num_nodes else chosen[:, 0]
    # Row numbers do not repeat, so more than two zeros and ones can only be a mask.
    if chosen.dtype != bool and not (len(chosen) == num_nodes > 2 and np.isin(chosen, (0, 1)).all()):
        return chosen
    if chosen.shape != (num_nodes,):
        raise InputError(f"There are {num_nodes:,} labels, but the {part} mask has {chosen.size:,} entries.")
    return np.flatnonzero(chosen)
