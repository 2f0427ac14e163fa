"""What cross-validation found."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from gcn_lab.answers import Check, Scores

from . import style
from .style import Figure


def rivals_figure(rivals: Mapping[str, Scores]) -> Figure:
    """Accuracy and macro-F1 with their intervals. The first is the network."""
    traces, framed, rows = [], [], np.arange(len(rivals))
    for panel, (measure, title) in enumerate({"accuracy": "Accuracy", "macro_f1": "Macro-F1"}.items()):
        values = np.array([getattr(scores, measure) for scores in rivals.values()])
        low, high = np.array([getattr(scores, f"{measure}_interval") for scores in rivals.values()]).T
        bars = {"type": "bar", "orientation": "h", "x": values, "y": rows, "hoverinfo": "skip", **style.on(panel)}
        bars["marker"] = {"color": [style.COLOURS[4], *[style.GREY] * (len(rivals) - 1)]}
        bars["error_x"] = {"array": high - values, "arrayminus": values - low, "color": style.INK, "thickness": 1.5}
        texts = {"type": "scatter", "mode": "text", "x": high, "y": rows, "hoverinfo": "skip", **style.on(panel)}
        traces += [bars, texts | {"text": [f"  {value:.1%}" for value in values], "textposition": "middle right"}]
        x = style.axis(range=[0, 1.2], tickformat=".0%", tickvals=[0, 0.25, 0.5, 0.75, 1])
        framed.append((f"<b>{title}</b>", x, style.named_axis(list(rivals), range=[len(rivals) - 0.5, -0.5])))
    return style.panels(traces, framed, 210, 0.17)


def confidence_figure(check: Check, chosen: float) -> Figure:
    thresholds = np.linspace(0, 1, 101)
    covered, right = np.array([check.above(threshold) for threshold in thresholds]).T
    traces = [
        {"type": "scatter", "mode": "lines", "name": name, "x": thresholds, "y": values}
        | {
            "line": {"width": 3, "color": colour, "dash": dash},
            "hovertemplate": "from %{x:.0%}: %{y:.1%}<extra></extra>",
        }
        for name, values, colour, dash in (
            ("share of those that is right", right, style.COLOURS[4], "solid"),
            ("share of the nodes that is so sure", covered, style.COLOURS[5], "dot"),
        )
    ]
    marker = {"type": "line", "x0": chosen, "x1": chosen, "y0": 0, "y1": 1, "line": {"color": style.INK, "width": 1.5}}
    return style.figure(
        traces,
        270,
        xaxis=style.axis("confidence of at least", tickformat=".0%", range=[0, 1]),
        yaxis=style.axis(range=[0, 1.03], tickformat=".0%", dtick=0.25),
        annotations=[style.title("<b>Being sure, and being right</b>")],
        shapes=[marker],
        **style.legend_below(itemsizing="trace"),
    )
