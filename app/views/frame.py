"""What stands around every page: the sidebar, notices, and the address bar."""

from __future__ import annotations

from collections.abc import Callable

import streamlit as st

from gcn_core import InputError

from ..chart import show_address
from ..server import internals, presence
from ..session import current
from ..state import link
from ..text import plain
from ..work.pool import POOL
from . import notices, sidebar


def around(page: str, show_page: Callable[[], None]) -> None:
    with_sidebar = page != "lessons"  # a lesson has graphs of its own
    try:
        visitor = current()
    except InputError as error:
        st.error(plain(str(error)))
        st.button("Try again")
        return
    presence.seat(visitor)
    with POOL.answering(visitor, visitor.experiment.playback.large, current):  # reading the session lets a click in
        visitor.keep()
        visitor.view.begin_page(page)
        visitor.offers.begin_page()
        if with_sidebar:
            with st.sidebar:
                sidebar.show(visitor)
        # Both are always there and come first, so that nothing moves to a new place in the tree.
        address, top = st.container(key="unseen-tab"), st.container(key="notices")
        try:
            show_page()
            visitor.problems.extend(visitor.view.end_page(link.EXPERIMENT))
        except InputError as error:
            notices.failure([str(error)])
        with top:
            notices.show(visitor)
            if with_sidebar:
                notices.pinned_task(visitor)
        with address:
            show_address(visitor.key, link.parameters(visitor), visitor.described())
    POOL.serve(visitor)
    internals.await_delivery()
