"""Telling a closed tab from a dropped connection. Either stops a visitor's work; only the first frees it at once."""

from __future__ import annotations

import secrets
import time
from dataclasses import dataclass
from typing import Protocol

import streamlit as st
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from streamlit import runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx

HEADER = "x-gcn-explorer-connection"
GOODBYE_CODES = (1000, 1001)  # what a WebSocket sends when it is closed on purpose


class Guest(Protocol):
    away: bool

    def leave(self) -> None: ...


@dataclass
class _Seat:
    guest: Guest
    connection: str
    last_seen: float
    said_goodbye: bool = False


_seats: dict[str, _Seat] = {}  # by session


def arrive(guest: Guest) -> None:
    """Call from a page's script."""
    guest.away = False
    if (context := get_script_run_ctx()) and (connection := st.context.headers.get(HEADER)):
        _seats[context.session_id] = _Seat(guest, connection, time.monotonic())


def keep_watch() -> None:
    while True:
        time.sleep(0.5)
        _look_round()


def _look_round() -> None:
    now = time.monotonic()
    for session, seat in list(_seats.items()):
        seat.guest.away = not runtime.get_instance().is_active_session(session)
        if not seat.guest.away:
            seat.last_seen, seat.said_goodbye = now, False
        elif now - seat.last_seen > (
            2 if seat.said_goodbye else st.get_option("server.disconnectedSessionTTL")
        ):
            _seats.pop(session).guest.leave()


class Goodbyes:
    """Names each WebSocket in a header that its session can read, and notes how it closes."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "websocket":
            return await self.app(scope, receive, send)
        connection = secrets.token_hex(8)
        scope["headers"] = [
            *(h for h in scope["headers"] if h[0] != HEADER.encode()),
            (HEADER.encode(), connection.encode()),
        ]

        async def listen() -> Message:
            message = await receive()
            if message["type"] == "websocket.disconnect" and message.get("code") in GOODBYE_CODES:
                closed.append(True)
            return message

        closed: list[bool] = []
        try:
            return await self.app(scope, listen, send)
        finally:  # by now Streamlit has marked the session as inactive
            for seat in list(_seats.values()):
                if closed and seat.connection == connection:
                    seat.said_goodbye = True
