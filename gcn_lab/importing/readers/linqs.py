"""LINQS files: a .content line is `id value … value class`, and a .cites line is `id id`."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import scipy.sparse as sp

from gcn_core.errors import InputError
from gcn_core.wording import quoted

from ..parts import limits
from ..parts.assemble import Draft
from ..parts.edge_lists import Edges
from ..parts.features import Features
from ..parts.files import Source
from ..parts.labels import Classes
from ..parts.options import Options


def read_linqs(content: Source, cites: Source, options: Options) -> Draft:
    node_ids, labels, columns, values = [], [], [], []
    width, stored = None, 0
    for place, line in _lines(content, options, limits.MAX_NODES):
        separator = _separator(line)
        node_id, _, rest = line.partition(separator)
        middle, _, label = rest.rpartition(separator)
        try:
            row = _numbers(middle, separator)
        except ValueError:
            raise InputError(f"{place} should hold an id, numbers and a class, and reads {quoted(line)}.") from None
        width = len(row) if width is None else width
        if len(row) != width:
            raise InputError(f"{place} has {len(row):,} feature values, and the first node has {width:,}.")
        node_ids.append(node_id.strip())
        labels.append(label.strip())
        columns.append(np.flatnonzero(row).astype(np.int32))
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
    return Draft(content.path.stem, _citations(cites, options), Classes.from_text(labels), node_ids, features)


def _lines(file: Source, options: Options, limit: int) -> Iterator[tuple[str, str]]:
    file.count(b"\n", limit, "lines")
    with file.text(options.of("encoding", file.name)) as text:
        for number, line in enumerate(text, 1):
            if line.strip() and not line.startswith("#"):
                yield f"Line {number} of {file.name}", line.strip(" \n")


def _separator(line: str) -> str:
    return next((separator for separator in "\t; " if separator in line), ",")


def _numbers(text: str, separator: str) -> np.ndarray:
    # Bags of words are nearly always single digits, which can be read straight from the bytes.
    characters = np.frombuffer(text.encode(), np.uint8)
    digits = characters[::2] - ord("0")
    if (digits <= 9).all() and (characters[1::2] == ord(separator)).all():
        return digits
    return np.array(text.replace(separator, " ").replace(",", ".").split(), np.float64)


def _citations(file: Source, options: Options) -> Edges:
    def pairs() -> Iterator[list[str]]:
        for place, line in _lines(file, options, limits.MAX_EDGE_ROWS):
            pair = [cell.strip() for cell in line.split(_separator(line.strip())) if cell.strip()]
            if len(pair) != 2:
                raise InputError(f"{place} should hold two ids, and reads {quoted(line)}.")
            yield pair

    if not (edges := Edges.from_pairs(pairs())).listed:
        raise InputError(f"{file.name} is empty.")
    return edges
