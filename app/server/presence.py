"""Which visitor is behind each connection. One whose connection has gone is away: their work waits for them."""

from __future__ import annotations

import asyncio
import gc
import time
from contextlib import suppress
from dataclasses import dataclass

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gcn_core import InputError

from ..state.registry import REGISTRY, Guest
from . import internals

GRACE = 10.0  # seconds in which a dropped connection can still take up its Streamlit session


@dataclass
class _Seat:
    guest: Guest
    seen: float
    incoming: int = 0  # bytes that Streamlit has taken in, and no page has yet


_seats: dict[str, _Seat] = {}  # by session


def seated() -> Guest | None:
    """The visitor of the page that this thread is drawing, unless a duplicate tab has taken over."""
    seat = _seats.get(session := internals.session_id())
    return seat.guest if seat and seat.guest.session == session else None


def seat(guest: Guest) -> None:
    """Call from a page's script, even if its connection has just gone: only a seat can show that a visitor is away."""
    guest.session, guest.away = internals.session_id(), False
    REGISTRY.admit(guest)
    if internals.is_serving():
        _seats.setdefault(guest.session, _Seat(guest, time.monotonic())).guest = guest


def take_uploads() -> None:
    """Call when a page has taken over the files that came in."""
    internals.forget_uploads()
    if seat := _seats.get(internals.session_id()):
        seat.guest.reserved.pop(_Seat, None)
        seat.incoming = 0


async def keep_watch() -> None:
    internals.note_event_loop()
    while True:
        await asyncio.sleep(0.5)
        closed = [session for session, seat in list(_seats.items()) if _has_gone(session, seat)]
        for session in closed:
            seat = _seats.pop(session)
            internals.close(session)
            if seat.incoming:
                seat.guest.reserved.pop(_Seat, None)
            with suppress(InputError):  # there may be no memory to do it in
                await asyncio.to_thread(seat.guest.pack_away)
        if REGISTRY.forget_the_long_gone() or closed:
            gc.collect()  # a session is full of cycles


def _has_gone(session: str, seat: _Seat) -> bool:
    if connected := internals.is_connected(session):
        seat.seen = time.monotonic()
    if seat.guest.session == session:  # otherwise they have come back on another
        seat.guest.away, seat.guest.seen = not connected, seat.seen
    return time.monotonic() - seat.seen > GRACE


class UploadsWithinBudget:
    """Streamlit takes in a whole file before any page sees it, so room is found for it here."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        seat = scope["type"] == "http" and _seats.get(internals.uploading_session(scope["method"], scope["path"]))
        if not seat:
            return await self.app(scope, receive, send)
        size = Headers(scope=scope).get("content-length", "")
        try:
            if not size.isdecimal():
                raise InputError("An upload must state its size.")
            REGISTRY.reserve(seat.guest, _Seat, seat.incoming + int(size), "This upload")
        except InputError as error:
            seat.guest.problems.append(str(error))
            return await PlainTextResponse(str(error), 413)(scope, receive, send)
        seat.incoming += int(size)
        arrived = False

        async def watch(message: Message) -> None:
            nonlocal arrived
            arrived |= message.get("status", 400) < 300
            await send(message)

        try:
            await self.app(scope, receive, watch)
        finally:
            if not arrived:
                seat.guest.reserved[_Seat] = seat.incoming = max(seat.incoming - int(size), 0)
