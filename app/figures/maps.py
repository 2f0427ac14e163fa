"""Embeddings as maps, side by side under one legend."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from gcn_core import Graph
from gcn_core.maps import Frame
from gcn_core.runs import Activations

from ..text import label, shortened
from . import style
from .style import Figure

COLOURINGS = {
    "class": "True class",
    "prediction": "Prediction",
    "errors": "Errors",
    "confidence": "Confidence",
    "split": "Split",
    "unit": "Hidden unit",
}
MAX_LEGEND = 16
WIDE = 1.6  # a panel's width over its height, about


@dataclass(frozen=True, eq=False)
class Panel:
    title: str
    frame: Frame | None = None
    activations: Activations | None = None
    message: str = ""  # shown in place of a missing frame
    axes: tuple[str, str] = ("", "")  # for a layer that is drawn as it is


@dataclass(frozen=True)
class Group:
    name: str
    colour: str
    symbol: str = "circle"


def class_groups(graph: Graph, classes: np.ndarray) -> tuple[list[Group], np.ndarray]:
    """The legend for these class indices, and each node's entry in it."""
    names = shortened(graph.class_names[:MAX_LEGEND], 26)
    groups = [Group(name, style.colour(index), style.symbol(index)) for index, name in enumerate(names)]
    groups += [
        Group(f"{graph.num_classes - len(names)} other classes", style.GREY, "square"),
        Group("unlabelled", style.GREY),
    ]
    return groups, np.where(classes < 0, len(names) + 1, np.minimum(classes, len(names)))


def groups_of(colouring: str, graph: Graph, activations: Activations) -> tuple[list[Group], np.ndarray]:
    if colouring == "errors":
        groups = [
            Group("right", style.COLOURS[4]),
            Group("unlabelled", style.GREY, "square"),
            Group("wrong", style.COLOURS[5], "x"),
        ]
        return groups, np.where(graph.labels < 0, 1, 2 * (activations.predictions != graph.labels))
    if colouring == "split":  # the few training nodes are drawn last, on top
        sets = [
            Group(name, style.colour(i), style.symbol(i + 1))
            for i, name in enumerate(("test", "validation", "training"))
        ]
        return [Group("in no set", "#b4b8bf"), *sets], 3 - graph.set_of
    return class_groups(graph, activations.predictions if colouring == "prediction" else graph.labels)


def _fitted(frame: Frame) -> np.ndarray:
    """A t-SNE or PCA map has no units, so it is moved and scaled to fill the panel."""
    if frame.method == "as it is":
        return frame.positions
    low, high = frame.positions.min(axis=0), frame.positions.max(axis=0)
    return (frame.positions - (low + high) / 2) / (float(((high - low) / [2 * WIDE, 2]).max()) or 1)


