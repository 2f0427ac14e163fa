"""The way in for every graph: `load`, and `survey` for a look at the columns first."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import InputError
from .assemble import Parts, assemble
from .builtin import BUILT_IN, built_in
from .files import File
from .formats import read
from .graph import Graph
from .messages import reading
from .options import EDGE_ROLES, NODE_ROLES, Options, Survey
from .readers.arrays import ALIASES, read_named_arrays

if TYPE_CHECKING:
    from .tables.layout import Tables


def load(
    *sources: Any,
    id_column: str | None = None,
    label_column: str | None = None,
    split_column: str | None = None,
    source_column: str | None = None,
    target_column: str | None = None,
    weight_column: str | None = None,
    ignore_columns: Sequence[str] = (),
    encoding: str | None = None,
    progress: Callable[[float, str], object] | None = None,
    **arrays: Any,
) -> Graph:
    """A graph from a built-in name, paths, `File`s, DataFrames, a NetworkX graph or a PyG Data object.

    Arrays come as keywords instead: `labels`, then `edges` (with `weights`) or `adjacency`, and at will
    `features`, `node_ids`, `feature_names`, `class_names`, `train`, `val` and `test`.

    A column left as None is recognised. An empty `split_column` or `weight_column` means that there is none.
    `progress` is told the fraction done and the next stage. Bad data raises InputError.
    """
    options = Options(
        id_column,
        label_column,
        split_column,
        source_column,
        target_column,
        weight_column,
        ignore_columns,
        encoding,
    )
    report = progress or (lambda fraction, text: None)
    name, notes = _name(sources), list[str]()
    report(0.0, "Reading")
    with reading(name, "a graph"):
        found = _read(sources, arrays, options, notes)
    if isinstance(found, Graph | Parts):
        if options.named(NODE_ROLES + EDGE_ROLES) or ignore_columns:
            raise InputError(f"{found.name} has no columns to choose from. Leave the column options out.")
    else:
        from .tables.parts import table_parts

        report(0.5, "Turning columns into features")
        with reading(name, "a graph"):
            found = table_parts(name, found, options)
    if isinstance(found, Parts):
        report(0.75, "Checking nodes and edges")
        split = None if split_column == "" else found.split
        edges = replace(found.edges, weights=None) if weight_column == "" else found.edges
        with reading(name, "a graph"):
            found = assemble(replace(found, split=split, edges=edges, notes=[*notes, *found.notes]))
    report(1.0, "Loaded")
    return found


def survey(*sources: Any, **options: Any) -> Survey | None:
    """What `load` would make of each column, under the same options. None if the format has no columns."""
    chosen = Options(**options)
    with reading(_name(sources), "a graph"):
        found = _read(sources, {}, chosen, [])
        if isinstance(found, Graph | Parts):
            return None
        from .tables.parts import survey_tables

        return survey_tables(found, chosen)


def _read(sources: Sequence[Any], arrays: dict[str, Any], options: Options, notes: list[str]) -> Graph | Parts | Tables:
    if unknown := [key for key in arrays if not any(key in keys for keys in ALIASES.values())]:
        raise InputError(f"load has no option {unknown[0]}. Its arrays are {', '.join(ALIASES)}.")
    if bool(sources) == bool(arrays) or any(isinstance(source, str) and not source for source in sources):
        raise InputError(f"Give either files, arrays, or one of the built-in graphs: {', '.join(BUILT_IN)}.")
    if arrays:
        return read_named_arrays("Your graph", arrays)
    if len(sources) == 1 and isinstance(sources[0], str) and sources[0].lower() in BUILT_IN:
        return built_in(sources[0].lower())
    return read(sources, options, notes)


def _name(sources: Sequence[Any]) -> str:
    """What to call a graph whose format gives it no name."""
    if len(sources) != 1 or not isinstance(source := sources[0], File | str | os.PathLike):
        return "Your graph"
    name = source.path.name if isinstance(source, File) else Path(source).name
    return name.partition(".")[0] or "Your graph"
