"""The whole pass at a glance, and one step of it in full."""

from __future__ import annotations

import html
from typing import Any

import numpy as np
import streamlit as st

from gcn_core.inspection.steps import Step

from ...chart import chart
from ...figures.grids import matrix_figure, strips_figure
from ...text import short
from ...visitor import Visitor
from ...widgets import bound


def _position(visitor: Visitor, steps: list[Step]) -> tuple[int, int, int]:
    """The step, row and column that were picked, as far as they exist for this node."""
    names = [step.name for step in steps]
    name, row, column = visitor.choices.get("cell", ("Σ Â·s₁", None, None))
    index = names.index(name) if name in names else 0
    step = steps[index]
    if column not in range(len(step.columns)):
        column = int(np.abs(step.values[step.result]).argmax())
    return index, row if row in range(len(step.rows)) else step.result, column


def _in_view(steps: list[Step], index: int) -> list[Step]:
    """Every step of two layers; of a deeper network, those of the layer being looked at, and the outputs."""
    outputs = steps[-1].depth
    depth = min(steps[index].depth, outputs - 1)
    return steps if outputs <= 2 else [step for step in steps if step.depth in (depth, outputs)]


def _pick(visitor: Visitor, name: str, row: int | None = None, column: int | None = None) -> None:
    visitor.choices["cell"] = name, row, column


def glance(visitor: Visitor, steps: list[Step], height: int) -> None:
    index, _, column = _position(visitor, steps)
    shown = _in_view(steps, index)

    def clicked(event: dict[str, Any]) -> None:
        place, column = event["value"]
        _pick(visitor, shown[min(place, len(shown) - 1)].name, None, column)
        visitor.choices["tab"] = "Step by step"

    layers = steps[-1].depth
    title = (
        "The whole pass · click a cell" if layers <= 2 else f"Layer {shown[0].depth + 1} of {layers}, and the output"
    )
    figure = strips_figure(shown, shown.index(steps[index]), column, height, title)
    chart("strips", figure, "The whole forward pass, a strip of values for each step", clicked)


def show(visitor: Visitor, steps: list[Step]) -> None:
    index, row, column = _position(visitor, steps)
    step, layers = steps[index], steps[-1].depth
    with st.container(horizontal=True, gap="xsmall"):
        if layers > 2:
            bound(
                st.selectbox,
                "Layer",
                "layer",
                min(step.depth, layers - 1),
                lambda depth: _pick(visitor, next(step.name for step in steps if step.depth == depth)),
                options=range(layers),
                format_func=lambda depth: f"Layer {depth + 1}",
                label_visibility="collapsed",
                width=120,
            )
        names = [shown.name for shown in _in_view(steps, index)]
        options = {"options": names, "required": True, "wrap": True, "label_visibility": "collapsed"}
        bound(st.segmented_control, "Step", "step", step.name, lambda name: _pick(visitor, name), **options)

    first, *origins = step.working(row, column)
    where = html.escape(
        ("unit " if step.columns[column].isdecimal() and step.depth < layers - 1 else "") + short(step.columns[column])
    )
    words, formula = st.columns([3, 2], vertical_alignment="center")
    words.markdown(f"{step.sentence} :gray[Click a cell.]")
    formula.markdown(f"${step.formula}$ &emsp; :gray[{step.shapes}]", text_alignment="right")
    with st.container(border=True):
        st.html(
            f'<p class="gcn-sum"><b>{where}:</b> {html.escape(first)}</p>'
            + f'<p class="gcn-line">{html.escape(" ".join(origins))}</p>' * bool(origins)
        )
    figure = matrix_figure(step.values, step.rows, step.columns, picked=(row, column))
    chart(
        "step",
        figure,
        f"The values of the step {step.name}",
        lambda event: _pick(visitor, step.name, *event["cell"]),
    )
