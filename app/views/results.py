"""Below the curves: highlighted nodes, the confusion matrix, scores by class, and the worst errors."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
import streamlit as st

from gcn_core import Graph
from gcn_core.scores import class_scores, summarise
from gcn_core.wording import counted
from gcn_lab.graphs import beside
from gcn_lab.runs import Activations

from ..chart import chart, mount
from ..figures.grids import confusion_figure
from ..state.view import Highlight
from ..state.visitor import Visitor
from ..text import class_titles, clipped, is_number, plain, scores_in_words, short, shortened
from ..widgets import guarded, inspect_node, segments
from ..work.mapping import MapJob
from ..work.playback import Moment

if TYPE_CHECKING:
    import pandas as pd

MAX_LISTED = 1000
PARTS = {"test": "Test", "val": "Validation", "train": "Training"}


def show(visitor: Visitor, maps: dict[str, MapJob]) -> None:
    moment, graph = visitor.experiment.playback.moment, visitor.experiment.graph
    with st.container():
        _highlighted(visitor, moment)
    if visitor.experiment.untouched:
        return

    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"#### Scores at epoch {moment.epoch}", width="content")
        filled = [part for part in PARTS if len(getattr(graph.split, part))]
        usual = next(part for part in filled if part != "test" or visitor.experiment.playback.complete)
        part = segments("Nodes scored", "scored", filled, usual, format_func=PARTS.get, label_visibility="collapsed")
        nodes, activations = getattr(graph.split, part), moment.activations
        st.markdown(f"Accuracy {scores_in_words(summarise(graph, activations.predictions, nodes))}")
    if empty := [PARTS[part].lower() for part in PARTS if part not in filled]:
        st.caption(
            f"This split has no {' or '.join(empty)} nodes, so that accuracy is blank. Change it on the Data page."
        )
    scores = class_scores(graph, activations.predictions, nodes)

    def highlight_cell(event: dict[str, Any]) -> None:
        true, guess = event["cell"]
        names = [short(class_titles(graph)[c]) for c in (true, guess)]
        chosen = nodes[(graph.labels[nodes] == true) & (activations.predictions[nodes] == guess)]
        title = f"of {names[0]} predicted as {names[1]} at epoch {moment.epoch}, in the {PARTS[part].lower()} set"
        visitor.view.highlight = Highlight(chosen, title, epoch=moment.epoch) if len(chosen) else None

    left, right = st.columns(2, gap="medium")
    with left:
        st.caption("Confusion matrix. Click a cell to list its nodes above, and light them up on the maps.")
        chart(
            "confusion",
            confusion_figure(scores.confusion, graph.class_names),
            f"Confusion matrix of the {PARTS[part].lower()} nodes at epoch {moment.epoch}",
            highlight_cell,
        )
    with right:
        st.caption("Precision: how often a prediction of the class is right. Recall: how much of the class is found.")
        numbered = all(map(is_number, graph.class_names))  # they then sort as numbers
        names = list(map(float, graph.class_names)) if numbered else shortened(graph.class_names, 28)
        table = {"class": names, "nodes": scores.confusion.sum(axis=1)}
        shares = {"precision": scores.precision, "recall": scores.recall, "F1": scores.f1}
        formats = {name: st.column_config.NumberColumn(format="%.2f") for name in shares}
        formats |= {"class": st.column_config.NumberColumn(format="plain", alignment="left")} if numbered else {}
        st.dataframe(table | shares, hide_index=True, column_config=formats, placeholder="–")

    wrong = nodes[activations.predictions[nodes] != graph.labels[nodes]]
    st.markdown("#### The worst errors" if len(wrong) else "#### No errors in this set")
    if len(wrong):
        _nodes("errors", graph, activations, wrong[np.argsort(-activations.confidence[wrong], kind="stable")[:50]])

    from . import downloads  # imports pandas, which the first screen does not need

    downloads.show(visitor, maps)


def _highlighted(visitor: Visitor, moment: Moment) -> None:
    """Nodes that were chosen by their predictions are listed with those very predictions."""
    if not (highlight := visitor.view.highlight):
        return
    heading, activations = f"{counted(len(highlight.rows), 'node')} {plain(highlight.title)}", moment.activations
    if highlight.epoch is None:
        heading += f", as predicted at epoch {moment.epoch}"
    elif highlight.epoch != moment.epoch:
        activations = moment.run.activations(highlight.epoch)
    st.markdown(f"#### {heading}")
    _nodes("highlighted", visitor.experiment.graph, activations, highlight.rows)


def _nodes(name: str, graph: Graph, activations: Activations, rows: np.ndarray) -> None:
    from ..exports import node_table

    node_list(name, graph, node_table(graph, activations, rows[:MAX_LISTED]), rows, inspect_node)


def node_list(
    name: str,
    graph: Graph,
    table: pd.DataFrame,
    rows: np.ndarray,
    pick: Callable[[int], None],
    *,
    own_columns: bool = True,
    verb: str = "inspect",
    chosen: int | None = None,
) -> None:
    """A table of the first of these rows, in which a click picks a node.

    The nodes' own columns are added, unless `own_columns` is false because it ends in them already.
    """
    table = beside(table, graph.columns, rows[: len(table)]) if own_columns else table.copy()
    if graph.columns.name:  # it is the first of them
        name_title = table.columns[-len(graph.columns.cells)]
        table.insert(1, name_title, table.pop(name_title))
    key, rows_listed = f"nodes-{name}", rows[: len(table)].tolist()

    def picked() -> None:
        if (event := st.session_state[key].get("event")) and event["row"] in rows_listed:
            pick(int(event["row"]))

    st.caption(
        f"Click a row to {verb} that node, or a heading to sort."
        + (f" The first {len(table):,} are listed." if len(table) < len(rows) else "")
    )
    columns = [  # the only numbers are shares; a node's own columns are text
        {
            "name": short(str(title).replace("_", " ") if title not in graph.columns.cells else str(title), 40),
            "values": values.fillna(0).tolist()
            if values.dtype.kind == "f"
            else [clipped(text, 120) for text in values],
        }
        for title, values in table.items()
    ]
    data = {
        "rows": rows_listed,
        "chosen": chosen,
        "columns": columns,
        "description": "Nodes. The arrow keys move, and Enter picks.",
    }
    mount("table", key=key, data=data, on_event_change=guarded(picked))
