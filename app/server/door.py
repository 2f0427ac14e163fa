"""Who may come in: this computer alone, whoever has the join code, or anyone."""

from __future__ import annotations

import html
import ipaddress
import re
import secrets
from urllib.parse import quote

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from .. import hosting

COOKIE = "gcn_explorer_code"
LOCAL = re.compile(r"(https?://)?(localhost|127\.0\.0\.1|\[::1\])(:\d+)?", re.IGNORECASE)
# In another site's frame there are no cookies, so these go without the code. Each is either the same for everyone,
# or has a secret in its address that only a visitor who is already inside can know.
INSIDE = r"(/[a-z]+)?/(_stcore/host-config$|_stcore/upload_file/|static/|media/|plotly-[\w.]+js$|favicon\.png$)"

_PAGE = """<!doctype html><html lang="en"><meta name="viewport" content="width=device-width">
<meta name="color-scheme" content="light dark">
<title>GCN Explorer</title><body style="font: 20px system-ui; max-width: 26em; margin: 15vh auto; padding: 1em">
<h1>GCN Explorer</h1>{}"""
_FORM = """<form><p><label for="code">{}</label></p>
<input id="code" name="code" size="8" autofocus autocapitalize="none" autocomplete="off" style="font: inherit">{}
<button style="font: inherit">Join</button></form>"""
_LOCAL_ONLY = """<p>This server answers only its own computer, as <code>localhost</code>.</p>
<p>To reach it from elsewhere, or through a proxy, a container or JupyterHub, start it with <code>--classroom</code>.
For a demo that anyone may open, set <code>GCN_EXPLORER_PUBLIC=1</code>.</p>"""


class Door:
    """Stands before every request and WebSocket, so that nobody outside gets a session."""

    def __init__(self, app: ASGIApp, base: str = "") -> None:
        self.app = app
        self._inside = re.compile(re.escape(base) + INSIDE)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or (scope["type"] == "http" and scope["path"].endswith("/_stcore/health")):
            return await self.app(scope, receive, send)
        caller, code = HTTPConnection(scope), hosting.join_code()
        if refusal := self._refusal(caller):
            if scope["type"] == "websocket":
                return await send({"type": "websocket.close", "code": 1008})
            return await HTMLResponse(_PAGE.format(refusal), 403)(scope, receive, send)
        if scope["type"] == "websocket":  # it is settled, and Streamlit's own check would turn away a proxy's names
            headers = MutableHeaders(scope=scope)
            del headers["origin"]
            headers["host"] = "localhost"

        async def send_with_cookie(message: Message) -> None:
            if message["type"] == "http.response.start":
                cookie = f"{COOKIE}={quote(code)}; HttpOnly; SameSite=Lax"  # with no Path, it keeps to the app's folder
                MutableHeaders(scope=message).append("set-cookie", cookie)
            await send(message)

        typed = hosting.as_code(caller.query_params.get("code", ""))
        return await self.app(scope, receive, send_with_cookie if code and _same(typed, code) else send)

    def _refusal(self, caller: HTTPConnection) -> str:
        if not hosting.is_shared():
            return "" if _is_local(caller) else _LOCAL_ONLY
        code, typed = hosting.join_code(), hosting.as_code(caller.query_params.get("code", ""))
        if not code or _same(typed, code) or _same(caller.cookies.get(COOKIE, ""), quote(code)):
            return ""
        if caller.scope["type"] == "http" and self._inside.match(caller.scope["path"]):
            return ""
        link = "".join(
            f'<input type="hidden" name="{html.escape(name)}" value="{html.escape(value)}">'
            for name, value in caller.query_params.multi_items()
            if name != "code"
        )
        return _FORM.format("That is not the code. Try again." if typed else "Type your class's join code.", link)


def _same(offered: str, code: str) -> bool:
    return secrets.compare_digest(offered.encode(), code.encode())


def _is_local(caller: HTTPConnection) -> bool:
    """The names matter too: otherwise any site open in this computer's browser could come in."""
    try:
        from_here = ipaddress.ip_address(caller.client.host if caller.client else "").is_loopback
    except ValueError:  # a proxy may forward anything as the address
        return False
    return from_here and all(LOCAL.fullmatch(caller.headers.get(name, "localhost")) for name in ("host", "origin"))
