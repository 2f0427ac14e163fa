"""A Graph as plain named arrays, and .npz files read without unpickling."""

from __future__ import annotations

import io
import json
import math
import zipfile
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import scipy.sparse as sp

from ..errors import InputError
from . import limits
from .assemble import Parts, assemble
from .edges import Edges
from .features import Features
from .files import File, read_members
from .graph import Graph, Split
from .labels import Classes
from .matrices import CSR_PARTS, csr_from_arrays, numbers, whole_numbers
from .messages import reading
from .scaling import Scaling

_TEXTS = ("node_ids", "feature_names", "class_names", "notes")
_SCALING_PARTS = ("by_row", "centre", "spread", "compressed")


def graph_to_arrays(graph: Graph) -> dict[str, np.ndarray]:
    # Text travels as JSON: a NumPy string array would pad every id to the longest.
    text = json.dumps({"name": graph.name, "textbook": graph.textbook} | {key: getattr(graph, key) for key in _TEXTS})
    arrays = {"text": np.frombuffer(text.encode(), np.uint8), "labels": graph.labels}
    for name, matrix in (("features", graph.features), ("edges", sp.triu(graph.adjacency, format="csr"))):
        arrays |= {f"{name}_{part}": np.asarray(getattr(matrix, part)) for part in CSR_PARTS}
    arrays |= {f"scaling_{part}": getattr(graph.scalings["sum"], part) for part in _SCALING_PARTS[:-1]}
    arrays |= {f"length_{part}": getattr(graph.scalings["length"], part) for part in _SCALING_PARTS}
    return arrays | {f"split_{part}": getattr(graph.split, part) for part in ("train", "val", "test")}


def graph_from_arrays(arrays: Mapping[str, np.ndarray]) -> Graph:
    """The inverse of graph_to_arrays. Arrays under other names are ignored."""
    with reading("The stored graph", "a whole graph, as a part is missing or damaged"):
        text = json.loads(arrays["text"].tobytes())
        for strings in ([text["name"]], *(text[key] for key in _TEXTS)):
            _require(isinstance(strings, list) and set(map(type, strings)) <= {str}, "names")
        features, upper = (csr_from_arrays(arrays, f"{name}_") for name in ("features", "edges"))
        _require(np.isfinite(features.data).all() and features.shape[1] > 0, "features")
        _require(upper.shape == (features.shape[0],) * 2, "edges")
        split = Split(arrays["split_train"], arrays["split_val"], arrays["split_test"])
        graph = assemble(
            Parts(
                name=text["name"],
                edges=Edges.from_matrix(upper),
                classes=Classes(whole_numbers(arrays["labels"], "The stored labels"), text["class_names"]),
                node_ids=text["node_ids"],
                features=Features(features, text["feature_names"], _scalings(arrays, features.shape[1])),
                split=split,
            )
        )
        # What assembling repairs in a user's file is damage in a stored graph.
        _require(graph.num_edges == upper.nnz, "edges")
        _require(all(map(np.array_equal, vars(graph.split).values(), vars(split).values())), "split")
        return replace(graph, notes=tuple(text["notes"]), textbook=text.get("textbook") is True)


def read_arrays(data: bytes, name: str) -> dict[str, np.ndarray]:
    """The arrays in an .npz file. Arrays of Python objects are pickles, and are left out unread."""
    with reading(name, "an .npz file"), zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = (file for file in read_members(archive, name, limits.Allowance()) if file.suffix == ".npy")
        arrays = {member.name[:-4]: read_array(member) for member in members}
    return {key: array for key, array in arrays.items() if array is not None}


def read_array(file: File) -> np.ndarray | None:
    """The array in an .npy file, or None if it holds Python objects."""
    stream, npy = io.BytesIO(file.data), np.lib.format
    with reading(file.name, "a NumPy array"):
        read_header = npy.read_array_header_1_0 if npy.read_magic(stream) == (1, 0) else npy.read_array_header_2_0
        shape, _, dtype = read_header(stream)
        if dtype.hasobject:
            return None
        if math.prod(shape) * max(dtype.itemsize, 1) > len(file.data) - stream.tell():
            raise ValueError("it declares more values than it holds")
        return npy.read_array(io.BytesIO(file.data), allow_pickle=False)


def _scalings(arrays: Mapping[str, np.ndarray], width: int) -> dict[str, Scaling]:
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
        _require((spread > 0).all() and not (centre[by_row].any() or compressed[by_row].any()), "scaling")
        scalings[name] = Scaling(name, by_row.copy(), centre, spread, compressed.copy())
    return scalings


def _require(sound: object, part: str) -> None:
    if not sound:
        raise InputError(f"The stored graph is damaged in its {part}.")
