"""From a node table and an edge table to the parts of a graph, or to a survey of their columns."""

from __future__ import annotations

import numpy as np
import pyarrow as pa

from ...errors import InputError
from .. import limits
from ..assemble import Parts
from ..edges import Edges
from ..graph import Split
from ..labels import Classes
from ..messages import counted, listed, quoted
from ..options import EDGE_ROLES, NODE_ROLES, Options, Survey
from . import names
from .encoding import Encoded, encode
from .layout import Tables
from .roles import Roles
from .table import Table, distinct, is_among, is_filled
from .values import MISSING, YES, read_categories, read_numbers


def survey_tables(tables: Tables, options: Options) -> Survey:
    roles = Roles(tables, options)
    uses = dict.fromkeys(tables.nodes.columns, "left out: ignored")
    uses |= _features(roles, _classes(roles, []), []).uses
    uses |= {column: role.removesuffix("_column") for role in NODE_ROLES if (column := roles.columns[role])}
    edge_columns = () if tables.edges is None else tuple(tables.edges.columns)
    return Survey(tuple(tables.nodes.columns), edge_columns, roles.columns, uses)


def table_parts(name: str, tables: Tables, options: Options) -> Parts:
    nodes, roles = tables.nodes, Roles(tables, options)
    if len(nodes) == 0:
        raise InputError(f"{nodes.name} has no nodes.")
    if roles.doubts:
        raise InputError(" ".join(roles.doubts))
    notes = [*nodes.notes, *(() if tables.edges is None else tables.edges.notes), *roles.notes]
    ids = nodes.columns[str(roles.columns["id_column"])]
    if not (filled := is_filled(ids)).all():
        raise InputError(f"{nodes.place(int(filled.argmin()))} has no id. Give it one, or delete the row.")
    classes = _classes(roles, notes)
    assert classes is not None
    encoded = _features(roles, classes, notes)
    if encoded.doubts:
        raise InputError(encoded.doubts[0])
    split = None if options.split_column == "" else _split(nodes, roles.columns["split_column"])
    return Parts(name, _edges(roles, tables.directed, notes), classes, ids.to_pylist(), encoded.features, split, notes)


def _classes(roles: Roles, notes: list[str]) -> Classes | None:
    limits.check_count(roles.nodes.name, len(roles.nodes), limits.MAX_NODES, "nodes")
    if (column := roles.columns["label_column"]) is None:
        return None
    classes = read_categories(roles.nodes, column, notes)
    if doubtful := [name for name in classes.names if name.lower() in MISSING | {"-1"}]:
        notes.append(f"Took {listed(doubtful)} as a class. If it means unlabelled, empty those cells.")
    return classes


def _features(roles: Roles, classes: Classes | None, notes: list[str]) -> Encoded:
    taken = roles.ignored | {roles.columns[role] for role in NODE_ROLES}
    return encode(roles.nodes, [column for column in roles.nodes.columns if column not in taken], classes, notes)


def _split(nodes: Table, column: str | None) -> Split | None:
    if column is None:
        masks = [names.among(list(nodes.columns), usual) for usual in names.MASKS]
        members = [is_among(nodes.columns[mask[0]], YES | {"1"}) if mask else np.zeros(0) for mask in masks]
        return Split(*map(np.flatnonzero, members)) if masks[0] else None
    cells = nodes.columns[column]
    understood = is_among(cells, MISSING.union({"unlabelled", "unlabeled", "unused"}, *names.SPLIT_VALUES))
    if not understood.all():
        row = int(understood.argmin())
        raise InputError(
            f"{nodes.place(row)} has {quoted(cells[row])} under {quoted(column)}. Write train, val or "
            "test, or leave the cell empty. To draw a split instead, set split_column to an empty name."
        )
    return Split(*(np.flatnonzero(is_among(cells, words)) for words in names.SPLIT_VALUES))


def _edges(roles: Roles, directed: bool, notes: list[str]) -> Edges:
    if (table := roles.edges) is None:
        return Edges(np.zeros((2, 0), int))
    source, target, weight = chosen = [roles.columns[role] for role in EDGE_ROLES]
    if unused := [column for column in table.columns if column not in (*chosen, *roles.ignored)]:
        notes.append(f"These edge columns are not used: {listed(unused)}.")
    ends, ids = distinct(pa.concat_arrays([table.columns[str(source)], table.columns[str(target)]]))
    ends = ends.reshape(2, -1)

    def place(edge: int) -> str:
        return f"{table.place(edge)} (from {quoted(ids[ends[0, edge]])} to {quoted(ids[ends[1, edge]])})"

    if weight is None:
        return Edges(ends, ids, None, directed)
    weights = read_numbers(table, weight)
    if (missing := np.flatnonzero(np.isnan(weights))).size:
        cells = table.columns[weight].take(missing)
        if not (blank := is_among(cells, MISSING)).all():
            raise InputError(
                f"{place(missing[blank.argmin()])} has the weight {quoted(cells[blank.argmin()])}, which "
                "is not a number. Correct it, or set weight_column to an empty name."
            )
        notes.append(f"Filled {counted(missing.size, 'missing weight')} with 1.")
    return Edges(ends, ids, np.where(np.isnan(weights), 1.0, weights), directed, place)
