"""The model's code with one node's values, and one line of it in full."""

from __future__ import annotations

import html
from dataclasses import dataclass
from typing import Any

import numpy as np
import streamlit as st

from gcn_lab.inspection import Kind

from ...chart import chart, mount
from ...figures.grids import matrix_figure
from ...figures.style import magnitude
from ...state.view import Control
from ...state.visitor import Visitor
from ...teaching.explanation import Line
from ...text import short
from ...widgets import choice, guarded, latest

USUAL = -1  # in place of a row or a column: the result's row, and its largest value
ROW, COLUMN = Control("row", USUAL, high=10**7), Control("column", USUAL, high=10**7)


@dataclass(frozen=True)
class Cell:
    line: Line
    row: int
    column: int


def chosen_cell(visitor: Visitor, lines: list[Line], line: Line | None = None) -> Cell:
    """The line, row and column that were picked, as far as they exist for this node."""
    key = visitor.view.value(Control("line", None, [line.key for line in lines], numbered=True))
    row, column = visitor.view.value(ROW), visitor.view.value(COLUMN)
    kinds = (Kind.ATTENTION, Kind.NEIGHBOURS, Kind.MAX, Kind.LAYER, Kind.PRODUCT)
    usual = [line for kind in kinds for line in lines if line.kind == kind] or lines
    line = line or next((line for line in lines if line.key == key), usual[0])
    telling = line.telling
    if line.key != key:
        row = column = USUAL
    if column not in range(len(telling.columns)):
        values = telling.values[telling.result]
        column = int((values if line.kind == Kind.LOG_SOFTMAX else np.abs(values)).argmax())
    return Cell(line, row if row in range(len(telling.rows)) else telling.result, column)


def _choose(visitor: Visitor, key: str, row: int, column: int) -> None:
    for name, value in (("line", key), (ROW.name, row), (COLUMN.name, column)):
        visitor.view.choose(name, value)


def code_list(visitor: Visitor, lines: list[Line], cell: Cell, node: int, height: int) -> None:
    def described(line: Line) -> dict[str, Any]:
        values = np.nan_to_num(line.telling.values[line.telling.result].astype(float), posinf=0, neginf=0)
        return {
            "key": line.key,
            "module": line.module or "model",
            "code": line.code,
            "shape": line.shape,
            "values": [float(f"{value:.4g}") for value in values.tolist()],
            "names": list(line.telling.columns),
            "limit": max(magnitude(values), 2.0) if line.kind == "loss" else magnitude(values),
        }

    def picked() -> None:
        if event := st.session_state["code"].get("event"):
            _choose(visitor, event["key"], USUAL, USUAL if event["column"] is None else event["column"])
            walking = latest("inspect view", None) == "walk" and event["key"] == cell.line.key
            visitor.view.choose("inspect view", "walk" if walking else "steps")

    headings = ["The code that ran · choose a line", f"row {node}", "shape"]
    data = {"lines": list(map(described, lines)), "chosen": lines.index(cell.line), "column": cell.column}
    mount("code", key="code", data=data | {"headings": headings, "height": height}, on_event_change=guarded(picked))


def show(visitor: Visitor, cell: Cell) -> None:
    line, telling = cell.line, cell.line.telling
    first, *origins = telling.working(cell.row, cell.column)
    with st.container(horizontal=True, vertical_alignment="center", wrap=False, key="sentence"):
        st.markdown(telling.sentence, width="stretch")
        if telling.formula:
            st.markdown(f"${telling.formula}$", width="content")
        help = "Show the node's row as Python prints it."
        printing = choice(st.toggle, "Print the row", "printing", False, help=help, width=150)
    with st.container(border=True, key="sum"):
        notes = f'<p class="gcn-line">{html.escape(" ".join(origins))}</p>' if origins else ""
        name = html.escape(short(telling.columns[cell.column]))
        st.html(f'<p class="gcn-sum"><b>{name}:</b> {html.escape(first)}</p>{notes}')
    with st.container():
        if printing:
            st.code(line.printed(), "pycon", wrap_lines=True)

    def clicked(event: dict[str, Any]) -> None:
        _choose(visitor, line.key, *event["cell"])

    figure = matrix_figure(telling.values, telling.rows, telling.columns, boxed=[(cell.row, cell.column)])
    chart("step", figure, f"The values of the line {line.code}. Click one to have it written out.", clicked)
