"""Nodes and edges: one node's neighbourhood, and a picture of the whole graph."""

from __future__ import annotations

from typing import Any

import numpy as np

from gcn_core import Graph
from gcn_core.inspection import Neighbourhood
from gcn_core.runs import Activations

from ..text import label
from . import style
from .maps import class_groups
from .style import Figure


def _edges(xy: np.ndarray, pairs: np.ndarray, width: float, colour: str) -> dict[str, Any]:
    path = np.full((len(pairs), 3, 2), np.nan)  # a gap after each edge
    path[:, :2] = xy[pairs]
    line = {
        "mode": "lines",
        "line": {"width": width, "color": colour},
        "hoverinfo": "skip",
        "showlegend": False,
    }
    return {"type": "scatter", "x": path[..., 0].ravel(), "y": path[..., 1].ravel()} | line


def _by_class(
    graph: Graph, nodes: np.ndarray, xy: np.ndarray, sizes: np.ndarray, texts: list[str]
) -> list[dict[str, Any]]:
    groups, members = class_groups(graph, graph.labels[nodes])
    return [
        {"type": "scatter", "mode": "markers", "name": label(group.name), "x": xy[at, 0], "y": xy[at, 1]}
        | {"customdata": nodes[at].tolist(), "hovertext": [texts[i] for i in at], "hoverinfo": "text"}
        | {
            "marker": {
                "color": group.colour,
                "symbol": group.symbol,
                "size": sizes[at],
                "opacity": 1,
                "line": {"width": 0},
            }
        }
        for number, group in enumerate(groups)
        if len(at := np.flatnonzero(members == number))
    ]


def _radial(around: Neighbourhood) -> np.ndarray:
    """Each neighbour gets a wedge, wider the more nodes lie beyond it."""
    first = np.flatnonzero(around.hops == 1)
    children = [np.flatnonzero((around.parents == parent) & (around.hops == 2)) for parent in first]
    shares = np.array([1.5 + 0.5 * len(beyond) for beyond in children])
    edges = 2 * np.pi * np.concatenate([[0], np.cumsum(shares)]) / (shares.sum() or 1)
    angles = np.zeros(len(around.nodes))
    for parent, beyond, start, end in zip(first, children, edges, edges[1:], strict=False):
        angles[parent] = (start + end) / 2
        angles[beyond] = np.linspace(start, end, 2 * len(beyond) + 1)[1::2]
    radii = np.array([0, 0.62, 1] if around.hops.max() == 2 else [0, 1])[around.hops]
    return radii[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])


