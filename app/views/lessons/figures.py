"""A lesson's figures: the averages that its text quotes, and a picture of its own kind."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
import streamlit as st

from gcn_core import Run
from gcn_core.wording import counted
from gcn_lab.experiments import Sweep

from ...chart import chart
from ...figures.curves import overlay_figure
from ...figures.grids import matrix_figure
from ...figures.maps import cast, maps_figure
from ...figures.style import Figure, enlarged
from ...figures.summaries import summary_figure
from ...figures.waves import waves_figure
from ...state.visitor import Visitor
from ...teaching.blackboard import aggregates, blackboard
from ...teaching.lesson import Lesson
from ...text import percent, plain
from ...widgets import named_value
from ...work.layout import lay_out
from ..panels import graph_panel, side_by_side


def _graph(lesson: Lesson, height: int) -> None:
    graph = lesson.pictured.graph()
    panels = [graph_panel(graph, next(lay_out(graph, lesson.pictured.drawing)))]
    figure = enlarged(maps_figure(graph, panels, height=height))
    chart("lesson-graph", figure, "The lesson's graph", cast=cast(graph, panels))


def before(lesson: Lesson) -> None:
    """What the question is about."""
    if lesson.figure in ("convolution", "aggregates"):
        _graph(lesson, 400)


def illustration(visitor: Visitor, lesson: Lesson, experiment: Sweep | None, runs: dict[str, Run]) -> None:
    """`experiment` is None until it has finished."""
    if lesson.figure == "waves":
        graph = lesson.pictured.graph()
        figure = waves_figure(graph, next(lay_out(graph, lesson.pictured.drawing)).positions)
        chart("waves", enlarged(figure), "Three waves on the graph, from slow to fast")
    elif lesson.figure == "aggregates":
        left, right = st.columns([3, 2])
        with left:
            _graph(lesson, 280)
        with right:
            matrix = aggregates(lesson.pictured.graph())
            figure = matrix_figure(matrix.values, matrix.rows, matrix.columns, title=matrix.name, row_height=44)
            chart("aggregates", enlarged(figure), matrix.name)
    elif lesson.figure == "convolution":
        _convolution(lesson, next(iter(runs.values())) if experiment else None)
    elif experiment and lesson.figure == "maps":
        side_by_side(visitor, runs, "hidden", "PCA", mark_training=True, height=260, titled=False)
        st.caption("Each map is the hidden layer of one run, by PCA. The bars are of all the runs.")
    elif experiment and lesson.figure == "curves":
        figure = overlay_figure(
            lesson.curves(experiment), height=260, close_up=True, accuracy="val_accuracy" in lesson.measures
        )
        chart("lesson-curves", enlarged(figure), f"Each variant's mean curves over {counted(lesson.repeats, 'run')}")


def _convolution(lesson: Lesson, run: Run | None) -> None:
    """The node's row is boxed. All of its result but the first unit is left for the reader to work out."""
    cells = [*st.columns(3), *st.columns(3)]
    with cells[0]:
        _graph(lesson, 270)
    board = {matrix.name: matrix for matrix in blackboard(run)} if run else {}
    names = [name for name in ("X", "W₁", "X W₁", "Â", "Â X W₁") if name in board]
    for cell, name in zip(cells[1:], names, strict=False):
        matrix, row = board[name], lesson.pictured.graph().row(lesson.node)
        values = matrix.values.astype(float)
        if name == "Â X W₁":
            values[row, 1:] = np.nan
        boxed = [] if name == "W₁" else [(row, column) for column in range(values.shape[1])]
        with cell:
            figure = matrix_figure(values, matrix.rows, matrix.columns, title=name, room=7, boxed=boxed, row_height=28)
            chart(f"matrix-{names.index(name)}", figure, f"The matrix {name}")


def averages(lesson: Lesson, experiment: Sweep, finished: bool) -> None:
    if not lesson.measures:
        return
    options: dict[str, Any] = {"height": 440 if lesson.figure in ("bars", "lines") else 240, "spell": named_value}
    figure: Figure
    if lesson.vary:
        options |= {"title": lesson.across, "bars": lesson.figure in ("bars", "aggregates")}
        figure = summary_figure(experiment, lesson.measures, next(iter(lesson.vary)), "arm", **options)
    else:
        published = {arm.name: arm.published for arm in lesson.arms if arm.published}
        figure = summary_figure(experiment, lesson.measures, "arm", published=published, bars=True, **options)
    chart("lesson", enlarged(figure), f"The results of the lesson {lesson.title}")
    means = f"Means of {lesson.repeats} runs, ± one standard deviation." if lesson.repeats > 1 else "One run each."
    is_scored = finished and "test_accuracy" in lesson.measures
    beside = [_beside_accuracy(lesson, experiment)] if is_scored else []
    st.caption(" ".join([means, *beside, *map(plain, experiment.followers)]))


def _beside_accuracy(lesson: Lesson, experiment: Sweep) -> str:
    """Each arm's macro-F1 and the majority guess, as a range where a setting varies."""

    def span(values: Iterable[float]) -> str:
        return " to ".join(dict.fromkeys(percent(bound(values)) for bound in (min, max)))

    table = experiment.summary
    arms = {arm.name: table[table["arm"] == arm.name]["macro_f1"] for arm in lesson.arms}
    scores = "; ".join(f"{plain(name)} {span(values)}" for name, values in arms.items() if len(values))
    return f"Test macro-F1: {scores}. Always guessing the commonest class scores {span(table['majority_accuracy'])}."
