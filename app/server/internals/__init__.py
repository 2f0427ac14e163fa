"""Every use of what Streamlit and Plotly do not promise to keep. Check this folder when upgrading either.

`tab.js` and `streamlit.css` rest on Streamlit's page, and `plotly.js` on Plotly's private layout.
"""

from __future__ import annotations

import asyncio
import os
import sys
from collections.abc import Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from importlib.resources import files
from pathlib import Path

import streamlit as st
from streamlit import config, runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx

FOLDER = Path(__file__).parent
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

_loop: asyncio.AbstractEventLoop | None = None


def run(script: Path, flags: Sequence[str]) -> None:
    from streamlit.web.cli import main

    main(["run", str(script), *flags])


def listen_everywhere() -> None:
    """Unless an address was asked for. Streamlit binds its port before it imports the app, so this starts it anew."""
    if os.name == "posix" and config.get_where_defined("server.address").endswith("config.toml"):
        os.closerange(3, 1024)
        settings = {"SERVER_ADDRESS": "0.0.0.0", "SERVER_HEADLESS": "true", "LOGGER_HIDE_WELCOME_MESSAGE": "true"}
        environment = os.environ | {f"STREAMLIT_{name}": value for name, value in settings.items()}
        os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], environment)


def first_parts() -> list[str]:
    """The addresses of those parts of Streamlit's page that it would fetch only when the first screen asks."""
    parts = (part.name for part in (files("streamlit") / "static" / "static" / "js").iterdir())
    return [f"./static/js/{part}" for part in parts if part.split(".")[0] in FIRST_ELEMENTS]


def plotly_source() -> bytes:
    return (files("plotly") / "package_data" / "plotly.min.js").read_bytes()


def session_id() -> str:
    """Of the page that this thread is drawing."""
    context = get_script_run_ctx(suppress_warning=True)
    return context.session_id if context else ""


def is_serving() -> bool:
    return _loop is not None


def is_connected(session: str) -> bool:
    return runtime.exists() and runtime.get_instance().is_active_session(session)


def close(session: str) -> None:
    """Streamlit forgets a session only when another takes its place. Call this on the event loop."""
    runtime.get_instance().close_session(session)


def uploading_session(method: str, path: str) -> str:
    """The session that this request brings a file to, if it does."""
    return path.partition("/_stcore/upload_file/")[2].partition("/")[0] if method == "PUT" else ""


def forget_uploads() -> None:
    """Streamlit would keep its own hold on this session's files until the session ends."""
    if context := get_script_run_ctx():
        context.uploaded_file_mgr.remove_session_files(context.session_id)


def offered_protocols() -> list[str]:
    """Those of this session's WebSocket. Streamlit passes over any that it does not know."""
    return [word.strip() for word in st.context.headers.get("sec-websocket-protocol", "").split(",")]


def note_event_loop() -> None:
    global _loop
    _loop = asyncio.get_running_loop()


def await_delivery() -> None:
    """Call at the end of a script, to wait until all that it drew has been sent.

    A live update that begins sooner makes Streamlit drop the unsent parts that are its own. The browser then finds a
    gap before the parts that follow them, and shows a blank page.
    """
    if _loop and _loop.is_running():
        with suppress(TimeoutError, CancelledError):
            asyncio.run_coroutine_threadsafe(_until_sent(session_id()), _loop).result(5)


async def _until_sent(session: str) -> None:
    sessions = runtime.get_instance()._session_mgr
    while (active := sessions.get_active_session_info(session)) and not active.session._browser_queue.is_empty():
        await asyncio.sleep(0.002)
