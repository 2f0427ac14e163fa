"""The one chart component. Unlike st.plotly_chart it updates in place, so zoom and selection survive."""

from __future__ import annotations

import base64
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import streamlit as st

from .figures.style import Figure
from .server import PLOTLY_FILE
from .widgets import guarded

BROWSER = Path(__file__).parent / "browser"
_SOURCES = {name: (BROWSER / f"{name}.js").read_text("utf-8") for name in ("chart", "address")}


def _mount(name: str, **options: Any) -> None:
    # Registering the same definition again is cheap, and lets the component outlive a restarted runtime.
    st.components.v2.component(f"gcn_{name}", js=_SOURCES[name], isolate_styles=False)(**options)


def _typed_array(array: np.ndarray) -> dict[str, str]:
    """Plotly's own binary encoding, which is far quicker to write and to read than a list."""
    packed = np.ascontiguousarray(array, "<f4" if array.dtype.kind == "f" else "<i4")
    encoded = {"dtype": packed.dtype.str[1:], "bdata": base64.b64encode(packed.data).decode()}
    return encoded | ({"shape": ",".join(map(str, array.shape))} if array.ndim > 1 else {})


def chart(
    name: str, figure: Figure, description: str, on_event: Callable[[dict[str, Any]], object] | None = None
) -> None:
    """`on_event` gets {"kind": "click" | "select" | "legend", ...}; browser/chart.js says what each holds."""
    key = f"chart-{name}"
    payload = figure | {
        "name": name,
        "description": description,
        "plotly": PLOTLY_FILE,
        "listens": bool(on_event),
    }

    def handle() -> None:
        if on_event and (event := st.session_state[key].get("event")):
            guarded(on_event)(event)
            st.rerun()

    data = json.dumps(
        payload, default=lambda v: _typed_array(v) if v.ndim else v.item(), separators=(",", ":")
    )
    _mount("chart", key=key, data=data.encode(), on_event_change=handle)


def show_address(page: str, parameters: dict[str, str]) -> None:
    """st.query_params would add an entry to the browser's history for each change, and so break Back."""
    _mount(
        "address", key="address", data={"page": page, "parameters": parameters}
    )  # a new page starts with none
