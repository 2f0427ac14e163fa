"""Which column holds the class. A caption or a measurement never does, unless the user says so."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from gcn_core.errors import InputError
from gcn_core.wording import counted, listed, quoted

from ..parts import limits
from ..parts.labels import USUALLY_UNLABELLED
from . import names
from .table import Cells, Table, has_fractions, is_among, matches, where

_BLANKS = {"", *(word.lower() for word in USUALLY_UNLABELLED if word != "-1")}
_FEW = 10  # so few values may be classes even if most nodes have one of their own


@dataclass(frozen=True)
class _Values:
    different: int
    filled: int
    alone: int  # nodes that share their value with no other
    numeric: bool
    fractional: bool
    from_zero: bool  # or from 1, as class numbers are

    @classmethod
    def of(cls, cells: Cells) -> _Values:
        cells = where(cells, ~is_among(cells, _BLANKS))
        counts = pc.value_counts(cells).field("counts").to_numpy()
        numeric = bool(len(cells) and matches(cells[:200], r"[-+\d.,eE]+").all())
        return cls(
            len(counts),
            len(cells),
            int(np.sum(counts == 1)),
            numeric,
            has_fractions(cells),
            bool(is_among(cells, {"0", "1"}).any()),
        )

    @property
    def are_classes(self) -> bool:
        """Whether the nodes fall into groups."""
        most = 2 * _FEW if self.fractional else limits.MAX_CLASSES
        return 0 < self.different <= min(self.filled / 2, most) and self.alone <= max(self.filled / 4, 1)


def label_candidates(table: Table, free: list[str], drawn: bool, alone: set[str]) -> list[str]:
    """`drawn` says that "label" may be a caption. The columns in `alone` are all that a file of labels holds."""
    scalar_x = [name for name in names.among(free, {"x"}) if not matches(table.columns[name][:1], ".*, .*").any()]
    coordinates = {"y"} if scalar_x else set()
    named = names.among(free, names.LABEL - coordinates) or [name for name in free if name in alone]
    likely = names.among(free, names.LIKELY_LABEL)
    # Beyond the first columns, only the last is ever offered. Texts and vectors never are.
    free = [name for name in free if name in named + likely or table.columns[name].nbytes < 200 * len(table)]
    values = {name: _Values.of(table.columns[name]) for name in {*named, *likely, *free[:50], *free[-1:]}}
    good, likely_good = ([name for name in pool if values[name].are_classes] for pool in (named, likely))
    good = [name for name in good if not _is_doubtful(name, values[name], drawn)]
    many_labels = any(names.plain(name) == "label" and values[name].different > 2 * _FEW for name in good)
    if drawn and likely_good and many_labels:
        return good + likely_good
    if good or likely_good:
        return good or likely_good
    others = [name for name in free if name in values and name not in named + likely]
    # In a tiny graph, nodes may have a class each. A caption gives way to any column that groups them.
    small = [name for name in named + likely if values[name].different <= _FEW and not values[name].fractional]
    hubs_only = any(3 < values[name].different == values[name].filled < len(table) for name in small)
    if drawn and (hubs_only or any(values[name].are_classes for name in others)):
        small = [name for name in small if names.plain(name) != "label"]
    if small:
        return [min(small, key=lambda name: values[name].different == values[name].filled)]
    rest = [name for name in free if name not in named]
    if not table.has_header:  # as in a LINQS file: an id, numbers, and a word
        rest = rest if len(rest) == 1 else [name for name in others if not values[name].numeric]
    if len(rest) == 1 and _may_be_taken(rest[0], values[rest[0]], table.has_header):
        return rest
    raise InputError(_no_class_column(table, {name: values[name] for name in free if name in values}, named))


def _is_doubtful(name: str, values: _Values, drawn: bool) -> bool:
    """First names repeat too, and so do prices."""
    if names.plain(name) in ("target", "y"):
        return values.numeric and values.different > 2 * _FEW and not values.from_zero
    return drawn and names.plain(name) == "label" and values.filled / 15 < values.different > 2 * _FEW


def _may_be_taken(name: str, values: _Values, has_header: bool) -> bool:
    """The only column left. Whole numbers are as likely to be ages as classes, so their name must say which."""
    repeats = values.are_classes or 0 < values.different <= min(_FEW, values.filled - 1)
    codes = not has_header or names.sounds_like_class(name) or values.different == 2
    return repeats and not values.fractional and (codes or not values.numeric)


def _no_class_column(table: Table, values: dict[str, _Values], named: list[str]) -> str:
    message = f"{table.name} has no class column."
    for name in named[:1] or (list(values) if len(values) == 1 else []):
        found = values[name]
        if not found.are_classes:
            kind = "a measurement" if found.numeric else "a name for each node"
            message += (
                f" {quoted(name)} has {counted(found.different, 'different value')} among "
                f"{counted(found.filled, 'node')}, so it is {kind} and not a class."
            )
    offered = [
        name
        for name, found in values.items()
        if 1 < found.different <= max(2, min(200 if name in named else 50, found.filled / 2))
    ]
    offered = [name for name in offered if not values[name].fractional and values[name].different < values[name].filled]
    add = "a column named label, with a class for at least a few nodes"
    return f"{message} " + (
        f"Set label_column to one of {listed(offered, 20)}, or add {add}." if offered else f"Add {add}."
    )
