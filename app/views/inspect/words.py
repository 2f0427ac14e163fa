"""A node's own text and columns, and the nodes that lie nearest to it."""

from __future__ import annotations

import html
from collections.abc import Mapping

import numpy as np
import streamlit as st

from gcn_core import Run
from gcn_lab.importing import pieces_of, words_in
from gcn_lab.inspection import Explanation, nearest

from ...exports import node_table
from ...figures.style import magnitude
from ...state.visitor import Visitor
from ...teaching.sums import number
from ...text import class_title, clipped, short
from ...work.playback import Moment
from ..results import node_list

NEAREST = 10
LONGEST = 3000  # characters of one column


def shares_of_pieces(text: str, shares: Mapping[str, float]) -> list[tuple[str, float]]:
    """Each piece of the text with its word's share. Two characters that count as a pair have half of its share each."""
    pieces = pieces_of(text)
    found = [sum(shares.get(word, 0.0) for word in words_in(piece)) for piece in pieces]
    for at in range(len(pieces) - 1):
        if len(words := words_in(pieces[at] + pieces[at + 1])) == 3:
            found[at : at + 2] = [share + shares.get(words[2], 0.0) / 2 for share in found[at : at + 2]]
    return list(zip(pieces, found, strict=True))


def _tinted(run: Run, row: int, column: str, explanation: Explanation | None) -> str:
    own = explanation.own_features if explanation and run.config.inputs != "graph" else np.zeros(0)
    named = {run.task.feature_names[at]: float(own[at]) for at in np.flatnonzero(own)}
    shares = {name.removeprefix(f"{column}: "): share for name, share in named.items()}
    largest = magnitude(own)

    def marked(piece: str, share: float) -> str:
        colour = f"rgba({'232,116,42' if share > 0 else '61,143,224'},{0.6 * min(1, abs(share) / largest):.2f})"
        text = html.escape(piece)
        return f'<span style="background:{colour}" title="{number(share)}">{text}</span>' if share else text

    (text,) = run.graph.columns.values(column, [row])
    return "".join(marked(*each) for each in shares_of_pieces(clipped(text, LONGEST), shares))


def strip(run: Run, row: int, explanation: Explanation | None) -> None:
    """Two lines that scroll, so that the picture below stays where it is from node to node."""
    texts = " · ".join(filter(None, (_tinted(run, row, column, explanation) for column in run.graph.columns.texts)))
    key = ""
    if explanation and "<span" in texts:
        target = html.escape(short(class_title(explanation.target)))
        key = f" <small>Orange words speak for {target}, blue against.</small>"
    st.html(f'<p class="gcn-line gcn-text" tabindex="0">{texts}{key}</p>')


def show(visitor: Visitor, moment: Moment, row: int, explanation: Explanation | None) -> None:
    run, graph, found = moment.run, moment.run.graph, moment.activations
    layer, values = ("hidden", found.hidden) if found.hidden.shape[1] else ("output", found.logits)
    rows, distances = nearest(np.nan_to_num(values, posinf=0, neginf=0).astype(float), row, NEAREST)
    st.markdown(
        f"The {len(rows)} nodes nearest to it in the {layer} layer, which is what the map tries to keep together."
    )
    table = node_table(graph, found, rows).drop(columns=["split", "confidence"])
    table["distance"] = [f"{distance:.3f}" for distance in distances]
    table["linked"] = np.where(np.isin(rows, graph.neighbours(row)), "yes", "no")
    node_list("nearest", graph, table, rows, lambda row: setattr(visitor.view, "node", graph.node_ids[row]))
    entries = (
        f"<b>{html.escape(short(column, 60))}:</b> "
        + (
            _tinted(run, row, column, explanation)
            if column in graph.columns.texts
            else html.escape(clipped(text, LONGEST))
        )
        for column, (text,) in graph.columns.table([row]).items()
    )
    if lines := "".join(f'<p class="gcn-line">{entry}</p>' for entry in entries):
        st.markdown("#### What the data says of it")
        st.html(lines)
