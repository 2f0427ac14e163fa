"""What the data says of each node, for people to read: its name, its text and any other columns."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

Rows = Sequence[int] | np.ndarray


@dataclass(frozen=True, eq=False)
class Column:
    """A text for each node, one after another in one array. As Python strings they would take far more memory."""

    utf8: np.ndarray  # uint8
    offsets: np.ndarray  # int32: where each node's text starts, and then where the last one ends

    @classmethod
    def of(cls, texts: Iterable[str]) -> Column:
        encoded = [text.encode() for text in texts]
        offsets = np.cumsum([0, *map(len, encoded)]).astype(np.int32)
        return cls(np.frombuffer(b"".join(encoded), np.uint8), offsets)

    def texts(self, rows: Rows) -> list[str]:
        starts = self.offsets[np.asarray(rows, np.int64)].tolist()
        ends = self.offsets[np.asarray(rows, np.int64) + 1].tolist()
        utf8 = self.utf8.data
        return [str(utf8[start:end], "utf-8") for start, end in zip(starts, ends, strict=True)]


@dataclass(frozen=True, eq=False)
class NodeColumns:
    cells: Mapping[str, Column] = field(default_factory=dict)  # by title, as they were typed; "" where empty
    name: str = ""  # the column that names a node, if any does
    texts: tuple[str, ...] = ()  # those that hold sentences
    numbers: Mapping[str, np.ndarray] = field(default_factory=dict)  # those that hold numbers, as read; NaN if none

    def values(self, title: str, rows: Rows) -> list[str]:
        return self.cells[title].texts(rows)

    def table(self, rows: Rows) -> dict[str, list[str]]:
        """Every column for these nodes: the name first, and the texts last."""
        order = sorted(self.cells, key=lambda title: (title != self.name, title in self.texts))
        return {title: self.values(title, rows) for title in order}

    def described(self) -> dict[str, object]:
        return {"titles": list(self.cells), "name": self.name, "texts": list(self.texts)}

    def arrays(self) -> dict[str, np.ndarray]:
        arrays = {}
        for index, (title, column) in enumerate(self.cells.items()):
            if title in self.numbers:
                arrays[f"column_{index}_numbers"] = self.numbers[title]
            arrays[f"column_{index}_offsets"] = column.offsets
            arrays[f"column_{index}_bytes"] = column.utf8
        return arrays

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in self.arrays().values())
