"""What a reader makes of one file or worksheet, before it is known whether it holds nodes or edges."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from typing import Any

import numpy as np
import pyarrow as pa

from gcn_core.cached import cached_property

from ..parts import limits
from .table import Cells, Table, stacked
from .wide import stacked_sparsely, usual_cell

Row = tuple[int, list[str]]  # its number in the file, and its stripped cells up to the last that is filled
Block = tuple[np.ndarray, list[Cells]]  # some rows' numbers, and their columns

HEAD_ROWS = 2_000
_CELLS_AT_ONCE = 200_000


class Grid:
    """Cells as they stand in a file, with any title and header among them."""

    name: str
    row_word = "Row"
    separator: str | None = None
    encoding: str | None = None
    hidden = False

    @property
    def length(self) -> int:
        """About how many rows there are, or 0 if that is not known."""
        raise NotImplementedError

    @property
    def notes(self) -> list[str]:
        return []

    def check_cells(self, limit: int) -> None:
        """Refuses at once a grid with plainly more cells than this."""

    def rows(self) -> Iterator[Row]:
        """Those that are not empty."""
        raise NotImplementedError

    def blocks(self, start: int, width: int) -> Iterator[Block]:
        """From the row with this number on."""
        return blocks_of((row for row in self.rows() if row[0] >= start), width)

    @cached_property
    def top(self) -> list[Row]:
        """Enough rows to tell what the grid is."""
        top, size = [], 0
        for row in self.rows():
            top.append(row)
            size += len(row[1])
            if len(top) == HEAD_ROWS or size > _CELLS_AT_ONCE * (1 if len(top) > 40 else 10):
                return top
        self.is_short = True
        return top

    is_short = False  # whether `top` is all of it


def blocks_of(rows: Iterable[Row], width: int) -> Iterator[Block]:
    """A row that is too long keeps one cell too many, for the error that names it."""
    numbers: list[int] = []
    waiting: list[list[str]] = []

    def block() -> Block:
        return np.array(numbers), [pa.array(cells, pa.string()) for cells in zip_longest(*waiting, fillvalue="")]

    for number, cells in rows:
        numbers.append(number)
        waiting.append(cells if len(cells) <= width else [*cells[:width], cells[-1]])
        if len(waiting) == max(200, _CELLS_AT_ONCE // width):
            yield block()
            numbers, waiting = [], []
    if waiting:
        yield block()


@dataclass(frozen=True, eq=False)
class Sheet:
    """A table, a matrix, or the reason why a file is neither."""

    name: str
    head: Table | None = None  # its first rows
    pieces: Callable[[], Iterator[Table]] = field(default=lambda: iter(()))  # all of them
    length: int = 0  # how many, if there is no grid to ask
    grid: Grid | None = None
    matrix: Callable[[], Any] | None = None  # reads it as CSR
    shape: tuple[int, ...] = ()
    rows_from: int | None = None  # where its format counts from
    looks_like: str = ""  # "matrix" or "list", by its shape alone
    role: str = ""  # if its format settles that
    known: dict[str, str] = field(default_factory=dict)  # the columns' roles that its format settles
    network: str = ""  # the network file that it is half of
    drawn: bool = False  # whether a drawing program may have written it
    directed: bool = True
    encoding: str | None = None
    notes: tuple[str, ...] = ()
    reason: str = ""  # why it is skipped, unless it is given a role
    harmless: bool = False  # whether it is skipped as surely no part of the graph
    problem: str = ""  # why it cannot be read

    @classmethod
    def of(cls, table: Table, **fields: Any) -> Sheet:
        return cls.streamed(lambda: iter([table]), len(table), **fields)

    @classmethod
    def streamed(cls, pieces: Callable[[], Iterator[Table]], length: int, **fields: Any) -> Sheet:
        sheet = cls("", length=length, **fields).reading(pieces)
        return replace(sheet, name=sheet.table.name)

    def reading(self, pieces: Callable[[], Iterator[Table]]) -> Sheet:
        return replace(self, head=next(pieces()).first(HEAD_ROWS), pieces=pieces)

    @property
    def table(self) -> Table:
        assert self.head is not None
        return self.head

    def whole(self) -> Table:
        """As a table with a row a node. What can be refused by its size is refused before it is read."""
        head, length = self.table, self.grid.length if self.grid else self.length
        if len(head) and head.numbers[-1] - head.numbers[0] == len(head) - 1:  # so that lines are rows
            limits.check_count(self.name, length - int(head.numbers[0]) - 100, limits.MAX_NODES, "or more nodes")
            limits.check_count(self.name, length * len(head.columns), limits.MAX_CELLS, "cells")
        usual = usual_cell(head)
        return stacked(self._within_limits()) if usual is None else stacked_sparsely(self._within_limits(), usual)

    def _within_limits(self) -> Iterator[Table]:
        yield self.table.first(0)
        count = 0
        for piece in self.pieces():
            limits.check_count(self.name, count := count + len(piece), limits.MAX_NODES + 1, "or more nodes")
            limits.check_count(self.name, count * len(piece.columns), limits.MAX_CELLS, "or more cells")
            yield piece
