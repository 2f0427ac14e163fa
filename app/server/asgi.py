"""The routes, what stands before them, and starting and stopping."""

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

from .. import hosting
from ..state import offers
from ..work.pool import POOL
from . import door, downloads, internals, page, presence
from .internals.clicks import OneClickAtATime
from .warm_up import WARM_UP

_base = f"/{st.get_option('server.baseUrlPath').strip('/')}".rstrip("/")
ROUTES = [Route(f"{_base}/{page.PLOTLY}", page.serve_plotly), Route(_base + offers.ROUTE, downloads.serve)]
MIDDLEWARE = [
    Middleware(door.Door, _base),
    Middleware(presence.UploadsWithinBudget),
    Middleware(page.WithScripts),
    Middleware(OneClickAtATime),
]


@asynccontextmanager
async def lifespan(app: st.App) -> AsyncIterator[None]:
    hosting.memory_budget()  # a mistake in it should stop the start, and not a visitor
    port = st.get_option("server.port")
    if hosting.is_shared():
        internals.listen_everywhere()
        hosting.announce(st.get_option("server.address"), port, f"{_base}/")
    elif not st.get_option("server.headless"):
        Thread(target=webbrowser.open, args=[f"http://localhost:{port}{_base}/"], daemon=True).start()
    sys.setswitchinterval(0.001)  # so that a click need not wait 5 ms for the GIL at every turn
    POOL.serve(WARM_UP)
    watch = asyncio.create_task(presence.keep_watch())
    yield
    watch.cancel()
    for name in ("gcn_lab.experiments.helpers", f"{__name__.partition('.')[0]}.work.subprocesses"):
        if processes := sys.modules.get(name):
            processes.stop()
