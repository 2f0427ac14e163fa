"""From sheets to the draft of a graph, step by step, with an account of each file and column."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from gcn_core.data.graph import Split
from gcn_core.errors import InputError
from gcn_core.wording import listed, quoted

from ..parts import limits
from ..parts.assemble import Draft
from ..parts.edge_lists import Edges
from ..parts.labels import Classes
from ..parts.options import EDGE_ROLES, NODE_ROLES, FileSurvey, Options, Survey
from . import names
from .class_column import label_candidates
from .encoding import encode
from .file_roles import EDGE_KINDS, assign_roles
from .header import LateCells, with_headers
from .joining import ROW_NUMBER, NodeFile, RowNumbering, joined, number_rows, read_node_files
from .keeping import kept_columns
from .leaks import drawing_columns, was_drawn
from .links import Links, read_matrix, with_cytoscape_ends
from .roles import edge_roles, find_column, id_candidates, settle, split_candidates
from .sheet import Grid, Sheet
from .table import Cells, Table, cells_of, is_among, is_filled, matches, share_among
from .values import MISSING, YES, read_categories, refuse_dynamic


def table_draft(
    name: str, found: Sequence[Sheet | Grid], options: Options, account: Survey, report: Callable[[float, str], object]
) -> Draft:
    """A table's columns are judged by its top. If a later row has more, it joins the top and all starts again."""
    for _ in range(3):
        try:
            return _draft(name, with_headers(found, options), options, account, report)
        except LateCells as late:
            late.grid.top.append(next(row for row in late.grid.rows() if row[0] == late.number))
            account.files.clear()
    return _draft(name, with_headers(found, options), options, account, report)


def _draft(
    name: str, sheets: Sequence[Sheet], options: Options, account: Survey, report: Callable[[float, str], object]
) -> Draft:
    notes: list[str] = []
    used = assign_roles([with_cytoscape_ends(sheet) for sheet in sheets], options, account.files)
    edge_sheets = {sheet: file for sheet, file in used.items() if file.role in EDGE_KINDS}
    files = read_node_files({sheet: file for sheet, file in used.items() if sheet not in edge_sheets}, notes)
    account.node_columns = tuple(dict.fromkeys(column for file in files for column in file.table.columns))
    edge_tables = (file for file in edge_sheets.values() if file.role == "edges")
    account.edge_columns = tuple(dict.fromkeys(column for file in edge_tables for column in file.columns))

    report(0.3, "Reading the edges")
    edges, unnamed = _edges(edge_sheets, files, options, account, notes)
    numbering = RowNumbering(options, account, notes, cells_of(edges.ids or []))
    _find_keys(files, numbering.mentioned, options, notes)
    number_rows(files, numbering)
    if unnamed:
        edges = replace(edges, ids=numbering.ids(*unnamed).to_pylist())
    nodes, matrices = joined(files, notes)
    ids = _ids(nodes, files, account)
    for column in options.ignore_columns:
        find_column(column, "ignore_columns", [*nodes.columns, *account.edge_columns])

    report(0.6, "Turning columns into features")
    drawn = any(file.sheet.drawn or was_drawn(file.table) for file in files)
    try:
        classes = _classes(nodes, files, drawn, options, account, notes)
    except InputError:
        with suppress(InputError):  # the other columns are still worth showing
            encode(nodes, _feature_columns(options, account), matrices, None, drawn, account, notes)
        raise
    types, labelled = (
        _feature_columns(options, account),
        classes.without(classes.meaning_unlabelled(options.unlabelled)),
    )
    features = encode(nodes, types, matrices, labelled, drawn, account, notes)
    if not edge_sheets:
        _refuse_edges_in_columns(nodes, ids, [column for column, kind in types.items() if not kind])
    split = None if options.split_column == "" else _split(nodes, account.roles["split_column"])
    read = [note for sheet in used for note in (*sheet.notes, *(sheet.grid.notes if sheet.grid else ()))]
    columns = kept_columns(nodes, types, account, notes)
    return Draft(name, edges, classes, ids.to_pylist(), features, split, [*read, *notes], columns)


