"""Which columns of a node table stay with the graph, to be shown and searched."""

from __future__ import annotations

import re
from collections.abc import Iterable
from contextlib import suppress

import numpy as np

from gcn_core.data.columns import NodeColumns
from gcn_core.errors import InputError
from gcn_core.wording import listed

from ..parts.kept_columns import MAX_KEPT, from_arrow
from ..parts.limits import MEGABYTE
from ..parts.options import KEPT, Survey
from . import names
from .encoding import DRAWN, ID_LIKE, LONE_WORDS, NO_FEATURE, SHOWN, SPLIT
from .table import Table, matches
from .values import read_numbers

MAX_BYTES = 200 * MEGABYTE
_NAME = "(name|title|label|caption|headline|名称|名稱|姓名|标题|標題)$"
_NOT_KEPT = {f"{NO_FEATURE}: {reason}" for reason in (DRAWN, SPLIT, "empty")}


def kept_columns(table: Table, columns: Iterable[str], account: Survey, notes: list[str]) -> NodeColumns:
    """`columns` have no role, and the user has not left them out. A vector is only of use as features."""
    types, uses = account.types, account.uses
    wanted = [name for name in columns if uses[name] not in _NOT_KEPT and types.get(name) not in ("vector", "indices")]
    if len(wanted) > MAX_KEPT:  # a bag of words or a block of measurements, which the features show
        wanted = [name for name in wanted if types.get(name) not in ("number", "word count", "yes or no")]
    cells, room = {}, MAX_BYTES
    for name in wanted[:MAX_KEPT]:
        if (column := table.columns[name]).nbytes <= room:
            cells[name], room = column, room - column.nbytes
    if lost := [name for name in wanted if name not in cells]:
        limit = f"{MAX_KEPT} columns and {MAX_BYTES // MEGABYTE} MB"
        notes.append(f"Only {limit} are kept to show and search, so not {listed(lost)}.")

    tops = {name: column[:500] for name, column in cells.items()}
    varied = [name for name, top in tops.items() if len(top.unique()) > len(top) / 2]
    worded = [name for name in varied if matches(tops[name], r"[^/@]*\pL[^@]*").mean() > 0.5]
    captions = [name for name in worded if re.search(_NAME, names.plain(name))]
    captions += [name for name in worded if uses[name] == f"{NO_FEATURE}: {ID_LIKE}" and not names.sounds_like_id(name)]
    texts = [name for name in cells if types.get(name) == "text" or uses[name] == f"{NO_FEATURE}: {LONE_WORDS}"]
    texts += [name for name in worded if uses[name] == f"{NO_FEATURE}: {SHOWN}" and name not in captions]
    numbers = {name: read_numbers(table, name) for name in cells if types.get(name) in ("number", "word count")}
    for name in (name for name in cells if uses[name] == f"{NO_FEATURE}: {SHOWN}"):
        with suppress(InputError):  # it could be read in two ways
            if np.isfinite(values := read_numbers(table, name)).sum() > matches(cells[name], r".+").sum() / 2:
                numbers[name] = values
    for name, use in uses.items():  # so that nobody takes a column that a run file will hold for one that is gone
        if use.startswith(NO_FEATURE):
            uses[name] = use.replace(NO_FEATURE, KEPT if name in cells else "left out", 1)
    kept = {name: from_arrow(column) for name, column in cells.items()}
    return NodeColumns(kept, next(iter(captions), ""), tuple(texts), numbers)
