"""Scores out of fold, beside simple rivals."""

from __future__ import annotations

from functools import partial

import streamlit as st

from gcn_lab.answers import MOST_FOLDS, Check, CrossValidation

from ...chart import chart
from ...figures.checks import confidence_figure, rivals_figure
from ...state.view import Control
from ...state.visitor import Visitor
from ...text import RIVALS, check_in_words, plain, recipe_in_words, sureness_in_words
from ...widgets import choice, live, number_box, wait_briefly
from ...work.jobs import SweepJob
from ...work.playback import is_large
from .. import progress
from ..fairness import unfair_score

FOLDS = Control("folds", 5, low=2, high=MOST_FOLDS)
QUICK = 30_000  # nodes: up to so many, work begins as soon as its view is opened


def begins_unasked(visitor: Visitor) -> bool:
    graph, config = visitor.experiment.graph, visitor.setup.config
    return graph.num_nodes <= QUICK and not is_large(graph, config)


def checked(visitor: Visitor) -> Check | None:
    """The sidebar's settings on the graph on screen, or else a sign of how far that has got."""
    graph, config, folds = visitor.experiment.graph, visitor.setup.config, visitor.view.value(FOLDS)
    folds = max(2, min(folds, int((graph.labels >= 0).sum())))

    def current() -> tuple[SweepJob, CrossValidation] | None:
        job = visitor.jobs.sweeps().get("folds")
        if job and isinstance(work := job.sweep, CrossValidation):
            return (job, work) if (work.graph.key, work.config, work.count) == (graph.key, config, folds) else None
        return None

    def start() -> None:
        visitor.jobs.start_sweep("folds", CrossValidation(graph, config, folds), graph.name, graph)

    if not current() and begins_unasked(visitor):
        start()
    job, work = current() or (None, None)
    wait_briefly(lambda: not (job and job.busy), 0.3)
    if job and work and work.done and not work.cancelled and not job.busy:
        return work.check
    running = bool(job and job.busy)
    progress.start_or_cancel(job, "Cross-validate", "folds", start, f"Train {folds} times, and the rivals too.")
    if job:
        live(lambda: progress.show(job), lambda: job.busy, 0.3, running or not ((work and work.cancelled) or job.error))
    return None


def show(visitor: Visitor) -> None:
    with st.container(horizontal=True, vertical_alignment="center", wrap=False, key="outcome"):
        st.markdown(
            "The labelled nodes are dealt into folds, whatever the split says. Each fold is predicted by a network "
            "that was trained on the others, with the settings in the sidebar.",
            width="stretch",
        )
        st.markdown("Folds", width="content")
        change = partial(visitor.view.choose, FOLDS.name)
        number_box("Folds", FOLDS, visitor.view.value(FOLDS), change, width=122, label_visibility="collapsed")
    with st.container():
        check = checked(visitor)
    if check is None:
        return
    with st.container(key="prose-quality"):
        st.markdown(plain(check_in_words(check)))
        for note in filter(None, [*check.notes, unfair_score(visitor, out_of_fold=True)]):
            st.warning(plain(note))
    rivals = {"This network": check} | {RIVALS[way]: scores for way, scores in check.baselines.items()}
    chart("rivals", rivals_figure(rivals), "Accuracy and macro-F1 out of fold, beside three rivals")
    left, right = st.columns([2, 3], gap="large")
    with left:
        help = "The probability of a node's predicted class."
        level = (
            choice(st.slider, "Confidence", "confidence", 80, min_value=0, max_value=99, format="%d%%", help=help) / 100
        )
        st.container(key="prose-sure").markdown(sureness_in_words(check, level))
        st.caption(f"In effect in the folds: {recipe_in_words(check.recipe)}. {' '.join(check.followers)}")
        st.caption(
            f"The intervals allow for the luck of which {len(check.rows):,} nodes have labels. They ignore "
            "wrong labels, unlabelled nodes that are unlike these, and that settings may have been chosen on them."
        )
    with right:
        chart("sureness", confidence_figure(check, level), "Accuracy and coverage above each confidence")
