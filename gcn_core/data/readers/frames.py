"""pandas DataFrames."""

from __future__ import annotations

import numpy as np
import pandas as pd

from ...errors import InputError
from ..tables.table import Table, cells_of


def read_frame(frame: pd.DataFrame, name: str) -> Table:
    if frame.index.name is not None or not pd.api.types.is_integer_dtype(frame.index):
        frame = frame.reset_index(allow_duplicates=True)
    columns = {
        str(column): cells_of(
            values.to_numpy()
            if isinstance(values.dtype, np.dtype) and values.dtype.kind in "iuf"
            else values.astype(object).where(values.notna(), None)
        )
        for column, values in frame.items()
    }
    if len(columns) < frame.shape[1]:
        raise InputError(f"Two columns of {name} have the same name. Give each its own.")
    return Table(name, columns, np.arange(len(frame)))
