"""The scripts in every page. plotly.js comes from the plotly package, so that the page asks nothing of the internet."""

from __future__ import annotations

import gzip
from functools import cache
from importlib.metadata import version
from pathlib import Path

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from .. import hosting
from . import internals

BROWSER = Path(__file__).parent.parent / "browser"  # its scripts share one scope
PLOTLY = f"plotly-{version('plotly')}.min.js"


@cache
def _tags() -> bytes:
    parts = "".join(path.read_text("utf-8") for path in (internals.FOLDER / "plotly.js", *sorted(BROWSER.glob("*.js"))))
    parts += "\nwindow.gcnParts = { address, chart, code, table, textBox }"
    parts = f"(() => {{\n{parts}\n}})()\n//# sourceURL=gcn_parts"
    tab = f"<script>{(internals.FOLDER / 'tab.js').read_text('utf-8')}</script><script>{parts}</script>"
    hints = (f'<link rel="modulepreload" href="{part}">' for part in internals.first_parts())
    return "".join([tab, f'<script async id="gcn-plotly" src="./{PLOTLY}"></script>', *hints]).encode()


@cache
def _source(zipped: bool) -> bytes:
    return gzip.compress(internals.plotly_source(), 5) if zipped else internals.plotly_source()


def serve_plotly(request: Request) -> Response:
    zipped = hosting.is_shared() and "gzip" in request.headers.get("accept-encoding", "")  # for classroom Wi-Fi
    headers = {
        "Cache-Control": "max-age=31536000, immutable",
        "Content-Encoding": "gzip" if zipped else "identity",
    }
    return Response(_source(zipped), media_type="text/javascript", headers=headers)


class WithScripts:
    """Adds them to Streamlit's page. Plotly takes a second to start, which then passes while the server warms up."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or "text/html" not in Headers(scope=scope).get("accept", ""):
            return await self.app(scope, receive, send)
        for name in ("accept-encoding", "if-none-match", "if-modified-since"):  # the page must come whole and plain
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
