"""What stands around every page: the sidebar, notices, and the address bar."""

from __future__ import annotations

from collections.abc import Callable

import streamlit as st

from gcn_core.errors import InputError
from gcn_core.experiments.setup import SETTINGS

from .. import presence
from ..chart import show_address
from ..text import plain
from ..visitor import Visitor, current
from ..work.pool import POOL
from . import sidebar


def around(title: str, show_page: Callable[[], None]) -> None:
    visitor = current()
    presence.arrive(visitor)
    visitor.keep()
    with st.sidebar:
        sidebar.show(visitor)
        show_address(title, visitor.link())
    with st.container():  # always there, so that a notice does not move the charts to new places in the tree
        _notices(visitor, about_run=title in ("Train", "Inspect"))
    try:
        show_page()
    except InputError as error:
        st.error(plain(str(error)))
    POOL.serve(visitor)


def _notices(visitor: Visitor, about_run: bool) -> None:
    if visitor.problems:
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            st.error("  \n".join(map(plain, visitor.problems)))
            st.button("Dismiss", on_click=visitor.problems.clear, help="Hide this message.")
    if POOL.crowded and any(job.busy for job in visitor.jobs()):
        st.caption(
            f"The server is busy, so you are waiting your turn: {POOL.active} visitors share it just now."
        )
    if not about_run:
        return
    experiment = visitor.experiment
    for error in {job.error for job in experiment.jobs()} - {""}:
        st.error(plain(error))
    if visitor.mismatch:
        shown = experiment.setup.config.values()
        differences = ", ".join(f"{SETTINGS[name].label.lower()} {shown[name]}" for name in visitor.mismatch)
        st.warning(
            f"The settings no longer match the run on screen, which has {differences}. Train starts a new run."
        )
    elif note := experiment.playback.run.note:
        (st.error if experiment.playback.run.diverged else st.info)(note)
