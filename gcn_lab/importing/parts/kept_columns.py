"""A node's own columns come from tables, and are checked, as Arrow arrays."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from gcn_core.data.columns import Column

if TYPE_CHECKING:  # a graph without columns has no need of it
    import pyarrow as pa

MAX_KEPT = 32


def from_arrow(cells: pa.StringArray) -> Column:
    """Both keep their texts the same way, so these are not copied."""
    _, offsets, data = cells.buffers()
    starts = np.frombuffer(offsets, np.int32)[cells.offset : cells.offset + len(cells) + 1]
    return Column(np.frombuffer(data or b"", np.uint8)[starts[0] : starts[-1]], starts - starts[0])


def to_arrow(column: Column) -> pa.StringArray:
    import pyarrow as pa

    return pa.StringArray.from_buffers(len(column.offsets) - 1, pa.py_buffer(column.offsets), pa.py_buffer(column.utf8))