def _ids(nodes: Table, files: list[NodeFile], account: Survey) -> Cells:
    key = str(files[0].key)
    account.node_columns = tuple(column for column in nodes.columns if column != ROW_NUMBER)
    account.roles["id_column"] = "" if key == ROW_NUMBER else key
    account.uses = {str(file.key): "id" for file in files if file.key not in (*nodes.columns, ROW_NUMBER)}
    limits.check_count(nodes.name, len(nodes), limits.MAX_NODES, "nodes")
    if not (filled := is_filled(nodes.columns[key])).all():
        raise InputError(f"{nodes.place(int(filled.argmin()))} has no id. Give it one, or delete the row.")
    return nodes.columns[key]


def _feature_columns(options: Options, account: Survey) -> dict[str, str | None]:
    """Those with no other use, each with its type if the user chose one."""
    columns = account.node_columns
    account.uses |= {name: "left out: as chosen" for name in columns if options.ignores(name)}
    account.uses |= {name: role.removesuffix("_column") for role in NODE_ROLES if (name := account.roles[role])}
    chosen = {find_column(name, "column_types", columns): kind for name, kind in options.column_types.items()}
    return {name: chosen.get(name) for name in columns if name not in account.uses}


def _edges(
    sheets: dict[Sheet, FileSurvey],
    files: list[NodeFile],
    options: Options,
    account: Survey,
    notes: list[str],
) -> tuple[Edges, tuple[Sheet, int] | None]:
    """With the matrix and its size, if its rows have yet to be given ids."""
    given = {sheet: file for sheet, file in sheets.items() if sheet.length or not sheet.network or len(sheets) == 1}
    tables = [file.table for file in files]
    if not any(file.role == "edges" for file in given.values()) and (chosen := options.named(EDGE_ROLES)):
        raise InputError(f"There is no table of edges, so {quoted(chosen[0])} cannot be one of its columns.")
    if matrices := [sheet for sheet, file in given.items() if file.role == "matrix"]:
        if len(given) > 1:
            raise InputError(f"{listed(sheet.name for sheet in given)} all hold edges. Give all but one the role skip.")
        edges, size = read_matrix(matrices[0])
        return edges, (matrices[0], size) if edges.ids is None else None
    links = Links(notes)
    for number, (sheet, file) in enumerate(given.items()):
        if file.role == "list":
            firsts = (cells for table in tables for cells in table.leading(2))
            links.add_list(sheet, {cell for cells in firsts for cell in cells.to_pylist()})
            continue
        roles = dict[str, str | None]() if number else account.roles
        lacking: dict[str, Any] = {
            role: None for role in EDGE_ROLES if getattr(options, role) in {*account.edge_columns} - {*file.columns}
        }
        edge_roles(sheet, tables, replace(options, **lacking), roles, notes)
        file.uses = dict.fromkeys(file.columns, "not used") | {
            name: role.removesuffix("_column") for role in EDGE_ROLES if (name := roles[role])
        }
        links.add_table(sheet, str(roles["source_column"]), str(roles["target_column"]), roles["weight_column"])
    if len(given) > 1:
        notes.append(f"Took the edges of {listed(sheet.name for sheet in given)} together.")
        if len({"weight" in file.uses.values() for file in given.values()}) > 1:
            notes.append("Only some of those files have weights. The edges of the others weigh 1.")
    return links.finished(), None


def _find_keys(files: list[NodeFile], mentioned: Cells, options: Options, notes: list[str]) -> None:
    columns = [column for file in files for column in file.table.columns]
    chosen = options.id_column and find_column(options.id_column, "id_column", columns)
    others = {name.casefold() for name in options.named(NODE_ROLES[1:])}
    for file in files:
        if chosen in file.table.columns or file.sheet.known:
            file.key = chosen if chosen in file.table.columns else file.sheet.known["id_column"]
        elif chosen != "" and file.table.columns:
            free = [name for name in file.table.columns if name.casefold() not in others and not options.ignores(name)]
            file.key = settle("id_column", file.table, id_candidates(file.table, free, mentioned), notes)


