"""What the data says of each node, for people to read: its name, its text and any other columns."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import TYPE_CHECKING, Any

import numpy as np

from .messages import Damaged

if TYPE_CHECKING:  # a graph without columns has no need of Arrow
    import pandas as pd
    import pyarrow as pa

MAX_KEPT = 32


@dataclass(frozen=True, eq=False)
class NodeColumns:
    cells: Mapping[str, pa.StringArray] = field(default_factory=dict)  # as they were typed; "" where empty
    name: str = ""  # the column that names a node, if any does
    texts: tuple[str, ...] = ()  # those that hold sentences
    numbers: Mapping[str, np.ndarray] = field(default_factory=dict)  # those that hold numbers, as read; NaN if none
    _categories: dict[str, tuple[list[str], np.ndarray]] = field(default_factory=dict, init=False)

    @property
    def nbytes(self) -> int:
        return sum(cells.nbytes for cells in (*self.cells.values(), *self.numbers.values()))

    def values(self, column: str, rows: Sequence[int] | np.ndarray) -> list[str]:
        return list(self.cells[column].take(np.asarray(rows, np.int64)).to_pylist())

    def table(self, rows: Sequence[int] | np.ndarray) -> dict[str, list[str]]:
        """Every column for these nodes: the name first, and the texts last."""
        order = sorted(self.cells, key=lambda column: (column != self.name, column in self.texts))
        return {column: self.values(column, rows) for column in order}

    def beside(self, table: pd.DataFrame, rows: np.ndarray | None = None) -> pd.DataFrame:
        """A table of these nodes, or of all, with every column at its end. A title that is taken gets a suffix."""
        table = table.copy()
        for column, values in self.table(np.arange(len(table)) if rows is None else rows).items():
            table[next(title for extra in count() if (title := column + " (given)" * extra) not in table)] = values
        return table

    def categories(self, column: str) -> tuple[list[str], np.ndarray]:
        """A column's values, the commonest first, and each node's place among them; −1 where it is empty."""
        if column not in self._categories:
            self._categories[column] = self._counted(column)
        return self._categories[column]

    def _counted(self, column: str) -> tuple[list[str], np.ndarray]:
        coded = self.cells[column].dictionary_encode()
        names, codes = coded.dictionary.to_pylist(), coded.indices.to_numpy()
        order = [code for code in np.argsort(-np.bincount(codes), kind="stable").tolist() if names[code]]
        places = np.full(len(names), -1)
        places[order] = np.arange(len(order))
        return [names[code] for code in order], places[codes]

    def described(self) -> dict[str, Any]:
        return {"titles": list(self.cells), "name": self.name, "texts": list(self.texts)}

    def arrays(self) -> dict[str, np.ndarray]:
        """Each column as UTF-8, with the offset at which each cell starts."""
        arrays = {}
        for index, (title, cells) in enumerate(self.cells.items()):
            if title in self.numbers:
                arrays[f"column_{index}_numbers"] = self.numbers[title]
            _, offsets, data = cells.buffers()
            starts = np.frombuffer(offsets, np.int32)[cells.offset : cells.offset + len(cells) + 1]
            arrays[f"column_{index}_offsets"] = starts - starts[0]
            arrays[f"column_{index}_bytes"] = np.frombuffer(data or b"", np.uint8)[starts[0] : starts[-1]]
        return arrays

    @classmethod
    def restored(cls, described: Mapping[str, Any], arrays: Mapping[str, Any], nodes: int) -> NodeColumns:
        """The inverse of `described` and `arrays`."""
        titles, name, texts = described["titles"], described["name"], described["texts"]
        if len(titles) > MAX_KEPT or {*map(type, [*titles, name])} != {str} or not {name, *texts} <= {"", *titles}:
            raise Damaged("its columns are not named properly")
        cells, numbers = {}, {}
        for index, title in enumerate(titles):
            import pyarrow as pa

            offsets, data = (np.asarray(arrays[f"column_{index}_{part}"]) for part in ("offsets", "bytes"))
            if (offsets.dtype, offsets.shape, data.dtype, data.ndim) != (np.int32, (nodes + 1,), np.uint8, 1):
                raise Damaged("a column does not fit its nodes")
            cells[title] = pa.StringArray.from_buffers(nodes, pa.py_buffer(offsets), pa.py_buffer(data))
            cells[title].validate(full=True)
            if f"column_{index}_numbers" in arrays:
                numbers[title] = np.asarray(arrays[f"column_{index}_numbers"], np.float64).reshape(nodes)
        return cls(cells, name, tuple(filter(None, texts)), numbers)


def mentioning(words: str, columns: Iterable[pa.StringArray | Sequence[str]]) -> np.ndarray:
    """The rows that hold each of these words, in any column and any letter case."""
    import pyarrow as pa
    import pyarrow.compute as pc

    searched = [column if isinstance(column, pa.Array) else pa.array(column, pa.string()) for column in columns]
    found = np.full(len(searched[0]), bool(words.split()))
    for word in words.split()[:20]:
        hits = (pc.match_substring(cells, word, ignore_case=True) for cells in searched)
        found &= np.any([hit.to_numpy(zero_copy_only=False) for hit in hits], axis=0)
    return np.flatnonzero(found)
