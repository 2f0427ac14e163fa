"""A table of text. Cells stay as typed until their column's role is known, so 007 is never 7."""

from __future__ import annotations

from collections import UserDict
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..parts.labels import as_text

Cells: TypeAlias = pa.Array  # of stripped strings, "" where empty


class Columns(UserDict[str, Any]):
    """Cells by name. A column may be kept as the function that makes it."""

    def __getitem__(self, name: str) -> Cells:
        return kept() if callable(kept := self.data[name]) else kept


@dataclass(frozen=True)
class Table:
    name: str
    columns: Columns | dict[str, Cells]
    numbers: np.ndarray  # what each row is called in its source
    row_word: str = "Row"
    separator: str = ""
    has_header: bool = True
    decimal_marks: frozenset[str] = frozenset()  # that earlier rows of its file have shown

    def __len__(self) -> int:
        return len(self.numbers)

    def row(self, index: int) -> list[str]:
        return [cells[index].as_py() for cells in self.columns.values()]

    def first(self, count: int) -> Table:
        return replace(self, columns=self.changed(lambda cells: cells[:count]), numbers=self.numbers[:count])

    def changed(self, change: Callable[[Cells], Cells]) -> Columns:
        """The columns, each changed when it is asked for."""
        return Columns({name: partial(lambda name: change(self.columns[name]), name) for name in self.columns})

    def leading(self, count: int) -> list[Cells]:
        return list(islice(self.columns.values(), count))

    def keep(self, rows: np.ndarray) -> Table:
        if rows.all():
            return self
        mask = pa.array(rows)
        columns = {name: cells.filter(mask) for name, cells in self.columns.items()}
        return replace(self, columns=columns, numbers=self.numbers[rows])

    def renamed(self, names: dict[str, str]) -> Table:
        columns = {names.get(name, name): partial(self.columns.__getitem__, name) for name in self.columns}
        return replace(self, columns=Columns(columns))

    def place(self, index: int) -> str:
        return f"{self.row_word} {self.numbers[index]} of {self.name}"


def stacked(tables: Iterable[Table]) -> Table:
    """One below another. A column that a table lacks is empty there."""
    parts = [replace(table, columns=dict(table.columns)) for table in tables]
    columns = {}
    for name in dict.fromkeys(name for part in parts for name in part.columns):
        # Each column's pieces are let go as soon as they are joined.
        cells = [part.columns.pop(name) if name in part.columns else pa.repeat("", len(part)) for part in parts]
        columns[name] = pa.concat_arrays(cells)
    return replace(parts[0], columns=columns, numbers=np.concatenate([part.numbers for part in parts]))


def cells_of(values: Any) -> Cells:
    """From an Arrow or NumPy array, or any values. A vector is written as 1, 2, 3."""
    if isinstance(values, pa.Array):
        return _from_arrow(values)
    if isinstance(values, np.ndarray) and values.dtype.kind in "iuf":
        whole = values.dtype.kind == "f" and ((values == np.round(values)) & (np.abs(values) < 2.0**63)).all()
        return pa.array(values.astype(np.int64) if whole else values, from_pandas=True).cast(pa.string()).fill_null("")
    values = [value.detach().numpy() if hasattr(value, "detach") else value for value in values]
    if any(isinstance(value, np.ndarray | list | tuple) for value in values):
        vectors = [value if value is None or isinstance(value, list) else np.ravel(value) for value in values]
        with suppress(pa.ArrowException):  # elements of one type are written far faster
            return _from_arrow(pa.array(vectors))
        values = [", ".join(map(as_text, vector if vector is not None else ())) for vector in vectors]
    return pa.array([as_text(value) for value in values], pa.string())


def _from_arrow(values: pa.Array) -> Cells:
    kind = values.type
    if pa.types.is_dictionary(kind):
        return _from_arrow(values.dictionary).take(values.indices).fill_null("")
    if pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind):
        offsets = np.append(0, np.cumsum(pc.list_value_length(values).fill_null(0))).astype(np.int32)
        return pc.binary_join(pa.ListArray.from_arrays(offsets, _from_arrow(values.flatten())), ", ")
    if pa.types.is_floating(kind):
        return cells_of(values.to_numpy(zero_copy_only=False))
    if pa.types.is_integer(kind) or pa.types.is_string(kind) or pa.types.is_large_string(kind):
        return pc.utf8_trim_whitespace(values.cast(pa.string())).fill_null("")
    return cells_of(values.to_pylist())


def flags(booleans: pa.Array) -> np.ndarray:
    return booleans.to_numpy(zero_copy_only=False)


def is_filled(cells: Cells) -> np.ndarray:
    return flags(pc.not_equal(cells, ""))


def is_among(cells: Cells, values: Iterable[str]) -> np.ndarray:
    """Whatever the letter case of the cells. Long ones are not even looked at."""
    words = pa.array(list(values), pa.string())
    found = flags(pc.less_equal(pc.binary_length(cells), pc.max(pc.binary_length(words))))
    found[found] = flags(pc.is_in(pc.utf8_lower(where(cells, found)), words))
    return found


def where(cells: Cells, rows: np.ndarray) -> Cells:
    return cells if rows.all() else cells.filter(rows)


def matches(cells: Cells, pattern: str) -> np.ndarray:
    return flags(pc.match_substring_regex(cells, f"^(?:{pattern})$"))


def distinct(cells: Cells) -> tuple[np.ndarray, list[str]]:
    """Each cell's position in a list of the different values, and that list."""
    encoded = cells.dictionary_encode()
    return encoded.indices.to_numpy(), encoded.dictionary.to_pylist()


def all_differ(cells: Cells) -> bool:
    return all(len(part.unique()) == len(part) for part in (cells[:200], cells))


def share_among(cells: Cells, ids: Cells) -> float:
    return pc.mean(pc.is_in(cells, ids)).as_py() or 0.0


def has_fractions(cells: Cells) -> bool:
    """Whether it is a column of numbers that are not all whole, and so holds neither ids nor codes."""
    top = cells[:200]
    fractional = matches(top, r"[-+]?\d*[.,]\d*[1-9]\d*|[-+]?[\d.]+[eE]-\d+")
    return bool(fractional.any() and matches(top, r"[-+\d.,eE]*|(?i:nan?)").all())
