"""The Inspect page: one node, at one epoch. Each tab has a file beside this one."""

from __future__ import annotations

import html
from contextlib import suppress

import numpy as np
import streamlit as st

from gcn_core import Graph, InputError
from gcn_core.wording import counted

from ...session import current
from ...state.edits import Editor
from ...teaching import blackboard
from ...teaching.narration import Narrator
from ...teaching.update import closing_lines
from ...text import class_titles, short
from ...widgets import choice, guarded, views, wait_briefly
from .. import transport
from . import finder, learning, matrices, step_by_step, surroundings, walk, what_if, why, words

HEIGHT = 290
VIEWS = {
    "steps": "Step by step",
    "walk": "Guided walk",
    "why": "Why this class",
    "similar": "Similar nodes",
    "what-if": "What if",
    "learning": "Learning",
    "matrices": "Matrices",
}


def show() -> None:
    visitor = current()
    playback, graph = visitor.experiment.playback, visitor.experiment.graph
    wait_briefly(lambda: not playback.hurrying, 0.3)
    original, moving = playback.moment, playback.busy
    moment = visitor.editor.applied(original)
    run, node_id = moment.run, graph.node_ids[0] if visitor.view.node is None else visitor.view.node

    hops, joining = finder.show(visitor, moment, node_id, moving)
    with st.container():
        transport.notices(visitor)
    top, text = st.container(horizontal=True, vertical_alignment="center"), st.container()
    left, right = st.columns([11, 16], gap="small")
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        chosen = views(
            "inspect",
            {key: title for key, title in VIEWS.items() if key != "matrices" or blackboard.fits(graph, run.config)},
        )
        _edits(visitor.editor)
    with top:
        verdict, walking = st.container(), chosen == "walk"
        help = "Show the pass that made this epoch's update: the weights before it, with its dropout mask."
        if walking:
            training = st.toggle("Training pass", moment.epoch > 0, help=help, disabled=True)
        else:
            training = choice(st.toggle, "Training pass", "training", False, help=help, disabled=moment.epoch == 0)
    trace = run.trace(node_id, moment.epoch, training=training and moment.epoch > 0)
    lines, explanation, shares = Narrator(run, trace).lines() + closing_lines(run, trace), None, None
    if graph.columns.texts and chosen != "why":
        with suppress(InputError):  # the words then stay plain
            explanation = run.explain(node_id, moment.epoch)
    with st.container():
        reached = walk.show(visitor, trace, lines) if walking else None
    cell = step_by_step.chosen_cell(visitor, lines, reached)
    with right:
        step_by_step.code_list(visitor, lines, cell, trace.node, HEIGHT + 26)
    stepping = bool(chosen == "steps" or reached)
    with st.container():
        if stepping:
            step_by_step.show(visitor, cell)
        elif chosen == "why" and (explanation := why.show(moment, node_id)):
            unedited = explanation if moment is original else original.run.explain(node_id, moment.epoch)
            shares = surroundings.Shares(explanation.by_node, unedited.by_node)
        elif chosen == "similar":
            words.show(visitor, moment, trace.node, explanation)
        elif chosen == "what-if":
            what_if.show(visitor, original, moment, node_id)
        elif chosen == "learning":
            learning.show(visitor, moment, node_id)
        elif chosen == "matrices":
            matrices.show(visitor, moment, trace.training)
    shows_training = trace.training and chosen in ("steps", "walk", "matrices")
    with verdict:  # of the pass that the chosen view shows
        when = f"in training pass {moment.epoch}" if shows_training else f"predicted at epoch {moment.epoch}"
        probabilities = trace.probabilities if shows_training else moment.activations.probabilities[trace.node]
        _verdict(graph, trace.node, f"{when} with your edits" if run.edits else when, probabilities)
    if graph.columns.texts:
        with text:
            words.strip(run, trace.node, explanation)
    with left:
        shown = surroundings.Pass(moment, trace, shows_training, lines, cell if stepping else None, shares)
        surroundings.show(visitor, shown, hops, joining, HEIGHT)


def _edits(editor: Editor) -> None:
    if editor.made or editor.edits.before:
        st.markdown(f"**{counted(len(editor.made), 'edit')}**", width="content")
        st.button("Undo", on_click=guarded(editor.undo), help="Take back the last change. What if lists the edits.")
        st.button("Clear", on_click=guarded(editor.clear), disabled=not editor.made, help="Take back every edit.")


def _verdict(graph: Graph, row: int, when: str, probabilities: np.ndarray) -> None:
    label, prediction, classes = graph.labels[row], int(probabilities.argmax()), [*class_titles(graph), "unlabelled"]
    part = ("training", "validation", "test", "")[graph.set_of[row]]
    names = *graph.names([row]), classes[label], classes[prediction]
    node, true, guess = (html.escape(short(name, 40)) for name in names)
    known_as = f"{html.escape(short(graph.node_ids[row], 20))}, " if names[0] != graph.node_ids[row] else ""
    mark = "" if label < 0 else " ✓" if label == prediction else " ✗"
    st.html(
        f'<p class="gcn-line gcn-verdict">'
        f"{(part + ' node').strip().capitalize()} <b>{node}</b> ({known_as}row {row}) · true: <b>{true}</b> · "
        f"{when}: <b>{guess}, {probabilities[prediction]:.0%}{mark}</b></p>"
    )
