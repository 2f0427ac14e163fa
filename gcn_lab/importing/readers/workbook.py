"""Excel workbooks: a table a sheet, with formulas read as their saved values."""

from __future__ import annotations

import io
import re
import warnings
from collections.abc import Iterator
from itertools import chain, repeat
from typing import Any

from ..parts import limits
from ..parts.damage import reading
from ..parts.files import Source, zip_members
from ..parts.labels import as_text
from ..parts.options import Options
from ..tables.sheet import Grid, Row

_EXCEL_ROWS = 2**20


def read_workbook(source: Source, options: Options) -> list[Grid]:
    import openpyxl  # slow to import, and seldom needed

    with reading(source.name, "an Excel workbook"), warnings.catch_warnings(action="ignore"):
        parts = zip_members(source, limits.Allowance())
        cells = 0
        for piece in chain.from_iterable(part.pieces() for part in parts):
            cells += piece.count(b"<c ") + piece.count(b"<c>")
            limits.check_count(source.name, cells, limits.MAX_WORKBOOK_CELLS, "or more cells")
        book = openpyxl.load_workbook(io.BytesIO(source.read()), read_only=True, data_only=True)
        return [_Worksheet(f"{source.name} (sheet {sheet.title})", sheet) for sheet in book.worksheets]


class _Worksheet(Grid):
    def __init__(self, name: str, sheet: Any) -> None:
        self.name, self._sheet, self._declared_rows = name, sheet, sheet.max_row or 0
        self.hidden = sheet.sheet_state != "visible"
        sheet.reset_dimensions()  # the size that a sheet declares is often wrong

    @property
    def length(self) -> int:
        return 0 if self._declared_rows > 100_000 else self._declared_rows

    def rows(self) -> Iterator[Row]:
        spanned, allowance = 0, limits.Allowance()
        with reading(self.name, "a worksheet"):
            for number, row in enumerate(self._sheet.iter_rows(), 1):
                spanned += len(row)
                limits.check_count(self.name, number, _EXCEL_ROWS, "or more rows")
                limits.check_count(self.name, spanned, limits.MAX_WORKBOOK_CELLS, "or more cells")
                cells = list(map(_as_shown, row))
                allowance.grow(self.name, sum(map(len, cells)))  # one long text can fill any number of cells
                while cells and not cells[-1]:
                    cells.pop()
                if cells:
                    yield number, cells


def _as_shown(cell: Any) -> str:
    """A whole number keeps the zeros and dashes of a format such as 00000 or 000-00."""
    text = as_text(cell.value)
    if not (text.isdecimal() and cell.data_type == "n"):
        return text
    form = re.sub(r'[\\"]', "", cell.number_format.partition(";")[0])
    if not re.fullmatch(r"0[0-]*0", form):
        return text
    digits = chain(reversed(text), repeat("0"))
    shown = "".join(next(digits) if mark == "0" else mark for mark in reversed(form))[::-1]
    return text[: max(len(text) - form.count("0"), 0)] + shown
