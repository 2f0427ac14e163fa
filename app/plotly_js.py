"""plotly.js comes from the plotly package, so that the page asks nothing of the internet."""

from __future__ import annotations

import gzip
from functools import cache
from importlib.metadata import version
from importlib.resources import files

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from . import door

FILE = f"plotly-{version('plotly')}.min.js"
FIRST_ELEMENTS = (
    "BidiComponent",
    "Button",
    "ButtonGroup",
    "Html",
    "NumberInput",
    "PageLink",
    "Progress",
    "Selectbox",
    "Slider",
)


@cache
def _tags() -> bytes:
    """The script, and hints for those parts of Streamlit that it would fetch only when the first page asks."""
    parts = (part.name for part in (files("streamlit") / "static" / "static" / "js").iterdir())
    hints = (
        f'<link rel="modulepreload" href="./static/js/{part}">'
        for part in parts
        if part.split(".")[0] in FIRST_ELEMENTS
    )
    return "".join([f'<script async id="gcn-plotly" src="./{FILE}"></script>', *hints]).encode()


@cache
def _source(zipped: bool) -> bytes:
    source = (files("plotly") / "package_data" / "plotly.min.js").read_bytes()
    return gzip.compress(source, 5) if zipped else source


def serve(request: Request) -> Response:
    zipped = bool(door.join_code()) and "gzip" in request.headers.get("accept-encoding", "")  # for classroom Wi-Fi
    headers = {
        "Cache-Control": "max-age=31536000, immutable",
        "Content-Encoding": "gzip" if zipped else "identity",
    }
    return Response(_source(zipped), media_type="text/javascript", headers=headers)


class InEveryPage:
    """Adds the script to Streamlit's page. It takes a second to start, which then passes while the server warms up."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or "text/html" not in Headers(scope=scope).get("accept", ""):
            return await self.app(scope, receive, send)
        for name in (
            "accept-encoding",
            "if-none-match",
            "if-modified-since",
        ):  # the page must come whole and plain
            del MutableHeaders(scope=scope)[name]
        is_page = False

        async def send_with_script(message: Message) -> None:
            nonlocal is_page
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                if is_page := headers.get("content-type", "").startswith("text/html"):
                    del headers["content-length"], headers["etag"], headers["last-modified"]
            elif is_page and "body" in message:
                message["body"] = message["body"].replace(b"</head>", _tags() + b"</head>")
            await send(message)

        return await self.app(scope, receive, send_with_script)
