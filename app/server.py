"""What the web server does besides Streamlit: plotly.js, the door, and starting and stopping."""

from __future__ import annotations

import asyncio
import sys
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from threading import Thread

import streamlit as st
from starlette.middleware import Middleware
from starlette.routing import Route

from . import door, plotly_js, presence
from .warm_up import WARM_UP
from .work.pool import POOL

_base = "/" + st.get_option("server.baseUrlPath").strip("/")
ROUTES = [Route(f"{_base.rstrip('/')}/{plotly_js.FILE}", plotly_js.serve)]
MIDDLEWARE = [Middleware(door.Door), Middleware(presence.Goodbyes), Middleware(plotly_js.InEveryPage)]


@asynccontextmanager
async def lifespan(app: st.App) -> AsyncIterator[None]:
    sys.setswitchinterval(0.001)  # so that a click need not wait 5 ms for the GIL at every turn
    POOL.serve(WARM_UP)
    watch = asyncio.create_task(presence.keep_watch())
    port = st.get_option("server.port")
    if door.join_code():
        door.announce(st.get_option("server.address"), port, _base)
    elif not st.get_option("server.headless"):
        Thread(target=webbrowser.open, args=[f"http://localhost:{port}{_base}"], daemon=True).start()
    yield
    watch.cancel()
    if processes := sys.modules.get("gcn_core.experiments.processes"):
        processes.stop()
