"""The node's neighbourhood, with Â or the attention as the width of its edges."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse as sp
import streamlit as st

from gcn_core.inspection import Kind, Trace, attention, neighbourhood
from gcn_core.runs import Activations, Task

from ...chart import chart
from ...figures.networks import neighbourhood_figure
from ...state.visitor import Visitor
from ...widgets import choice
from ...work.playback import Moment

CONTROL_HEIGHT = 22  # what the choice of attention takes from the picture


@dataclass(frozen=True)
class Pass:
    """The one that the chosen view shows. Its task may be on an edited graph."""

    moment: Moment
    task: Task
    activations: Activations
    trace: Trace
    training: bool


def show(visitor: Visitor, shown: Pass, hops: int, contributions: np.ndarray | None, height: int) -> None:
    graph, steps = shown.task.graph, shown.trace.steps
    picture, below = (
        st.container(),
        st.container(horizontal=True, vertical_alignment="center", gap="xsmall", wrap=False),
    )
    symbol, weights = "Â", None
    if heads := [step.shape[1] for step in steps if step.kind == Kind.ATTENTION]:
        with below:
            symbol, weights, height = "α", _attention(shown, heads), height - CONTROL_HEIGHT
    elif not any(step.kind == Kind.NEIGHBOURS for step in steps):  # the model weighs them in some way of its own
        symbol, weights = "", graph.adjacency.sign()
    importance = None if contributions is None else np.abs(contributions)
    around = neighbourhood(shown.task, shown.trace.node, hops, importance, shown=weights)

    def walk(event: dict[str, Any]) -> None:
        if event.get("value") in range(graph.num_nodes):
            visitor.node = graph.node_ids[event["value"]]

    with picture:
        figure = neighbourhood_figure(graph, around, shown.activations, contributions, height, symbol)
        chart("neighbourhood", figure, "The node's neighbourhood", walk)
    rings = zip(around.omitted, ("one hop", "two hops"), strict=False)
    note = "Click a node to go there." if len(around.nodes) > 1 else "It has no neighbours."
    if counts := " and ".join(f"{count:,} at {hop}" for count, hop in rings if count):
        note = (
            f"Left out: {counts}."
            if heads
            else f"Left out, as they {'weigh' if contributions is None else 'add'} least: {counts}."
        )
    edits = "With your edits. " if graph is not visitor.experiment.graph else ""
    loop = f"the self-loop is {around.weights[0]:.2g}" if around.weights[0] else "there is no self-loop"
    widths = {"Â": f"Edges show Â; {loop}. ", "α": f"{loop.capitalize()}. "}.get(symbol, "")
    below.caption(f"{edits}{widths}{note}")


def _attention(shown: Pass, heads: list[int]) -> sp.csr_matrix:
    titles: dict[tuple[int, int | None], str] = {}
    for layer, count in enumerate(heads):
        titles[layer, None] = f"Attention, layer {layer + 1}{', mean' if count > 1 else ''}"
        titles |= {(layer, head): f"Attention, layer {layer + 1}, head {head}" for head in range(count) if count > 1}
    options = {"options": list(titles), "format_func": titles.get, "label_visibility": "collapsed", "width": 232}
    layer, head = choice(st.selectbox, "Edges show", "attention", (0, None), **options)
    return attention(shown.moment.run, shown.moment.epoch, training=shown.training, task=shown.task)[layer].matrix(head)
