"""Means and spreads over seeds."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from gcn_core.experiments import Sweep

from ..teaching.measures import MEASURES
from ..text import label
from . import style
from .style import Figure


def _text(value: object) -> str:
    if isinstance(value, bool | np.bool_):
        return "on" if value else "off"
    return label(f"{value:g}" if isinstance(value, float) else str(value), 30)


def _measure_axis(measure: str, **options: Any) -> dict[str, Any]:
    form = MEASURES[measure].format
    kind = (
        {"tickformat": ".1~%"}
        if form.endswith("%")
        else {"type": "log", "exponentformat": "e"}
        if form.endswith("g")
        else {}
    )
    return style.axis(**kind, **options)


def summary_figure(
    sweep: Sweep,
    measures: Sequence[str],
    across: str,
    series: str | None = None,
    *,
    title: str = "",
    legend: str = "",
    published: Mapping[str, float] | None = None,
    height: int = 340,
) -> Figure:
    """A panel for each measure, with ± one standard deviation: lines across a setting, or a bar for each arm."""
    table = sweep.summary
    places, groups = (
        list(dict.fromkeys(labels.get(name or "") for labels, _ in sweep.trials)) for name in (across, series)
    )
    if all(isinstance(place, int | float) for place in places):
        places.sort()
    traces, framed = [], []
    for panel, measure in enumerate(measures):
        form = MEASURES[measure].format
        for index, group in enumerate(groups):
            rows = table if series is None or table.empty else table[table[series] == group]
            means, spreads = np.full((2, len(places)), np.nan)
            if measure in rows:
                at = [places.index(value) for value in rows[across]]
                means[at], spreads[at] = rows[measure], rows[f"{measure}_sd"].fillna(0)
            trace = {
                "x": np.arange(len(places)),
                "y": means,
                "name": _text(group),
                "legendgroup": _text(group),
                **style.on(panel),
            }
            trace |= {
                "showlegend": panel == 0 and series is not None,
                "hovertemplate": f"%{{y:{form}}}<extra></extra>",
            }
            errors = {"array": spreads, "thickness": 1.5, "visible": not form.endswith("g")}
            if across == "arm":
                trace |= {
                    "type": "bar",
                    "marker": {"color": style.COLOURS[4]},
                    "error_y": errors | {"color": style.INK},
                }
                trace |= {
                    "texttemplate": f"<b>%{{y:{form}}}</b>",
                    "textposition": "inside",
                    "insidetextanchor": "middle",
                }
                trace |= {
                    "textfont": {"size": 18, "color": "#10141a"},
                    "name": "measured",
                    "showlegend": bool(published) and panel == 0,
                }
            else:
                marker = {"color": style.colour(index), "symbol": style.symbol(index), "size": 10}
                trace |= {"type": "scatter", "mode": "lines+markers", "marker": marker, "error_y": errors}
            traces.append(trace)
        if published and measure == "test_accuracy":
            figures = np.array([published.get(str(place), np.nan) / 100 for place in places])
            marks = {
                "type": "bar",
                "name": "published",
                "x": np.arange(len(places)),
                "y": figures,
                "marker": {"color": "#b4b8bf"},
            }
            traces.append(traces[-1] | marks | {"error_y": {"visible": False}, "legendgroup": "published"})
        x = style.named_axis([_text(place) for place in places], title=title, range=[-0.5, len(places) - 0.5], most=20)
        shared = {"matches": "y"} if panel and all(name.endswith("accuracy") for name in measures) else {}
        framed.append((f"<b>{MEASURES[measure].label}</b>", x, _measure_axis(measure) | shared))
    return style.panels(traces, framed, height, 0.07, **style.legend_below(title={"text": legend}))
