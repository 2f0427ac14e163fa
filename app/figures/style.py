"""The one palette, the one diverging scale, and the layout that every figure starts from."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

Figure = dict[str, Any]

# The browser swaps these two for the theme's text and background colours.
INK, PAPER = "#010203", "#fefdfc"
GREY, FAINT = "#8a8f98", "rgba(128,128,128,0.2)"

# Okabe and Ito's colour-blind-safe set, with a violet for its yellow, which a projector washes out.
COLOURS = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#CC79A7",
    "#56B4E9",
    "#D55E00",
    "#7B5CD6",
    "#8C6D31",
    "#A9B820",
    "#B2182B",
)
SYMBOLS = ("circle", "square", "diamond", "triangle-up", "cross", "triangle-down", "x", "star", "pentagon")
NEGATIVE, POSITIVE = "#3D8FE0", "#E8742A"
DIVERGING = [[0, "rgba(61,143,224,1)"], [0.5, "rgba(150,150,150,0.12)"], [1, "rgba(232,116,42,1)"]]
BEHIND_NUMBERS = [[0, "rgba(61,143,224,0.65)"], DIVERGING[1], [1, "rgba(232,116,42,0.65)"]]  # so that they can be read
SEQUENTIAL = [[0, "#482878"], [0.35, "#2F6C8E"], [0.7, "#35B779"], [1, "#D8C91B"]]
COUNTS = [[0, "rgba(150,150,150,0.08)"], [1, BEHIND_NUMBERS[0][1]]]


def colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)] if index >= 0 else GREY


def symbol(index: int) -> str:
    """The two cycles differ in length, so that 90 classes have 90 different marks."""
    return SYMBOLS[index % len(SYMBOLS)] if index >= 0 else "circle"


def axis(title: str = "", **options: Any) -> dict[str, Any]:
    base = {"gridcolor": FAINT, "zeroline": False, "automargin": True, "fixedrange": True}
    return base | ({"title": {"text": title, "standoff": 6, "font": {"size": 14}}} if title else {}) | options


def blank_axis(**options: Any) -> dict[str, Any]:
    return {"type": "linear", "showgrid": False, "zeroline": False, "showticklabels": False, "ticks": ""} | options


def named_axis(names: list[str], **options: Any) -> dict[str, Any]:
    """Ticks by position, so that names that repeat or look like numbers or dates stay as they are."""
    ticks = np.arange(0, len(names), math.ceil(len(names) / options.pop("most", 40)) or 1)
    return axis(
        showgrid=False,
        ticks="",
        ticklabelstandoff=4,
        tickvals=ticks,
        ticktext=[names[tick] for tick in ticks],
        **options,
    )


def heading(text: str, x: float = 0, y: float = 1, **options: Any) -> dict[str, Any]:
    place = {"xref": "paper", "yref": "paper", "xanchor": "left", "yanchor": "bottom", "x": x, "y": y}
    return {"text": text, "showarrow": False, "font": {"size": 16}} | place | options


def title(text: str, x: float = 0) -> dict[str, Any]:
    """The name tells the browser that a picture of this panel needs no other."""
    return heading(text, x, name="title")


def colour_bar(title: str = "", **options: Any) -> dict[str, Any]:
    return {
        "thickness": 10,
        "outlinewidth": 0,
        "xpad": 4,
        "title": {"text": title, "side": "right"},
    } | options


def magnitude(values: np.ndarray) -> float:
    """The end of a diverging scale that fits these values."""
    return float(np.abs(values[np.isfinite(values)]).max(initial=0)) or 1.0


def figure(traces: list[dict[str, Any]], height: int, **layout: Any) -> Figure:
    base = {
        "height": height,
        "font": {"color": INK, "size": 14},
        "paper_bgcolor": PAPER,
        "plot_bgcolor": PAPER,
        "margin": {"l": 4, "r": 4, "t": 28, "b": 4},
        "hovermode": "closest",
        "hoverlabel": {"bgcolor": PAPER, "font": {"color": INK, "size": 14}},
        "dragmode": False,
        "showlegend": False,
    }
    return {"data": traces, "layout": base | layout}


def enlarged(whole: Figure) -> Figure:
    """With type for the back row."""
    layout = whole["layout"]
    titles = [note | {"font": {"size": 18}} if note.get("name") == "title" else note for note in layout["annotations"]]
    return whole | {"layout": layout | {"font": layout["font"] | {"size": 17}, "annotations": titles}}


def legend_below(**options: Any) -> dict[str, Any]:
    place = {
        "orientation": "h",
        "x": 0.5,
        "xanchor": "center",
        "yref": "container",
        "y": 0,
        "yanchor": "bottom",
    }
    return {
        "showlegend": True,
        "legend": place | {"itemsizing": "constant", "itemdoubleclick": False, "bgcolor": "rgba(0,0,0,0)"} | options,
    }


def suffix(panel: int) -> str:
    """What Plotly appends to "x" and "xaxis" for a panel."""
    return str(panel + 1) if panel else ""


def on(panel: int) -> dict[str, str]:
    return {"xaxis": f"x{suffix(panel)}", "yaxis": f"y{suffix(panel)}"}


def level(y: float, panel: int, name: str) -> dict[str, Any]:
    """A dotted line across a panel, with its name at the right."""
    n = suffix(panel)
    place = {"xref": f"x{n} domain", "yref": f"y{n}", "x0": 0, "x1": 1, "y0": y, "y1": y}
    text = {
        "text": name,
        "textposition": "end",
        "yanchor": "top" if y > 0.15 else "bottom",
        "padding": 3,
        "font": {"size": 13},
    }
    return {"type": "line", "line": {"color": GREY, "width": 1.5, "dash": "dot"}, "label": text} | place


def panels(
    traces: list[dict[str, Any]],
    framed: list[tuple[str, Figure, Figure]],
    height: int,
    gap: float,
    **layout: Any,
) -> Figure:
    """Panels of (title, x axis, y axis) side by side, or one above another on a phone."""
    count, narrow_height = len(framed), min(height, 320)
    width, tall = (1 - gap * (count - 1)) / count, narrow_height * count + 70
    spacing = (34 if gap < 0.03 else 80) / tall
    share = (1 - spacing * (count - 1)) / count
    narrow: Figure = {"height": tall, "annotations": {}}
    titles = []
    for panel, (text, x, y) in enumerate(framed):
        left, top, n = panel * (width + gap), 1 - panel * (share + spacing), suffix(panel)
        layout[f"xaxis{n}"] = x | {"domain": [left, min(1, left + width)], "anchor": f"y{n}"}
        layout[f"yaxis{n}"] = y | {"anchor": f"x{n}"}
        titles.append(title(text, left))
        narrow |= {f"xaxis{n}": {"domain": [0, 1]}, f"yaxis{n}": {"domain": [max(0, top - share), top]}}
        narrow["annotations"][panel] = {"x": 0, "y": top, "font": {"size": 14}}
    layout["annotations"] = titles + layout.get("annotations", [])
    return figure(traces, height, **layout | {"meta": layout.get("meta", {}) | {"narrow": narrow, "panels": count}})
