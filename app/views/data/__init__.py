"""The Data page: what the graph is like, and where another one comes from."""

from __future__ import annotations

import streamlit as st

from gcn_core import Synthetic

from ...session import current
from ...state import own_graphs
from ...state.saved import OwnGraph
from ...state.visitor import Visitor
from ...widgets import guarded, setting, views
from . import drawing, overview, upload

SIZES = (10, 30, 100, 300, 1000, 3000, 10_000, 30_000, 100_000, 200_000)


def show() -> None:
    visitor = current()
    view = views(
        "data", {"graph": "This graph", "load": "Load your own", "synthetic": "Make one up", "draw": "Draw one"}
    )
    if view in ("load", "draw"):
        (upload if view == "load" else drawing).show(visitor)
        return
    with st.container():
        (_split if view == "graph" else _synthetic)(visitor)
    overview.show(visitor)


def _split(visitor: Visitor) -> None:
    kind, split = visitor.setup.rule.split, visitor.experiment.graph.split
    names = {
        "given": (),
        "per_class": ("labels_per_class", "split_seed"),
        "same_sizes": ("split_seed",),
        "percent": ("train_percent", "val_percent", "split_seed"),
    }
    with st.container(horizontal=True, vertical_alignment="bottom"):
        for name in ("split", *names[kind]):
            setting(name, width=165 if name == "split" else 140)
        st.markdown(f"**{len(split.train):,}** train · **{len(split.val):,}** validate · **{len(split.test):,}** test")
        if own := visitor.saved.own(visitor.setup.source):
            _own_graph(visitor, own)


def _own_graph(visitor: Visitor, own: OwnGraph) -> None:
    def read_again() -> None:
        own_graphs.read_again(visitor)
        visitor.view.choose("data view", "load")

    if own.upload:
        help = "Its files are still here: choose another label, role, type or encoding, or leave a column out."
        st.button("Change how it was read", on_click=guarded(read_again), help=help)
    removable = {"This graph and its runs": [own.graph]}
    if len(related := visitor.saved.from_the_same_files(own)) > 1:
        removable[f"All {len(related)} graphs from these files, and their runs"] = related
    st.menu_button(
        "Remove",
        list(removable),
        key="remove-graph",
        on_click=guarded(lambda: visitor.remove_graphs(removable[st.session_state["remove-graph"]])),
        help="Take it off the server for good.",
    )


def _synthetic(visitor: Visitor) -> None:
    if not visitor.setup.is_synthetic:
        st.markdown(
            "A synthetic graph lets you turn what real data fixes: "
            "how often linked nodes agree, and how noisy their features are."
        )
        make = guarded(lambda: visitor.change({"graph": "synthetic"}))
        st.button("Make a synthetic graph", on_click=make, type="primary", help="It replaces the graph below.")
        return
    for column, name in zip(st.columns(6, gap="medium"), Synthetic.declared(), strict=True):
        with column:
            if name == "nodes":
                setting(name, options=SIZES)
            else:
                setting(name, slider=name != "graph_seed")
