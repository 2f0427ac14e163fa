"""Telling a closed tab from a dropped connection. Either stops a visitor's work; only the first frees it at once."""

from __future__ import annotations

import asyncio
import gc
import secrets
import time
from concurrent.futures import CancelledError
from contextlib import suppress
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


@dataclass
class _Seat:
    guest: Guest
    connection: str
    last_activations: float
    said_goodbye: bool = False


_seats: dict[str, _Seat] = {}  # by session
_loop: asyncio.AbstractEventLoop | None = None


def arrive(guest: Guest) -> None:
    """Call from a page's script."""
    guest.away = False
    if (context := get_script_run_ctx()) and (connection := st.context.headers.get(HEADER)):
        _seats[context.session_id] = _Seat(guest, connection, time.monotonic())


def await_delivery() -> None:
    """Call at the end of a script, to wait until the server has taken over all that it drew.

    Otherwise a live update that arrives just then makes a busy Streamlit drop the rest of the page.
    """
    if _loop and _loop.is_running():
        with suppress(TimeoutError, CancelledError):
            asyncio.run_coroutine_threadsafe(asyncio.sleep(0), _loop).result(5)


async def keep_watch() -> None:
    """Streamlit forgets a session only when another takes its place, so this closes them. It needs the event loop."""
    global _loop
    _loop = asyncio.get_running_loop()
    while True:
        await asyncio.sleep(0.5)
        if gone := [session for session, seat in list(_seats.items()) if _has_gone(session, seat)]:
            for session in gone:
                del _seats[session]
                runtime.get_instance().close_session(session)
            gc.collect()  # a session is full of cycles


def _has_gone(session: str, seat: _Seat) -> bool:
    seat.guest.away = not runtime.get_instance().is_active_session(session)
    if not seat.guest.away:
        seat.last_activations, seat.said_goodbye = time.monotonic(), False
    return time.monotonic() - seat.last_activations > (
        2 if seat.said_goodbye else st.get_option("server.disconnectedSessionTTL")
    )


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
