"""Named arrays: the contents of an .npz or .mat file, the attributes of a PyG Data object, or keywords of `load`."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import count
from typing import Any

import numpy as np
import scipy.sparse as sp

from gcn_core.data.graph import Split
from gcn_core.data.storage import CSR_PARTS
from gcn_core.errors import InputError
from gcn_core.wording import listed

from ..parts import limits
from ..parts.assemble import Draft
from ..parts.edge_lists import Edges
from ..parts.features import Features
from ..parts.labels import Classes, as_text
from ..parts.matrices import as_csr, csr_from_arrays
from .stored import StoredArray

# Each part of a graph, and the names that it goes by.
ALIASES = {
    "edges": ("edges", "edge_index", "edge_list"),
    "weights": ("weights", "edge_weight", "edge_weights"),
    "adjacency": ("adjacency", "adj", "adj_matrix", "network", "a"),
    "features": ("features", "x", "node_features", "attr", "attr_matrix", "attributes", "fea"),
    "labels": ("labels", "y", "node_labels", "label", "group", "gnd"),
    "node_ids": ("node_ids", "node_names"),
    "feature_names": ("feature_names", "attr_names"),
    "class_names": ("class_names",),
    "train": ("train", "train_mask", "train_masks", "train_idx", "idx_train"),
    "val": ("val", "val_mask", "val_masks", "val_idx", "idx_val"),
    "test": ("test", "test_mask", "test_masks", "test_idx", "idx_test"),
}
_SETS = ("train", "val", "test")


def read_named_arrays(name: str, given: Mapping[str, Any]) -> Draft:
    """An array that is None is absent, or is a pickle that was left unread."""
    arrays = {key.lower(): value for key, value in given.items() if value is not None}
    keys = {part: key for part in ALIASES if (key := _key(arrays, part))}
    for wanted in (["labels"], ["edges", "adjacency"]):
        if sum(part in keys for part in wanted) != 1:
            raise InputError(
                f"{name} needs one array named {' or '.join(wanted)}, and has {listed(arrays) or 'none'}. "
                "In a file, arrays of Python objects are pickles and stay unread."
            )
    found = {part: _array(arrays, key, part) for part, key in keys.items()}
    classes = Classes.from_array(found["labels"], _texts(found, "class_names"))
    node_ids, notes = _texts(found, "node_ids"), list[str]()
    edges = _edges(found, len(classes.labels), node_ids, keys.get("edges", ""))
    features = None
    if "features" in found:
        features = Features(as_csr(found["features"], "the features"), _texts(found, "feature_names"))
    split = None
    if any(part in found for part in _SETS):
        split = Split(*(_rows(found.get(part, np.zeros(0, int)), len(classes.labels), part) for part in _SETS))
        if "train" in found and len(found["train"].shape) == 2:
            notes.append("The data holds several splits, and the first is used.")
    if "edge_attr" in arrays and "weights" not in found:
        notes.append("Edge attributes are not used. Give weights as edge_weight.")
    used = {"edge_attr", *keys.values(), *(key + part for key in keys.values() for part in CSR_PARTS)}
    if unused := [key for key in arrays if key not in used]:
        notes.append(f"These arrays are not used, as their names give them no part in a graph: {listed(unused)}.")
    return Draft(name, edges, classes, node_ids, features, split, notes)


def pyg_arrays(data: Any) -> dict[str, Any]:
    return {key: getattr(data, key, None) for keys in (*ALIASES.values(), ["edge_attr"]) for key in keys}


def _key(arrays: Mapping[str, Any], part: str) -> str:
    """The name of the array, or the prefix of a sparse matrix's four."""
    for key in ALIASES[part]:
        if key in arrays:
            return key
        for prefix in (f"{key}_", f"{key}."):
            if f"{prefix}indptr" in arrays:
                return prefix
    return ""


def _array(arrays: Mapping[str, Any], key: str, part: str) -> Any:
    if key not in arrays:
        return csr_from_arrays(arrays, key, limits.MAX_EDGE_ROWS if part == "adjacency" else None)
    value = arrays[key]
    if not hasattr(value, "detach"):
        return value if sp.issparse(value) or isinstance(value, StoredArray) else np.asarray(value)
    tensor = value.detach().cpu()
    if str(tensor.layout) == "torch.strided":
        return tensor.numpy()
    entries = tensor.to_sparse_coo().coalesce()
    return sp.coo_matrix((entries.values().numpy(), tuple(entries.indices().numpy())), tuple(tensor.shape))


def _texts(found: Mapping[str, Any], part: str) -> list[str] | None:
    if part not in found:
        return None
    limits.check_count(part, found[part].size, limits.MAX_NODES, "entries")
    return [as_text(value) for value in np.ravel(found[part]).tolist()]


def _edges(found: Mapping[str, Any], num_nodes: int, node_ids: list[str] | None, key: str) -> Edges:
    if "adjacency" in found:
        if (shape := found["adjacency"].shape) != (num_nodes, num_nodes):
            raise InputError(f"There are {num_nodes:,} labels, but the adjacency has the shape {shape}.")
        return Edges.from_matrix(as_csr(found["adjacency"], "the adjacency", limits.MAX_EDGE_ROWS))
    weights = found.get("weights")
    length = max(found["edges"].size // 2, 0 if weights is None else weights.size)
    limits.check_count("The graph", length, limits.MAX_EDGE_ROWS, "listed edges")
    ends = np.asarray(found["edges"]) if found["edges"].size else np.zeros((2, 0), int)
    if ends.ndim != 2 or 2 not in ends.shape:
        raise InputError(f"The edges need the shape (edges, 2) or (2, edges), and have {ends.shape}.")
    if ends.shape[1] == 2 and not (key == "edge_index" and ends.shape[0] == 2):
        ends = ends.T
    if ends.dtype.kind in "biuf" and not (node_ids and key == "edges" and _are_ids(np.unique(ends), node_ids)):
        return Edges.from_ends(ends, num_nodes, weights)
    position: dict[str, int] = {}
    places = [position.setdefault(as_text(end), len(position)) for end in ends.flat]
    return Edges.from_ends(np.reshape(places, (2, -1)), len(position), weights, ids=list(position))


def _are_ids(numbers: np.ndarray, node_ids: list[str]) -> bool:
    """Numbers in an edge list are rows, unless the nodes' ids are those numbers."""
    named, rows = [as_text(number) for number in numbers.tolist()], dict(zip(node_ids, count()))
    if not set(named) <= rows.keys() or [rows[name] for name in named] == numbers.tolist():
        return False
    if numbers.min() >= 0 and numbers.max() < len(node_ids):
        raise InputError(
            "The edges' numbers could be rows or node ids, and the two differ. Give ids as text, or rows as edge_index."
        )
    return True


def _rows(given: Any, num_nodes: int, part: str) -> np.ndarray:
    """From a mask, the first of several masks, or row numbers."""
    limits.check_count(f"The {part} set", given.size, limits.MAX_FEATURE_VALUES, "entries")
    chosen = np.asarray(given)
    if chosen.ndim == 2:
        chosen = chosen[0] if chosen.shape[1] == num_nodes else chosen[:, 0]
    # Row numbers do not repeat, so more than two zeros and ones can only be a mask.
    if chosen.dtype != bool and not (len(chosen) == num_nodes > 2 and np.isin(chosen, (0, 1)).all()):
        return chosen
    if chosen.shape != (num_nodes,):
        raise InputError(f"There are {num_nodes:,} labels, but the {part} mask has {chosen.size:,} entries.")
    return np.flatnonzero(chosen)
