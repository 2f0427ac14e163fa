"""Which sheets hold the nodes, which the edges, and which are skipped."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from gcn_core.errors import InputError
from gcn_core.wording import listed, quoted

from ..parts.options import FILE_ROLES, SEPARATORS, FileSurvey, Options
from . import names
from .sheet import Sheet
from .table import Table, all_differ, cells_of, flags, has_fractions, share_among

EDGE_KINDS = ("edges", "matrix", "list")


def assign_roles(sheets: Sequence[Sheet], options: Options, files: list[FileSurvey]) -> dict[Sheet, FileSurvey]:
    """Adds each sheet to `files` before anything can be refused, so that the refusal can be acted on."""
    accounts = {sheet: _described(sheet, options) for sheet in sheets}
    files += accounts.values()
    options.check_files(sheet.name for sheet in sheets)
    for sheet, file in accounts.items():
        if file.role and file.role not in file.roles:
            raise InputError(f"The role of {sheet.name} can be {listed(file.roles)}, but not {quoted(file.role)}.")
    doubt = _guess({sheet: file for sheet, file in accounts.items() if file.role != "skip"}, options)
    for sheet, file in accounts.items():
        if file.role != "skip" and (sheet.problem or not (sheet.head is not None or sheet.matrix)):
            file.reason = sheet.problem or f"{sheet.name} cannot be used: {sheet.reason}."
            raise InputError(file.reason)
    if doubt:
        raise InputError(doubt)
    _require_a_graph(accounts, options)
    return {sheet: file for sheet, file in accounts.items() if file.role != "skip"}


def _described(sheet: Sheet, options: Options) -> FileSurvey:
    file = FileSurvey(sheet.name, options.of("role", sheet.name) or "", FILE_ROLES, encoding=sheet.encoding)
    if file.role == "skip":
        file.reason = "as chosen"
    elif not file.role:
        file.role, file.reason = ("skip", sheet.reason) if sheet.reason else (sheet.role, "")
    if sheet.matrix:
        file.roles, file.columns = ("matrix", "features", "skip"), (" × ".join(f"{size:,}" for size in sheet.shape),)
    elif sheet.network:
        file.roles = (sheet.role, "skip")
    if sheet.grid:
        file.separator = next(
            (name for name, mark in SEPARATORS.items() if mark == sheet.grid.separator), sheet.grid.separator
        )
        file.header = sheet.head is None or sheet.head.has_header
    if sheet.head is not None:
        file.columns = tuple(sheet.head.columns)
        file.rows = list(map(sheet.head.row, _rows_to_show(sheet.head)))
    return file


def _rows_to_show(table: Table) -> list[int]:
    """The first three, and the first with letters that a wrong encoding would spoil."""
    foreign = (np.flatnonzero(~flags(pc.string_is_ascii(cells)))[:1] for cells in table.leading(30))
    return sorted({*range(min(len(table), 3)), *sorted(int(row) for rows in foreign for row in rows)[:1]})


class _Evidence(NamedTuple):
    """That a sheet holds edges, strongest first."""

    named_ends: bool
    square: bool
    called_edges: bool
    names_nodes: bool = True  # two of its columns hold another table's ids
    unlabelled: bool = True
    repeats: bool = False  # in its first column
    narrowness: int = 0

    @property
    def stated(self) -> bool:
        return self.named_ends or self.called_edges


def _guess(accounts: dict[Sheet, FileSurvey], options: Options) -> str:
    """Fills in the roles that are empty, and returns any doubt."""
    free = [sheet for sheet, file in accounts.items() if not file.role and not sheet.problem]
    tables = [sheet.head for sheet in accounts if sheet.head is not None and not sheet.problem]
    evidence = {sheet: found for sheet in free if (found := _edge_evidence(sheet, tables, options))}
    known = [
        sheet for sheet, file in accounts.items() if file.role in EDGE_KINDS and (sheet.length or not sheet.network)
    ]
    networks = [sheet.network for sheet in known if sheet.network]
    if len(networks) > 1:
        return f"There is more than one graph here: {listed(networks)}. Give the others the role skip."
    if known or any(sheet.problem for sheet in accounts):  # then a sheet holds edges only if it says so
        evidence = {sheet: found for sheet, found in evidence.items() if found.stated}
    elif len(accounts) == 1:
        evidence = {
            sheet: found
            for sheet, found in evidence.items()
            if found.stated or found.square or (found.repeats and not sheet.table.has_header)
        }
    if networks and evidence:
        for sheet in free:
            accounts[sheet].role, accounts[sheet].reason = "skip", f"{networks[0]} is a whole graph"
        return ""
    edges = [sheet for sheet, found in evidence.items() if found.named_ends or found == max(evidence.values())]
    # A second file of edges, such as those held out for testing, is laid out like the first.
    layouts = {accounts[sheet].columns for sheet in edges}
    edges += [
        s for s, found in evidence.items() if s not in edges and found.called_edges and accounts[s].columns in layouts
    ]
    if len(edges) == len(accounts) > 1 and not any(evidence[sheet].named_ends for sheet in edges):
        edges = [max(edges, key=lambda sheet: (evidence[sheet], len(sheet.table)))]  # one of them must be the nodes
    for sheet in free:
        accounts[sheet].role = _edge_kind(sheet) if sheet in edges else _node_kind(sheet, len(accounts) - len(edges))
    negative = any(re.search("neg|false|non", names.base_name(sheet.name)) for sheet in edges)
    if len(edges) > 1 and (len(layouts) > 1 or negative or not all(evidence[sheet].stated for sheet in edges)):
        for sheet in edges:
            accounts[sheet].role = ""
        return f"It is unclear which of {listed(sheet.name for sheet in edges)} hold the edges. Choose each one's role."
    return ""


def _edge_kind(sheet: Sheet) -> str:
    if sheet.matrix or sheet.looks_like:
        return "matrix"
    return "list" if _lists_neighbours(sheet.table) else "edges"


def _lists_neighbours(table: Table) -> bool:
    """As a JSON file does that gives a list for each id."""
    first, *others = table.columns
    called = [name for name in others if names.plain(name) in names.NEIGHBOURS or names.file_says(name) == "edges"]
    if first != "id" or len(others) != 1 or table.row_word != "Entry" or names.file_says(table.name) == "nodes":
        return False
    lists = table.columns[others[0]][:100].to_pylist()
    words = cells_of(word for cell in lists for word in cell.split(", ") if word)
    return bool(called) or (
        any(", " in cell for cell in lists)
        and share_among(words, table.columns["id"]) > 0.95
        and bool(re.search("graph|net", others[0].lower()))
    )


def _node_kind(sheet: Sheet, node_sheets: int) -> str:
    if sheet.matrix:
        return "features"
    head = sheet.table
    called = re.search("feat|attr|embed|特征", names.base_name(sheet.name))
    measured = not head.has_header and all(map(has_fractions, list(head.columns.values())[-2:]))
    labelled = names.among(head.columns, names.LABEL | names.LIKELY_LABEL)
    return "features" if node_sheets > 1 and (called or measured) and not labelled else "nodes"


def _edge_evidence(sheet: Sheet, tables: list[Table], options: Options) -> _Evidence | None:
    """None if it cannot hold edges."""
    says = names.file_says(sheet.name)
    if sheet.matrix or sheet.looks_like:
        square = sheet.looks_like or sheet.shape[0] == sheet.shape[1]
        return _Evidence(False, True, says == "edges") if square and says != "nodes" else None
    head = sheet.table
    columns, cells = list(head.columns), list(head.columns.values())
    if sum(not has_fractions(column) for column in cells[:8]) < 2:
        return None
    ends = _named_ends(head, options)
    others = [column for column in columns if column not in ends]
    label_names = names.LABEL | names.LIKELY_LABEL | {names.plain(options.label_column or "label")}
    has_label = bool(names.among(others, label_names))
    has_id = any(names.sounds_like_id(name) and all_differ(head.columns[name]) for name in others[:3])
    keys = [key for table in tables if table is not head for key in table.leading(20) if all_differ(key)]
    linked = {name for name in columns[:8] if any(share_among(head.columns[name], key) > 0.5 for key in keys)}
    repeats = not all_differ(cells[0])
    # A table of genes has a start and an end, and one of articles a source and a target.
    one_a_node = has_id or (has_label and (not repeats or len(columns) == 2 or names.plain(columns[0]) in label_names))
    like_nodes = says == "nodes" or (says != "edges" and one_a_node and columns[0] in others)
    usual_ends = {names.plain(end) for end in ends} == {"source", "target"} and says != "nodes"
    is_pair = ends == names.numbered_pair(columns)
    named = bool(ends) and (not like_nodes or (set(ends) <= linked and not is_pair) or (usual_ends and not has_label))
    named = named or _lists_neighbours(head)
    links_nodes = len(linked) > 1 and (repeats or not has_label) and says != "nodes"
    if like_nodes and not (named or links_nodes or (usual_ends and len(tables) > 1)):
        return None
    return _Evidence(named, False, says == "edges", len(linked) > 1, not has_label, repeats, -len(columns))


def _named_ends(table: Table, options: Options) -> list[str]:
    source = {names.plain(options.source_column)} if options.source_column else names.SOURCE
    target = {names.plain(options.target_column)} if options.target_column else names.TARGET
    ends = names.among(table.columns, source)[:1] + names.among(table.columns, target)[:1]
    return ends if len(ends) == 2 else names.numbered_pair(list(table.columns)) if table.has_header else []


def _require_a_graph(accounts: dict[Sheet, FileSurvey], options: Options) -> None:
    """Edges that were given but not read must never leave a graph of isolated nodes."""
    roles = {file.role for sheet, file in accounts.items() if sheet.length or sheet.role != "edges"}
    lost = [
        file
        for sheet, file in accounts.items()
        if file.role == "skip" and not sheet.harmless and file.reason != "as chosen"
    ]
    reasons = "".join(f" {file.name} was skipped: {file.reason}." for file in lost[:5])
    if roles <= {"skip"}:
        raise InputError(
            f"Found no graph in {listed(file.name for file in accounts.values()) or 'the files given'}."
            + (reasons or " Give a table of nodes and one of edges, or a file such as GraphML or .npz.")
        )
    if not roles & {"nodes", "features"}:
        name = next(file.name for file in accounts.values() if file.role in EDGE_KINDS)
        raise InputError(f"{name} holds only edges. Add a node table with an id and a label column.{reasons}")
    if lost and not roles & {*EDGE_KINDS}:
        for file in lost:
            file.role = ""  # for the user to choose
        raise InputError(f"Found no edges.{reasons} If the graph has none, give such a file the role skip.")
    unexplained = [
        file
        for sheet, file in accounts.items()
        if file.role == "nodes"
        and not (options.of("role", sheet.name) or sheet.role or names.file_says(sheet.name) == "nodes")
        and not names.among(file.columns, names.LABEL | names.LIKELY_LABEL)
    ]
    if unexplained and not roles & {*EDGE_KINDS} and sum(file.role != "skip" for file in accounts.values()) > 1:
        unexplained[0].role = ""
        raise InputError(
            f"Found no edges. Does {unexplained[0].name} hold them, or describe the nodes? Choose its role."
        )
