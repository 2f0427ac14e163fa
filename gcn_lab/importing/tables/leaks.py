"""Columns that would hand the label to the network, and make its score meaningless."""

from __future__ import annotations

import numpy as np

from gcn_core.data.graph import UNLABELLED

from ..parts.labels import Classes
from . import names
from .table import Cells, Table, distinct, is_among, matches
from .values import MISSING

_COLOURS = {"color", "colour", "fill", "fillcolor", "rgb"}
_STYLES = {"size", "shape", "z", "width", "height", "alpha", "a"}


def was_drawn(table: Table) -> bool:
    """Whether it is Gephi's table of nodes."""
    return {"Id", "Label"} <= table.columns.keys() or bool(names.among(table.columns, {"modularityclass"}))


def drawing_columns(table: Table, drawn: bool) -> set[str]:
    """A graph is coloured by its classes and laid out by its communities, so these show the answer."""
    columns = list(table.columns)
    rgb, xy = (found if len(found := names.among(columns, set(word))) == len(word) else [] for word in ("rgb", "xy"))
    codes = r"|#[0-9a-fA-F]{6,8}|rgba?\(.*\)"
    colours = [name for name in names.among(columns, _COLOURS) if matches(table.columns[name][:200], codes).all()]
    if not drawn:
        return {*colours, *(xy if colours else [])}
    return {*rgb, *xy, *colours, *(names.among(columns, _STYLES) if rgb or xy else [])}


def follows_from_label(name: str, cells: Cells, classes: Classes) -> bool:
    """Whether each class has one value in the column, bar a few stray cells: a code, a one-hot column, a colour."""
    labelled, count = np.flatnonzero(classes.labels != UNLABELLED), len(classes.names)
    if not 2 <= count <= len(labelled) / 2 or len(cells.take(labelled[: 4 * count + 100]).unique()) > 2 * count + 30:
        return False
    cells, labels = cells.take(labelled), classes.labels[labelled]
    codes, values = distinct(cells)
    codes = np.unique([value.removesuffix(".0") for value in values], return_inverse=True)[1][codes]
    if len(labels) < 20:  # in a handful of nodes, less than a perfect copy happens by chance
        named = any(len(word := names.plain(label)) > 2 and word in names.plain(name) for label in classes.names)
        return len(set(zip(labels, codes, strict=True))) == count and (
            codes.max() + 1 == count or (named and codes.any())
        )
    filled = ~is_among(cells, MISSING | {"-1", "unknown"})
    return any(
        _is_determined(codes[rows], labels[rows], count) for rows in (slice(None), filled)[: 1 + (not filled.all())]
    )


def _is_determined(codes: np.ndarray, labels: np.ndarray, count: int) -> bool:
    pairs, times = np.unique(codes.astype(np.int64) * count + labels, return_counts=True)
    commonest = np.zeros(count, np.int64)
    np.maximum.at(commonest, pairs % count, times)
    strays, varied = len(codes) - commonest.sum(), len(codes) - np.bincount(codes).max(initial=0)
    return bool(len(codes) >= 10 and varied >= 2 and strays <= (max(1, 0.05 * varied) if varied >= 5 else 0))
