"""A graph of a few nodes, built by hand."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import streamlit as st

from gcn_lab.experiments import DRAWN
from gcn_lab.graphs import Drawing

from ...chart import chart
from ...figures.drawing import drawing_figure
from ...state.view import Control
from ...state.visitor import Visitor
from ...text import plain, read_number
from ...widgets import guarded, number_box, open_page

MAX_UNDONE = 100


def show(visitor: Visitor) -> None:
    if not (drawing := visitor.setup.drawing):
        st.markdown("Draw the few nodes of your slide, type their features and labels, and see every matrix.")
        begin = guarded(lambda: visitor.change({"graph": DRAWN, "hidden": 2}))
        st.button(
            "Start drawing",
            on_click=begin,
            type="primary",
            help="It replaces the graph on screen, with 2 hidden units.",
        )
        return
    names = [node.name for node in drawing.nodes]
    picked = names.index(name) if (name := visitor.view.unlinked("drawn node")) in names else None

    def redraw(new: Drawing) -> None:
        visitor.view.choose("drawn node", None)
        _change(visitor, new)

    def undo() -> None:
        if steps := _steps(visitor):
            visitor.change({"drawing": steps[-1][0]})
            visitor.view.choose("drawing steps", steps[:-1])

    def clicked(event: dict[str, Any]) -> None:
        value, rows = event["value"], range(len(names))
        if visitor.setup.drawing != drawing:  # the click was on an older picture
            return
        if isinstance(value, str):
            x, y = map(int, value.split())
            redraw(drawing.with_node((x, y)) if picked is None else drawing.changed(picked, place=(x, y)))
        elif isinstance(value, list):
            redraw(drawing.toggled(*value))
        elif value in rows and picked in (None, value):
            visitor.view.choose("drawn node", names[value] if picked is None else None)
        elif value in rows and picked is not None:
            redraw(drawing.toggled(picked, value))

    def see_matrices() -> None:
        visitor.view.choose("inspect view", "matrices")
        visitor.view.choose("stage", "Layer 1")
        open_page("inspect")

    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.button("Add a node", on_click=guarded(lambda: redraw(drawing.with_node())), help="Or click a dot.")
        remove = guarded(lambda: None if picked is None else redraw(drawing.without(picked)))
        st.button("Remove the node", on_click=remove, disabled=picked is None, help="Click a node first.")
        st.button("Undo", on_click=guarded(undo), disabled=not _steps(visitor), help="Take back the last change.")
        st.markdown("Features", width="content")
        number_box(
            "Features",
            Control("drawn features", 1, low=1, high=Drawing.MAX_FEATURES),
            len(drawing.features),
            lambda count: redraw(drawing.with_features(count)),
            width=122,
            label_visibility="collapsed",
        )
        help = "On Inspect, where you can type over the weights."
        st.button("See its matrices", on_click=see_matrices, type="primary", icon=":material/arrow_forward:", help=help)
    left, right = st.columns(2, gap="medium")
    with left:
        hint = "Click a dot to add a node, two nodes to join them, or an edge to cut it."
        if picked is not None:
            hint = f"Click another node to join {plain(names[picked])} to it, or a dot to move it there."
        st.caption(hint)
        chart("drawing", drawing_figure(drawing, picked), "Your drawing", clicked)
    with right:
        st.caption("Type over any cell, such as 2, -0.5 or 1/3. The features are used as typed, with no scaling.")
        _table(visitor, drawing)
        st.caption("The address of this page holds the whole drawing.")


def _steps(visitor: Visitor) -> list[tuple[str, str]]:
    """Each change as the drawing before and after it. There are none if a link has brought another drawing."""
    steps = visitor.view.unlinked("drawing steps") or []
    return steps if steps and steps[-1][1] == visitor.setup.drawn.drawing else []


def _change(visitor: Visitor, new: Drawing) -> None:
    steps = [*_steps(visitor)[-MAX_UNDONE:], (visitor.setup.drawn.drawing, new.text)]
    visitor.change({"drawing": new.text})
    visitor.view.choose("drawing steps", steps)


def _table(visitor: Visitor, drawing: Drawing) -> None:
    """The editor keeps its own changes, and the keyboard's place, until the drawing is changed some other way."""
    state = st.session_state
    base, result, serial = state.get("drawn table", (None, None, 0))
    if result != drawing or f"drawn-table--{serial}" not in state:
        base, serial = drawing, serial + 1
    state["drawn table"], key = (base, drawing, serial), f"drawn-table--{serial}"

    def typed() -> None:
        state["drawn table"] = base, None, serial  # if it is refused, the table goes back
        new = _with_cells(base, state[key]["edited_rows"])
        _change(visitor, new)
        state["drawn table"] = base, new, serial

    rows = [
        {"name": node.name, "label": node.label, "part": node.part}
        | {str(at): f"{value:.10g}" for at, value in enumerate(node.values)}
        for node in base.nodes
    ]
    columns: dict[str, Any] = {
        "name": st.column_config.TextColumn("node", required=True),
        "label": st.column_config.TextColumn("label"),
        "part": st.column_config.SelectboxColumn("set", options=Drawing.SETS, required=True),
    }
    # As text, because a column of numbers drops what it cannot read, such as 1/2, without a word.
    columns |= {str(at): st.column_config.TextColumn(name, alignment="right") for at, name in enumerate(base.features)}
    st.data_editor(rows, column_config=columns, hide_index=True, height="content", key=key, on_change=guarded(typed))


def _with_cells(drawing: Drawing, edited_rows: dict[int, dict[str, Any]]) -> Drawing:
    nodes = list(drawing.nodes)
    for row, cells in edited_rows.items():
        texts: dict[str, Any] = {name: (text or "").strip() for name, text in cells.items() if not name.isdigit()}
        typed = {int(name): read_number(text or "0", "A feature") for name, text in cells.items() if name.isdigit()}
        values = tuple(typed.get(at, value) for at, value in enumerate(nodes[row].values))
        nodes[row] = replace(nodes[row], values=values, **texts)
    return drawing.with_nodes(nodes)
