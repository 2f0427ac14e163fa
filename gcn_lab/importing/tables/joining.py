"""From any number of node tables and feature matrices to one table with a row a node."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from functools import partial
from pathlib import PurePosixPath

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from gcn_core.errors import InputError
from gcn_core.wording import counted, listed, quoted

from ..parts.options import FileSurvey, Options, Survey
from . import names
from .sheet import Sheet
from .table import Cells, Table, all_differ, cells_of, is_among, is_filled, matches, share_among, stacked
from .values import NO, YES

ROW_NUMBER = "row number"


@dataclass(eq=False)
class NodeFile:
    sheet: Sheet
    account: FileSurvey
    table: Table  # without columns, for a matrix
    key: str | None = None  # the column of ids

    @property
    def ids(self) -> Cells:
        return self.table.columns[str(self.key)]

    @property
    def stem(self) -> str:
        return PurePosixPath(re.split(r"\(sheet |[/\\]", self.sheet.name)[-1].removesuffix(")")).stem


def read_node_files(accounts: dict[Sheet, FileSurvey], notes: list[str]) -> list[NodeFile]:
    """Tables that continue each other, such as one for each class, become one."""
    groups: list[list[NodeFile]] = []
    for sheet, account in accounts.items():
        table = (
            Table(sheet.name, {}, np.arange(sheet.shape[0])) if sheet.matrix else _without_total(sheet.whole(), notes)
        )
        if not len(table):
            raise InputError(f"{sheet.name} has no nodes. If it should, check its encoding, separator and header.")
        file = NodeFile(sheet, account, table)
        if re.search("label|class|^y$", file.stem.lower()):
            _fold_one_hot(file, notes)
        if group := next((group for group in groups if _continues(file, group[0])), None):
            group.append(file)
        else:
            groups.append([file])
    files = [group[0] for group in groups]
    for first, *others in (group for group in groups if len(group) > 1):
        which = listed(file.sheet.name for file in (first, *others))
        notes.append(f"Stacked {which}, which have the same columns.")
        table = stacked([file.table for file in (first, *others)])
        if (key := next(iter(names.among(table.columns, names.ID)), None)) and not all_differ(table.columns[key]):
            raise InputError(f"{which} have the same columns and repeat ids. If one is a copy, give it the role skip.")
        name, numbers = f"{table.name} and those stacked below it", np.arange(1, len(table) + 1)
        first.table = replace(table, name=name, numbers=numbers, row_word="Node")
    for file in files if len(files) > 1 else ():
        if not file.table.has_header:
            rename(file, {column: f"{file.stem} {column}" for column in file.table.columns})
    return files


def _continues(file: NodeFile, first: NodeFile) -> bool:
    """With the same columns; or with other nodes and a column fewer, as a test set lacks the label."""
    ours, theirs = set(file.table.columns), set(first.table.columns)
    if not (file.table.has_header and first.table.has_header) or file.sheet.network or len(ours & theirs) < 2:
        return False
    key = next(iter(file.table.columns))
    return ours == theirs or (
        len(ours ^ theirs) == 1 and key in theirs and not share_among(file.table.columns[key], first.table.columns[key])
    )


def _fold_one_hot(file: NodeFile, notes: list[str]) -> None:
    """A file of labels with a column for each class becomes one column."""
    table = file.table
    if file.sheet.matrix:
        ones = file.sheet.matrix()
        classes, kept = [str(index) for index in range(ones.shape[1])], {}
    else:
        classes = [
            name for name, cells in table.columns.items() if is_among(cells, {"0", "1", "0.0", "1.0", *YES, *NO}).all()
        ]
        kept = {name: table.columns[name] for name in table.columns if name not in classes}
        if len(classes) < 2 or len(kept) > 1:
            return
        ones = sp.csr_matrix(np.column_stack([is_among(table.columns[name], {"1", "1.0", *YES}) for name in classes]))
        classes = classes if table.has_header else [str(index) for index in range(len(classes))]
    if (ones.data == 1).all() and np.diff(ones.indptr).max() == 1:
        labels = np.full(len(table), "", object)
        labels[np.diff(ones.indptr) > 0] = np.array(classes, object)[ones.indices]
        file.table, file.sheet = (
            replace(table, columns=kept | {"label": cells_of(labels)}, has_header=True),
            replace(file.sheet, matrix=None),
        )
        file.account.role = "nodes"
        notes.append(f"{table.name} has a column for each class. Took them as one label.")


def rename(file: NodeFile, new: dict[str, str]) -> None:
    file.table = file.table.renamed(new)
    file.account.columns = tuple(new.get(column, column) for column in file.account.columns)


def _without_total(table: Table, notes: list[str]) -> Table:
    """A spreadsheet's last row of sums is no node."""
    last = [cell for cell in table.row(-1) if cell] if len(table) else [""]
    if not last or names.plain(last[0]) not in ("total", "totals", "grandtotal", "sum", "合计", "总计"):
        return table
    if len(last) == len(table.columns) or any(re.search(r"[^\W\d]", cell) for cell in last[1:]):
        return table
    notes.append(f"{table.place(-1)} is a total, and was skipped.")
    return table.first(len(table) - 1)


