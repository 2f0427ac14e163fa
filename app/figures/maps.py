"""Nodes as points, side by side under one legend: the graph itself, and maps of its embeddings.

The figure is a plain one of Plotly's. In the app, browser/scene.js paints its points, with what `cast` says of them.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from gcn_core import Graph
from gcn_lab.embedding import Frame
from gcn_lab.runs import Activations

from ..text import class_titles, clipped, label
from . import style
from .colouring import colour_scale, column_of, groups_of, values_of
from .style import Figure

GRAPH = "edges"  # the method of a frame that is a picture of the graph
FEW = 60  # so many nodes are named
MAX_RINGED = 300  # more training nodes would hide the graph
TEXT_BUDGET = 250_000  # characters, for all the nodes' hover notes


@dataclass(frozen=True, eq=False)
class Panel:
    title: str
    rows: np.ndarray  # the nodes in it
    frame: Frame | None = None
    activations: Activations | None = None
    message: str = ""  # shown in place of a missing frame
    axes: tuple[str, str] = ("", "")  # for a layer that is drawn as it is
    edges: np.ndarray | None = None  # edges × 2, graph rows
    note: str = ""  # in its corner

    @property
    def method(self) -> str:
        return self.frame.method if self.frame else ""


def maps_figure(
    graph: Graph,
    panels: list[Panel],
    *,
    colouring: str = "class",
    unit: int = 0,
    mark_training: bool = False,
    highlight: np.ndarray | None = None,
    revision: str = "",
    height: int = 360,
    tool: str = "zoom",
) -> Figure:
    """Each point's customdata is its row. Zoom lasts until `revision` changes. `tool` is what a drag does at first."""
    traces, framed, notes, scaled, listed = [], [], [], [np.zeros(0)], set()
    for index, panel in enumerate(panels):
        framed.append((panel.title, *_axes(panel)))
        place = {"xref": f"x{style.suffix(index)} domain", "yref": f"y{style.suffix(index)} domain"}
        if message := "Every node has the same values here." if panel.method == "all alike" else panel.message:
            notes.append(style.heading(message, 0.5, 0.56, xanchor="center", name="message", **place))
        if panel.note:
            notes.append(style.heading(panel.note, 0.005, 0.005, font={"size": 13}, name="note", **place))
        traces.append({"type": "scatter", "x": [], "y": [], "showlegend": False, **style.on(index)})
        values = values_of(colouring, graph, panel.activations, unit)
        scaled += [] if values is None else [values[panel.rows]]
        for trace in _traces(graph, panel, colouring, values, mark_training) if panel.frame else ():
            group = trace["meta"].get("group")
            trace |= style.on(index) | {"showlegend": group is not None and group not in listed}
            listed.add(group)
            if highlight is not None:
                lit = np.flatnonzero(np.isin(trace["customdata"], highlight)).tolist()
                trace |= {"selectedpoints": lit, "unselected": {"marker": {"opacity": 0.12}}}
                trace["selected"] = {
                    "marker": {"opacity": 1, "size": max(trace["marker"]["size"], 8 * (len(highlight) <= FEW))}
                }
            traces.append(trace)
    frames = [panel.frame and {"epoch": panel.frame.epoch, "settled": panel.frame.settled} for panel in panels]
    return style.panels(
        traces,
        framed,
        height,
        0.058 if any(panel.method == "as it is" for panel in panels) else 0.01,
        annotations=notes,
        coloraxis=colour_scale(colouring, graph, unit, np.concatenate(scaled)),
        dragmode=tool,
        uirevision=revision,
        meta={"frames": frames},
        **style.legend_below(maxheight=0.22),
    )


def _axes(panel: Panel) -> tuple[Figure, Figure]:
    box: Figure = {"showline": True, "mirror": True, "linecolor": "rgba(128,128,128,0.35)"}
    room = 1.2 if len(panel.rows) <= FEW else 1.07 if len(panel.rows) < 1000 else 1.04  # for names and whole points
    if not panel.frame or panel.method != "as it is":
        floor = -room - 0.12 * bool(panel.note)
        return style.blank_axis(range=[-room, room], **box), style.blank_axis(range=[floor, room], **box)
    middle, half = _extent(panel.frame.positions)
    x, y = (
        style.axis(title, fixedrange=False, range=[float(at - room * reach), float(at + room * reach)], **box)
        for title, at, reach in zip(panel.axes, middle, half, strict=True)
    )
    return x, y


