"""Means and spreads over seeds."""

from __future__ import annotations

import textwrap
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from gcn_lab.experiments import Sweep

from ..teaching.measures import MEASURES
from ..text import label
from . import style
from .style import Figure


def _wrapped(name: str, on_two_lines: bool) -> str:
    return "<br>".join(
        label(line, 30)
        for line in (textwrap.wrap(name, 10, break_long_words=False, max_lines=3) if on_two_lines else [name])
    )


def _measure_axis(measure: str, **options: Any) -> dict[str, Any]:
    form = MEASURES[measure].format
    kind = (
        {"tickformat": ".1~%"}
        if form.endswith("%")
        else {"type": "log", "exponentformat": "e"}
        if MEASURES[measure].logarithmic
        else {}
    )
    return style.axis(**kind, **options)


def _above(bar: Figure, heights: np.ndarray, form: str) -> Figure:
    """Each bar's value, written over its error bar."""
    texts = [f"<b>{value:{form}}</b>" if np.isfinite(value) else "" for value in bar["y"]]
    place = {key: bar[key] for key in ("x", "xaxis", "yaxis", "offsetgroup", "legendgroup")}
    look = {"text": texts, "textposition": "top center", "marker": {"size": 4, "opacity": 0}, "cliponaxis": False}
    return (
        {"type": "scatter", "mode": "markers+text", "y": heights, "showlegend": False, "hoverinfo": "skip"}
        | place
        | look
    )


def summary_figure(
    sweep: Sweep,
    measures: Sequence[str],
    across: str,
    series: str | None = None,
    *,
    spell: Callable[[str, Any], str],
    bars: bool = False,
    title: str = "",
    legend: str = "",
    published: Mapping[str, float] | None = None,
    height: int = 340,
) -> Figure:
    """A panel for each measure, with ± one standard deviation: lines or bars across a setting, or across the arms.

    `spell` writes a value of the named setting.
    """
    table = sweep.summary
    places, groups = (
        list(dict.fromkeys(labels.get(name or "") for labels, _ in sweep.trials)) for name in (across, series)
    )
    if all(isinstance(place, int | float) for place in places):
        places.sort()
    traces, framed, written = [], [], []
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
                "name": label(spell(series or "", group), 40),
                "legendgroup": str(index),
                **style.on(panel),
            }
            trace |= {
                "showlegend": panel == 0 and series is not None,
                "hovertemplate": f"%{{y:{form}}}<extra></extra>",
            }
            errors = {"array": spreads, "thickness": 1.5, "visible": not MEASURES[measure].logarithmic}
            if bars:
                colour = style.COLOURS[4] if series is None else style.colour(index)
                trace |= {"type": "bar", "marker": {"color": colour}, "error_y": errors | {"color": style.INK}}
                trace |= {"offsetgroup": str(index)}
                if series is None:
                    trace |= {"name": "measured", "showlegend": bool(published) and panel == 0}
                written.append(_above(trace, means + np.nan_to_num(spreads) * errors["visible"], form))
            else:
                marker = {"color": style.colour(index), "symbol": style.symbol(index), "size": 10}
                trace |= {"type": "scatter", "mode": "lines+markers", "marker": marker, "error_y": errors}
                trace["line"] = {"dash": "dash" if index % 2 and len(groups) > 3 else "solid"}  # two may coincide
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
            traces.append(
                traces[-1]
                | marks
                | {"error_y": {"visible": False}, "legendgroup": "published", "offsetgroup": "published"}
            )
            written.append(_above(traces[-1], figures, form))
        x = style.named_axis(
            [_wrapped(spell(across, place), across == "arm") for place in places],
            title=title,
            range=[-0.5, len(places) - 0.5],
            most=20,
        )
        x |= {"tickangle": 0, "tickfont": {"size": 15 if len(places) * len(measures) < 9 else 13}} if bars else {}
        shared = {"matches": "y"} if panel and all(name.endswith("accuracy") for name in measures) else {}
        y = _measure_axis(measure) | shared | ({"showticklabels": False, "showgrid": False} if bars else {})
        if bars and not MEASURES[measure].logarithmic:  # with room for the values above them
            tops = [each["y"] for each in written if each["yaxis"] == style.on(panel)["yaxis"]]
            y["range"] = [0, style.magnitude(np.concatenate(tops)) * (1 + 40 / (height - 100))]
            y.pop("matches", None)
        framed.append((f"<b>{MEASURES[measure].label}</b>", x, y))
    return style.panels(
        traces + written,
        framed,
        height,
        0.04 if bars else 0.1,
        scattermode="group" if bars else "overlay",
        **style.legend_below(title={"text": legend}),
    )
