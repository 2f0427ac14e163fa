"""Numbers as coloured cells: the confusion matrix, and whole matrices."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..text import label, shortened
from . import style
from .style import Figure


def _cells(values: np.ndarray, limit: float, **options: Any) -> dict[str, Any]:
    gap = 1 if max(values.shape) <= 64 else 0
    scale = {"colorscale": style.DIVERGING, "zmin": -limit, "zmax": limit}
    return {"type": "heatmap", "z": values.astype(float), "xgap": gap, "ygap": gap} | scale | options


def matrix_figure(
    values: np.ndarray,
    rows: Sequence[str],
    columns: Sequence[str],
    *,
    title: str = "",
    boxed: Sequence[tuple[int, int]] = (),
    room: int = 16,
    row_height: int = 26,
) -> Figure:
    """Signed values. They are written in the cells if there are no more than `room` columns."""
    cells = _cells(values, style.magnitude(values), colorbar=style.colour_bar(), hoverinfo="z", zhoverformat=".4~g")
    written = len(columns) <= room and len(rows) <= 40
    if written:
        digits = 3 if len(columns) > 4 else 4
        cells |= {
            "text": [[_compact(value, digits) for value in row] for row in values.tolist()],
            "texttemplate": "%{text}",
            "z": np.nan_to_num(values.astype(float)),
            "hoverinfo": "text" if np.isnan(values).any() else "z",
            "showscale": False,
            "colorscale": style.BEHIND_NUMBERS,
            "textfont": {"color": style.INK, "size": row_height // 2},
        }
    names = [label(name.removeprefix("unit ")) for name in shortened(columns)]
    slanted = max(map(len, names)) * min(len(names), 32) > 7 * room
    height = len(rows) * (row_height if len(rows) <= 13 else 15)
    if not written:  # cells without numbers can be squeezed
        height = min(height, 26 * 13)
    layout: dict[str, Any] = {
        "xaxis": style.named_axis(names, most=2 * room, tickangle=-30 if slanted else 0),
        "yaxis": style.named_axis(list(map(label, shortened(rows))), most=height // 15 + 1, autorange="reversed"),
        "annotations": [style.title(f"<b>{title}</b>")] if title else [],
        "margin": {"l": 4, "r": 4, "t": 28 if title else 22, "b": 4},
    }
    layout["shapes"] = [
        {"type": "rect", "line": {"color": style.INK, "width": 2.5 if len(boxed) == 1 else 1.2}}
        | {"x0": column - 0.5, "x1": column + 0.5, "y0": row - 0.5, "y1": row + 0.5}
        for row, column in boxed
    ]
    return style.figure([cells], max(height, 60) + 56 + 64 * slanted, **layout)


def _compact(value: float, digits: int) -> str:
    if np.isnan(value):
        return "?"
    if value == 0:
        return "0"
    if abs(value) < 10**-digits:
        return f"{value:.0e}".replace("e-0", "e-").replace("-", "−")
    if abs(value) >= 1e7:
        return f"{value:.3g}".replace("-", "−")
    is_round = np.isclose(value, round(value, digits), rtol=2e-7, atol=0)  # as on a slide, so it keeps all its digits
    whole_digits = len(str(int(abs(value))))
    decimals = digits if is_round else max(digits + 1 - whole_digits, 0)
    return np.format_float_positional(value, decimals, trim="-").replace("-", "−")


def confusion_figure(confusion: np.ndarray, classes: Sequence[str]) -> Figure:
    names = list(map(label, shortened(classes)))
    cells = {
        "type": "heatmap",
        "z": confusion,
        "colorscale": style.COUNTS,
        "zmin": 0,
        "zmax": style.magnitude(confusion),
    }
    cells |= {"colorbar": style.colour_bar("nodes"), "hovertemplate": "%{z} nodes<extra></extra>"}
    if len(names) <= 15:
        cells |= {"texttemplate": "%{z}", "textfont": {"color": style.INK}, "showscale": False, "xgap": 1, "ygap": 1}
    x = style.named_axis(names, title="predicted", most=15, tickangle=-30 if max(map(len, names)) > 4 else 0)
    return style.figure(
        [cells],
        380,
        meta={"narrow": {"xaxis": {"tickangle": -90}}},
        xaxis=x,
        yaxis=style.named_axis(names, title="true", most=15, autorange="reversed"),
    )
