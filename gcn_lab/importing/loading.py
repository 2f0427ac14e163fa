"""The way in for every graph: `load`, and `survey` for an account of how it is read."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import fields, replace
from typing import Any

from gcn_core.data.builtin import BUILT_IN, built_in
from gcn_core.data.graph import Graph
from gcn_core.errors import InputError
from gcn_core.wording import listed

from .parts.assemble import Draft, assemble
from .parts.damage import reading
from .parts.files import File
from .parts.options import EDGE_ROLES, NODE_ROLES, Options, Survey
from .readers.arrays import ALIASES, read_named_arrays
from .readers.formats import read

Progress = Callable[[float, str], object]


def load(*sources: Any, progress: Progress | None = None, **keywords: Any) -> Graph:
    """A graph from a built-in name, paths, `File`s, DataFrames, a NetworkX graph or a PyG Data object.

    Keywords are the fields of `Options`, such as `label_column` and `encoding`. Or they are arrays, in the place
    of sources: `labels`, then `edges` (with `weights`) or `adjacency`, and at will `features`, `node_ids`,
    `feature_names`, `class_names`, `train`, `val` and `test`.

    `progress` is told the fraction done and the next stage. Bad data raises InputError.
    """
    return _load(sources, keywords, Survey(), progress)


def survey(*sources: Any, progress: Progress | None = None, **keywords: Any) -> Survey:
    """What `load` makes of each file and column, with its graph or with the problem that it would raise."""
    found = Survey()
    try:
        found.graph = _load(sources, keywords, found, progress)
    except InputError as error:
        found.problem = str(error)
    return found


def _load(sources: Sequence[Any], keywords: dict[str, Any], account: Survey, progress: Progress | None) -> Graph:
    names = [option.name for option in fields(Options)]
    arrays = {key: value for key, value in keywords.items() if key not in names}
    if unknown := [key for key in arrays if not any(key in keys for keys in ALIASES.values())]:
        raise InputError(f"load has no option {unknown[0]}. It has {', '.join([*names, *ALIASES])}.")
    if bool(sources) == bool(arrays) or any(isinstance(source, str) and not source for source in sources):
        raise InputError(f"Give either files, arrays, or one of the built-in graphs: {', '.join(BUILT_IN)}.")
    options = Options(**{key: value for key, value in keywords.items() if key in names and value is not None})
    report, name = progress or (lambda fraction, text: None), _name(sources)
    report(0.0, "Reading")
    with reading(name, "a graph"):
        if arrays:
            found: Any = read_named_arrays(name, arrays)
        elif len(sources) == 1 and isinstance(sources[0], str) and sources[0].lower() in BUILT_IN:
            found = built_in(sources[0].lower())
        else:
            found = read(sources, options, account)
        if not isinstance(found, Graph | Draft):
            from .tables.draft import table_draft

            found = table_draft(name, found, options, account, report)
        elif options.named(NODE_ROLES + EDGE_ROLES) or options.ignore_columns or options.column_types:
            raise InputError(f"{found.name} has no columns to choose from. Leave the column options out.")
        if isinstance(found, Draft):
            report(0.8, "Checking nodes and edges")
            found = assemble(_as_chosen(found, options, account))
    report(1.0, "Loaded")
    return found


def _as_chosen(draft: Draft, options: Options, account: Survey) -> Draft:
    """The choices that hold for every format."""
    reasons: dict[str, list[str]] = {}
    for file in account.files:
        if file.role == "skip":
            reasons.setdefault(file.reason, []).append(file.name)
    notes = [*(f"Skipped {listed(names)}: {reason}." for reason, names in reasons.items()), *draft.notes]
    account.labels, account.unlabelled = draft.classes.names, draft.classes.meaning_unlabelled(options.unlabelled)
    if account.unlabelled:
        notes.append(f"Took {listed(account.unlabelled)} to mean unlabelled. Set unlabelled= to change that.")
    if "-1" in account.labels and "-1" not in account.unlabelled and options.unlabelled is None:
        notes.append("The labels are all −1 or 1, so they are two classes; −1 does not mean unlabelled here.")
    if options.weight_column == "":
        draft.edges.upper.data[:] = 1
    split = None if options.split_column == "" else draft.split
    return replace(draft, classes=draft.classes.without(account.unlabelled), split=split, notes=notes)


def _name(sources: Sequence[Any]) -> str:
    """What to call a graph whose format gives it no name."""
    if len(sources) != 1 or not isinstance(source := sources[0], File | str | os.PathLike):
        return "Your graph"
    path = source.name if isinstance(source, File) else os.fspath(source)
    return re.split(r"[/\\]", path.rstrip("/\\"))[-1].partition(".")[0] or "Your graph"
