"""What stands around every page: the sidebar, notices, and the address bar."""

from __future__ import annotations

from collections.abc import Callable

import streamlit as st

from gcn_core import InputError

from .. import link, presence
from ..chart import show_address
from ..session import current
from ..text import plain
from ..visitor import Visitor
from ..work.pool import POOL
from . import sidebar


@POOL.answering()
def around(title: str, show_page: Callable[[], None]) -> None:
    visitor = current()
    presence.arrive(visitor)
    visitor.keep()
    with st.sidebar:
        sidebar.show(visitor)
        show_address(title, link.parameters(visitor))
    with st.container():  # always there, so that a notice does not move the charts to new places in the tree
        _problems(visitor)
    try:
        show_page()
    except InputError as error:
        st.error(plain(str(error)))
    POOL.serve(visitor)
    presence.await_delivery()


def _problems(visitor: Visitor) -> None:
    if visitor.problems:
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            st.error("  \n".join(map(plain, visitor.problems)))
            st.button("Dismiss", on_click=visitor.problems.clear, help="Hide this message.")
