"""Eigenvectors of Â, drawn on a small graph."""

from __future__ import annotations

import numpy as np

from gcn_core import Graph, normalise

from . import style
from .networks import lines
from .style import Figure


def waves_figure(graph: Graph, xy: np.ndarray) -> Figure:
    """One smoothing multiplies each wave by its eigenvalue. The first wave, which it leaves whole, is not shown."""
    gains, waves = np.linalg.eigh(normalise(graph.adjacency).toarray())
    pairs, last = np.argwhere(np.triu(graph.adjacency.toarray())), len(gains) - 1
    chosen = {"Slow": max(last - 1, 0), "Faster": int(np.abs(gains - 0.6).argmin()), "Fastest": 0}
    traces, framed = [], []
    for panel, (name, index) in enumerate(chosen.items()):
        wave = waves[:, index] / np.abs(waves[:, index]).max()
        marker = {"color": np.sign(wave) * np.sqrt(np.abs(wave)), "colorscale": style.DIVERGING, "cmin": -1, "cmax": 1}
        points = {"type": "scatter", "mode": "markers", "x": xy[:, 0], "y": xy[:, 1], "hoverinfo": "skip"}
        points["marker"] = marker | {"size": 14, "opacity": 1, "line": {"width": 1, "color": style.GREY}}
        traces += [trace | style.on(panel) for trace in (lines(xy, pairs, 0.7, "rgba(128,128,128,0.5)"), points)]
        axis = style.blank_axis(fixedrange=True)
        framed.append((f"<b>{name}:</b> Â gives it × {gains[index]:.2f}".replace("-", "−"), axis, axis))
    return style.panels(traces, framed, 230, 0.02)
