"""A small graph's whole matrices, as on a blackboard."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import streamlit as st

from gcn_core import InputError
from gcn_lab.inspection.what_if import SetWeights

from ...chart import chart
from ...figures.grids import matrix_figure
from ...state.visitor import Visitor
from ...teaching.blackboard import NamedMatrix, blackboard
from ...text import read_number
from ...widgets import segments
from ...work.playback import Moment


def show(visitor: Visitor, moment: Moment, training: bool) -> None:
    def typed(event: dict[str, Any]) -> None:
        if event["kind"] != "type":
            return
        refusals = []
        for (row, column), text in {(row, column): text for row, column, text in event["cells"]}.items():
            try:
                visitor.editor.type_weights(event["parameter"], {(row, column): read_number(text, "A weight")})
            except InputError as error:  # the other cells still count
                refusals.append(error)
        if refusals:
            raise refusals[0]

    board = blackboard(moment.run, moment.epoch, training=training)
    with st.container(horizontal=True, vertical_alignment="center"):
        stages = list(dict.fromkeys(matrix.stage for matrix in board))
        stage = segments("Stage", "stage", stages, label_visibility="collapsed")
        st.caption("Click a layer's weight or bias to type over it, and this whole page follows. Enter moves on.")
    edits = [edit for edit in moment.run.edits if isinstance(edit, SetWeights)]
    draw([matrix for matrix in board if matrix.stage == stage], typed, edits)


def draw(
    matrices: Sequence[NamedMatrix],
    typed: Callable[[dict[str, Any]], None] | None = None,
    edits: Sequence[SetWeights] = (),
) -> None:
    widest = max(len(matrix.columns) for matrix in matrices)
    across = 1 if 8 < widest <= 16 else 3 if widest <= 6 else 2
    for place, matrix in enumerate(matrices):
        if place % across == 0:
            columns = st.columns(across)
        title = f"{matrix.name} · {'×'.join(map(str, matrix.values.shape))}"
        boxed = [cell[:2] for edit in edits if edit.parameter == matrix.parameter for cell in edit.cells]
        figure = matrix_figure(matrix.values, matrix.rows, matrix.columns, title=title, room=18 // across, boxed=boxed)
        listener = typed if matrix.parameter else None
        figure["layout"]["meta"] = {"typed": matrix.parameter} if listener else {}
        with columns[place % across]:
            chart(f"matrix-{place}", figure, f"The matrix {matrix.name}", listener)
