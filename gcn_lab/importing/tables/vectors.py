"""Cells that hold several numbers: an embedding, or the indices of the features that a node has."""

from __future__ import annotations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from gcn_core.errors import InputError
from gcn_core.wording import quoted

from ..parts import limits
from .table import Cells, Table, matches, where

_NUMBER = r"[-+]?(?:(?:0|[1-9]\d*)\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|nan|NaN|\.\.\."
_OPENING, _CLOSING = r"(?:[a-z.]*\()?[\[({]*", r"[\])}]*(?:, *dtype=[\w.]+\))?"
_VECTOR = rf"{_OPENING}\s*(?:(?:{_NUMBER})[\s,;|]*)*{_CLOSING}"
_MOST_NUMBERED = 100_000  # indices beyond this are names, and only those that occur get a feature


def holds_vectors(sample: Cells) -> bool:
    several = matches(sample, r"(?s).*[\d.][\s,;|]+[-+\d.].*|\[.*\]")
    return bool(10 * several.sum() > len(sample) and matches(sample, _VECTOR).all())


def read_vectors(
    table: Table, column: str, given: np.ndarray, kind: str | None
) -> tuple[str, sp.csr_matrix, list[str]]:
    """The kind ("vector" or "indices"), the features, and their names."""
    cells = where(table.columns[column], given)
    step = max(1, len(cells) * 2 * limits.BATCH // max(cells.nbytes, 1))
    pieces = [
        _numbers(table, column, cells[start : start + step], start, given) for start in range(0, len(cells), step)
    ]
    values, lengths = (np.concatenate(parts) for parts in zip(*pieces, strict=True))
    del pieces
    are_indices = bool(((values >= 0) & (values < 2**53) & (values == np.floor(values))).all())
    kind = kind or ("indices" if are_indices and np.ptp(lengths) else "vector")
    sizes = np.zeros(len(table), np.int64)
    if kind == "indices":
        if not are_indices:
            raise InputError(f"{quoted(column)} of {table.name} cannot hold indices, as not all are whole numbers.")
        top = int(values.max(initial=0))
        names, columns = (
            np.unique(values, return_inverse=True) if top > _MOST_NUMBERED else (np.arange(top + 1), values)
        )
        values, sizes[given] = np.ones(len(values)), lengths
    else:
        if (odd := np.flatnonzero(lengths != lengths[0])).size:
            raise InputError(
                f"{table.place(np.flatnonzero(given)[odd[0]])} has {lengths[odd[0]]:,} numbers under {quoted(column)}, "
                f"and the first row has {lengths[0]:,}. Give each vector the same length, or make the column text."
            )
        limits.check_count(table.name, int(lengths[0]) * len(table), limits.MAX_FEATURE_VALUES, "feature values")
        names, sizes[:] = np.arange(lengths[0]), lengths[0]
        if not given.all():
            whole = np.full((len(table), len(names)), np.nan, values.dtype)
            whole[given] = values.reshape(len(cells), -1)
            values = whole.ravel()
        columns = np.tile(names.astype(np.int32), len(table))
    matrix = sp.csr_matrix(
        (values, columns.astype(np.int32, copy=False), np.append(0, np.cumsum(sizes))), (len(table), len(names))
    )
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    return kind, matrix, [f"{column} {int(name)}" for name in names]


def _numbers(table: Table, column: str, cells: Cells, start: int, given: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """All the cells' numbers in a row, and how many each cell has."""
    bare = pc.utf8_trim(pc.replace_substring_regex(cells, r"^[a-z.]*\(|, *dtype=.*", ""), "[](){} \n")
    for mark in ",;|":
        bare = pc.replace_substring(bare, mark, " ")
    lists = pc.ascii_split_whitespace(bare)
    words, owners = lists.flatten(), pc.list_parent_indices(lists).to_numpy()
    filled = pc.not_equal(words, "")
    words, owners = words.filter(filled), owners[np.asarray(filled)]
    try:
        values = words.cast(pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        bad = int(matches(words, _NUMBER.removesuffix(r"|\.\.\.")).argmin())
        place, word = table.place(np.flatnonzero(given)[start + owners[bad]]), words[bad].as_py()
        advice = "It was shortened for display; save it in full, as tolist() does" if word == "..." else "Correct it"
        raise InputError(f"{place} has {quoted(word)} in the vector under {quoted(column)}. {advice}.") from None
    small = (
        np.abs(values).max(initial=0) < 1e4
    )  # larger ones may need their digits until they are stored as differences
    return values.astype(np.float32) if small else values, np.bincount(owners, minlength=len(cells))