def _extent(positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    low, high = positions.min(axis=0).astype(float), positions.max(axis=0).astype(float)
    return (low + high) / 2, np.where(high > low, (high - low) / 2, 1)


def stretched(positions: np.ndarray) -> np.ndarray:
    """To reach from −1 to 1, both across and up."""
    middle, half = _extent(positions)
    return (positions - middle) / half


def _traces(graph: Graph, panel: Panel, colouring: str, values: np.ndarray | None, mark: bool) -> list[Figure]:
    assert panel.frame is not None
    rows, found, xy = panel.rows, panel.activations, panel.frame.positions
    if panel.method != "as it is":  # it has no units
        xy = stretched(xy)
    size, trains = float(np.clip(200 / np.sqrt(len(rows)), 2, 15 if len(rows) > 20 else 20)), graph.set_of[rows] == 0
    spreading = found if panel.method == GRAPH else None

    percents = np.round(100 * np.nan_to_num(found.confidence[rows])).astype(int) if found else rows

    def points(at: np.ndarray, marker: Figure, name: str = "", group: int | None = None) -> Figure:
        meta: dict[str, Any] = {} if group is None else {"group": group}
        if found:
            meta["predictions"] = found.predictions[rows[at]]
            meta["confidence"] = percents[at]
        trace: Figure = {"type": "scatter", "mode": "markers", "x": xy[at, 0], "y": xy[at, 1], "customdata": rows[at]}
        trace |= {"name": label(name), "legendrank": 1000 if group in (None, -1) else group, "meta": meta}
        return trace | {"marker": {"size": size, "opacity": 0.9, "line": {"width": 0}} | marker}

    given: str | list[str] = style.INK  # the colour of the training nodes' rings
    faint = {"color": style.GREY, "size": 0.7 * size, "opacity": 0.35}
    if values is not None:
        known = np.flatnonzero(np.isfinite(values[rows]))
        order = known[np.argsort(np.abs(values[rows[known]]))]
        traces = [points(np.setdiff1d(np.arange(len(rows)), known), faint)]
        traces.append(points(order, {"color": values[rows[order]].astype(float), "coloraxis": "coloraxis"}))
    else:
        spreads = spreading is not None and colouring in ("class", "prediction")
        groups, members = groups_of("prediction" if spreads else colouring, graph, found)
        members, traces = members[rows], []
        if spreading and spreads:  # a guess is as strong as it is sure
            chance = 1 / max(graph.num_classes, 2)
            lead = (np.nan_to_num(spreading.confidence[rows]) - chance) / (1 - chance)
            strength = 0.12 + 0.88 * np.clip(4 * lead, 0, 1)
            given = [groups[label].colour for label in groups_of("class", graph, found)[1][rows[trains]]]
        for number, group in sorted(enumerate(groups), key=lambda pair: pair[1].colour != style.GREY):
            if len(at := np.flatnonzero(members == number)):
                marker = faint if group.recedes else {"color": group.colour, "symbol": group.symbol}
                traces.append(points(at, marker | ({"opacity": strength[at]} if spreads else {}), group.name, number))
    if mark or (spreading and trains.sum() <= MAX_RINGED):
        ring = {"color": given, "symbol": "circle-open", "size": 1.35 * size + 2.5, "line": {"width": 1.6}}
        traces.append(points(np.flatnonzero(trains), ring, "training node", -1))
    return [trace for trace in traces if len(trace["x"])]


def cast(graph: Graph, panels: list[Panel], colouring: str = "") -> dict[str, Any]:
    """What does not change from frame to frame, and so is sent once: the nodes' names and labels, and the edges."""
    rows = np.unique(np.concatenate([panel.rows for panel in panels]))
    columns, length = graph.columns, min(160, TEXT_BUDGET // max(len(rows), 1))
    noted = [
        title
        for title in (column_of(colouring, graph), *columns.texts, *columns.cells)
        if title not in ("", columns.name)
    ]
    return {
        "rows": rows,
        "names": [clipped(name, 80) for name in graph.names(rows)],
        "notes": [
            clipped(text if title in columns.texts or not text else f"{title}: {text}", length)
            for title in noted[: length >= 12]
            for text in columns.values(title, rows)
        ],
        "labels": graph.labels[rows] + 1,
        "classes": ["unlabelled", *(clipped(name, 60) for name in class_titles(graph))],
        "edges": [None if panel.edges is None else panel.edges.ravel() for panel in panels],
        "named": len(rows) <= FEW,
    }
