"""The visitor's runs, finished or paused."""

from __future__ import annotations

from difflib import unified_diff
from typing import Any

import numpy as np
import streamlit as st

from gcn_core import label_propagation
from gcn_core.experiments import SETTINGS
from gcn_core.runs import accuracy, summarise

from ...chart import chart
from ...exports import node_table
from ...figures.curves import overlay_figure
from ...state.shelf import MAX_RUNS, KeptRun
from ...state.visitor import Visitor
from ...text import percent, short
from ...widgets import choice, guarded, inspect_node, live, open_page, segments, value_in_words
from ...work.mapping import LAYERS
from ...work.playback import is_large
from ..panels import side_by_side
from ..results import MAX_LISTED, node_list

OVERLAID = 12


def show(visitor: Visitor) -> None:
    playback = visitor.experiment.playback
    if playback.busy:
        live(
            lambda: st.caption("A run is still training. It will be added when it ends."),
            lambda: playback.busy,
            0.5,
            True,
        )
    if not visitor.shelf.runs:
        st.info("No runs yet. Train one, change a setting and train again: both will be listed here.")
        st.button("Go to Train", on_click=open_page, args=("train",), type="primary", help="Open the Train page.")
        return
    settings = {kept.number: kept.setup.values() for kept in visitor.shelf.runs}
    known = {name: {str(values[name]) for values in settings.values() if name in values} for name in SETTINGS}
    differing = sorted(
        (name for name in SETTINGS if len(known[name]) > 1), key=lambda name: name not in ("graph", "conv")
    )
    before = dict(zip(list(settings)[1:], settings.values(), strict=False))
    names = {
        number: _name(number, values, before.get(number, values), differing) for number, values in settings.items()
    }
    _table(visitor, settings, differing)
    latest = visitor.shelf.runs[-OVERLAID:]
    chart(
        "overlay",
        overlay_figure({names[kept.number]: kept.run.scores for kept in latest}, [kept.run.graph for kept in latest]),
        "The runs' curves, overlaid",
    )
    if len(names) > OVERLAID:
        st.caption(f"The curves are those of the last {OVERLAID} runs.")

    by_number, numbers = {kept.number: kept for kept in visitor.shelf.runs}, list(names)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.markdown("#### Side by side", width="content")
        options = {"options": numbers, "format_func": names.get, "label_visibility": "collapsed"}
        first = by_number[choice(st.selectbox, "Left run", "left-run", numbers[-2:][0], **options)]
        second = by_number[choice(st.selectbox, "Right run", "right-run", numbers[-1], **options)]
        layer = segments(
            "Layer", "compared", ("hidden", "logits"), format_func=LAYERS.get, label_visibility="collapsed"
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
    words = "".join(f" · {SETTINGS[name].label.lower()} {short(value_in_words(values[name]), 24)}" for name in shown)
    return f"Run {number}{words if len(words) <= 48 else words[:47] + '…'}"


def _table(visitor: Visitor, settings: dict[int, dict[str, Any]], differing: list[str]) -> None:
    rows = [
        {"run": kept.number}
        | {
            SETTINGS[name].label: short(value_in_words(settings[kept.number].get(name, "")), 24)
            for name in dict.fromkeys(["graph", *differing])
        }
        | {
            "last epoch": kept.run.epochs,
            "ending": {"early": "stopped early", "": "finished" if kept.finished else "paused"}.get(
                kept.run.stop, kept.run.stop
            ),
            "validation": percent(kept.run.scores.val_accuracy[-1] if kept.run.epochs else np.nan),
        }
        | {"test": percent(kept.run.test_accuracy), "test macro-F1": percent(kept.run.macro_f1)}
        | {"majority guess": percent(kept.run.majority_accuracy)}
        for kept in visitor.shelf.runs
    ]
    columns = [name for name in rows[0] if name != "ending" or any(row[name] != "finished" for row in rows)]
    st.dataframe(rows, hide_index=True, height="content", width="content", column_order=columns)
    graph = visitor.shelf.runs[-1].run.graph
    baseline = visitor.ask("baseline", graph, lambda: map(label_propagation, [graph]), is_large(graph))

    def note() -> None:
        text = (
            f"Only settings that differ are shown; the last {MAX_RUNS} runs are kept. "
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


def _change_of_code(first: KeptRun, second: KeptRun) -> None:
    if (old := first.run.config.model) and (new := second.run.config.model) and old != new:
        changes = list(unified_diff(old.source.splitlines(), new.source.splitlines(), n=1, lineterm=""))[2:]
        st.caption(f"What changed in the code from run {first.number} to run {second.number}:")
        st.code("\n".join(line if not line.startswith("@@") else "…" for line in changes[1:]), "diff")


def _open(visitor: Visitor, kept: KeptRun, row: int | None = None) -> None:
    visitor.start(kept.setup, kept.run)
    if row is None:
        open_page("inspect")
    else:
        inspect_node(row)


def _disagreements(visitor: Visitor, first: KeptRun, second: KeptRun) -> None:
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
