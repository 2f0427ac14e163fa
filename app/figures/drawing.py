"""A graph that is being drawn, on its grid."""

from __future__ import annotations

from itertools import product

import numpy as np

from gcn_lab.graphs import Drawing

from ..text import label
from . import style
from .networks import LINE, by_class, handles, lines, rings
from .style import Figure


def drawing_figure(drawing: Drawing, picked: int | None) -> Figure:
    """A click gives a node's row, an edge's two rows, or a free place as "x y"."""
    graph, xy = drawing.graph(), drawing.places
    rows, sizes, names = np.arange(len(xy)), np.full(len(xy), 30), [label(node.name) for node in drawing.nodes]
    pairs = np.argwhere(np.triu(graph.adjacency.toarray()))
    about_edges = [f"{names[a]} – {names[b]}<br>click to cut" for a, b in pairs]
    grips = handles(xy, rows, pairs, about_edges, np.full(len(pairs), 3))
    along_edges = np.linspace(xy[pairs[:, 0]], xy[pairs[:, 1]], 25).reshape(-1, 2)
    taken = np.vstack([xy, along_edges])
    places = np.array(list(product(*(range(side + 1) for side in Drawing.GRID))))
    free = places[np.linalg.norm(places[:, None] - taken, axis=2).min(axis=1) > 0.45]
    dots = {"type": "scatter", "mode": "markers", "x": free[:, 0], "y": free[:, 1], "showlegend": False}
    dots |= {"customdata": [f"{x} {y}" for x, y in free.tolist()], "marker": {"size": 4, "color": LINE}}
    dots |= {"hovertext": "add a node" if picked is None else f"move {names[picked]} here"}
    trains = graph.set_of == 0
    traces = [dots | {"meta": {"pointerOnly": True}}, lines(xy, pairs, 3, LINE), grips]
    traces.append(rings("training node", xy[trains], sizes[trains] + 14, 1.5, symbol="square-open", color=style.INK))
    if picked is not None:
        traces.append(rings("picked", xy[[picked]], sizes[:1] + 26, 3, symbol="circle-open", color=style.INK))
    notes = [
        {"text": f"<b>{name}</b>", "x": x, "y": y, "yshift": 38, "showarrow": False, "font": {"size": 17}}
        for name, (x, y) in zip(names, xy.tolist(), strict=True)
    ]
    width, height = Drawing.GRID
    return style.figure(
        traces + by_class(graph, rows, xy, sizes, names),
        440,
        xaxis=style.blank_axis(range=[-0.8, width + 0.8], fixedrange=True),
        yaxis=style.blank_axis(range=[-0.6, height + 1.1], fixedrange=True),
        annotations=notes,
        margin={"l": 4, "r": 4, "t": 4, "b": 56, "autoexpand": False},
        hovermode=False,
        **style.legend_below(itemclick=False),
    )
