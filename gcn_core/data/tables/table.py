"""A table of text. Cells stay as typed until their column's role is known, so 007 is never 7."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import reduce
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..labels import as_text

Cells: TypeAlias = pa.Array  # of stripped strings, "" where empty


@dataclass(frozen=True)
class Table:
    name: str
    columns: dict[str, Cells]
    numbers: np.ndarray  # what each row is called in its source
    row_word: str = "Row"
    separator: str = ""
    notes: tuple[str, ...] = ()
    has_header: bool = True

    @classmethod
    def grid(cls, name: str, columns: Iterable[Cells], row_word: str = "Row", separator: str = "") -> Table:
        """Cells as they stand in a file, less the empty rows and columns. The header is not yet known."""
        columns = [cells for cells in columns if pc.any(pc.not_equal(cells, "")).as_py()]
        filled = reduce(np.logical_or, map(is_filled, columns), np.zeros(len(columns[0]) if columns else 0, bool))
        named = {f"column {number}": cells for number, cells in enumerate(columns, 1)}
        return cls(name, named, np.arange(len(filled)) + 1, row_word, separator, has_header=False).keep(filled)

    def __len__(self) -> int:
        return len(self.numbers)

    def row(self, index: int) -> list[str]:
        return [cells[index].as_py() for cells in self.columns.values()]

    def keep(self, rows: np.ndarray) -> Table:
        if rows.all():
            return self
        mask = pa.array(rows)
        columns = {name: cells.filter(mask) for name, cells in self.columns.items()}
        return replace(self, columns=columns, numbers=self.numbers[rows])

    def noting(self, note: str) -> Table:
        return replace(self, notes=(*self.notes, note))

    def place(self, index: int) -> str:
        return f"{self.row_word} {self.numbers[index]} of {self.name}"


def cells_of(values: Iterable[object]) -> Cells:
    if isinstance(values, np.ndarray) and values.dtype.kind in "iuf":
        whole = values.dtype.kind == "f" and ((values == np.round(values)) & (np.abs(values) < 2.0**63)).all()
        numbers = pa.array(values.astype(np.int64) if whole else values, from_pandas=True)
        return numbers.cast(pa.large_string()).fill_null("")
    return pa.array([as_text(value) for value in values], pa.large_string())


def flags(booleans: pa.Array) -> np.ndarray:
    return booleans.to_numpy(zero_copy_only=False)


def is_filled(cells: Cells) -> np.ndarray:
    return flags(pc.not_equal(cells, ""))


def is_among(cells: Cells, values: Iterable[str]) -> np.ndarray:
    """Whatever the letter case of the cells."""
    return flags(pc.is_in(pc.utf8_lower(cells), pa.array(list(values), pa.large_string())))


def matches(cells: Cells, pattern: str) -> np.ndarray:
    return flags(pc.match_substring_regex(cells, f"^(?:{pattern})$"))


def distinct(cells: Cells) -> tuple[np.ndarray, list[str]]:
    """Each cell's position in a list of the different values, and that list."""
    encoded = cells.dictionary_encode()
    return encoded.indices.to_numpy(), encoded.dictionary.to_pylist()


def all_differ(cells: Cells) -> bool:
    return all(len(part.unique()) == len(part) for part in (cells[:200], cells))
