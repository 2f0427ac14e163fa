"""From edge tables, adjacency lists and matrices to merged edges."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from gcn_core.errors import InputError
from gcn_core.wording import counted, listed, quoted

from ..parts import limits
from ..parts.edge_lists import Edges
from .sheet import Sheet
from .table import Cells, Table, cells_of, is_among, is_filled, matches, stacked
from .values import MISSING, NO, PLAIN_NUMBER, YES, read_numbers, shown_marks

_CYTOSCAPE_NAME = r"(?P<source>.+?) \(.*\) (?P<target>.+)"


def with_cytoscape_ends(sheet: Sheet) -> Sheet:
    """Cytoscape's edge table has no column for either end, but names each edge as "p (binds) q"."""
    columns = sheet.head.columns if sheet.head else {}
    name = next((name for name in ("name", "shared name") if name in columns), "")
    if not (name and "interaction" in columns and matches(columns[name], _CYTOSCAPE_NAME).all()):
        return sheet

    def split(piece: Table) -> Table:
        ends = pc.extract_regex(piece.columns[name], f"^{_CYTOSCAPE_NAME}$").flatten()
        return replace(
            piece, columns={"source": ends[0].fill_null(""), "target": ends[1].fill_null("")} | piece.columns
        )

    return replace(sheet, head=split(sheet.table), pieces=lambda: map(split, sheet.pieces()))


