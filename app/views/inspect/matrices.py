"""A small graph's whole matrices, as on a blackboard."""

from __future__ import annotations

from collections.abc import Sequence

import streamlit as st

from ...chart import chart
from ...figures.grids import matrix_figure
from ...teaching.blackboard import NamedMatrix, blackboard
from ...widgets import segments
from ...work.playback import Moment


def show(moment: Moment, training: bool) -> None:
    board = blackboard(moment.run, moment.epoch, training=training)
    stage = segments(
        "Stage", "stage", list(dict.fromkeys(matrix.stage for matrix in board)), label_visibility="collapsed"
    )
    draw([matrix for matrix in board if matrix.stage == stage])


def draw(matrices: Sequence[NamedMatrix]) -> None:
    widest = max(len(matrix.columns) for matrix in matrices)
    across = 1 if 8 < widest <= 16 else 3 if widest <= 6 else 2
    for start in range(0, len(matrices), across):
        for place, (column, matrix) in enumerate(
            zip(st.columns(across), matrices[start : start + across], strict=False), start
        ):
            with column:
                title = f"{matrix.name} · {'×'.join(map(str, matrix.values.shape))}"
                figure = matrix_figure(matrix.values, matrix.rows, matrix.columns, title=title, room=18 // across)
                chart(f"matrix-{place}", figure, f"The matrix {matrix.name}")
