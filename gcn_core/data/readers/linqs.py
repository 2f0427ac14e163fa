"""LINQS files: a .content line is `id value … value class`, and a .cites line is `id id`."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import scipy.sparse as sp

from ...errors import InputError
from .. import limits
from ..assemble import Parts
from ..edges import Edges
from ..features import Features
from ..files import File
from ..labels import Classes
from ..messages import quoted, reading


def read_linqs(content: File, cites: File, encoding: str | None = None) -> Parts:
    node_ids, labels, columns, values = [], [], [], []
    width, stored = None, 0
    for place, line in _lines(content, encoding, limits.MAX_NODES):
        separator = _separator(line)
        node_id, _, rest = line.partition(separator)
        middle, _, label = rest.rpartition(separator)
        with reading(place, "an id, numbers and a class"):
            row = _numbers(middle, separator)
        width = len(row) if width is None else width
        if len(row) != width:
            raise InputError(f"{place} has {len(row):,} feature values, and the first node has {width:,}.")
        node_ids.append(node_id.strip())
        labels.append(label.strip())
        columns.append(np.flatnonzero(row))
        values.append(row[columns[-1]])
        stored += len(values[-1])
        limits.check_count(content.name, stored, limits.MAX_FEATURE_VALUES, "feature values")
    if width is None:
        raise InputError(f"{content.name} has no nodes.")
    indptr = np.cumsum([0, *map(len, columns)])
    matrix = sp.csr_matrix(
        (np.concatenate(values), np.concatenate(columns), indptr), (len(node_ids), width), dtype=np.float64
    )
    features = Features(matrix, [f"word {index}" for index in range(width)])
    return Parts(content.path.stem, _citations(cites, encoding), Classes.from_text(labels), node_ids, features)


def _lines(file: File, encoding: str | None, limit: int) -> Iterator[tuple[str, str]]:
    text = file.text(encoding)
    limits.check_count(file.name, text.count("\n"), limit, "lines")
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip() and not line.startswith("#"):
            yield f"Line {number} of {file.name}", line.strip(" ")


def _separator(line: str) -> str:
    return next((separator for separator in "\t; " if separator in line), ",")


def _numbers(text: str, separator: str) -> np.ndarray:
    # Bags of words are nearly always single digits, which can be read straight from the bytes.
    characters = np.frombuffer(text.encode(), np.uint8)
    digits = characters[::2] - ord("0")
    if (digits <= 9).all() and (characters[1::2] == ord(separator)).all():
        return digits
    return np.array(text.replace(separator, " ").replace(",", ".").split(), np.float64)


def _citations(file: File, encoding: str | None) -> Edges:
    position: dict[str, int] = {}
    ends = []
    for place, line in _lines(file, encoding, limits.MAX_EDGE_ROWS):
        pair = [cell.strip() for cell in line.split(_separator(line.strip())) if cell.strip()]
        if len(pair) != 2:
            raise InputError(f"{place} should hold two ids, and reads {quoted(line)}.")
        ends += [position.setdefault(node_id, len(position)) for node_id in pair]
    return Edges(np.array(ends, np.int32).reshape(-1, 2).T, list(position))
