"""The controls of the guided walk."""

from __future__ import annotations

import streamlit as st

from gcn_lab.inspection import Trace

from ...state.view import Control
from ...state.visitor import Visitor
from ...teaching.explanation import Line
from ...teaching.walk import stops


def show(visitor: Visitor, trace: Trace, lines: list[Line]) -> Line | None:
    """Returns the line that the walk has reached."""
    if not trace.training:
        st.info("The walk follows the pass that made an update, and epoch 0 has had none. Train, or move the slider.")
        return None
    graph, route = visitor.experiment.graph, stops(lines)
    stop = Control("stop", 1, low=1, high=len(route))
    place = visitor.view.value(stop) - 1

    def move(by: int) -> None:
        visitor.view.choose(stop.name, (visitor.view.value(stop) - 1 + by) % len(route) + 1)

    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.button("Back", on_click=move, args=(-1,), disabled=place == 0, help="The step before.")
        last = place == len(route) - 1
        st.button("Again" if last else "Next", "walk-on", "The next step.", move, (1,), type="primary", width=70)
        st.markdown(f"**{place + 1} of {len(route)}. {route[place].title}.** {route[place].question}", width="stretch")
        if trace.node not in graph.split.train:
            st.button(
                "Go to a training node",
                on_click=setattr,
                args=(visitor.view, "node", graph.node_ids[graph.split.train[0]]),
                help="Only those have a part in the loss.",
            )
    return route[place].line
