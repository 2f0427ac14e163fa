"""A list of nodes beside one of them in full, whose label can be changed; and the changes so far."""

from __future__ import annotations

import html
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import streamlit as st

from gcn_core import Graph, label_changes
from gcn_core.wording import counted

from ...exports import to_csv
from ...state import own_graphs
from ...state.corrections import Relabelling
from ...state.view import Control
from ...state.visitor import Visitor
from ...text import class_titles, clipped, percent, short, shortened
from ...widgets import bound, guarded, inspect_node, starting
from .. import downloads
from ..results import node_list

if TYPE_CHECKING:
    import pandas as pd

LISTED, NEIGHBOURS = 200, 8


def _keep(visitor: Visitor, relabelling: Relabelling) -> None:
    visitor.corrections.keep(relabelling, visitor.experiment.graph)


def _retrain(visitor: Visitor) -> None:
    own_graphs.show_relabelled(visitor)
    epochs = visitor.setup.config.epochs
    visitor.experiment.playback.play(epochs, then=epochs)


def changes(visitor: Visitor) -> None:
    relabelling, graph = own_graphs.relabelling(visitor), visitor.experiment.graph
    wanted = relabelling.applied(graph)
    table, untrained = label_changes(relabelling.first(graph), wanted), int((wanted.labels != graph.labels).sum())

    def undo() -> None:
        latest = own_graphs.relabelling(visitor)
        _keep(visitor, replace(latest, steps=latest.steps[:-1]))

    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        said = f"**{counted(len(table), 'label')} changed.**" if len(table) else "No label is changed."
        st.markdown(f"{said} Retrain to bring the list up to date." if untrained else said, width="stretch")
        st.button("Undo", on_click=guarded(undo), disabled=not relabelling.steps, help="Take back the last change.")
        help = "Make a copy of the graph with these labels, train on it, and work this list out again."
        st.button(
            "Retrain", on_click=starting(_retrain), args=(visitor,), disabled=not untrained, type="primary", help=help
        )
        if len(table):
            downloads.button("Changes", "label-changes.csv", lambda: to_csv(table), "id, old and new label, as CSV.")


def show(visitor: Visitor, name: str, table: pd.DataFrame) -> None:
    """`table` is indexed by row, has a prediction and its confidence, and ends in the nodes' own columns."""
    graph, relabelling, rows = visitor.experiment.graph, own_graphs.relabelling(visitor), table.index.to_numpy()
    wanted, key = relabelling.applied(graph).labels, f"{name} judged"
    waiting = [row for row in rows.tolist() if wanted[row] == graph.labels[row]]
    view, first_waiting = visitor.view, [*waiting, int(rows[0])][0]
    chosen = view.value(Control(key, None, rows.tolist()))
    row = first_waiting if chosen is None else chosen
    titles = [*shortened(class_titles(graph), 40), "(no label)"]
    listed = table.copy()
    if len(waiting) < len(rows):
        listed.insert(1, "your label", [titles[wanted[at]] if wanted[at] != graph.labels[at] else "" for at in rows])

    left, right = st.columns([3, 2], gap="medium")
    with left, st.container(key="long-list"):
        node_list(name, graph, listed, rows, partial(view.choose, key), own_columns=False, verb="judge", chosen=row)
    guess = graph.class_names.index(table.loc[row, "prediction"])
    about, offered = view.unlinked("offered label") or (None, None)
    offered = guess if offered is None or about != (graph.digest, row) else offered

    def set_label() -> None:
        about, chosen = view.unlinked("offered label") or (None, guess)  # it may have come with this very click
        view.choose("offered label", None)
        step = graph.node_ids[row], [*graph.class_names, ""][chosen if about == (graph.digest, row) else guess]
        latest = own_graphs.relabelling(visitor)
        if latest.steps[-1:] != (step,):
            _keep(visitor, replace(latest, steps=(*latest.steps, step)))
        view.choose(key, row)

    def offer(label: int) -> None:
        view.choose("offered label", ((graph.digest, row), label))

    def next_node() -> None:
        view.choose(key, int(rows[(rows.tolist().index(row) + 1) % len(rows)]))

    with right, st.container(border=True):
        changed = f" → <b>{html.escape(titles[wanted[row]])}</b>" if wanted[row] != graph.labels[row] else ""
        st.html(
            f'<p class="gcn-line gcn-verdict"><b>{html.escape(short(graph.names([row])[0], 80))}</b></p>'
            f'<p class="gcn-line">Label: {html.escape(titles[graph.labels[row]])}{changed}<br>'
            f"Predicted: {html.escape(titles[guess])}, {percent(table.loc[row, 'confidence'])}</p>"
        )
        with st.container(horizontal=True, gap="xsmall"):
            options: dict[str, Any] = {"options": [*range(graph.num_classes), -1], "format_func": titles.__getitem__}
            shown = wanted[row] if changed and about != (graph.digest, row) else offered
            bound(
                st.selectbox,
                "New label",
                "new label",
                int(shown),
                offer,
                in_link=False,
                label_visibility="collapsed",
                **options,
            )
            st.button(
                "Set", on_click=guarded(set_label), disabled=bool(shown == wanted[row]), help="Give it this label."
            )
            st.button("Next", on_click=next_node, help="The next in the list.")
        st.html(_details(graph, row, wanted, titles))
        st.button("Inspect it", on_click=inspect_node, args=(row,), help="In the run on the Train page.")


def _details(graph: Graph, row: int, labels: np.ndarray, titles: list[str]) -> str:
    columns = (each for each in graph.columns.table([row]).items() if each[0] != graph.columns.name)
    lines = [
        f"<b>{html.escape(short(column, 40))}:</b> {html.escape(clipped(text, 600))}"
        for column, (text,) in columns
        if text
    ]
    around = graph.neighbours(row)
    around = around[np.argsort(labels[around] < 0, kind="stable")]
    lines.append(
        f"<b>{counted(len(around), 'neighbour')}{f', of which {NEIGHBOURS}' if len(around) > NEIGHBOURS else ''}:</b>"
    )
    for other, name in zip(around[:NEIGHBOURS], graph.names(around[:NEIGHBOURS]), strict=True):
        lines.append(html.escape(f"{clipped(name, 40)} · {titles[labels[other]]}"))
    return f'<p class="gcn-line gcn-details" tabindex="0">{"<br>".join(lines)}</p>'