@dataclass
class RowNumbering:
    """Gives ids to the rows of a file that has none."""

    options: Options
    account: Survey
    notes: list[str]
    mentioned: Cells  # by the edges
    listed: NodeFile | None = None  # the longest file that has ids

    def with_empty_rows(self, table: Table) -> Table:
        """In a single column, an empty line may be a node with no label. Dropping it would shift all the others."""
        steps = np.diff(table.numbers)
        if len(table.columns) != 1 or (steps == 1).all() or (steps == 2).all():
            return table
        span, numbered = int(steps.sum()) + 1, self.mentioned.filter(matches(self.mentioned, r"\d{1,18}"))
        numbers = numbered.cast(pa.int64()).to_numpy()
        needed = len(self.listed.table) if self.listed else numbers.max(initial=0) + (numbers.min(initial=1) == 0)
        if needed <= len(table):
            if self.listed:
                return table
            raise InputError(
                f"{table.place(int(steps.argmax()))} is followed by an empty line, which may be a node with no label. "
                "Write ? there if it is, and otherwise delete it."
            )
        places = np.full(span, len(table))
        places[table.numbers - table.numbers[0]] = np.arange(len(table))
        columns = table.changed(lambda cells: pa.concat_arrays([cells, cells_of([""])]).take(places))
        return replace(table, columns=columns, numbers=table.numbers[0] + np.arange(span))

    def ids(self, sheet: Sheet, count: int) -> Cells:
        self.account.counts_rows = True
        start = self.account.rows_from = (
            self._start(sheet, count) if self.options.rows_from is None else self.options.rows_from
        )
        if start == "table":
            if self.listed is None or len(self.listed.table) != count:
                raise self._mismatch(sheet, count)
            self.notes.append(f"{sheet.name} has no ids, so its rows follow the order of {self.listed.sheet.name}.")
            return self.listed.ids
        self.notes.append(f"{sheet.name} has no ids, so its rows are the nodes {start} to {count - 1 + int(start)}.")
        return cells_of(np.arange(count) + int(start))

    def _start(self, sheet: Sheet, count: int) -> int | str:
        listed = self.listed.ids if self.listed else cells_of([])
        named = pa.concat_arrays([listed, self.mentioned.filter(is_filled(self.mentioned))])
        numbers = named.cast(pa.int64()).to_numpy() if matches(named, r"\d{1,18}").all() else None
        if numbers is None or numbers.max(initial=0) > count - (numbers.min(initial=1) == 0):
            if len(listed) != count:
                raise self._mismatch(sheet, count)
            return "table"
        starts = [0] if not numbers.size or numbers.min() == 0 else [1] if numbers.max() == count else [0, 1]
        if sheet.rows_from in starts or (sheet.rows_from is not None and not numbers.size):
            return sheet.rows_from
        if 0 < len(listed) != count and numbers.max() < count - 1 + starts[0]:
            raise self._mismatch(sheet, count)
        spare = not self.listed and numbers.size and numbers.max() + 2 - starts[0] == count
        if (
            spare
            and sheet.grid
            and not sheet.table.has_header
            and sheet.grid.top[0][1] == ["0"]
            and self.options.of("header", sheet.name) is None
        ):
            raise InputError(
                f"{sheet.name} starts with 0 and has one row more than the edges have nodes. pandas writes such a 0 "
                "above a column. Say whether the file has a header."
            )
        if len(starts) > 1:
            raise InputError(
                f"{sheet.name} has no ids, and its rows could be the nodes 0 to {count - 1} or 1 to {count}. "
                "Set rows_from to 0 or 1, or add a column named id."
            )
        if self.listed and len(listed) == count and (np.diff(numbers[:count]) != 1).any():
            raise InputError(
                f"{sheet.name} has no ids, and its rows could follow the nodes' numbers or the order of "
                f"{self.listed.sheet.name}, which differ. Set rows_from to {starts[0]} or to table."
            )
        return starts[0]

    def _mismatch(self, sheet: Sheet, count: int) -> InputError:
        if self.listed:
            other = f"{self.listed.sheet.name} has {counted(len(self.listed.table), 'node')}"
        else:
            other = f"the edges name nodes such as {listed(self.mentioned[-3:].to_pylist())}"
        return InputError(
            f"{sheet.name} has no column of ids, and its {counted(count, 'row')} cannot stand for the nodes: {other}. "
            "Check its separator and header, and choose or add a column of ids. If it is no part of the graph, give it "
            "the role skip."
        )


