"""Figures about the graph itself."""

from __future__ import annotations

from typing import Any

import streamlit as st

from gcn_core import Graph
from gcn_lab.graphs import Statistics, statistics

from ...chart import chart
from ...figures.bars import classes_figure, degrees_figure
from ...figures.maps import cast, maps_figure
from ...state.visitor import Visitor
from ...text import percent
from ...widgets import inspect_node, live, wait_briefly
from ...work.layout import Layout
from ...work.playback import is_large
from ..panels import graph_panel, layout_job
from .choices import in_page_terms


def show(visitor: Visitor) -> None:
    graph = visitor.experiment.graph
    facts = visitor.jobs.ask("overview", visitor.setup.unsplit, lambda: map(statistics, [graph]), is_large(graph))
    layout = layout_job(visitor)
    wait_briefly(lambda: not (facts.busy or layout.busy), 0.1)
    live(
        lambda: _draw(graph, facts.latest, layout.latest) if facts.latest else st.caption("Studying the graph…"),
        lambda: facts.busy or layout.busy,
        0.2,
    )
    if graph.notes:
        st.markdown("#### Notes from loading")
        st.markdown("\n".join(f"- {in_page_terms(note)}" for note in graph.notes))


def _draw(graph: Graph, facts: Statistics, layout: Layout | None) -> None:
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
        panels = [graph_panel(graph, layout)]
        figure = maps_figure(graph, panels, revision=graph.name, height=490)
        chart("graph", figure, "A picture of the graph, coloured by class", clicked, cast=cast(graph, panels))
        st.caption("Click a node to inspect it.")
    with right:
        chart("classes", classes_figure("Nodes by class", graph, facts.class_sizes), "Nodes in each class")
        if graph.num_edges:
            chart("degrees", degrees_figure(facts.degree_counts), "How many nodes have each degree")
        if isolated:
            st.caption(f"Nodes with no neighbours: {isolated:,}.")
