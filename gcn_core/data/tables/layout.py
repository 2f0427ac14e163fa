"""Where each table's header is, and which table holds the nodes and which the edges."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from statistics import median_high

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...errors import InputError
from ..messages import counted, listed, quoted
from ..options import EDGE_ROLES, NODE_ROLES, Options
from . import names
from .table import Table, all_differ, flags, is_filled
from .values import PLAIN_NUMBER

_TOP_ROWS = 30


@dataclass(frozen=True)
class Tables:
    nodes: Table
    edges: Table | None
    directed: bool = True
    known: dict[str, str] = field(default_factory=dict)  # roles that the format itself settles


def arrange(tables: Sequence[Table], options: Options) -> Tables:
    chosen = options.named(NODE_ROLES + EDGE_ROLES)
    tables = [table if table.has_header else _without_title(table) for table in tables]
    tables = [table if table.has_header else _with_header(table, tables, chosen) for table in tables]
    likeness = [_edge_likeness(table, options) for table in tables]
    # A lone table holds edges only if it says so; among several, the likeliest does.
    bar = max(likeness) if len(tables) > 1 else max(likeness[0], (0, 1))
    edges = [table for table, score in zip(tables, likeness, strict=True) if score == bar]
    nodes = [table for table, score in zip(tables, likeness, strict=True) if score != bar]
    if len(edges) > 1:
        raise InputError(
            f"It is unclear which of {listed(table.name for table in tables)} holds the edges. Give one edge "
            "table, with columns named source and target, and a node table."
        )
    if not nodes:
        raise InputError(f"{edges[0].name} holds only edges. Add a node table with an id and a label column.")
    return Tables(_joined([_without_total(table) for table in nodes], options), edges[0] if edges else None)


def _without_title(table: Table) -> Table:
    top = [[cell for cell in table.row(index) if cell] for index in range(min(len(table), _TOP_ROWS))]
    usual = max(median_high(map(len, top)), 2)
    full = [index for index, row in enumerate(top) if len(row) >= usual or _all_numbers(row)]
    named = [index for index, row in enumerate(top[:10]) if names.usual_names(row) > 1 and len(row) >= usual - 1]
    # A header may lack its first name, as pandas and R write it.
    indexed = [index for index, row in enumerate(top) if len(row) == usual - 1 > 1 and not table.row(index)[0]]
    start = named[0] if named else min(full + indexed, default=0)
    if start == 0:
        return table
    rest = table.keep(np.arange(len(table)) >= start)
    rest = replace(rest, columns={name: cells for name, cells in rest.columns.items() if is_filled(cells).any()})
    return rest.noting(f"Skipped {counted(start, 'line')} above the table in {table.name}: {quoted(' '.join(top[0]))}.")


def _all_numbers(row: list[str]) -> bool:
    return len(row) > 1 and all(re.fullmatch(PLAIN_NUMBER, cell) for cell in row)


def _starts_with_header(table: Table, tables: Sequence[Table], chosen: list[str]) -> bool:
    first = table.row(0)
    if names.usual_names(first) > 1 or not first[0] or set(first) & set(chosen):
        return True
    if _all_numbers(first[:2]):
        return False
    # An id turns up again, further down or in another table. The name of a column does not.
    ids = pa.array([cell for cell in first[:2] if not re.fullmatch(PLAIN_NUMBER, cell)], pa.large_string())
    elsewhere = [cells[1:] for other in tables for cells in list(other.columns.values())[:2]]
    return names.usual_names(first[:1]) > 0 or not any(pc.any(pc.is_in(cells, ids)).as_py() for cells in elsewhere)


def _with_header(table: Table, tables: Sequence[Table], chosen: list[str]) -> Table:
    if not _starts_with_header(table, tables, chosen):
        return table.noting(f"{table.name} has no header, so its columns are called column 1, column 2 and so on.")
    header = table.row(0)
    is_header = np.ones(len(table), bool)  # files that were pasted together repeat it
    for name, cells in zip(header[:3], table.columns.values(), strict=False):
        is_header &= flags(pc.equal(cells, name))
    body, columns = table.keep(~is_header), {}
    last_named = max(index for index, name in enumerate(header) if name)
    for index, (default, cells) in enumerate(body.columns.items()):
        if index > last_named:
            raise InputError(
                f"{body.place(int(is_filled(cells).argmax()))} has more cells than the header has names. "
                "Name every column, and put quotes around a cell that holds the separator."
            )
        name = header[index] or ("index" if index == 0 and "index" not in header else default)
        if name in columns:
            raise InputError(f"{table.name} has two columns named {quoted(name)}. Give each its own name.")
        columns[name] = cells
    return replace(body, columns=columns, has_header=True)


def _without_total(table: Table) -> Table:
    """A spreadsheet's last row of sums is no node."""
    last = [cell for cell in table.row(-1) if cell] if len(table) else [""]
    if not last or names.plain(last[0]) not in ("total", "totals", "grandtotal", "sum"):
        return table
    if len(last) == len(table.columns) or any(re.search(r"[^\W\d]", cell) for cell in last[1:]):
        return table
    return table.keep(np.arange(len(table)) < len(table) - 1).noting(f"{table.place(-1)} is a total, and was skipped.")


def _edge_likeness(table: Table, options: Options) -> tuple[int, ...]:
    """The evidence that a table holds edges, strongest first: its columns, its name, its contents."""
    columns = list(table.columns)
    source = {names.plain(options.source_column)} if options.source_column else names.SOURCE
    target = {names.plain(options.target_column)} if options.target_column else names.TARGET
    has_ends = bool(names.among(columns, source) and names.among(columns, target))
    has_label = bool(names.among(columns, (names.LABEL - target) | {names.plain(options.label_column or "label")}))
    repeats = not all_differ(table.columns[columns[0]])
    name = re.split(r"[/\\]|\(sheet", table.name.lower())[-1]
    called = bool(re.search("edge|link|cites", name)) - bool(re.search("node|vert|label|feature", name))
    return has_ends and (called >= 0 or repeats), called, not has_label, repeats, -len(columns)


def _joined(tables: list[Table], options: Options) -> Table:
    """Node tables side by side, such as one of features and one of labels. The longest gives the nodes."""
    joined, *others = sorted(tables, key=len, reverse=True)
    for other in others:
        shared = [column for column in joined.columns if column in other.columns]
        if len(shared) != 1 or not (names.sounds_like_id(shared[0]) or shared[0] == options.id_column):
            raise InputError(
                f"{joined.name} and {other.name} both look like node tables. To be joined they must share "
                "the id column and no other. Otherwise leave one out."
            )
        ids, their_ids = joined.columns[shared[0]], other.columns[shared[0]]
        rows = pc.index_in(ids, their_ids)
        if (unused := np.setdiff1d(np.arange(len(other)), rows.drop_null().to_numpy())).size:
            raise InputError(
                f"{other.place(unused[0])} has the id {quoted(their_ids[unused[0]])}, which is repeated or "
                f"is not in {joined.name}."
            )
        added = {name: cells.take(rows).fill_null("") for name, cells in other.columns.items() if name not in shared}
        joined = replace(joined, columns=joined.columns | added, notes=joined.notes + other.notes)
        joined = joined.noting(f"Joined {other.name} to {joined.name} by {quoted(shared[0])}.")
    return joined
