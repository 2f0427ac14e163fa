"""The Inspect page: one node, at one epoch. Each tab has a file beside this one."""

from __future__ import annotations

import html
import random
import re
from typing import Any

import numpy as np
import streamlit as st

from gcn_core import Graph, InputError
from gcn_core.inspection import suggest

from ...session import current
from ...state.visitor import Visitor
from ...teaching import blackboard
from ...teaching.narration import Narrator
from ...teaching.update import closing_lines
from ...text import short
from ...widgets import bound, choice, guarded, live, views, wait_briefly
from ...work.playback import Moment
from .. import transport
from . import learning, matrices, step_by_step, surroundings, walk, what_if, why

HEIGHT = 290
VIEWS = {
    "steps": "Step by step",
    "walk": "Guided walk",
    "why": "Why this class",
    "what-if": "What if",
    "learning": "Learning",
    "matrices": "Matrices",
}
SUGGESTIONS = {
    "wrong": ("Most confidently wrong", "The wrong prediction with the highest probability."),
    "unsure": ("Least sure", "The node whose best class has the lowest probability."),
    "rescued": ("Rescued by its neighbours", "Wrong on its own features, right with the graph."),
    "misled": ("Misled by its neighbours", "Right on its own features, wrong with the graph."),
    "hub": ("A hub", "The node with the most neighbours."),
    "far": ("Far from any labelled node", "The most hops from a training node, among those that can reach one."),
}


def show() -> None:
    visitor = current()
    playback, graph = visitor.experiment.playback, visitor.experiment.graph
    wait_briefly(lambda: not playback.hurrying, 0.3)
    moment, moving = playback.moment, playback.busy
    run, node_id = moment.run, graph.node_ids[0] if visitor.node is None else visitor.node

    _finder(visitor, moment, node_id, moving)
    with st.container():
        transport.notices(visitor)
    with st.container(horizontal=True, vertical_alignment="center"):
        verdict = st.container()
        crowded = bool(graph.degrees[graph.row(node_id)] > 8)  # a hub starts at one hop, where its edges can be read
        rings = {1: "1 hop", 2: "2 hops"}
        options: dict[str, Any] = {
            "options": (1, 2),
            "format_func": rings.get,
            "required": True,
            "label_visibility": "collapsed",
        }
        hops = choice(st.segmented_control, "Hops", "hops", 1 if crowded else 2, **options)
        help = "Show the pass that made this epoch's update: the weights before it, with its dropout mask."
        walking = visitor.asked.get("view", visitor.choices.get("inspect view")) == "walk"
        if walking:
            training = st.toggle("Training pass", moment.epoch > 0, help=help, disabled=True)
        else:
            training = choice(st.toggle, "Training pass", "training", False, help=help, disabled=moment.epoch == 0)
    trace = run.trace(node_id, moment.epoch, training=training and moment.epoch > 0)

    left, right = st.columns([5, 8], gap="small")
    chosen = views("inspect", {key: title for key, title in VIEWS.items() if key != "matrices" or blackboard.fits(run)})
    lines, contributions = Narrator(run, trace).lines() + closing_lines(run, trace), None
    task, activations = run.task, moment.activations
    with st.container():
        reached = walk.show(visitor, trace, lines) if walking else None
    cell = step_by_step.chosen_cell(visitor, lines, reached)
    with right:
        step_by_step.code_list(visitor, lines, cell, trace.node, HEIGHT + 26)
    with st.container():
        if chosen == "steps" or reached:
            step_by_step.show(visitor, cell)
        elif chosen == "why":
            contributions = why.show(moment, node_id)
        elif chosen == "what-if":
            task, activations = what_if.show(visitor, moment, node_id)
        elif chosen == "learning":
            learning.show(visitor, moment, node_id)
        elif chosen == "matrices":
            matrices.show(moment, trace.training)
    shows_training = trace.training and chosen in ("steps", "walk", "matrices")
    with verdict:  # of the pass that the chosen view shows
        if chosen == "what-if" and visitor.edits:
            _verdict(run.graph, trace.node, "with your edits", activations.probabilities[trace.node])
        elif shows_training:
            _verdict(run.graph, trace.node, f"in training pass {moment.epoch}", trace.probabilities)
        else:
            _verdict(run.graph, trace.node, f"predicted at epoch {moment.epoch}", activations.probabilities[trace.node])
    with left:
        shown = surroundings.Pass(moment, task, activations, trace, shows_training)
        surroundings.show(visitor, shown, hops, contributions, HEIGHT)


def _finder(visitor: Visitor, moment: Moment, node_id: str, moving: bool) -> None:
    graph, playback = moment.run.graph, visitor.experiment.playback

    def search(text: str) -> None:
        by_row = re.fullmatch(r"\s*(?:row |\w*\[)(\d{1,9})\]?\s*", text)  # as in output[0]
        if by_row and text not in graph.node_ids and int(by_row[1]) < graph.num_nodes:
            text = graph.node_ids[int(by_row[1])]
        visitor.node = graph.node_ids[graph.row(text if text in graph.node_ids else text.strip())]

    def suggested() -> None:
        kind = st.session_state["suggestion"]
        row = suggest(moment.run, kind, moment.epoch)
        if row is None:
            raise InputError("At epoch {}, no node fits “{}”. {}".format(moment.epoch, *SUGGESTIONS[kind]))
        visitor.node = graph.node_ids[row]

    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="transport"):
        options = {
            "label_visibility": "collapsed",
            "icon": ":material/search:",
            "placeholder": "id, or row 0",
            "width": 170,
        }
        bound(st.text_input, "Node id", "node", node_id, search, **options)
        st.button("Random", on_click=guarded(lambda: search(random.choice(graph.node_ids))), help="Pick any node.")
        help = "Find a node that teaches something."
        titles = {kind: title for kind, (title, _) in SUGGESTIONS.items()}
        st.menu_button(
            "Suggest",
            list(titles),
            format_func=titles.__getitem__,
            key="suggestion",
            on_click=guarded(suggested),
            help=help,
        )
        with st.container(key="timeline"):
            if moving:
                live(lambda: transport.progress(playback), lambda: playback.busy, slowest=0.3, began_in=True)
            else:
                transport.epoch_slider(playback)
        if moving or not playback.complete or visitor.mismatch:
            transport.train_button(visitor)


def _verdict(graph: Graph, row: int, when: str, probabilities: np.ndarray) -> None:
    label, prediction = graph.labels[row], int(probabilities.argmax())
    part = ("training", "validation", "test", "")[graph.set_of[row]]
    names = graph.node_ids[row], [*graph.class_names, "unlabelled"][label], graph.class_names[prediction]
    node, true, guess = (html.escape(short(name, 40)) for name in names)
    mark = "" if label < 0 else " ✓" if label == prediction else " ✗"
    st.html(
        f'<p class="gcn-line gcn-verdict">'
        f"{(part + ' node').strip().capitalize()} <b>{node}</b> (row {row}) · true: <b>{true}</b> · "
        f"{when}: <b>{guess} {probabilities[prediction]:.0%}{mark}</b></p>"
    )