def number_rows(files: list[NodeFile], numbering: RowNumbering) -> None:
    """Give every file a key. The longest that had one comes first: it has the nodes' order."""
    files.sort(key=lambda file: (file.key is None, file.sheet.matrix is not None))
    numbering.listed = max((file for file in files if file.key), key=lambda file: len(file.table), default=None)
    for file in files:
        if file.key is None:
            file.table = numbering.with_empty_rows(file.table)
            ids = numbering.ids(file.sheet, len(file.table))
            file.table, file.key = replace(file.table, columns={ROW_NUMBER: ids} | file.table.columns), ROW_NUMBER
            numbering.listed = numbering.listed or file
    files.sort(key=lambda file: -len(file.table))


def joined(files: list[NodeFile], notes: list[str]) -> tuple[Table, dict[str, sp.csr_matrix]]:
    """Side by side, in the order of the first; and each matrix by name, with its rows in that order."""
    base, matrices = files[0].table, {}
    for file in files:
        rows = pa.array(np.arange(len(base)))
        if file is not files[0]:
            rows = _rows_in(file, base.columns[str(file.key if file.key in base.columns else files[0].key)], base.name)
            clashing = [column for column in file.table.columns if column in base.columns and column != file.key]
            rename(file, {column: f"{column} ({file.stem})" for column in clashing})
            added = file.table.changed(partial(_taken, rows))
            del added[str(file.key)]
            base = replace(base, columns=base.columns | added)
            if file.key != ROW_NUMBER:
                notes.append(f"Joined {file.sheet.name} to {base.name} by {quoted(file.key)}.")
        if file.sheet.matrix:
            matrix = file.sheet.matrix()
            matrix.resize(len(file.table) + 1, matrix.shape[1])  # a row of zeros, for the nodes that it lacks
            matrices[file.stem] = matrix[rows.fill_null(len(file.table)).to_numpy()]
    return base, matrices


def _taken(rows: pa.Array, cells: Cells) -> Cells:
    return cells.take(rows).fill_null("")


def _rows_in(file: NodeFile, ids: Cells, other: str) -> pa.Array:
    rows, used = pc.index_in(ids, file.ids), np.zeros(len(file.table), bool)
    used[rows.drop_null().to_numpy()] = True
    if not used.all():
        row = int(used.argmin())
        raise InputError(
            f"{file.table.place(row)} has the id {quoted(file.ids[row])}, which is repeated or is not in {other}. "
            "Node tables must share their ids, or have the same columns. If one is no part of the graph, give it "
            "the role skip."
        )
    return rows
