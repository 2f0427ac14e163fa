"""Where the table in a grid of cells begins, whether it has a header, and whether it is a matrix or a list."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from statistics import median_high

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gcn_core.errors import InputError
from gcn_core.wording import counted, quoted

from ..parts import limits
from ..parts.options import EDGE_ROLES, NODE_ROLES, Options
from . import names
from .sheet import Block, Grid, Row, Sheet, blocks_of
from .table import Cells, Table, cells_of, flags, is_filled, matches, stacked
from .values import PLAIN_NUMBER

_TOP_ROWS = 30
_NUMPYS_NUMBER = r"-?\d\.\d{18}e[-+]\d\d"
_is_number = re.compile(PLAIN_NUMBER).fullmatch


class LateCells(InputError):
    """A row far down has a cell in a column that the rows at the top leave empty."""

    def __init__(self, message: str, grid: Grid, number: int) -> None:
        super().__init__(message)
        self.grid, self.number = grid, number


def with_headers(found: Sequence[Sheet | Grid], options: Options) -> list[Sheet]:
    grids = [grid for grid in found if isinstance(grid, Grid)]
    return [_sheet(item, grids, options) if isinstance(item, Grid) else item for item in found]


def _sheet(grid: Grid, grids: list[Grid], options: Options) -> Sheet:
    sheet, role = Sheet(grid.name, grid=grid, encoding=grid.encoding), options.of("role", grid.name)
    if not grid.top:
        return replace(sheet, reason="it is empty", harmless=grid.separator is None)
    if grid.hidden:
        sheet = replace(sheet, reason="it is hidden")
    if role == "list" or (role in (None, "skip") and _is_list(grid, grids)):
        return _as_list(sheet, grid, options)
    title = _title_rows(grid)
    if title:
        said = quoted(" ".join(grid.top[0][1]).strip())
        sheet = replace(sheet, notes=(f"Skipped {counted(title, 'line')} above the table in {grid.name}: {said}.",))
    rows = _without_margin([cells for _, cells in grid.top[title:]])
    is_matrix, has_header = _matrix_layout(rows, grid)
    if (chosen := options.of("header", grid.name)) is not None or not is_matrix:
        has_header = _starts_with_header(rows, grid, grids, options) if chosen is None else chosen
    if remark := _about_the_graph(grid, rows, has_header, grids):
        sheet = replace(sheet, reason=remark, harmless=True)
    elif not is_matrix and _is_prose(grid, rows):
        sheet = replace(sheet, reason="it holds no table", harmless=not names.file_says(grid.name))
    try:
        return _with_table(replace(sheet, looks_like="matrix" if is_matrix else ""), grid, grid.top[title:], has_header)
    except InputError as error:
        lines = cells_of((grid.separator or " ").join(cells) for _, cells in grid.top[:10])
        return replace(sheet, head=Table(grid.name, {"as text": lines}, np.arange(len(lines))), problem=str(error))


def _without_margin(rows: list[list[str]]) -> list[list[str]]:
    """A table need not start in the first column."""
    margin = min(next(index for index, cell in enumerate(cells) if cell) for cells in rows)
    return [cells[margin:] for cells in rows] if margin else rows


def _about_the_graph(grid: Grid, rows: list[list[str]], has_header: bool, grids: list[Grid]) -> str:
    """Why a file that collections of graphs put beside their tables is none of them, if it is not."""
    name, width = names.base_name(grid.name), max(map(len, rows))
    if len(grids) > 2 and width == 1 and re.match(r"(train|val|valid|test)\.", name):
        return "a split is read only from a column of the node table"
    if len(grids) > 2 and len(rows) - has_header == 1 and (width == 1 or name.startswith("gprops")):
        return "it describes the graph as a whole"
    return ""


def _is_prose(grid: Grid, rows: list[list[str]]) -> bool:
    widths, named = Counter(map(len, rows)), 2 * names.usual_names(rows[0]) >= len(rows[0])
    if grid.separator is None:  # a worksheet of remarks
        return max(widths) == 1 and not names.file_says(grid.name) and not named
    ragged = (len(rows) == 1 and len(rows[0]) > 3) or 2 * max(widths.values()) <= len(rows) != 2
    return grid.separator == " " and ragged and not _all_numbers(rows[-1]) and not named


def _is_list(grid: Grid, grids: list[Grid]) -> bool:
    """Whether each row is a node and then its neighbours."""
    rows = [[cells[0].removesuffix(":"), *cells[1:]] for _, cells in grid.top]
    headings = [names.plain(cell) for cell in rows[0][1:]]
    if len(headings) == 1 and headings[0] in names.NEIGHBOURS:
        return True
    if len(headings) > 1 and all(re.fullmatch(r"(neighbou?r|k?nn|friend)\d+", heading) for heading in headings):
        return True
    if re.search(r"adj\w*?[\W_]?list", names.base_name(grid.name)) and names.usual_names(rows[0]) < 2:
        return True
    wide, firsts = [cells for cells in rows if len(cells) > 2], {cells[0] for cells in rows}
    if not wide or len(firsts) < len(rows) or names.file_says(grid.name) == "nodes" or names.usual_names(rows[0]) > 1:
        return False
    repeating = sum(len(set(cells[1:])) < len(cells) - 1 for cells in wide)  # as a row of counts does
    if 10 * repeating > len(wide) or set(map(len, rows)) == {3}:
        return False
    words = {cell for cells in [rows[0], *wide[:100]] for cell in cells}
    if not all(words) or any(_is_number(word) and not word.isdecimal() for word in words):
        return False
    known = words & firsts | _found_below(words - firsts, grids, 1)
    return len(known) >= 0.9 * len(words) and all(cell in known or cell.isdecimal() for cell in rows[0])


def _found_below(words: set[str], grids: list[Grid], columns: int, skipped: Row | None = None) -> set[str]:
    """Those of the words that stand in the first columns of any grid, other than in the `skipped` row."""
    kept = ([row[1] for row in grid.top if row is not skipped] for grid in grids)
    found = words.intersection(
        cell for rows in kept if rows for cells in _without_margin(rows) for cell in cells[:columns]
    )
    for grid in grids:
        if not (grid.is_short or found == words or (found and skipped)) and grid.length <= limits.MAX_NODES:
            for _, block in grid.blocks(grid.top[-1][0], columns):
                found |= {
                    word
                    for cells in block[:columns]
                    for word in cells.filter(pc.is_in(cells, cells_of(words))).to_pylist()
                }
    return found


def _as_list(sheet: Sheet, grid: Grid, options: Options) -> Sheet:
    """Its table is only for show: `links` reads its rows as they stand."""
    first, chosen = grid.top[0][1], options.of("header", grid.name)
    has_header = names.usual_names(first[:2]) > 0 or not first[0] if chosen is None else chosen
    rows = grid.top[has_header:]
    columns = {
        "node": cells_of(row[0] for _, row in rows),
        "neighbours": cells_of(" ".join(row[1:]) for _, row in rows),
    }
    head = Table(grid.name, columns, np.array([number for number, _ in rows]), has_header=has_header)
    return replace(sheet, head=head, looks_like="list", role="list")


def _title_rows(grid: Grid) -> int:
    top = [[cell for cell in cells if cell] for _, cells in grid.top[:_TOP_ROWS]]
    usual = median_high(map(len, top))
    if max(map(len, top)) == 1 or (usual == 1 and len(top[0]) == 1 and all(len(row) == 1 for row in top[2:] or top)):
        return 0
    if len(top[0]) == 2 < usual and top[0][0].isdecimal() and top[0][1] == str(usual - 1):  # word2vec's counts
        return 1
    if all(len(row) == 1 and row[0].isdecimal() for row in top[:3]):  # ids with no label: counts take two lines
        return 0
    usual = max(usual, 2)
    # Spaces cut a title into cells like any other line.
    fits = [len(row) == usual if grid.separator == " " else len(row) >= usual for row in top]
    full = [index for index, row in enumerate(top) if fits[index] or _all_numbers(row)]
    named = [index for index, row in enumerate(top[:10]) if names.usual_names(row) > 1 and len(row) >= usual - 1]
    # A header may lack its first name, as pandas and R write it.
    firsts = [row[0] for row in top]
    indexed = [
        index
        for index, row in enumerate(top)
        if len(row) >= max(usual - 1, 2) and (not grid.top[index][1][0] or row[:2] == firsts[index + 1 : index + 3])
    ]
    return named[0] if named else min(full + indexed, default=0)


def _all_numbers(cells: Sequence[str]) -> bool:
    return len(cells) > 1 and all(map(_is_number, cells))


def _matrix_layout(rows: list[list[str]], grid: Grid) -> tuple[bool, bool]:
    """Whether the rows are a square matrix, and if so whether the first names its columns."""
    first, *body = rows
    if not body or not _mostly_numbers([cell for cells in body[:10] for cell in cells[1:]]):
        return False, False
    row_names, width = {cells[0].casefold() for cells in body}, max(map(len, body))
    for header in (first if width > len(first) else [], [] if _is_number(first[0]) else first[1:]):
        complete = len(row_names) == len(header) or not grid.is_short
        if len(header) > 1 and len(row_names) == len(body) and row_names <= {*map(str.casefold, header)} and complete:
            return True, True
    has_header = not _mostly_numbers(first[1:]) or first in (_serials(0, width), _serials(1, width))
    if names.usual_names(first) > 1:
        return False, False
    if width > 3 and re.search("adj|matri|矩阵", names.base_name(grid.name)) and names.file_says(grid.name) != "nodes":
        return True, has_header or (not first[0] and first[1:] in (_serials(0, width - 1), _serials(1, width - 1)))
    if width != len(first) or len(rows) > width + 1:
        return False, False
    if not has_header and _is_square([cells[1:] for cells in rows], grid, surely=True):  # with names beside it
        return True, False
    return _is_square(body if has_header else rows, grid, surely=has_header), has_header


def _mostly_numbers(cells: list[str]) -> bool:
    """A stray cell should be reported as one, and not make a matrix into something else."""
    strays = [
        cell for cell in cells if not re.fullmatch(rf"(?i)[-x]?|true|false|{PLAIN_NUMBER}", cell.replace(",", "."))
    ]
    return 3 * len(strays) <= len(cells)


def _is_square(rows: list[list[str]], grid: Grid, surely: bool) -> bool:
    """Three weighted edges are square too, and so may a small table of nodes be. `surely` asks for a plain diagonal."""
    width = len(rows[0])
    if width < 3 or not _all_numbers(rows[0]):
        return False
    if not (len(rows) == width if grid.is_short else -1 <= grid.length - width <= _TOP_ROWS):
        return False
    diagonal = {
        float(cells[at]) if at < len(cells) and _is_number(cells[at]) else None for at, cells in enumerate(rows)
    }
    return diagonal == {0} or (width > 3 and (diagonal == {1} or not surely))


def _serials(start: int, count: int) -> list[str]:
    return [str(number) for number in range(start, start + count)]


def _starts_with_header(rows: list[list[str]], grid: Grid, grids: list[Grid], options: Options) -> bool:
    first, *below = rows[:_TOP_ROWS]
    chosen = {name.casefold() for name in options.named(NODE_ROLES + EDGE_ROLES)}
    if names.usual_names(first) > 1 or not first[0] or chosen & {cell.casefold() for cell in first}:
        return True
    if len(first) > 3 and len(set(first)) < len(first) and _mostly_numbers(first):
        return False
    if first == ["0"] and len(rows) > 3 and ["0"] not in rows[1:] and len({cells[0] for cells in rows}) < len(rows):
        return True  # what pandas writes above a Series
    if all(map(_is_number, first[:2])):  # pandas numbers the columns of a bare matrix
        numbered = grid.separator != " " and len(first) > 2 and first == _serials(0, len(first))
        return numbered and (len(first) > 3 or any("." in cell for cells in below for cell in cells))
    words = {cell for cell in first[:2] if cell and not _is_number(cell)}
    if names.usual_names(first[:1]) or any(re.search(r"\d[\s,]+-?\d", word) for word in words):  # or a vector
        return names.usual_names(first[:1]) > 0
    if len(below) > 20 and not _is_number(first[0]) and all(_is_number(cells[0]) for cells in below):
        return True
    # An id or a label turns up again, further down or in another table. The name of a column does not.
    return not _found_below(words, grids, 2, skipped=grid.top[len(grid.top) - len(rows)])


def _with_table(sheet: Sheet, grid: Grid, rows: list[Row], has_header: bool) -> Sheet:
    header, body = (rows[0][1], rows[1:]) if has_header else ([], rows)
    widest = max(len(cells) for _, cells in rows)
    row_names = [cells[0] for _, cells in body]
    if (
        has_header
        and header[0]
        and widest == len(header) + 1
        and (sheet.looks_like or row_names == _serials(1, len(body)))
    ):
        header = ["", *header]  # R names the rows, but not their column
    width = len(header) or widest
    limits.check_count(grid.name, width, limits.MAX_COLUMNS, "columns")
    used = sorted({index for _, cells in rows for index, cell in enumerate(cells[:width]) if cell} | {width - 1})
    columns = _column_names(grid.name, header, used)

    numpys = bool(body) and re.fullmatch(_NUMPYS_NUMBER, body[0][1][-1])

    def table(block: Block) -> Table:
        numbers, cells = block
        cells = [*cells, *[pa.repeat("", len(numbers))] * (width - len(cells))]
        found = Table(grid.name, {name: cells[index] for index, name in columns.items()}, numbers, grid.row_word)
        found = replace(found, separator=grid.separator or "", has_header=has_header)
        found = (
            replace(found, columns={name: _plainly(cells) for name, cells in found.columns.items()})
            if numpys
            else found
        )
        for stray in (is_filled(column) for index, column in enumerate(cells) if index not in columns):
            if stray.any():
                limit = "the header has names. Name every column" if has_header else "the rows above it. Even them out"
                message = (
                    f"{found.place(row := int(stray.argmax()))} has more cells than {limit}, and put quotes around a "
                    "cell that holds the separator."
                )
                raise LateCells(message, grid, int(numbers[row]))
        return found.keep(_is_data(found, has_header))

    def pieces() -> Iterator[Table]:
        return map(table, grid.blocks(rows[0][0] + has_header, width))

    head = stacked([table(block) for block in [(np.arange(0), []), *blocks_of(body, width)]])
    note = f"{grid.name} has no header, so its columns are numbered."
    return replace(sheet, head=head, pieces=pieces, notes=sheet.notes if has_header else (*sheet.notes, note))


def _plainly(cells: Cells) -> Cells:
    """savetxt writes the id 3 as 3.000000000000000000e+00."""
    return cells_of(cells.cast(pa.float64()).to_numpy()) if matches(cells, _NUMPYS_NUMBER).all() else cells


def _column_names(file: str, header: list[str], used: list[int]) -> dict[int, str]:
    columns: dict[str, int] = {}
    for number, index in enumerate(used, 1):
        name = " ".join(header[index].split()) if header else ""
        name = name or ("index" if header and number == 1 and "index" not in header else f"column {number}")
        if name in columns and number > 2:
            raise InputError(f"{file} has two columns named {quoted(name)}. Give each its own name.")
        columns[f"{name} 2" if name in columns else name] = index  # both ends of an edge may be called node_id
    return {index: name for name, index in columns.items()}


def _is_data(table: Table, has_header: bool) -> np.ndarray:
    """Not for an empty row, nor for the header again, as in files that were pasted together."""
    columns = list(table.columns.items())
    filled = is_filled(columns[0][1])
    if not filled.all():
        filled = reduce(np.logical_or, (is_filled(cells) for _, cells in columns))
    if not has_header or len(columns) == 1 or _is_number(columns[1][0]):
        return filled
    return filled & ~reduce(np.logical_and, (flags(pc.equal(cells, name)) for name, cells in columns[:3]))