def maps_figure(
    graph: Graph,
    rows: np.ndarray,
    panels: list[Panel],
    *,
    colouring: str = "class",
    unit: int = 0,
    mark_training: bool = False,
    highlight: np.ndarray | None = None,
    revision: str = "",
    height: int = 360,
) -> Figure:
    """`rows` are the mapped nodes. Zoom lasts until `revision` changes."""
    size = float(np.clip(230 / np.sqrt(len(rows)), 2, 16))
    room = 1.02 + size / 120  # so that the outermost points fit whole
    lit = None if highlight is None else np.isin(rows, highlight)
    traces: list[dict[str, Any]] = []
    hover: list[dict[str, np.ndarray]] = []
    framed, notes, listed, largest, signed = [], [], set(), 0.0, False

    def points(index: int, xy: np.ndarray, places: np.ndarray, marker: Figure, **more: Any) -> None:
        trace: Figure = {"type": "scattergl" if len(rows) > 300 else "scatter", "mode": "markers", **style.on(index)}
        trace |= {
            "x": xy[places, 0],
            "y": xy[places, 1],
            "customdata": places,
            "hoverinfo": "text",
            "showlegend": False,
        }
        if lit is not None:
            trace |= {
                "selectedpoints": np.flatnonzero(lit[places]).tolist(),
                "unselected": {"marker": {"opacity": 0.1}},
            }
        meta = {"panel": len(hover) - 1} | more.pop("meta", {})
        traces.append(trace | {"marker": {"size": size, "opacity": 0.9} | marker, "meta": meta} | more)

    for index, panel in enumerate(panels):
        n, frame, activations = style.suffix(index), panel.frame, panel.activations
        box: Figure = {"showline": True, "mirror": True, "linecolor": "rgba(128,128,128,0.35)"}
        x = style.blank_axis(range=[-room * WIDE, room * WIDE], constrain="domain", constraintoward="left", **box)
        y = style.blank_axis(range=[-room, room], constrain="domain", constraintoward="top", scaleanchor=f"x{n}", **box)
        if frame and frame.method == "as it is":
            x, y = (
                style.axis(panel.axes[0], fixedrange=False, **box),
                style.axis(panel.axes[1], fixedrange=False, side="right" if index else "left", **box),
            )
        framed.append((panel.title, x, y))
        if (
            message := "Every node has the same values here."
            if frame and frame.method == "all alike"
            else panel.message
        ):
            place = {"xref": f"x{n} domain", "yref": f"y{n} domain", "xanchor": "center"}
            notes.append(style.heading(message, 0.5, 0.56, **place))
        if frame is None or activations is None:
            traces.append({"type": "scatter", "x": [], "y": [], "showlegend": False, **style.on(index)})
            continue
        xy = _fitted(frame)
        hover.append({"predictions": activations.predictions[rows], "confidence": activations.confidence[rows]})
        if colouring in ("confidence", "unit"):
            values = (activations.confidence if colouring == "confidence" else activations.hidden[:, unit])[rows]
            largest = max(largest, style.magnitude(values))
            signed |= bool(values.min() < 0)
            order = np.argsort(np.abs(values))
            points(index, xy, order, {"color": values[order], "coloraxis": "coloraxis"})
        else:
            groups, members = groups_of(colouring, graph, activations)
            for number, group in sorted(enumerate(groups), key=lambda pair: pair[1].colour != style.GREY):
                if len(places := np.flatnonzero(members[rows] == number)):
                    entry = {
                        "name": label(group.name),
                        "showlegend": number not in listed,
                        "legendrank": number,
                    }
                    points(
                        index,
                        xy,
                        places,
                        {"color": group.colour, "symbol": group.symbol},
                        meta={"group": number},
                        **entry,
                    )
                    listed.add(number)
        if mark_training:
            ring = {"color": style.INK, "symbol": "circle-open", "size": size + 5}
            entry = {"name": "training node", "showlegend": -1 not in listed}
            points(index, xy, np.flatnonzero(graph.set_of[rows] == 0), ring, meta={"group": -1}, **entry)
            listed.add(-1)

    scale = {
        "colorscale": style.SEQUENTIAL,
        "cmin": 0,
        "cmax": 1,
        "colorbar": style.colour_bar("confidence", tickformat=".0%"),
    }
    if colouring == "unit":
        visible = [[0, style.NEGATIVE], [0.5, "#a8acb3"], [1, style.POSITIVE]]  # a point must show at zero
        scale = {
            "colorscale": visible if signed else style.SEQUENTIAL,
            "cmin": -largest * signed,
            "cmax": largest,
            "colorbar": style.colour_bar(f"hidden unit {unit}"),
        }
    nodes = {"rows": rows, "labels": graph.labels[rows], "panels": hover, "ids": _ids(graph, rows)}
    frames = [panel.frame and {"epoch": panel.frame.epoch, "settled": panel.frame.settled} for panel in panels]
    return style.panels(
        traces,
        framed,
        height,
        0.012,
        annotations=notes,
        coloraxis=scale,
        dragmode="lasso",
        uirevision=revision,
        selectionrevision=str(None if lit is None else hash(lit.tobytes())),
        meta={
            "nodes": nodes | {"classes": [label(name, 60) for name in graph.class_names]},
            "frames": frames,
        },
        **style.legend_below(maxheight=0.22),
    )


def _ids(graph: Graph, rows: np.ndarray) -> list[str]:
    ids = graph.node_ids if len(rows) == graph.num_nodes else [graph.node_ids[row] for row in rows.tolist()]
    return [node_id if node_id.isalnum() and len(node_id) < 60 else label(node_id, 60) for node_id in ids]
