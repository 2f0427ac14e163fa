"""The search for good settings."""

from __future__ import annotations

from dataclasses import replace

import streamlit as st

from gcn_core import Tuning
from gcn_core.wording import counted
from gcn_lab.answers import ROUNDS

from ...chart import chart
from ...figures.bars import bars_figure
from ...state.registry import REGISTRY
from ...state.visitor import Visitor
from ...text import plain
from ...widgets import guarded, live, open_page, setting_in_words, settings_in_words
from ...work.jobs import SweepJob
from ...work.pool import POOL
from .. import progress
from ..fairness import unfair_score


def show(visitor: Visitor) -> None:
    graph, job = visitor.experiment.graph, visitor.jobs.sweeps().get("tuning")
    search = job.sweep if job else None
    search = search if isinstance(search, Tuning) and search.graph.key == graph.key else None

    def start() -> None:
        room = REGISTRY.room(visitor, visitor.holdings()) // POOL.workers
        visitor.jobs.start_sweep("tuning", Tuning(graph, visitor.setup.config, room), graph.name, graph)

    with st.container(horizontal=True, vertical_alignment="center", wrap=False, key="outcome"):
        st.markdown(
            "Starting from the sidebar, it tries one change at a time: what to learn from, the kind of layer, decay, "
            "scaling, class balance, width, dropout and depth. It judges by validation, and never sees a test label.",
            width="stretch",
        )
        progress.start_or_cancel(job if search else None, "Search", "tuning", start, "Try them all.")
    if search and job:
        running = job.busy
        live(lambda: _results(visitor, job, search, running), lambda: job.busy, 0.5, running)


def _results(visitor: Visitor, job: SweepJob, search: Tuning, running: bool) -> None:
    def train() -> None:
        visitor.restart(replace(visitor.setup, config=search.best))
        visitor.experiment.playback.play(search.best.epochs)
        open_page("train")

    with st.container():
        progress.show(job, f"round {search.candidates[-1].round} of at most {ROUNDS}: ")
        if not running:
            if search.cancelled and not job.error:
                st.info("Cancelled. This is what it had found so far.")
            if visitor.setup.config not in (search.start, search.best):
                began = settings_in_words(search.start.changed()) or "the defaults"
                st.info(plain(f"The sidebar has changed since this search, which began from {began}."))
            with st.container(key="prose-found"):
                st.markdown(plain(" ".join(search.notes(settings_in_words))))
            if search.changes:
                label = f"Train with {settings_in_words(search.changes)}"
                st.button(
                    label,
                    "tuned",
                    "Put these in the sidebar.",
                    guarded(train),
                    type="primary",
                    icon=":material/play_arrow:",
                )
    table = search.table
    table = table[(table["setting"] != "") & table["gain"].notna()]
    for column, (number, tried) in zip(st.columns(ROUNDS), table.groupby("round"), strict=False):
        tried = tried.sort_values("gain", ascending=False, kind="stable")
        names = [
            f"{'✓ ' if kept else ''}{setting_in_words(name, value)}"
            for name, value, kept in tried[["setting", "value", "kept"]].values
        ]
        figure = bars_figure(
            f"Round {number}: points gained", names, (100 * tried["gain"].to_numpy()).round(1), longest=34
        )
        with column:
            chart(f"round-{number}", figure, f"What each change gained in round {number}")
    fair = unfair_score(visitor) or "The test score on Train is the fair one."
    if not len(search.graph.split.test):
        fair = "This split has no test nodes, so every label took part, and no score on this graph is now a fair one."
    scored = len(search.folds[0].test)
    st.caption(
        f"Each bar is judged on {counted(len(search.folds), 'fold')} of the training and validation nodes, with "
        f"{scored:,} scored in each. A round keeps its best change (✓) only if the gain is more than luck would give. "
        f"The winner's score is a little high for having been chosen. {fair}"
    )
