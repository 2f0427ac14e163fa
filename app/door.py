"""Who may come in: this computer alone, or in a classroom, whoever has the join code."""

from __future__ import annotations

import ipaddress
import os
import secrets
import socket

from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

CODE_VARIABLE = "GCN_EXPLORER_JOIN_CODE"
COOKIE = "gcn_explorer_code"

_PAGE = """<!doctype html><meta name="viewport" content="width=device-width">
<meta name="color-scheme" content="light dark">
<title>GCN Explorer</title><body style="font: 20px system-ui; max-width: 26em; margin: 15vh auto; padding: 1em">
<h1>GCN Explorer</h1>{}"""
_FORM = """<form><p><label for="code">{}</label></p>
<input id="code" name="code" size="8" autofocus autocapitalize="none" autocomplete="off" style="font: inherit">
<button style="font: inherit">Join</button></form>"""
_LOCAL_ONLY = "<p>This server is for its own computer. To serve others, start it with <code>--classroom</code>.</p>"


def join_code() -> str:
    return os.environ.get(CODE_VARIABLE, "")


def new_code() -> str:
    return "".join(secrets.choice("abcdefghjkmnpqrstuvwxyz23456789") for _ in range(6))  # no look-alikes


def announce(address: str, port: int, base: str) -> None:
    import psutil

    hosts = [address]
    if address == "0.0.0.0":
        own = [a.address for card in psutil.net_if_addrs().values() for a in card if a.family == socket.AF_INET]
        hosts = [host for host in own if not ipaddress.ip_address(host).is_loopback] or own
    links = [f"    http://{f'[{host}]' if ':' in host else host}:{port}{base}?code={join_code()}" for host in hosts]
    print("\n  Give this address to the class:\n", *links, "", sep="\n", flush=True)


class Door:
    """Stands before every request and WebSocket, so that nobody outside gets a session or can upload."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or scope["path"].endswith("/_stcore/health"):
            return await self.app(scope, receive, send)
        caller, code = HTTPConnection(scope), join_code()
        typed = caller.query_params.get("code", "").strip().lower()
        if code:
            offered = (typed, caller.cookies.get(COOKIE, ""))
            welcome = any(secrets.compare_digest(text.encode(), code.encode()) for text in offered)
            refusal = _FORM.format("That is not the code. Try again." if typed else "Type your class's join code.")
        else:
            welcome, refusal = (
                bool(caller.client and ipaddress.ip_address(caller.client.host).is_loopback),
                _LOCAL_ONLY,
            )
        if not welcome:
            if scope["type"] == "websocket":
                return await send({"type": "websocket.close", "code": 1008})
            return await HTMLResponse(_PAGE.format(refusal), 403)(scope, receive, send)

        async def send_with_cookie(message: Message) -> None:
            if message["type"] == "http.response.start":
                cookie = f"{COOKIE}={code}; Path=/; HttpOnly; SameSite=Lax"
                message["headers"] = [*message.get("headers", []), (b"set-cookie", cookie.encode())]
            await send(message)

        return await self.app(scope, receive, send_with_cookie if code and typed else send)
