"""Maps and pictures of the graph, with their titles, for any page."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from gcn_core import Graph, Run
from gcn_lab.embedding import Frame, mapped_nodes

from ..chart import chart
from ..figures.maps import FEW, GRAPH, Panel, cast, maps_figure
from ..state.visitor import Visitor
from ..text import class_titles, label
from ..widgets import live
from ..work.jobs import Collector
from ..work.layout import Layout, Lines, lay_out, lines_among
from ..work.mapping import Picture, final_pictures
from ..work.playback import is_large
from ..work.pool import POOL

POWERS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def _waiting(what: str) -> str:
    return "Waiting for a turn on the server…" if POOL.crowded else f"{what}…"


def _note(sample: str, lines: Lines | None) -> str:
    thinned = f"1 edge in {lines.stride:,}" if lines and lines.stride > 1 else ""
    return ", ".join(filter(None, [sample, thinned]))


def panel(title: str, run: Run, layer: str, picture: Picture | None, lines: Lines | None = None) -> Panel:
    name, rows, edges = f"<b>{label(title, 200)}</b>", mapped_nodes(run.graph.num_nodes), lines.pairs if lines else None
    if layer == "hidden" and not run.task.hidden_width:
        return Panel(name, rows, message="This network has no hidden layer.")
    if picture is None:
        return Panel(name, rows, message=_waiting("Making the map"), edges=edges)
    frame = picture.frame
    columns = {"input": run.task.feature_names, "logits": class_titles(run.graph)}.get(layer, ("unit 0", "unit 1"))
    is_narrow = layer not in ("input", "logits") and run.task.hidden_width == 1
    across, up, *_ = [*columns[: 1 if is_narrow else 2], "rank"]
    when = f"epoch {frame.epoch}"
    if layer == "input":
        when = f"Â{str(frame.epoch).translate(POWERS)}X, no training" if frame.epoch else "X"
    sample = f"A random {len(rows):,} of {run.graph.num_nodes:,} nodes" if len(rows) < run.graph.num_nodes else ""
    title, axes = f"{name} · {frame.method} · {when}", (label(across), label(up))
    return Panel(title, rows, frame, picture.activations, axes=axes, edges=edges, note=_note(sample, lines))


def layout_job(visitor: Visitor) -> Collector[Layout]:
    graph, setup = visitor.experiment.graph, visitor.experiment.setup
    return visitor.jobs.ask("layout", setup.unsplit, lambda: lay_out(graph, setup.drawing), is_large(graph))


def graph_panel(graph: Graph, layout: Layout | None, picture: Picture | None = None, predicting: bool = True) -> Panel:
    """With a picture of any layer, it is of that epoch."""
    title = "<b>The graph</b>"
    if layout is None:
        return Panel(title, np.zeros(0, int), message=_waiting("Drawing the graph"))
    shown = len(layout.rows)
    sample = f"The {shown:,} of {graph.num_nodes:,} nodes nearest its hub" if shown < graph.num_nodes else ""
    frame = Frame(picture.frame.epoch if picture else 0, GRAPH, layout.positions)
    return Panel(
        f"{title}{' · predictions' if predicting else ''} · epoch {frame.epoch}" if picture else title,
        layout.rows,
        frame,
        picture.activations if picture else None,
        edges=layout.lines.pairs,
        note=_note(sample, layout.lines),
    )


def side_by_side(
    visitor: Visitor, runs: Mapping[str, Run], layer: str, method: str = "t-SNE", titled: bool = True, **options: Any
) -> None:
    """The last epochs of some runs on one graph. Unless `titled`, a panel has its run's name alone."""
    finished = list(runs.values())
    large = any(is_large(run.graph, run.config) for run in finished)
    job = visitor.jobs.ask("final maps", (finished, layer), lambda: final_pictures(finished, layer, method), large)
    graph = finished[-1].graph
    lines = lines_among(graph, np.arange(graph.num_nodes)) if graph.num_nodes <= FEW else None

    def draw() -> None:
        pictures = zip(runs, job.latest or [None] * len(runs), strict=True)
        panels = [panel(title, runs[title], layer, picture, lines) for title, picture in pictures]
        panels = (
            panels if titled else [replace(each, title=each.title.partition("</b>")[0] + "</b>") for each in panels]
        )
        figure = maps_figure(graph, panels, revision=f"{[*runs]} {layer}", **options)
        chart("compared", figure, "The runs' maps, side by side", cast=cast(graph, panels))

    live(draw, lambda: job.busy, 0.25)
