"""Named values as bars."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from gcn_core import Graph
from gcn_core.wording import counted

from ..teaching.sums import number
from ..text import class_titles, clipped, label, shortened, without_common_start
from . import style
from .style import Figure


def bars_figure(
    title: str, names: Sequence[str], values: np.ndarray, colours: Sequence[str] | None = None, longest: int = 22
) -> Figure:
    """The value is written beside each name. Without `colours`, the sign decides."""
    colours = colours or [style.POSITIVE if value > 0 else style.NEGATIVE for value in values]
    bars = {"type": "bar", "orientation": "h", "x": np.asarray(values, float), "y": np.arange(len(names))}
    bars |= {"marker": {"color": list(colours)}, "hoverinfo": "skip"}
    written = [f"{value:,}" if isinstance(value, int) else number(value) for value in values.tolist()]
    notes = [
        style.heading(text, 1.02, row, yref="y", yanchor="middle", font={"size": 13})
        for row, text in enumerate(written)
    ]
    return style.figure(
        [bars],
        40 + 23 * len(names),
        xaxis=style.axis(zeroline=True, zerolinecolor=style.GREY, showticklabels=False, showgrid=False),
        yaxis=style.named_axis(
            [label(name, longest) for name in shortened(names, longest)], range=[len(names) - 0.5, -0.5]
        ),
        title={"text": f"<b>{title}</b>", "x": 0, "xref": "container", "font": {"size": 16}},
        annotations=notes,
        margin={"l": 4, "r": 72, "t": 30, "b": 4},
    )


def _largest(values: np.ndarray) -> list[int]:
    return np.argsort(-np.abs(values), kind="stable")[:8].tolist()


def largest_figure(
    title: str,
    names: Sequence[str] | Mapping[int, str],
    values: np.ndarray,
    extra: dict[str, float] | None = None,
    longest: int = 22,
) -> Figure:
    """The eight largest values. With `extra`, the rest and those follow, so that the bars add up to a whole."""
    top = _largest(values)
    bars = [(names[index], float(values[index])) for index in top if values[index]]
    if extra is not None:
        others = int(np.count_nonzero(values)) - len(bars)
        bars += ([(counted(others, "other"), float(values.sum() - values[top].sum()))] if others > 0 else []) + list(
            extra.items()
        )
    return bars_figure(title, [name for name, _ in bars], np.array([value for _, value in bars]), longest=longest)


def nodes_figure(
    title: str, graph: Graph, values: np.ndarray, own: int, extra: dict[str, float] | None = None
) -> Figure:
    """The largest of a value for each node. Each is named with its true class, and the row `own` is marked."""
    rows, classes = _largest(values), [*class_titles(graph), "unlabelled"]
    names = {
        row: f"{'▶ ' if row == own else ''}{clipped(name, 14)} · {clipped(classes[graph.labels[row]], 13)}"
        for row, name in zip(rows, without_common_start(graph.names(rows)), strict=True)
    }
    return largest_figure(title, names, values, extra, 32)


def classes_figure(title: str, graph: Graph, values: np.ndarray) -> Figure:
    """A value for each class, or for the twelve highest."""
    shown = np.sort(np.argsort(-values, kind="stable")[:12]).tolist()
    title += " (top 12)" if len(shown) < len(values) else ""
    return bars_figure(title, [class_titles(graph)[c] for c in shown], values[shown], [style.colour(c) for c in shown])


def before_after_figure(graph: Graph, before: np.ndarray, after: np.ndarray) -> Figure:
    shown = np.sort(np.argsort(-np.maximum(before, after), kind="stable")[:8])
    traces = [
        {"type": "bar", "orientation": "h", "name": name, "x": values[shown], "y": np.arange(len(shown))}
        | {
            "marker": {"color": colour},
            "texttemplate": "%{x:.1%}",
            "textposition": "outside",
            "constraintext": "none",
            "textfont": {"size": 12},
            "hoverinfo": "skip",
        }
        for name, values, colour in (("before", before, style.GREY), ("after", after, style.POSITIVE))
    ]
    return style.figure(
        traces,
        56 + 30 * len(shown),
        xaxis=style.axis(range=[0, 1.15], tickformat=".0%", dtick=0.25),
        yaxis=style.named_axis([label(class_titles(graph)[c]) for c in shown], autorange="reversed"),
        annotations=[style.title("<b>Probabilities</b>")],
        showlegend=True,
        legend={"orientation": "h", "x": 1, "xanchor": "right", "y": 1, "yanchor": "bottom"},
    )


def degrees_figure(degree_counts: np.ndarray) -> Figure:
    """Bars, or for a long tail, points on logarithmic axes."""
    long_tail = len(degree_counts) > 40
    degrees = np.flatnonzero(degree_counts[long_tail:]) + long_tail
    trace: Figure = {"type": "scatter", "mode": "markers"} if long_tail else {"type": "bar"}
    trace |= {"x": degrees, "y": degree_counts[degrees], "marker": {"color": style.COLOURS[0]}}
    trace["hovertemplate"] = "%{y} nodes of degree %{x}<extra></extra>"

    def counting(title: str, values: np.ndarray) -> Figure:
        return (
            style.axis(title, type="log", dtick=1)
            if long_tail
            else style.axis(title, dtick=1 if values.max() < 8 else None)
        )

    axes = {"xaxis": counting("neighbours", degrees), "yaxis": counting("nodes", degree_counts)}
    return style.figure([trace], 220, annotations=[style.title("<b>Degree distribution</b>")], **axes)
