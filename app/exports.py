"""A run's results as tables."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from gcn_core import InputError
from gcn_lab.graphs import beside

from .text import clipped

if TYPE_CHECKING:  # a process that only writes a table has no need of torch
    from gcn_core import Graph
    from gcn_lab.runs import Activations

LONGEST_CELL = 32_767  # characters, in a workbook


def node_table(graph: Graph, activations: Activations, rows: np.ndarray | None = None) -> pd.DataFrame:
    """id, split, true_class, prediction and confidence, for some rows or for all."""
    rows = np.arange(graph.num_nodes) if rows is None else rows
    names = np.array([*graph.class_names, ""], object)  # so that the label −1 reads as empty
    return pd.DataFrame(
        {
            "id": [graph.node_ids[row] for row in rows],
            "split": np.array(["train", "val", "test", ""], object)[graph.set_of[rows]],
            "true_class": names[graph.labels[rows]],
            "prediction": names[activations.predictions[rows]],
            "confidence": activations.confidence[rows],
        }
    )


def predictions(graph: Graph, activations: Activations) -> pd.DataFrame:
    probabilities = pd.DataFrame(activations.probabilities, columns=[f"p({name})" for name in graph.class_names])
    return beside(node_table(graph, activations).join(probabilities), graph.columns)


def embeddings(graph: Graph, activations: Activations, mapped: np.ndarray, maps: dict[str, np.ndarray]) -> pd.DataFrame:
    """Both layers' values, and each map's coordinates for the `mapped` rows."""
    layers = [
        pd.DataFrame(activations.hidden).add_prefix("hidden_"),
        pd.DataFrame(activations.logits).add_prefix("logit_"),
    ]
    places = [pd.DataFrame(xy, mapped, [f"{name}_map_x", f"{name}_map_y"]) for name, xy in maps.items()]
    table = pd.concat([node_table(graph, activations)[["id", "true_class"]], *places, *layers], axis=1)
    return beside(table, graph.columns)


def to_csv(table: pd.DataFrame) -> bytes:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe. A plain number such as -5 does not."""
    formula = r"^(?=\s*[=+\-@]|[\t\r])(?![+-]?[0-9.]+\Z)"
    table = table.rename(columns=lambda title: re.sub(formula, "'", str(title)))
    for name in table.select_dtypes(["object", "str"]):
        table[name] = table[name].astype(object).replace(formula, "'", regex=True)
    return table.to_csv(index=False, quoting=csv.QUOTE_NONNUMERIC).encode("utf-8-sig")


def to_workbook(table: pd.DataFrame, name: str = "predictions", widths: Sequence[int] = ()) -> bytes:
    """Text goes in text cells, which a spreadsheet neither runs nor takes for numbers or dates.

    With `widths`, the sheet is for reading: its text wraps, and it prints one page wide.
    """
    from xlsxwriter import Workbook

    buffer = io.BytesIO()
    with Workbook(buffer, {"in_memory": True, "nan_inf_to_errors": True}) as book:
        sheet, as_text = (
            book.add_worksheet(name),
            book.add_format({"num_format": "@", "text_wrap": bool(widths), "valign": "top"}),
        )
        for column, width in enumerate(widths):
            sheet.set_column(column, column, width)
        if widths:
            sheet.set_landscape()
            sheet.fit_to_pages(1, 0)
        sheet.freeze_panes(1, 0)
        for column, (title, values) in enumerate(table.items()):
            for row, value in enumerate([title, *values.tolist()]):
                if not isinstance(value, str):
                    sheet.write_number(row, column, value)
                elif sheet.write_string(row, column, value if title == "id" else clipped(value, LONGEST_CELL), as_text):
                    raise InputError(f"{value!r:.40}… is too long for a workbook's cell. Download the CSV instead.")
    return buffer.getvalue()


def to_parquet(table: pd.DataFrame) -> bytes:
    return table.to_parquet(index=False)
