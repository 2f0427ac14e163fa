"""A run in a notebook: its figures, and the app opened on it."""

from __future__ import annotations

import atexit
import os
import socket
import subprocess
import sys
import tempfile
import time
import webbrowser
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import plotly.graph_objects as go

from gcn_core import InputError, Run
from gcn_lab.embedding import MapSeries, mapped_nodes

from . import hosting
from .figures import style
from .figures.colouring import COLOURINGS
from .figures.curves import curves_figure
from .figures.maps import Panel, maps_figure
from .text import class_titles, label, listed


def curves(run: Run) -> go.Figure:
    """Loss and accuracy by epoch."""
    figure = _plotly(curves_figure(run, run.epochs, max(run.epochs, 1)))
    return figure.update_layout(height=300, shapes=[shape for shape in figure.layout.shapes if shape.label.text])


def embedding_map(
    run: Run, layer: str = "hidden", epoch: int | None = None, *, colour: str = "class", unit: int = 0
) -> go.Figure:
    """A t-SNE map of the "hidden" layer or the "logits", coloured as on the Train page."""
    graph, found, epoch = run.graph, run.activations(epoch), run.check_epoch(epoch)
    layers = ["hidden", "logits"] if found.hidden.shape[1] else ["logits"]
    colours = [key for key in COLOURINGS if key != "unit" or unit in range(found.hidden.shape[1])]
    for name, given, allowed in (("layer", layer, layers), ("colour", colour, colours)):
        if given not in allowed:
            raise InputError(f"{name} must be {listed(allowed, 'or')} here, not {given!r:.40}.")
    rows = mapped_nodes(graph.num_nodes)
    *_, frame = MapSeries(seed=run.config.seed).settle(epoch, getattr(found, layer)[rows])
    panel = Panel(f"<b>{layer.title()}</b> · {frame.method} · epoch {epoch}", rows, frame, found)
    figure, names = maps_figure(graph, [panel], colouring=colour, unit=unit, height=460), [*class_titles(graph), "none"]
    figure["data"] = [trace for trace in figure["data"] if len(trace["x"])]
    for trace in figure["data"]:
        trace |= {"type": "scattergl" if len(rows) > 300 else "scatter", "hoverinfo": "text"}
        trace["hovertext"] = [
            f"<b>{label(name, 60)}</b><br>true: {label(names[graph.labels[row]], 60)}<br>"
            f"predicted: {label(names[found.predictions[row]], 60)}, {found.confidence[row]:.0%} sure"
            for row, name in zip(trace["customdata"], graph.names(trace["customdata"]), strict=True)
        ]
    return _plotly(figure).update_layout(width=760)


def _plotly(figure: style.Figure) -> go.Figure:
    """The app's figures have a theme's colours filled in by the browser. These are for a white page."""

    def inked(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: inked(item) for key, item in value.items() if key != "meta"}
        if isinstance(value, list):
            return list(map(inked, value))
        return {style.INK: "#222222", style.PAPER: "#ffffff"}.get(value, value) if isinstance(value, str) else value

    return go.Figure(inked(figure)).update_layout(template="none")


@dataclass(frozen=True)
class OpenedApp:
    url: str
    _process: subprocess.Popen[bytes]
    _folder: tempfile.TemporaryDirectory[str]

    def stop(self) -> None:
        """It also stops when this Python does."""
        self._process.terminate()
        self._process.wait()
        self._folder.cleanup()

    def __repr__(self) -> str:
        return f"GCN Explorer at {self.url}"


def open_run(run: Run, *, browser: bool = True) -> OpenedApp:
    """Start the app on this computer with the run on screen."""
    own = run.config.model
    if own and not own.place:
        raise InputError(
            f'The app reads a model from a file. Save {own.name} in one, and train gcn.load_model("FILE").'
        )
    folder = tempfile.TemporaryDirectory()
    run.save(path := Path(folder.name, "run.gcnrun"))
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = [sys.executable, "-P", "-m", __package__, "--no-browser", f"--port={port}", f"--run={path}"]
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GCN_EXPLORER_")}
    environment |= {"PYTHONPATH": os.pathsep.join(filter(None, sys.path)), hosting.PARENT_VARIABLE: str(os.getpid())}
    with (log := Path(folder.name, "log")).open("wb") as output:
        command += [f"--model={own.place}"] if own else []
        process = subprocess.Popen(command, env=environment, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
    atexit.register((app := OpenedApp(f"http://localhost:{port}/", process, folder)).stop)
    while process.poll() is None:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                if browser:
                    webbrowser.open(app.url)
                return app
        time.sleep(0.1)
    raise InputError(f"The app did not start: {log.read_text(errors='replace')[-600:]}")
