"""The visitor whose page is being drawn."""

from __future__ import annotations

import streamlit as st

from . import link
from .visitor import Visitor


def current() -> Visitor:
    visitor = st.session_state.get("visitor")
    if visitor is None:
        visitor = st.session_state["visitor"] = Visitor()
        link.follow(visitor, st.query_params.to_dict())
    return visitor
