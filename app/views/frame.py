"""What stands around every page: the sidebar, notices, and the address bar."""

from __future__ import annotations

from collections.abc import Callable

import streamlit as st

from gcn_core import InputError

from ..chart import show_address
from ..server import internals, presence
from ..session import current
from ..state import link
from ..state.visitor import Visitor
from ..text import plain
from ..work.pool import POOL
from . import sidebar


def around(show_page: Callable[[], None]) -> None:
    try:
        visitor = current()
    except InputError as error:
        st.error(plain(str(error)))
        st.button("Try again")
        return
    presence.seat(visitor)
    with POOL.answering(visitor, visitor.experiment.playback.large, current):  # reading the session lets a click in
        visitor.keep()
        visitor.linked = {}
        with st.sidebar:
            sidebar.show(visitor)
        # Both are always there and come first, so that nothing moves to a new place in the tree.
        address, notices = st.container(key="unseen-tab"), st.container()
        try:
            show_page()
            link.report_unanswered(visitor)
        except InputError as error:
            st.error(plain(str(error)))
        with notices:
            _notices(visitor)
        with address:
            show_address(visitor.key, link.parameters(visitor), visitor.described())
    visitor.offers.withdraw_stale()
    POOL.serve(visitor)
    internals.await_delivery()


def _notices(visitor: Visitor) -> None:
    for name, alert, lines in (("losses", st.warning, visitor.losses), ("problems", st.error, visitor.problems)):
        if lines:
            with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                alert("  \n".join(map(plain, dict.fromkeys(lines))))
                st.button("Dismiss", f"dismiss-{name}", "Hide this message.", lines.clear)
