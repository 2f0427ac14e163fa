"""The Inspect page's top row: which node, which epoch, and how much of the neighbourhood."""

from __future__ import annotations

import random
import re
from contextlib import suppress
from typing import Any

import streamlit as st

from gcn_core import Graph, InputError
from gcn_core.wording import counted, quoted
from gcn_lab.inspection import suggest

from ...exports import node_table
from ...state.view import Control, Highlight
from ...state.visitor import Visitor
from ...text import plain
from ...widgets import bound, choice, guarded, live
from ...work.playback import Moment
from .. import transport
from ..results import MAX_LISTED, node_list

LISTED = Control("listed", False)  # whether the nodes that a search has found are
SUGGESTIONS = {
    "wrong": ("Most confidently wrong", "The wrong prediction with the highest probability."),
    "unsure": ("Least sure", "The node whose best class has the lowest probability."),
    "rescued": ("Rescued by its neighbours", "Wrong on its own features, right with the graph."),
    "misled": ("Misled by its neighbours", "Right on its own features, wrong with the graph."),
    "hub": ("A hub", "The node with the most neighbours."),
    "far": ("Far from any labelled node", "The most hops from a training node, among those that can reach one."),
}


def _matching(graph: Graph, text: str) -> list[int]:
    """The node with this id, row or name; otherwise those that mention these words."""
    for node_id in (text, text.strip()):
        with suppress(InputError):
            return [graph.row(node_id)]
    by_row = re.fullmatch(r"\s*(?:row |\w*\[)(\d{1,9})\]?\s*", text)  # as in output[0]
    if by_row and int(by_row[1]) < graph.num_nodes:
        return [int(by_row[1])]
    rows = graph.find(text).tolist()
    named = [
        row for row, name in zip(rows, graph.names(rows), strict=True) if name.casefold() == text.strip().casefold()
    ]
    if not rows:
        examples = ", ".join(map(quoted, graph.node_ids[:3]))
        raise InputError(
            f"{graph.name} has no node with the id or the words {quoted(text)}. Its ids look like {examples}."
        )
    return named or rows


def show(visitor: Visitor, moment: Moment, node_id: str, moving: bool) -> tuple[int, bool]:
    """Returns how many hops to draw, and whether clicks join nodes."""
    graph, playback, view = visitor.experiment.graph, visitor.experiment.playback, visitor.view

    def go(row: int) -> None:
        view.node = graph.node_ids[row]
        view.choose(LISTED.name, False)

    def search(text: str) -> None:
        if len(rows := _matching(graph, text)) == 1:
            go(rows[0])
        else:
            view.highlight = Highlight.of_search(graph, text)
            view.choose(LISTED.name, True)

    def suggested() -> None:
        kind = st.session_state["suggestion"]
        row = suggest(moment.run, kind, moment.epoch)
        if row is None:
            raise InputError("At epoch {}, no node fits “{}”. {}".format(moment.epoch, *SUGGESTIONS[kind]))
        go(row)

    is_search = view.highlight and view.highlight.words
    found = view.highlight if is_search and view.value(LISTED) else None
    quiet: dict[str, Any] = {"label_visibility": "collapsed"}
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="transport"):
        options: dict[str, Any] = {"icon": ":material/search:", "placeholder": "id, words or row 0", "width": 180}
        options["in_link"] = visitor.has_public_graph
        bound(st.text_input, "Node id", "node", found.words if found else node_id, search, **options, **quiet)
        st.button("Random", on_click=guarded(lambda: go(random.randrange(graph.num_nodes))), help="Pick any node.")
        st.menu_button(
            "Suggest",
            list(SUGGESTIONS),
            format_func=lambda kind: SUGGESTIONS[kind][0],
            key="suggestion",
            on_click=guarded(suggested),
            help="Find a node that teaches something.",
        )
        crowded = bool(graph.degrees[graph.row(node_id)] > 8)  # a hub starts at one hop, where its edges can be read
        rings: dict[str, Any] = {"options": (1, 2), "format_func": {1: "1 hop", 2: "2 hops"}.get, "required": True}
        hops = choice(st.segmented_control, "Hops", "inspect hops", 1 if crowded else 2, **rings, **quiet)
        joining = choice(st.toggle, "Join nodes", "joining", False)
        with st.container(key="timeline"):
            if moving:
                live(lambda: transport.progress(playback), lambda: playback.busy, slowest=0.3, began_in=True)
            else:
                transport.epoch_slider(playback)
        if moving or not playback.complete or visitor.mismatch:
            transport.train_button(visitor)
    with st.container():
        if found:
            with st.container(horizontal=True, vertical_alignment="center"):
                st.markdown(f"**{counted(len(found.rows), 'node')} {plain(found.title)}**", width="content")
                st.button("Close", on_click=view.choose, args=(LISTED.name, False), help="They stay lit on Train.")
            node_list("found", graph, node_table(graph, moment.activations, found.rows[:MAX_LISTED]), found.rows, go)
    return hops, joining
