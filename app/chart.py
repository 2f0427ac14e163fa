"""The one chart component. Unlike st.plotly_chart it updates in place, so zoom and selection survive."""

from __future__ import annotations

import base64
import json
import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import streamlit as st

from .figures.style import Figure
from .widgets import UNLINKED, guarded


def mount(name: str, **options: Any) -> None:
    """One of the parts in browser/, which server/page.py has put in the page."""
    source = f"export default given => window.gcnParts.{name}(given)"
    # Registering the same definition again is cheap, and lets the component outlive a restarted runtime.
    st.components.v2.component(f"gcn_{name}", js=source, isolate_styles=False)(**options)


def _typed_array(array: np.ndarray) -> dict[str, str]:
    """Plotly's own binary encoding, which is far quicker to write and to read than a list."""
    kind = "f4" if array.dtype.kind == "f" else "i4"
    if kind == "i4" and array.min(initial=0) >= 0 and (largest := array.max(initial=0)) < 2**16:
        kind = "u1" if largest < 2**8 else "u2"
    encoded = {"dtype": kind, "bdata": base64.b64encode(np.ascontiguousarray(array, f"<{kind}").data).decode()}
    return encoded | ({"shape": ",".join(map(str, array.shape))} if array.ndim > 1 else {})


def _message(figure: Figure, cast: Figure | None = None, **options: object) -> bytes:
    def packed(value: np.ndarray) -> object:
        return _typed_array(value) if value.ndim else value.item()

    lines = (json.dumps(part, default=packed, separators=(",", ":")) for part in (options, figure, cast))
    return "\n".join(lines).encode()


def chart(
    name: str,
    figure: Figure,
    description: str,
    on_event: Callable[[dict[str, Any]], object] | None = None,
    *,
    updated: bool = False,
    cast: Figure | None = None,
) -> None:
    """`on_event` gets {"kind": "click" | "select" | "legend" | "type", ...}; browser/chart.js says what each holds.

    Say `updated` if `update` may follow, so that a later figure is drawn even where it equals this one. A figure of
    maps needs its `cast`.
    """
    key = f"chart-{name}"

    def handle() -> None:
        if on_event and (event := st.session_state[key].get("event")):
            guarded(on_event)(event)

    options = {"name": name, "description": description, "listens": bool(on_event)}
    mount(
        "chart",
        key=key,
        data=_message(figure, cast, **options, at=updated and time.monotonic()),
        on_event_change=handle,
    )


def update(name: str, figure: Figure) -> None:
    """From a fragment, give a new figure to a chart that stands outside it.

    In a fragment that reruns ten times a second, Streamlit now and then drops an element for one run. That
    would make a chart blink, but does this invisible messenger no harm.
    """
    mount("chart", key=f"unseen-{name}", data=_message(figure, name=name, update=True))


def text_box(name: str, label: str, text: str, write: Callable[[str], object], longest: int, lines: int = 1) -> None:
    """For a student's own words, which no link carries. Unlike Streamlit's, it keeps what is being typed."""
    key = f"{UNLINKED}{name}"

    def typed() -> None:
        if event := st.session_state[key].get("event"):
            write(str(event["text"])[:longest])

    data = {"name": name, "label": label, "text": text, "longest": longest, "lines": lines}
    mount("textBox", key=key, data=data, on_event_change=typed)


def show_address(key: str, parameters: Sequence[tuple[str, str]], held: str) -> None:
    """st.query_params would add an entry to the browser's history for each change, and so break Back."""

    def note_request() -> None:
        st.session_state["answered"] = st.session_state["unseen-address"].get("again")

    data = {"key": key, "parameters": parameters, "held": held, "answered": st.session_state.get("answered")}
    mount("address", key="unseen-address", data=data, on_again_change=note_request)
