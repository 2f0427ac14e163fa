"""The labels that the out-of-fold predictions doubt most."""

from __future__ import annotations

import streamlit as st

from ...exports import to_csv
from ...state.visitor import Visitor
from ...text import plain
from .. import downloads
from . import labelling
from .quality import checked


def show(visitor: Visitor) -> None:
    st.markdown(
        "Each label is ranked by the chance that it got from networks that never saw it, with the graph and without. "
        "One at the top may be wrong, or its node may just be hard: read it before you change it."
    )
    labelling.changes(visitor)
    with st.container():
        check = checked(visitor)
    if check:
        with st.container():
            for note in check.notes:
                st.warning(plain(note))
        table = check.suspects_up_to(labelling.LISTED)
        labelling.show(visitor, "suspects", table.rename(columns={"label_probability": "its chance"}))
        label = f"All {len(check.rows):,}, ranked"
        with st.container(horizontal=True, vertical_alignment="center"):
            downloads.button(label, "suspects.csv", lambda: to_csv(check.suspects), "With their columns, as CSV.")
            st.caption(downloads.columns_held(check.graph, "It holds"), width="stretch")