class Links:
    """The edges of any number of sheets, between ids that are not yet matched to nodes."""

    def __init__(self, notes: list[str]) -> None:
        self.edges, self.notes = Edges(directed=False), notes
        self.ids: Cells = cells_of([])

    def add_table(self, sheet: Sheet, source: str, target: str, weight: str | None) -> None:
        if sheet.grid:
            limits.check_count(sheet.name, sheet.grid.length - 1, limits.MAX_EDGE_ROWS, "rows")
        self.edges.directed |= sheet.directed
        before, blanks, marks = self.edges.listed, 0, shown_marks(sheet.table)
        wanted = [source, target, *filter(None, [weight])]
        for table in _batches(replace(p, columns={name: p.columns[name] for name in wanted}) for p in sheet.pieces()):
            weights = None
            if weight is not None:
                weights = _weights(
                    replace(table, decimal_marks=marks), weight, 'Correct it, or set weight_column to "".'
                )
                blanks += int(np.isnan(weights).sum())
                weights = np.where(np.isnan(weights), 1.0, weights)
            self._add(table, source, target, weights)
        if blanks:
            self.notes.append(f"Filled {counted(blanks, 'missing weight')} with 1.")
        if self.edges.listed == before and not sheet.network:
            self.notes.append(f"{sheet.name} has a header, but lists no edges.")

    def add_list(self, sheet: Sheet, node_ids: set[str]) -> None:
        """A cell may hold several neighbours, as in [2, 3]."""
        self.edges.directed = True
        if sheet.grid:
            sheet.grid.check_cells(limits.MAX_EDGE_ROWS)
        rows: Iterable[tuple[int, list[str]]]
        if sheet.grid:
            rows = islice(sheet.grid.rows(), sheet.table.has_header, None)
        else:
            rows = ((piece.numbers[index], piece.row(index)) for piece in sheet.pieces() for index in range(len(piece)))

        def ids_in(cell: str) -> list[str]:
            if cell in node_ids:
                return [cell]
            parts = [part.strip(" '\"") for part in re.split(r"[,;|:\[\](){}]", cell)]
            return [word for part in parts for word in ([part] if part in node_ids else part.split())]

        def pairs() -> Iterator[tuple[int, str, str]]:
            for number, cells in rows:
                node, *neighbours = [node_id for cell in cells for node_id in ids_in(cell)] or [""]
                yield from ((number, node, other) for other in neighbours)

        found = pairs()
        while batch := list(islice(found, limits.BATCH // 4)):
            numbers, sources, targets = zip(*batch, strict=True)
            columns = {"source": pa.array(sources, pa.string()), "target": pa.array(targets, pa.string())}
            self._add(Table(sheet.name, columns, np.array(numbers), "Line"), "source", "target", None)

    def _add(self, table: Table, source: str, target: str, weights: np.ndarray | None) -> None:
        ends = table.columns[source], table.columns[target]
        encoded = pa.concat_arrays([self.ids, *ends]).dictionary_encode()  # so that known ids keep their places
        places, self.ids = encoded.indices.to_numpy()[len(self.ids) :].reshape(2, -1), encoded.dictionary

        def place(edge: int) -> str:
            return f"{table.place(edge)} (from {quoted(ends[0][edge])} to {quoted(ends[1][edge])})"

        self.edges.add(places[0], places[1], len(self.ids), weights, place)

    def finished(self) -> Edges:
        return replace(self.edges, ids=self.ids.to_pylist())


def _batches(pieces: Iterable[Table]) -> Iterator[Table]:
    waiting: list[Table] = []
    for piece in pieces:
        waiting.append(piece)
        if (
            sum(map(len, waiting)) >= limits.BATCH // 2
            or sum(c.nbytes for p in waiting for c in p.columns.values()) > 2**26
        ):
            yield stacked(waiting)
            waiting = []
    if waiting:
        yield stacked(waiting)


def _weights(table: Table, column: str, advice: str) -> np.ndarray:
    """NaN where a cell is empty."""
    weights = read_numbers(table, column).copy()
    missing = np.flatnonzero(np.isnan(weights))
    cells = table.columns[column].take(missing)
    yes, no = is_among(cells, YES | {"x"}), is_among(cells, NO)
    if not (understood := yes | no | is_among(cells, MISSING)).all():
        cell = cells[int(understood.argmin())].as_py()
        problem = "changes over time. Dynamic weights are not supported" if cell.startswith("<[") else "is not a number"
        raise InputError(
            f"{table.place(missing[understood.argmin()])} has the weight {quoted(cell)}, which {problem}. {advice}"
        )
    weights[missing[yes]], weights[missing[no]] = 1, 0
    return weights


def read_matrix(sheet: Sheet) -> tuple[Edges, int]:
    """The edges, with ids if the matrix names its rows or columns, and how many rows it has."""
    matrix, ids = (sheet.matrix(), None) if sheet.matrix else _matrix_of(sheet)
    if matrix.shape[0] != matrix.shape[1]:
        raise InputError(
            f"{sheet.name} has {counted(matrix.shape[0], 'row')} and {counted(matrix.shape[1], 'column')} of values. "
            "A matrix of edges must be square. Check its role, and whether it has a header."
        )
    edges = Edges.from_matrix(matrix, sheet.name)
    if not edges.listed:
        raise InputError(f"{sheet.name} holds only zeros. If the graph has no edges, give it the role skip.")
    return replace(edges, ids=ids), matrix.shape[0]


def _matrix_of(sheet: Sheet) -> tuple[sp.csr_matrix, list[str] | None]:
    head, blocks, row_ids = sheet.table, [], list[str]()
    columns, length = list(head.columns), sheet.grid.length if sheet.grid else sheet.length
    limits.check_count(sheet.name, min(length, 2 * len(columns)) * len(columns), limits.MAX_CELLS, "cells")
    first = head.columns[columns[0]].to_pylist()
    numbered = matches(head.columns[columns[0]], PLAIN_NUMBER).any()
    named_rows = len(set(first)) == len(first) and (
        not numbered
        or len(first) == len(columns) - 1
        or (head.has_header and (columns[0] == "index" or set(first) <= set(columns[1:])))
    )
    columns = columns[named_rows:]
    for piece in sheet.pieces():
        row_ids += next(iter(piece.columns.values())).to_pylist()
        limits.check_count(sheet.name, len(row_ids) * len(columns), limits.MAX_CELLS, "or more cells")
        cells = pa.concat_arrays([piece.columns[column] for column in columns])
        places = np.flatnonzero(is_filled(cells) & ~is_among(cells, {"0", "0.0", *NO, *MISSING}))
        entries = replace(piece, columns={"matrix": cells.take(places)}, numbers=piece.numbers[places % len(piece)])
        values = _weights(replace(entries, decimal_marks=shown_marks(head)), "matrix", "Check its role and its header.")
        blocks.append(sp.csr_matrix((values, np.divmod(places, len(piece))[::-1]), (len(piece), len(columns))))
        limits.check_count(sheet.name, sum(block.nnz for block in blocks), limits.MAX_EDGE_ROWS, "or more listed edges")
    matrix = sp.vstack(blocks or [sp.csr_matrix((0, len(columns)))], format="csr")
    if not (named_rows and head.has_header) or (
        len(row_ids) == len(columns) and re.fullmatch("[VX]1", columns[0])
    ):  # R's
        return matrix, row_ids if named_rows else columns if head.has_header else None
    spelling = {row_id.casefold(): row_id for row_id in row_ids} | {row_id: row_id for row_id in row_ids}
    columns = [spelling.get(name, spelling.get(name.casefold(), name)) for name in columns]
    if sorted(row_ids) != sorted(columns):
        odd = listed(sorted(set(row_ids) ^ set(columns)) or row_ids, 3)
        raise InputError(f"The rows and the columns of {sheet.name} must name the same nodes once each. See {odd}.")
    return matrix[np.argsort(row_ids)[np.argsort(np.argsort(columns))]], columns
