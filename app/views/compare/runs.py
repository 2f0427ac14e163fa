"""The visitor's runs, finished or paused."""

from __future__ import annotations

from collections.abc import Sequence
from difflib import unified_diff
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from gcn_core import Run, label_propagation
from gcn_core.scores import accuracy, summarise
from gcn_lab.experiments import SETTINGS, shared_values

from ...chart import chart
from ...exports import node_table, to_csv
from ...figures.curves import overlay_figure
from ...state.saved import MAX_RUNS, SavedRun
from ...state.visitor import Visitor
from ...text import percent, plain, short
from ...widgets import choice, guarded, inspect_node, live, named_value, open_page, segments
from ...work.mapping import LAYERS
from ...work.playback import is_large
from .. import downloads
from ..panels import side_by_side
from ..results import MAX_LISTED, node_list
from .tables import Table, shared_in_words

OVERLAID = 12
SCORES = {
    "val_accuracy": "validation",
    "test_accuracy": "test",
    "macro_f1": "test macro-F1",
    "majority_accuracy": "majority guess",
}


def show(visitor: Visitor) -> None:
    playback = visitor.experiment.playback
    if playback.busy:
        live(
            lambda: st.caption("A run is still training. It will be added when it ends."),
            lambda: playback.busy,
            0.5,
            True,
        )
    else:
        visitor.keep()  # it may have ended since the page began
    if not visitor.saved.runs:
        st.info("No runs yet. Train one, change a setting and train again: both will be listed here.")
        st.button("Go to Train", on_click=open_page, args=("train",), type="primary", help="Open the Train page.")
        return
    settings = {kept.number: kept.setup.in_effect(kept.run.recipe) for kept in visitor.saved.runs}
    shared = shared_values(list(settings.values()))
    differing = [name for name in SETTINGS if name not in shared and any(name in each for each in settings.values())]
    differing.sort(key=lambda name: name not in ("graph", "conv"))
    before = dict(zip(list(settings)[1:], settings.values(), strict=False))
    names = {
        number: _name(number, values, before.get(number, values), differing) for number, values in settings.items()
    }
    _table(visitor.saved.runs, settings, differing)
    _below_the_table(visitor, settings, shared)
    trained = [kept for kept in visitor.saved.runs if not kept.is_untrained]
    if latest := trained[-OVERLAID:]:
        curves = {names[kept.number]: kept.run.scores for kept in latest}
        chart("overlay", overlay_figure(curves, [kept.run.graph for kept in latest]), "The runs' curves, overlaid")
    if len(trained) > OVERLAID:
        st.caption(f"The curves are those of the last {OVERLAID} runs.")

    by_number, numbers = {kept.number: kept for kept in visitor.saved.runs}, list(names)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.markdown("#### Side by side", width="content")
        options: dict[str, Any] = {"options": numbers, "format_func": names.get, "label_visibility": "collapsed"}
        options["in_link"] = False  # these runs are in this tab alone
        first = by_number[choice(st.selectbox, "Left run", "left-run", numbers[-2:][0], **options)]
        second = by_number[choice(st.selectbox, "Right run", "right-run", numbers[-1], **options)]
        layer = segments(
            "Layer", "compared layer", ("hidden", "logits"), format_func=LAYERS.get, label_visibility="collapsed"
        )
    if len(numbers) == 1:
        st.caption("Change a setting and train again to have a second run to compare.")
    with st.container(horizontal=True, gap="xsmall"):
        for kept in dict.fromkeys((first, second)):
            help = "Put this run on the Train and Inspect pages."
            st.button(f"Inspect run {kept.number}", on_click=guarded(_open), args=(visitor, kept), help=help)
    _change_of_code(first, second)
    if first.run.graph.digest != second.run.graph.digest:
        st.info("These two runs are on different graphs, so their nodes cannot be compared. Choose two on one graph.")
        return
    side_by_side(visitor, {f"Run {kept.number}": kept.run for kept in (first, second)}, layer, height=340)
    _disagreements(visitor, first, second)


def _name(number: int, values: dict[str, Any], before: dict[str, Any], differing: list[str]) -> str:
    """What has changed since the run before comes first, in case there is no room for the rest."""
    shown = sorted((name for name in differing if name in values), key=lambda name: values[name] == before.get(name))
    words = "".join(f" · {SETTINGS[name].label.lower()} {short(named_value(name, values[name]), 24)}" for name in shown)
    return f"Run {number}{words if len(words) <= 48 else words[:47] + '…'}"


def _ending(saved: SavedRun) -> str:
    if saved.is_untrained:
        return "untrained"
    if saved.run.stop:
        return "stopped early" if saved.run.stop == "early" else saved.run.stop
    return "finished" if saved.finished else "paused"


