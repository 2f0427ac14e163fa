"""Each click acts once. Left to itself, Streamlit repeats some and loses others.

A live update that the browser sends just after a click carries that click too, and then the click's own message
follows. And of two clicks on one button that wait for the script together, Streamlit keeps one.
"""

from __future__ import annotations

import asyncio
import secrets
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import streamlit as st
from google.protobuf.message import DecodeError
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ClientState_pb2 import ClientState

HEADER = "x-gcn-connection"
LONGEST_WAIT = 2.0  # seconds. After that, a second click may interrupt what the first is doing.

_release: dict[str, Callable[[], object]] = {}  # by connection: lets its next click through


def note_click_handled() -> None:
    """Call at the start of a page, by when its callbacks have run."""
    if release := _release.get(st.context.headers.get(HEADER, "")):
        release()


def _request_in(message: Message) -> ClientState | None:
    """For the script to run, if that is what the browser asks."""
    with suppress(DecodeError):  # Streamlit reports it
        parsed = BackMsg.FromString(message.get("bytes") or b"")
        if parsed.HasField("rerun_script"):
            return parsed.rerun_script
    return None


def _has_click(request: ClientState) -> bool:
    return any((state.WhichOneof("value") or "").endswith("trigger_value") for state in request.widget_states.widgets)


class _Connection:
    def __init__(self, receive: Receive, send: Send) -> None:
        self._receive, self._send = receive, send
        self.click_handled = asyncio.Event()
        self.click_handled.set()
        self._is_closed = False

    async def receive(self) -> Message:
        message = await self._receive()
        request = _request_in(message)
        while request and request.is_auto_rerun and _has_click(request):
            message = await self._receive()
            request = _request_in(message)
        if request and not request.is_auto_rerun:
            await self._wait_for_turn(request)
        # Streamlit takes a message that it gets after its own sending has failed for a fault.
        return {"type": "websocket.disconnect", "code": 1006} if self._is_closed else message

    async def _wait_for_turn(self, request: ClientState) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self.click_handled.wait(), LONGEST_WAIT)
        self.click_handled.set()
        if _has_click(request) and not request.fragment_id:
            self.click_handled.clear()

    async def send(self, message: Message) -> None:
        try:
            await self._send(message)
        except OSError:
            self._is_closed = True
            raise


class OneClickAtATime:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "websocket":
            return await self.app(scope, receive, send)
        name, connection = secrets.token_hex(8), _Connection(receive, send)
        MutableHeaders(scope=scope)[HEADER] = name
        _release[name] = partial(asyncio.get_running_loop().call_soon_threadsafe, connection.click_handled.set)
        try:
            await self.app(scope, connection.receive, connection.send)
        finally:
            del _release[name]