def _classes(
    nodes: Table,
    files: list[NodeFile],
    drawn: bool,
    options: Options,
    account: Survey,
    notes: list[str],
) -> Classes:
    """Settles the split's column and the label's on the way."""
    roles = account.roles
    for role in NODE_ROLES[1:]:
        if name := getattr(options, role):
            column = find_column(name, role, nodes.columns)
            if column in map(roles.get, NODE_ROLES):
                raise InputError(f"The column {quoted(column)} cannot be the {role} and have another role too.")
            roles[role] = column
    features = {
        name
        for file in files
        if file.account.role == "features"
        for name in file.table.columns
        if _is_numeric(file, name)
    }
    unfit = {*filter(options.ignores, nodes.columns)} | features | drawing_columns(nodes, drawn)

    def free() -> list[str]:
        return [name for name in account.node_columns if name not in unfit and name not in map(roles.get, NODE_ROLES)]

    if options.split_column is None:
        roles["split_column"] = settle("split_column", nodes, split_candidates(nodes, free()), notes)
    if not roles["label_column"]:
        lists = [
            file
            for file in files
            if len(file.table.columns) == 2 and re.search("label|class|target|^y$", file.stem.lower())
        ]
        alone = {
            column
            for file in lists
            if not file.table.has_header or file.key == ROW_NUMBER
            for column in file.table.columns
        }
        candidates = [name for name in free() if names.plain(name) not in names.SPLIT.union(*names.MASKS)]
        headed = replace(
            nodes,
            name=" with ".join(file.table.name for file in files[:3]),
            has_header=any(file.table.has_header for file in files if file.account.role == "nodes"),
        )
        roles["label_column"] = settle("label_column", nodes, label_candidates(headed, candidates, drawn, alone), notes)
    refuse_dynamic(nodes, str(roles["label_column"]))
    return read_categories(nodes, str(roles["label_column"]), notes)


def _is_numeric(file: NodeFile, column: str) -> bool:
    return bool(matches(file.table.columns[column][:20], r"[-+\d.,eE\s\[\]]*").all())


def _refuse_edges_in_columns(nodes: Table, ids: Cells, columns: list[str]) -> None:
    for name in columns[:100]:
        cells = nodes.columns[name][:200]
        words = cells_of(word for cell in cells.to_pylist() for word in re.findall(r"[^\s,;|\[\]'\"]+", cell))
        telling = names.plain(name) in names.NEIGHBOURS | names.TARGET or not matches(ids[:200], r"\d+").any()
        if telling and max(share_among(words, ids), share_among(cells.filter(is_filled(cells)), ids)) > 0.8:
            raise InputError(
                f"There is no table of edges, but {quoted(name)} of {nodes.name} names other nodes. Save the ids and "
                "that column as a second file, and give it the role list. Or name the column in ignore_columns."
            )


def _split(nodes: Table, column: str | None) -> Split | None:
    if column is None:
        masks = [names.among(nodes.columns, usual) for usual in names.MASKS]
        members = [is_among(nodes.columns[mask[0]], YES | {"1"}) if mask else np.zeros(0) for mask in masks]
        return Split(*map(np.flatnonzero, members)) if masks[0] else None
    cells = nodes.columns[column]
    understood = is_among(cells, MISSING.union({"unlabelled", "unlabeled", "unused"}, *names.SPLIT_VALUES))
    if not understood.all():
        row = int(understood.argmin())
        raise InputError(
            f"{nodes.place(row)} has {quoted(cells[row])} under {quoted(column)}. Write train, val or "
            'test, or leave the cell empty. To draw a split instead, set split_column to "".'
        )
    return Split(*(np.flatnonzero(is_among(cells, words)) for words in names.SPLIT_VALUES))
