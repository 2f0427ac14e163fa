"""Excel workbooks: a table a sheet, with formulas read as their saved values."""

from __future__ import annotations

import io
import zipfile
from contextlib import closing
from itertools import zip_longest

import openpyxl

from .. import limits
from ..files import File, read_members
from ..messages import reading
from ..tables.table import Table, cells_of

_EXCEL_ROWS = 2**20


def read_workbook(file: File) -> list[Table]:
    with reading(file.name, "an Excel workbook"):
        with zipfile.ZipFile(io.BytesIO(file.data)) as archive:
            cells = sum(part.data.count(b"</c>") for part in read_members(archive, file.name, limits.Allowance()))
        limits.check_count(file.name, cells, limits.MAX_WORKBOOK_CELLS, "cells")
        tables, spanned = [], 0
        with closing(openpyxl.load_workbook(io.BytesIO(file.data), read_only=True, data_only=True)) as book:
            for sheet in (sheet for sheet in book.worksheets if sheet.sheet_state == "visible"):
                sheet.reset_dimensions()  # the size that a sheet declares is often wrong
                rows, width = [], 1
                for row in sheet.iter_rows(values_only=True):
                    rows.append(row)
                    width = max(width, len(row))
                    limits.check_count(file.name, len(rows), _EXCEL_ROWS, "or more rows")
                    limits.check_count(
                        file.name, spanned + len(rows) * width, limits.MAX_WORKBOOK_CELLS, "or more cells"
                    )
                spanned += len(rows) * width
                tables.append(Table.grid(f"{file.name} (sheet {sheet.title})", map(cells_of, zip_longest(*rows))))
    return tables
