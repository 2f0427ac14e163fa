"""Figures about the graph itself."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
import streamlit as st

from gcn_core import Graph
from gcn_core.data import Statistics, drawable_nodes, statistics
from gcn_core.maps import draw_graph

from ...chart import chart
from ...figures.bars import classes_figure, degrees_figure
from ...figures.networks import graph_figure
from ...state.visitor import Visitor
from ...text import percent
from ...widgets import inspect_node, live, wait_briefly
from ...work.playback import is_large
from .choices import in_page_terms

MAX_DRAWN = 3500


def _study(graph: Graph) -> Iterator[tuple[Statistics, np.ndarray, np.ndarray | None]]:
    facts, nodes = statistics(graph), drawable_nodes(graph, MAX_DRAWN)
    yield facts, nodes, None
    yield facts, nodes, draw_graph(graph.adjacency[nodes][:, nodes])


def show(visitor: Visitor) -> None:
    graph = visitor.experiment.graph
    job = visitor.ask("overview", visitor.setup.unsplit, lambda: _study(graph), is_large(graph))
    wait_briefly(lambda: not job.busy, 0.1)
    live(
        lambda: _draw(graph, *job.latest) if job.latest else st.caption("Studying the graph…"),
        lambda: job.busy,
        0.2,
    )
    if graph.notes:
        st.markdown("#### Notes from loading")
        st.markdown("\n".join(f"- {in_page_terms(note)}" for note in graph.notes))


def _draw(graph: Graph, facts: Statistics, nodes: np.ndarray, positions: np.ndarray | None) -> None:
    isolated = facts.degree_counts[0]
    figures = {
        "Nodes": (
            f"{graph.num_nodes:,}",
            f"{facts.unlabelled:,} have no label, and {isolated:,} have no neighbours.",
        ),
        "Edges": (f"{graph.num_edges:,}", "Undirected, without self-loops."),
        "Features": (f"{graph.num_features:,}", "The numbers that describe each node."),
        "Classes": (f"{graph.num_classes:,}", "What the network learns to predict."),
        "Homophily": (
            percent(facts.homophily),
            "The share of edges that join two nodes of one class. A GCN needs it high.",
        ),
        "Components": (
            f"{facts.components:,}",
            f"Separate pieces of the graph. The largest has {facts.largest_component:,} nodes.",
        ),
    }
    with st.container(horizontal=True):
        for name, (value, help) in figures.items():
            st.metric(name, value, help=help)

    def clicked(event: dict[str, Any]) -> None:
        if event.get("value") in range(graph.num_nodes):
            inspect_node(event["value"])

    left, right = st.columns([3, 2], gap="medium")
    with left:
        if positions is None:
            st.caption("Drawing the graph…")
        else:
            chart(
                "graph",
                graph_figure(graph, nodes, positions),
                "A picture of the graph, coloured by class",
                clicked,
            )
            part = (
                f" Shown: the {len(nodes):,} nodes nearest to its best-connected one."
                if len(nodes) < graph.num_nodes
                else ""
            )
            st.caption(f"Laid out by its edges alone. Click a node to inspect it.{part}")
    with right:
        chart("classes", classes_figure("Nodes by class", graph, facts.class_sizes), "Nodes in each class")
        if graph.num_edges:
            chart("degrees", degrees_figure(facts.degree_counts), "How many nodes have each degree")
        if isolated:
            st.caption(f"Nodes with no neighbours: {isolated:,}.")
