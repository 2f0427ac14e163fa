"""Maps with their titles, for the Train, Compare and Lessons pages."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from gcn_core import Run
from gcn_core.maps import mapped_nodes

from ..chart import chart
from ..figures.maps import Panel, maps_figure
from ..state.visitor import Visitor
from ..text import label
from ..widgets import live
from ..work.mapping import Picture, final_pictures
from ..work.playback import is_large
from ..work.pool import POOL


def panel(title: str, run: Run, layer: str, picture: Picture | None) -> Panel:
    name = f"<b>{label(title, 40)}</b>"
    if layer == "hidden" and not run.task.hidden_width:
        return Panel(name, message="This network has no hidden layer.")
    if picture is None:
        return Panel(name, message="Waiting for a turn on the server…" if POOL.crowded else "Making the map…")
    frame, shown = picture.frame, len(picture.frame.positions)
    columns = {"input": run.task.feature_names, "logits": run.graph.class_names}.get(layer, ("unit 0", "unit 1"))
    is_narrow = layer == "hidden" and run.task.hidden_width == 1
    across, up, *_ = [*columns[: 1 if is_narrow else 2], "rank"]
    axes = label(across), label(up)
    when = f" · epoch {frame.epoch}" if layer != "input" else ""
    sample = f" · a sample of {shown:,} nodes" if shown < run.graph.num_nodes else ""
    return Panel(f"{name} · {frame.method}{when}{sample}", frame, picture.activations, axes=axes)


def side_by_side(visitor: Visitor, runs: Mapping[str, Run], layer: str, method: str = "t-SNE", **options: Any) -> None:
    """The last epochs of some runs on one graph."""
    finished = list(runs.values())
    large = any(is_large(run.graph, run.config) for run in finished)
    job = visitor.ask("final maps", (finished, layer), lambda: final_pictures(finished, layer, method), large)
    graph = finished[-1].graph

    def draw() -> None:
        pictures = job.latest or [None] * len(runs)
        panels = [panel(title, runs[title], layer, picture) for title, picture in zip(runs, pictures, strict=True)]
        figure = maps_figure(graph, mapped_nodes(graph.num_nodes), panels, revision=f"{[*runs]} {layer}", **options)
        figure["layout"]["dragmode"] = "zoom"
        chart("compared", figure, "The runs' maps, side by side")

    live(draw, lambda: job.busy, 0.25)
