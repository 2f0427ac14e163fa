"""Edits to a copy of the graph, and what they do to the predictions."""

from __future__ import annotations

import html
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from gcn_core import Config, Graph, InputError
from gcn_core.wording import counted
from gcn_lab.inspection.what_if import Edit, Isolate, SetEdge, SetFeature, SetWeights, Silence
from gcn_lab.runs import SUFFIX

from ...chart import chart
from ...exports import node_table
from ...figures.bars import before_after_figure
from ...state.visitor import Visitor
from ...widgets import choice, latest, segments, starting
from ...work.playback import Moment
from .. import downloads
from ..results import MAX_LISTED, node_list

KINDS = {
    "cut": "Cut an edge",
    "join": "Add an edge",
    "set": "Change a feature",
    "isolate": "Isolate",
    "silence": "Silence a unit",
}
MAX_OFFERED = 5000  # choices in a list


def show(visitor: Visitor, original: Moment, edited: Moment, node_id: str) -> None:
    graph, edits = original.run.graph, edited.run.edits
    node, before, after = graph.row(node_id), original.activations, edited.activations
    left, right = st.columns([6, 5], gap="medium")
    with left:
        _editor(visitor, original, edited.run.graph, node_id)
        lines = "".join(f"<li>{html.escape(_described(graph, edit))}</li>" for edit in edits)
        if edits:
            st.html(f'<ol class="gcn-line">{lines}</ol>')
        else:
            st.caption("No edits yet. They stack, and all of this page shows them. The run itself stays as it is.")
    with right:
        figure = before_after_figure(graph, before.probabilities[node], after.probabilities[node])
        chart("what-if", figure, "The node's class probabilities before and after the edits")
    changed = np.flatnonzero(before.predictions != after.predictions)
    if edits:
        others = len(changed) - (node in changed)
        own = "changes class" if node in changed else "keeps its class"
        left.markdown(f"**This node {own}, and {others:,} other {'node changes' if others == 1 else 'nodes change'}.**")
        with left, st.container(horizontal=True, vertical_alignment="center"):
            make = partial(downloads.packed, visitor, edited.run, edited.run.to_bytes)
            downloads.button("Run file with these edits", f"edited{SUFFIX}", make, "Open it later on the Data page.")
            st.caption(downloads.columns_held(graph, "It holds the features,"), width="stretch")
    if len(changed):
        table = node_table(graph, after, changed[:MAX_LISTED])
        table.insert(3, "before", [graph.class_names[c] for c in before.predictions[changed[:MAX_LISTED]]])
        node_list(
            "changed",
            graph,
            table.rename(columns={"prediction": "after"}),
            changed,
            lambda row: setattr(visitor.view, "node", graph.node_ids[row]),
        )


def _editor(visitor: Visitor, moment: Moment, graph: Graph, node_id: str) -> None:
    """`graph` already has the edits made so far."""
    config = moment.run.config
    kinds = {kind: title for kind, title in KINDS.items() if kind != "silence" or not config.model}
    kind = segments("Edit", "change", kinds, label_visibility="collapsed")
    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
        if obstacle := _obstacle(kind, config, graph.degrees[graph.row(node_id)]):
            st.markdown(obstacle)
            return
        if kind == "cut":
            make = _edge_to_cut(graph, node_id)
        elif kind == "join":
            make = _edge_to_add(graph, node_id, visitor.has_public_graph)
        elif kind == "set":
            visitor.view.tie("feature", node_id)
            make = _feature_to_set(moment.run.graph, graph, node_id)
        elif kind == "silence":
            make = _unit_to_silence(config)
        else:
            st.markdown("Cut all of this node's edges.")
            make = partial(Isolate, node_id)
        st.button("Apply", on_click=starting(lambda: visitor.editor.add(make())), type="primary", help="Add this edit.")


def _obstacle(kind: str, config: Config, degree: int) -> str:
    if kind == "set":
        return "This network ignores the features." if config.inputs == "graph" else ""
    if kind == "silence":
        return "A one-layer network has no hidden units." if config.layers == 1 else ""
    if config.inputs == "features":
        return "This network ignores the graph."
    return "This node has no edges left." if kind != "join" and not degree else ""


# Each of these draws its boxes, and returns what makes the edit from them once Apply is pressed.


def _edge_to_cut(graph: Graph, node_id: str) -> Callable[[], Edit]:
    rows = graph.neighbours(graph.row(node_id))[:MAX_OFFERED].tolist()
    options: dict[str, Any] = {"options": rows, "format_func": graph.node_ids.__getitem__}
    row = choice(
        st.selectbox, "To the neighbour", "neighbour", rows[0], help="Degrees are normalised again.", **options
    )
    return lambda: SetEdge(node_id, graph.node_ids[row], 0.0)


def _edge_to_add(graph: Graph, node_id: str, in_link: bool) -> Callable[[], Edit]:
    help = "Degrees are normalised again."
    typed = choice(st.text_input, "To the node with id", "other", "", in_link=in_link, help=help)

    def make() -> Edit:
        other = latest("other", typed).strip()
        if graph.row(other) in graph.neighbours(graph.row(node_id)):
            raise InputError("Those two nodes are already joined.")
        return SetEdge(node_id, other)

    return make


def _feature_to_set(original: Graph, graph: Graph, node_id: str) -> Callable[[], Edit]:
    node = graph.row(node_id)
    values = original.features[node].toarray()[0]  # unedited, so that the list keeps its order
    offered = np.argsort(values == 0, kind="stable")[:MAX_OFFERED].tolist()
    options: dict[str, Any] = {"options": offered, "format_func": graph.feature_names.__getitem__}
    feature = choice(
        st.selectbox, "Feature", "feature", offered[0], help="Those that the node has come first.", **options
    )
    options = {
        "min_value": -1e15,
        "max_value": 1e15,
        "step": 1.0,
        "format": "%g",
        "width": 130,
        "help": "Before scaling.",
    }
    value = choice(st.number_input, f"From {graph.features[node, feature]:g} to", "value", 0.0, **options)
    return lambda: SetFeature(node_id, feature, latest("value", value))


def _unit_to_silence(config: Config) -> Callable[[], Edit]:
    help = "It is held at zero in every node."
    unit = choice(st.selectbox, "Hidden unit", "silenced", 0, options=range(config.hidden), help=help)
    return partial(Silence, unit)


def _described(graph: Graph, edit: Edit) -> str:
    def name(node_id: str) -> str:
        return graph.names([graph.row(node_id)])[0]

    match edit:
        case SetEdge(source, target, weight):
            return f"{'Joined' if weight != 0 else 'Cut the edge between'} {name(source)} and {name(target)}"
        case SetFeature(node, feature, value):
            return f"Set {graph.feature_names[feature]} of {name(node)} to {value:g}"
        case Isolate(node):
            return f"Isolated {name(node)}"
        case Silence(unit):
            return f"Silenced unit {unit}"
        case SetWeights(parameter, cells):
            return f"Typed {counted(len(cells), 'number')} into {parameter}"
