"""The visitor whose page is being drawn."""

from __future__ import annotations

from urllib.parse import urlencode

import streamlit as st

from .server import internals, presence
from .state.arrival import Ticket, arrive
from .state.visitor import Visitor


def current() -> Visitor:
    visitor = st.session_state.get("visitor")
    if visitor is None or visitor.session not in ("", internals.session_id()):  # or a duplicate tab has taken over
        if not isinstance(seated := presence.seated(), Visitor):  # a click may have cut their arrival short
            ticket = Ticket.among(internals.offered_protocols()) or Ticket(urlencode(st.query_params.to_dict()))
            seated = arrive(Ticket("", visitor.key, moved=False) if visitor else ticket, internals.is_connected)
            presence.seat(seated)
        visitor = st.session_state["visitor"] = seated
    return visitor
