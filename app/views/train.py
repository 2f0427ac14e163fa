"""The Train page."""

from __future__ import annotations

from itertools import count

import numpy as np
import streamlit as st

from gcn_core.scores import accuracy, summarise

from ..chart import chart, update
from ..figures.curves import curves_figure
from ..figures.style import Figure
from ..session import current
from ..text import percent
from ..widgets import live, wait_briefly
from ..work.playback import Playback
from . import diagnosis, results, stage, transport, welcome
from .fairness import unfair_score


def show() -> None:
    visitor = current()
    experiment, playback = visitor.experiment, visitor.experiment.playback
    wait_briefly(lambda: not playback.hurrying, 0.15)
    moving = playback.busy

    welcome.headline(experiment)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="transport"):
        transport.buttons(visitor)
        timeline = st.container(key="timeline")
        if not moving:
            with timeline:
                transport.epoch_slider(playback)
        transport.shortcuts(playback)
        scores = st.container(width=270, key="scores")
    with st.container():
        transport.notices(visitor)
        diagnosed = diagnosis.show(visitor)
        if visitor.editor.made:
            st.caption("Your edits and typed weights show on the Inspect page only. This is the run without them.")
        if unfair := unfair_score(visitor):
            st.caption(unfair)
    # Notices take their room from the maps.
    height = 275 if diagnosed else 317 if visitor.mismatch or playback.run.note else 365
    height = max(height - 60 * bool(visitor.view.task) - 30 * (bool(visitor.editor.made) + bool(unfair)), 275)
    stage_slot = st.container()
    pictures = stage.Stage(visitor, stage.controls(visitor), height)
    curves_slot = st.container()

    def curves() -> Figure:
        moment = playback.moment
        return curves_figure(moment.run, moment.epoch, playback.trainer.config.epochs)

    def phase() -> str:
        return "outdated" if pictures.outdated else "moving" if playback.busy else "mapping" if pictures.busy else ""

    def refresh(first: bool) -> None:
        if moving:
            with timeline:
                transport.progress(playback)
            with scores:
                _scores(playback)
        if not first:
            if moving:
                update("curves", curves())
            pictures.refresh()

    if not moving:
        with scores:
            _scores(playback)
    began_in = "moving" if moving else "mapping" if pictures.busy else "moving" if playback.busy else ""
    with stage_slot:
        pictures.show(updated=bool(began_in))
    with curves_slot:
        if experiment.untouched and not moving:
            welcome.introduction(visitor)
        else:
            chart("curves", curves(), "Loss and accuracy by epoch, for training and validation nodes", updated=moving)
    calls = count()
    live(lambda: refresh(first=next(calls) == 0), phase, min(0.5, experiment.graph.num_nodes / 100_000), began_in)
    if not moving:
        # The tables are below the fold. Sent at once, they would keep the browser from the maps.
        wait_briefly(lambda: not began_in or experiment.untouched, 0.1)
        results.show(visitor, pictures.jobs)


def _scores(playback: Playback) -> None:
    """The test score waits for the end, so that nobody chooses an epoch by watching it."""
    moment, graph = playback.moment, playback.run.graph
    if playback.moving:  # from the history, which costs no pass
        val = moment.run.scores.val_accuracy[moment.epoch - 1] if moment.epoch else np.nan
    else:
        val = accuracy(graph, moment.activations.predictions, graph.split.val)
    rest = "<small>The test score comes at the end.</small>"
    if not len(graph.split.test):
        rest = "<small>No test nodes, so no test score.</small>"
    elif playback.complete and not playback.moving:
        test = summarise(graph, moment.activations.predictions, graph.split.test)
        rest = (
            f" &nbsp;test <b>{percent(test.accuracy)}</b>"
            f"<small>test macro-F1 {percent(test.macro_f1)} · majority {percent(test.majority_accuracy)}</small>"
        )
    hint = (
        "Accuracy at this epoch. Macro-F1 is the mean F1 of the classes, and majority is the accuracy of always "
        "guessing the commonest class."
    )
    first = f"validation <b>{percent(val)}</b>" if len(graph.split.val) else "no validation nodes"
    st.html(f'<p class="gcn-scores" title="{hint}">{first}{rest}</p>')
