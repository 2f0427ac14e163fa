"""A network that is trained on every label, and what it makes of the nodes that have none."""

from __future__ import annotations

from collections.abc import Iterator

import streamlit as st

from gcn_core import Config, Graph, Trainer
from gcn_core.wording import counted
from gcn_lab.answers import Refit, refit_setup
from gcn_lab.experiments import Setup, trial_memory

from ...exports import to_csv
from ...scripts import graph_expression
from ...state.visitor import Visitor
from ...text import plain, recipe_in_words
from ...widgets import guarded, live, open_page, segments, starting, wait_briefly
from ...work.playback import is_large
from .. import downloads
from . import labelling
from .quality import begins_unasked


def _refitting(graph: Graph, config: Config) -> Iterator[int | Refit]:
    setup = refit_setup(Setup(graph, config))
    trainer = Trainer(setup.graph(), setup.config, validate=False)
    while not trainer.finished:
        trainer.step()
        yield trainer.epoch
    refit = Refit(trainer.run)
    _ = refit.ranking, refit.run.notes  # worked out here, and not while a page waits
    yield refit


def show(visitor: Visitor) -> None:
    graph, config = visitor.experiment.graph, visitor.setup.config
    unlabelled, question = int((graph.labels < 0).sum()), (graph.key, config)
    st.markdown(
        f"A network with the sidebar's settings is trained on all {graph.num_nodes - unlabelled:,} labels. None is "
        "left to test it on, so it has no test score: **How good is it?** says what to expect."
    )
    labelling.changes(visitor)
    if not unlabelled:
        st.info("Every node of this graph has a label, so there is nothing left to predict.")
        return
    if not begins_unasked(visitor) and visitor.view.unlinked("refit") != question:
        ask = starting(lambda: visitor.view.choose("refit", question))
        st.button(f"Predict {counted(unlabelled, 'node')}", on_click=ask, type="primary", help="Train on every label.")
        return
    memory = trial_memory(graph, config)
    job = visitor.jobs.ask("refit", question, lambda: _refitting(graph, config), is_large(graph, config), memory)
    wait_briefly(lambda: not job.busy, 0.5)
    if not isinstance(refit := job.latest, Refit):
        live(lambda: st.progress(min(len(job.items) / config.epochs, 1.0), "Training"), lambda: job.busy, 0.3, True)
        return

    def open_run() -> None:
        """As a graph of its own, so that the visitor's split stays as it is."""
        source = visitor.recognise(refit.run.graph, f"{graph.name}, all labels")
        visitor.start(Setup(source, refit.run.config, origin=graph_expression(refit_setup(visitor.setup))))
        visitor.experiment.playback.play(config.epochs)
        open_page("train")

    with st.container():
        if refit.run.diverged or refit.run.diagnosis.findings:
            st.warning(plain(" ".join([refit.run.note, *refit.run.diagnosis.findings])))
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        orders = {"sure": "Surest first", "unsure": "Label these next"}
        order = segments("Order", "rest order", orders, label_visibility="collapsed")
        label = f"All {unlabelled:,}, ranked"
        downloads.button(label, "predicted.csv", lambda: to_csv(refit.table), "With their columns, as CSV.")
        st.button(
            "Watch it train",
            on_click=guarded(open_run),
            help="On the Train page, as a copy of the graph in which every label trains.",
        )
    st.caption(f"In effect: {recipe_in_words(refit.run.recipe)}. {downloads.columns_held(graph, 'The download holds')}")
    rows = refit.ranking if order == "sure" else refit.ranking[::-1]
    labelling.show(visitor, order, refit.table_of(rows[: labelling.LISTED]))
