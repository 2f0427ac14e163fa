"""Edits to a copy of the graph, and what they do to the predictions."""

from __future__ import annotations

import html

import numpy as np
import streamlit as st

from gcn_core import Graph, InputError
from gcn_core.data import counted
from gcn_core.inspection.what_if import Edit, Isolate, SetEdge, SetFeature, SetWeights, Silence

from ...chart import chart
from ...exports import node_table
from ...figures.bars import before_after_figure
from ...state.visitor import Visitor
from ...widgets import guarded, segments
from ...work.playback import Moment
from ..results import MAX_LISTED, node_list

KINDS = ("Cut an edge", "Add an edge", "Change a feature", "Isolate", "Silence a unit")
MAX_OFFERED = 5000  # choices in a list


def show(visitor: Visitor, original: Moment, edited: Moment, node_id: str) -> None:
    graph, edits = original.run.graph, visitor.edits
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
    if len(changed):
        table = node_table(graph, after, changed[:MAX_LISTED])
        table.insert(3, "before", [graph.class_names[c] for c in before.predictions[changed[:MAX_LISTED]]])
        node_list(
            "changed",
            graph,
            table.rename(columns={"prediction": "after"}),
            changed,
            lambda row: setattr(visitor, "node", graph.node_ids[row]),
        )


def _editor(visitor: Visitor, moment: Moment, graph: Graph, node_id: str) -> None:
    """`graph` already has the edits made so far."""
    config, node = moment.run.config, graph.row(node_id)
    kind = segments("Edit", "edit", KINDS[:-1] if config.model else KINDS, label_visibility="collapsed")
    obstacles = {
        "Change a feature": config.inputs == "graph" and "This network ignores the features.",
        "Silence a unit": config.layers == 1 and "A one-layer network has no hidden units.",
        "Add an edge": config.inputs == "features" and "This network ignores the graph.",
    }
    obstacle = obstacles.get(
        kind, obstacles["Add an edge"] or (not graph.degrees[node] and "This node has no edges left.")
    )
    # A list's key changes with what it offers, so that a choice from one node's list is never applied to another's.
    state, cut_key = st.session_state, f"cut--{hash((node_id, graph.node_ids, graph.neighbours(node).tobytes()))}"
    feature_key = f"feature--{hash((node_id, graph.feature_names))}"

    def apply() -> None:
        edit: Edit = Isolate(node_id)
        if kind == "Cut an edge":
            edit = SetEdge(node_id, state[cut_key], 0.0)
        elif kind == "Add an edge":
            edit = SetEdge(node_id, state["joined"].strip())
            if graph.row(edit.target) in graph.neighbours(node):
                raise InputError("Those two nodes are already joined.")
        elif kind == "Change a feature":
            edit = SetFeature(node_id, state[feature_key], state["feature-value"])
        elif kind == "Silence a unit":
            edit = Silence(state["silenced"])
        visitor.add_edits([edit])

    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
        if obstacle:
            st.markdown(obstacle)
        elif kind == "Cut an edge":
            ids = [graph.node_ids[row] for row in graph.neighbours(node)[:MAX_OFFERED]]
            st.selectbox(
                "To the neighbour",
                ids,
                key=cut_key,
                accept_new_options=True,
                help="Degrees are normalised again.",
            )
        elif kind == "Add an edge":
            st.text_input("To the node with id", key="joined", help="Degrees are normalised again.")
        elif kind == "Change a feature":
            values = moment.run.graph.features[node].toarray()[0]  # unedited, so that the list keeps its order
            feature = st.selectbox(
                "Feature",
                np.argsort(values == 0, kind="stable")[:MAX_OFFERED].tolist(),
                format_func=graph.feature_names.__getitem__,
                key=feature_key,
                help="Those that the node has come first.",
            )
            st.number_input(
                f"From {graph.features[node, feature]:g} to",
                value=0.0,
                step=1.0,
                format="%g",
                key="feature-value",
                width=130,
                help="Before scaling.",
            )
        elif kind == "Silence a unit":
            st.selectbox("Hidden unit", range(config.hidden), key="silenced", help="It is held at zero in every node.")
        else:
            st.markdown("Cut all of this node's edges.")
        st.button("Apply", on_click=guarded(apply), type="primary", disabled=bool(obstacle), help="Add this edit.")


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