def _scores(run: Run) -> dict[str, float]:
    return {
        "val_accuracy": run.summary("val").accuracy,
        "test_accuracy": run.test_accuracy,
        "macro_f1": run.macro_f1,
        "majority_accuracy": run.majority_accuracy,
    }


def _table(runs: Sequence[SavedRun], settings: dict[int, dict[str, Any]], differing: list[str]) -> None:
    table, endings = Table(), [_ending(saved) for saved in runs]
    table.add_numbers("run", [saved.number for saved in runs])
    for name in dict.fromkeys(["graph", *differing]):
        table.add_setting(name, [values.get(name) for values in settings.values()])
    table.add_numbers("last epoch", [saved.run.epochs for saved in runs])
    if set(endings) != {"finished"}:
        table.add_texts("ending", endings)
    if any(saved.work.edits.made for saved in runs):
        help = "They come back with the run, on Inspect. Its scores here are without them."
        table.add_numbers("edits", [len(saved.work.edits.made) for saved in runs], help=help)
    scores = [_scores(saved.run) for saved in runs]
    for name, title in SCORES.items():
        table.add_shares(title, [each[name] for each in scores])
    table.show()


def _below_the_table(visitor: Visitor, settings: dict[int, dict[str, Any]], shared: dict[str, Any]) -> None:
    runs = visitor.saved.runs

    def as_csv() -> bytes:
        rows = [
            {"run": saved.number, "last_epoch": saved.run.epochs, "ending": _ending(saved)}
            | _scores(saved.run)
            | settings[saved.number]
            for saved in runs
        ]
        return to_csv(pd.DataFrame(rows, dtype=object))

    def reopen() -> None:
        if saved := visitor.saved.run(st.session_state["open-run"]):
            _open(visitor, saved)

    def remove() -> None:
        visitor.remove_run(st.session_state["remove-run"])

    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.menu_button(
            "Inspect a run",
            list(settings),
            format_func="Run {}".format,
            key="open-run",
            on_click=guarded(reopen),
            help="Put it on the Train and Inspect pages, with its edits.",
        )
        with st.popover("Shared settings", help="Those that are in effect alike in every run."):
            st.markdown(plain(f"In effect in every run: {shared_in_words(shared)}."))
        downloads.button("Runs as CSV", "runs.csv", as_csv, "A row for each run, with every setting in effect.")
        st.menu_button(
            "Remove a run",
            list(settings),
            format_func="Run {}".format,
            key="remove-run",
            on_click=guarded(remove),
            help="It goes for good, with its edits.",
        )
    graph = visitor.saved.runs[-1].run.graph
    baseline = visitor.jobs.ask("baseline", graph, lambda: map(label_propagation, [graph]), is_large(graph))

    def note() -> None:
        text = (
            f"The table has the settings that differ, as they were in effect; the last {MAX_RUNS} runs are kept. "
            "The majority guess gives every test node their commonest class."
        )
        for predictions in baseline.items:
            test = summarise(graph, predictions, graph.split.test)
            text += (
                " On the latest graph, label propagation, which learns nothing, scores "
                f"{percent(accuracy(graph, predictions, graph.split.val))} on validation and "
                f"{percent(test.accuracy)} on test, with a macro-F1 of {percent(test.macro_f1)}."
            )
        st.caption(text)

    live(note, lambda: baseline.busy, 0.3)


def _change_of_code(first: SavedRun, second: SavedRun) -> None:
    if (old := first.run.config.model) and (new := second.run.config.model) and old != new:
        changes = list(unified_diff(old.source.splitlines(), new.source.splitlines(), n=1, lineterm=""))[2:]
        st.caption(f"What changed in the code from run {first.number} to run {second.number}:")
        st.code("\n".join(line if not line.startswith("@@") else "…" for line in changes[1:]), "diff")


def _open(visitor: Visitor, kept: SavedRun, row: int | None = None) -> None:
    visitor.reopen(kept)
    if row is None:
        open_page("inspect")
    else:
        inspect_node(row)


def _disagreements(visitor: Visitor, first: SavedRun, second: SavedRun) -> None:
    if first is second:
        return
    graph, left, right = second.run.graph, first.run.activations(), second.run.activations()
    rows = np.flatnonzero(left.predictions != right.predictions)
    rows = rows[np.argsort(-np.minimum(left.confidence, right.confidence)[rows], kind="stable")]
    st.markdown(f"#### They disagree on {len(rows):,} of {graph.num_nodes:,} nodes")
    if len(rows):
        table = node_table(graph, right, rows[:MAX_LISTED]).drop(columns="confidence")
        table.insert(3, f"run {first.number}", [graph.class_names[c] for c in left.predictions[rows[:MAX_LISTED]]])
        table = table.rename(columns={"prediction": f"run {second.number}"})
        node_list("disagreements", graph, table, rows, lambda row: _open(visitor, second, row))