def neighbourhood_figure(
    graph: Graph,
    around: Neighbourhood,
    activations: Activations,
    contributions: np.ndarray | None,
    height: int,
    symbol: str,
) -> Figure:
    """Shape and fill are the true class, or the fill is each node's contribution. A click gives the node's row.

    `symbol` names the edges' weights. Without one they have none to show.
    """
    xy, nodes, names = _radial(around), around.nodes, [*graph.class_names, "unlabelled"]
    sizes = np.array([26, 17, 11])[around.hops]
    texts = [
        f"<b>{label(graph.node_ids[node], 60)}</b><br>true: {label(names[graph.labels[node]], 60)}<br>"
        f"predicted: {label(names[activations.predictions[node]], 60)}, "
        f"{activations.confidence[node]:.0%} sure"
        + (f"<br>{symbol} = {weight:.3g}" if symbol else "")
        + ("" if contributions is None else f"<br>contributes {contributions[node]:.3g}")
        for node, weight in zip(nodes, around.weights, strict=True)
    ]
    traces = [_edges(xy, around.links, 0.6, style.FAINT)]
    tree = np.column_stack([around.parents, np.arange(len(nodes))])[1:]
    widths = np.ceil((5 if symbol else 2) * around.weights[1:] / style.magnitude(around.weights[1:]))
    if symbol == "α":  # on one scale for every epoch, so that an edge is seen to swell
        widths = np.ceil(2 * np.minimum(20 * around.weights[1:], 12)) / 2
    traces += [
        _edges(xy, tree[widths == width], float(max(width, 0.5)), "rgba(128,128,128,0.55)")
        for width in np.unique(widths)
    ]

    def ring(name: str, at: np.ndarray, grow: int, **marker: Any) -> dict[str, Any]:
        place = {"type": "scatter", "mode": "markers", "x": xy[at, 0], "y": xy[at, 1], "hoverinfo": "skip"}
        return place | {
            "name": name,
            "legendrank": 2000,
            "marker": {"size": sizes[at] + grow, "opacity": 1} | marker,
        }

    wrong = np.flatnonzero(activations.predictions[nodes] != graph.labels[nodes])
    guesses = [style.colour(guess) for guess in activations.predictions[nodes[wrong]]]
    shapes = [f"{style.symbol(guess)}-open" for guess in activations.predictions[nodes[wrong]]]
    traces.append(
        ring(
            "box: training node",
            np.flatnonzero(graph.set_of[nodes] == 0),
            11,
            symbol="square-open",
            color=style.INK,
            line={"width": 1.5},
        )
    )
    marks = _by_class(graph, nodes, xy, sizes, texts)
    if contributions is None:
        traces.append(
            ring(
                "outline: a different<br>predicted class", wrong, 13, symbol=shapes, color=guesses, line={"width": 2.5}
            )
        )
    else:
        for mark in marks:
            mark["marker"] |= {
                "color": contributions[mark["customdata"]],
                "coloraxis": "coloraxis",
                "line": {"width": 1, "color": style.INK},
            }
    # Label as many rings as there is room for; hovering gives the rest.
    rings = 2 if len(nodes) <= 10 else 1 if (around.hops == 1).sum() <= 8 or around.hops.max() == 1 else 0
    named = np.flatnonzero((around.hops > 0) & (around.hops <= rings))
    middles = 0.42 * xy[around.parents] + 0.58 * xy
    notes = [
        {
            "text": f"{around.weights[i]:.2g}",
            "x": middles[i, 0],
            "y": middles[i, 1],
            "bgcolor": style.PAPER,
            "borderpad": 0,
        }
        for i in named
        if symbol
    ]
    notes += [
        {
            "text": label(graph.node_ids[nodes[i]], 10),
            "x": xy[i, 0],
            "y": xy[i, 1],
            "yshift": 24 if xy[i, 1] >= 0 else -24,
        }
        for i in named
    ]
    limit = 1.0 if contributions is None else style.magnitude(contributions[nodes])
    return style.figure(
        traces + marks,
        height,
        xaxis=style.blank_axis(range=[-1.18, 1.18], fixedrange=True),
        yaxis=style.blank_axis(range=[-1.28, 1.28], fixedrange=True),
        annotations=[{"showarrow": False, "font": {"size": 12}} | note for note in notes],
        coloraxis={
            "colorscale": style.DIVERGING,
            "cmin": -limit,
            "cmax": limit,
            "colorbar": style.colour_bar("contribution", x=0, xanchor="right"),
        },
        margin={"l": 4, "r": 4, "t": 4, "b": 4},
        showlegend=True,
        legend={
            "font": {"size": 12},
            "itemclick": False,
            "itemdoubleclick": False,
            "itemsizing": "constant",
            "x": 1,
            "y": 1,
        },
        meta={"narrow": style.legend_below(maxheight=0.3) | {"height": height + 110}},
    )


def graph_figure(graph: Graph, nodes: np.ndarray, xy: np.ndarray, height: int = 470) -> Figure:
    """A picture of these nodes and the edges among them; of a dense graph, every few edges."""
    pairs = np.column_stack(graph.adjacency[nodes][:, nodes].nonzero())
    pairs = pairs[pairs[:, 0] < pairs[:, 1]]
    sizes = np.full(len(nodes), np.clip(200 / np.sqrt(len(nodes)), 4, 18))
    ids = [label(graph.node_ids[node], 60) for node in nodes]
    traces = [_edges(xy, pairs[:: len(pairs) // 8000 + 1], 0.5 if len(nodes) > 100 else 1.5, "rgba(128,128,128,0.4)")]
    traces += _by_class(graph, nodes, xy, sizes, ids)
    if len(nodes) <= 40:
        written = {
            "type": "scatter",
            "mode": "text",
            "textposition": "top center",
            "cliponaxis": False,
            "text": [f"{label(graph.node_ids[node], 10)}<br> " for node in nodes],
        }
        traces.append(
            written
            | {
                "x": xy[:, 0],
                "y": xy[:, 1],
                "hoverinfo": "skip",
                "showlegend": False,
                "textfont": {"color": style.INK},
            }
        )
    axes = {"xaxis": style.blank_axis(fixedrange=True), "yaxis": style.blank_axis(fixedrange=True)}
    return style.figure(traces, height, **axes, **style.legend_below(maxheight=0.2))
