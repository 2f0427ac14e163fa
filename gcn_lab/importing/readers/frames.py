"""pandas DataFrames, and the Parquet files that they are saved as."""

from __future__ import annotations

import io
from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from gcn_core.errors import InputError

from ..parts import limits
from ..parts.damage import reading
from ..parts.files import Source
from ..parts.options import Options
from ..tables.sheet import Sheet
from ..tables.table import Cells, Table, cells_of
from .crash_proof import parsed_apart


def read_frame(frame: pd.DataFrame, name: str) -> Sheet:
    if frame.index.name is not None or not pd.api.types.is_integer_dtype(frame.index):
        frame = frame.reset_index(allow_duplicates=True)
    if len(set(map(str, frame.columns))) < frame.shape[1]:
        raise InputError(f"Two columns of {name} have the same name. Give each its own.")

    def pieces() -> Iterator[Table]:
        for start in range(0, max(len(frame), 1), step := _rows_at_once(frame.shape[1])):
            piece = frame.iloc[start : start + step]
            columns = {str(column): _series_cells(values) for column, values in piece.items()}
            yield Table(name, columns, start + np.arange(len(piece)))

    return Sheet.streamed(pieces, len(frame))


def read_parquet(source: Source, options: Options) -> list[Sheet]:
    with reading(source.name, "a Parquet file"):
        data = source.read()
        rows, values, size, texts = parsed_apart(_declared, data)
        limits.check_count(source.name, rows, limits.MAX_EDGE_ROWS, "rows")
        limits.check_count(source.name, values, limits.MAX_CELLS, "cells")
        limits.Allowance().take(source.name, size)

    def pieces() -> Iterator[Table]:
        with reading(source.name, "a Parquet file"):
            # Repeated text stays packed until its size has been counted.
            file = pyarrow.parquet.ParquetFile(io.BytesIO(data), read_dictionary=texts)
            names = ["index" if name == "__index_level_0__" else name for name in file.schema_arrow.names]
            allowance, start = limits.Allowance(), 1
            for batch in file.iter_batches(_rows_at_once(values // max(rows, 1)), use_threads=False):
                allowance.grow(source.name, sum(map(_text_size, batch.columns)))
                columns = dict(zip(names, map(cells_of, batch.columns), strict=True))
                yield Table(source.name, columns, start + np.arange(len(batch)))
                start += len(batch)
            if start == 1:
                yield Table(source.name, dict.fromkeys(names, cells_of([])), np.arange(0))

    return [Sheet.streamed(pieces, rows)]


def _declared(stream: io.BytesIO) -> tuple[int, int, int, list[str]]:
    """A Parquet file's rows, values and unpacked bytes, and its columns of text."""
    about = pyarrow.parquet.read_metadata(stream)
    chunks = [about.row_group(g).column(c) for g in range(about.num_row_groups) for c in range(about.num_columns)]
    texts = list({chunk.path_in_schema for chunk in chunks if chunk.physical_type == "BYTE_ARRAY"})
    return about.num_rows, sum(c.num_values for c in chunks), sum(c.total_uncompressed_size for c in chunks), texts


def _rows_at_once(width: int) -> int:
    return max(500, limits.BATCH // 4 // max(width, 1))


def _series_cells(values: pd.Series) -> Cells:
    if isinstance(values.dtype, np.dtype) and values.dtype.kind in "iuf":
        return cells_of(values.to_numpy())
    if isinstance(values.dtype, pd.StringDtype):
        return cells_of(pa.table({"text": values}).column(0).combine_chunks())
    return cells_of(values.astype(object).where(values.notna(), None))


def _text_size(array: pa.Array) -> int:
    if pa.types.is_dictionary(array.type):
        return pc.sum(pc.binary_length(array.dictionary).take(array.indices)).as_py() or 0
    if pa.types.is_struct(array.type):
        return sum(map(_text_size, array.flatten()))
    return _text_size(array.values) if pa.types.is_nested(array.type) else 0
