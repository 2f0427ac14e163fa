"""The node's neighbourhood: what its edges weigh and carry, and clicks that walk, cut and join."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse as sp
import streamlit as st

from gcn_core import InputError
from gcn_lab.inspection import Kind, Trace, attention, messages, neighbourhood

from ...chart import chart
from ...figures.networks import Web, neighbourhood_figure, wave, web_of
from ...figures.style import Figure
from ...state.view import Control
from ...state.visitor import Visitor
from ...teaching.explanation import Line
from ...text import short
from ...widgets import choice
from ...work.playback import Moment
from .step_by_step import Cell

CONTROL_HEIGHT = 22  # what the choice of attention takes from the picture


@dataclass(frozen=True)
class Shares:
    """Each node's contribution to a logit."""

    shown: np.ndarray
    unedited: np.ndarray  # these choose the nodes in the picture


@dataclass(frozen=True)
class Pass:
    """The one that the chosen view shows, with any edits."""

    moment: Moment
    trace: Trace
    training: bool
    lines: list[Line]
    cell: Cell | None  # where a step is on screen
    shares: Shares | None


def show(visitor: Visitor, shown: Pass, hops: int, joining: bool, height: int) -> None:
    run, steps, original = shown.moment.run, shown.trace.steps, visitor.experiment.playback.run
    graph, node, shares = run.graph, shown.trace.node, shown.shares
    picture, below = (
        st.container(),
        st.container(horizontal=True, vertical_alignment="center", gap="xsmall", wrap=False),
    )
    symbol, weights = "Â", run.task.adjacency
    if heads := [step.shape[1] for step in steps if step.kind == Kind.ATTENTION]:
        with below:
            symbol, weights, height = "α", _attention(shown, heads), height - CONTROL_HEIGHT
    elif not any(step.kind == Kind.NEIGHBOURS for step in steps):  # the model weighs them in some way of its own
        symbol, weights = "", graph.adjacency.sign()
    around = neighbourhood(original.task, node, hops, np.abs(shares.unedited) if shares else None)
    drawing = visitor.experiment.setup.drawing
    web = web_of(around, original.graph, graph, drawing.places if drawing else None)
    view = visitor.view
    picked = view.value(Control("picked", None, web.nodes.tolist() if joining else [], in_link=False))
    view.choose("picked", picked)

    def clicked(event: dict[str, Any]) -> None:
        value, first = event["value"], view.unlinked("picked")
        view.choose("picked", None)
        if isinstance(value, list) and len(value) == 2 and set(value) <= set(web.nodes.tolist()):
            visitor.editor.toggle_edge(*value)
        elif value not in web.nodes.tolist():
            return
        elif not joining:
            view.node = graph.node_ids[value]
        elif first is None:
            view.choose("picked", value)
        elif first != value:
            if value in graph.neighbours(first):
                raise InputError("Those two nodes are already joined.")
            visitor.editor.toggle_edge(first, value)

    with picture:
        figure = neighbourhood_figure(
            graph,
            web,
            shown.moment.activations,
            web.entries(weights),
            symbol,
            contributions=shares.shown if shares else None,
            picked=picked,
            waves=_waves(shown, web),
            height=height,
        )
        chart("neighbourhood", figure, f"The neighbourhood of {short(graph.names([node])[0], 60)}", clicked)
    note = "Click a node to go, or an edge to cut." if len(web.nodes) > 1 else "It has no neighbours."
    rings = zip(around.omitted, ("one hop", "two hops"), strict=False)
    if joining:
        note = "Click two nodes to join them." if picked is None else "Now click the other node."
    elif counts := " and ".join(f"{count:,} at {hop}" for count, hop in rings if count):
        note = f"Left out: {counts}." if heads else f"{note} Left out: {counts}."
    loop = f"the self-loop is {weights[node, node]:.2g}" if weights[node, node] else "there is no self-loop"
    widths = {"Â": f"Edges show Â; {loop}. ", "α": f"{loop.capitalize()}. "}.get(symbol, "")
    below.caption(f"{'Fills and edges show the shares. ' if shares else widths}{note}")


def _attention(shown: Pass, heads: list[int]) -> sp.csr_matrix:
    titles, parts = {}, dict[str, tuple[int, int | None]]()  # by their names in a link, such as 1 and 1.3
    for layer, count in enumerate(heads):
        name = str(layer + 1)
        titles[name], parts[name] = f"Attention, layer {name}{', mean' if count > 1 else ''}", (layer, None)
        for head in range(count) if count > 1 else ():
            titles[f"{name}.{head}"], parts[f"{name}.{head}"] = f"Attention, layer {name}, head {head}", (layer, head)
    options: dict[str, Any] = {"options": list(titles), "format_func": titles.get, "label_visibility": "collapsed"}
    layer, chosen_head = parts[choice(st.selectbox, "Edges show", "attention", "1", width=232, **options)]
    return attention(shown.moment.run, shown.moment.epoch, training=shown.training)[layer].matrix(chosen_head)


def _waves(shown: Pass, web: Web) -> list[Figure]:
    """The last two gatherings up to the chosen line, since the picture reaches two hops."""
    cell, trace, run = shown.cell, shown.trace, shown.moment.run
    if cell is None or cell.line.kind in ("edges", Kind.ATTENTION, "backward", "update"):
        return []
    gathered = messages(run, trace)
    lines = shown.lines[1:]  # after the input's, there is one for each step
    chosen, (inner, outer) = shown.lines.index(cell.line) - 1, web.pairs.T
    waves = []
    for hop, each in [(hop, each) for hop, each in enumerate(gathered, 1) if each.step <= chosen][-2:]:
        columns = lines[each.step].telling.columns
        is_chosen = lines[each.step].module == cell.line.module and list(columns) == list(cell.line.telling.columns)
        column = cell.column if is_chosen else int(np.abs(trace.steps[each.step].value).argmax())
        values = each.values(web.nodes[inner], web.nodes[outer], column)
        reaches = (web.hops[inner] <= len(gathered) - hop) & (web.hops[inner] < web.hops[outer]) & ~web.cut
        waves.append(wave(web, f"Hop {hop} · {short(columns[column])}", np.where(reaches, values, np.nan)))
    return [each for each in waves if each["messages"]]
