"""The Compare page: finished runs side by side, and sweeps."""

from __future__ import annotations

import streamlit as st

from ...session import current
from ...widgets import segments
from . import runs, sweeps


def show() -> None:
    with st.container(key="views"):
        view = segments("View", "compare", ("Your runs", "Sweep a setting"), label_visibility="collapsed")
    (runs if view == "Your runs" else sweeps).show(current())
