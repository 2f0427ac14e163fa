"""The nodes' own columns in a table, and as categories to colour by."""

from __future__ import annotations

from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import numpy as np

from gcn_core.data.columns import Column, NodeColumns

from ..importing.parts.kept_columns import to_arrow

if TYPE_CHECKING:
    import pandas as pd

_categories: WeakKeyDictionary[Column, tuple[list[str], np.ndarray]] = WeakKeyDictionary()


def beside(table: pd.DataFrame, columns: NodeColumns, rows: np.ndarray | None = None) -> pd.DataFrame:
    """A table of these nodes, or of all, with every column at its end. A title that is taken gets a suffix."""
    table = table.copy()
    for title, values in columns.table(np.arange(len(table)) if rows is None else rows).items():
        while title in table:
            title += " (given)"
        table[title] = values
    return table


def categories(column: Column) -> tuple[list[str], np.ndarray]:
    """A column's values, the commonest first, and each node's place among them; −1 where it is empty."""
    if column not in _categories:
        coded = to_arrow(column).dictionary_encode()
        names, codes = coded.dictionary.to_pylist(), coded.indices.to_numpy()
        order = [code for code in np.argsort(-np.bincount(codes), kind="stable").tolist() if names[code]]
        places = np.full(len(names), -1)
        places[order] = np.arange(len(order))
        _categories[column] = [names[code] for code in order], places[codes]
    return _categories[column]
