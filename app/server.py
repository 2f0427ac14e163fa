"""What the web server does besides Streamlit: plotly.js, the door, and starting and stopping."""

from __future__ import annotations

import gzip
import sys
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache
from importlib.metadata import version
from importlib.resources import files
from threading import Thread

import streamlit as st
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from . import door, presence, warm_up

PLOTLY_FILE = f"plotly-{version('plotly')}.min.js"


@cache
def _plotly_js(zipped: bool) -> bytes:
    source = (files("plotly") / "package_data" / "plotly.min.js").read_bytes()
    return gzip.compress(source, 5) if zipped else source


def _serve_plotly(request: Request) -> Response:
    """The copy in the plotly package, so that nothing comes from the internet. It is zipped for classroom Wi-Fi."""
    zipped = bool(door.join_code()) and "gzip" in request.headers.get("accept-encoding", "")
    headers = {
        "Cache-Control": "max-age=31536000, immutable",
        "Content-Encoding": "gzip" if zipped else "identity",
    }
    return Response(_plotly_js(zipped), media_type="text/javascript", headers=headers)


_base = "/" + st.get_option("server.baseUrlPath").strip("/")
ROUTES = [Route(f"{_base.rstrip('/')}/{PLOTLY_FILE}", _serve_plotly)]
MIDDLEWARE = [Middleware(door.Door), Middleware(presence.Goodbyes)]


@asynccontextmanager
async def lifespan(app: st.App) -> AsyncIterator[None]:
    warm_up.start()
    Thread(target=presence.keep_watch, name="presence", daemon=True).start()
    port = st.get_option("server.port")
    if door.join_code():
        door.announce(st.get_option("server.address"), port, _base)
    elif not st.get_option("server.headless"):
        Thread(target=webbrowser.open, args=[f"http://localhost:{port}{_base}"], daemon=True).start()
    yield
    if processes := sys.modules.get("gcn_core.experiments.processes"):
        processes.stop()
