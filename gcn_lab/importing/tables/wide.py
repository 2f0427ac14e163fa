"""A table with a column a word is nearly all zeros. Only its other cells are kept, and a column is made on demand."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .table import Cells, Columns, Table, cells_of, flags


def usual_cell(head: Table) -> str | None:
    """What fills most of a wide table, if anything does."""
    if len(head.columns) < 50 or not len(head):
        return None
    cells = pa.concat_arrays(list(head.columns.values()))
    return next((cell for cell in ("0", "0.0", "", "False") if flags(pc.equal(cells, cell)).mean() > 0.7), None)


def stacked_sparsely(pieces: Iterable[Table], usual: str) -> Table:
    numbers, rows, owners, others, count = [], [], [], [], 0
    for piece in pieces:
        cells = pa.concat_arrays(list(piece.columns.values()))
        places = np.flatnonzero(flags(pc.not_equal(cells, usual))).astype(np.int32)
        owners.append(places // max(len(piece), 1))
        rows.append(count + places % max(len(piece), 1))
        others.append(cells.take(places))
        numbers.append(piece.numbers)
        count += len(piece)
    order = np.argsort(owner := np.concatenate(owners), kind="stable")
    row, kept = np.concatenate(rows)[order], pa.concat_arrays(others).take(order)
    bounds = np.searchsorted(owner[order], np.arange(len(piece.columns) + 1))

    def column(start: int, end: int) -> Cells:
        picks = np.zeros(count, np.int32)
        picks[row[start:end]] = np.arange(1, end - start + 1)
        return pa.concat_arrays([cells_of([usual]), kept[start:end]]).take(picks)

    columns = {name: partial(column, *bounds[index : index + 2]) for index, name in enumerate(piece.columns)}
    return replace(piece, columns=Columns(columns), numbers=np.concatenate(numbers))
