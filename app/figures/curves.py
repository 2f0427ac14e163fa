"""Values over the epochs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from gcn_core import Graph, Run
from gcn_core.scores import majority_accuracy
from gcn_lab.runs import Scores

from ..text import class_titles, label
from . import style
from .style import Figure


def _line(name: str, x: np.ndarray, y: np.ndarray, panel: int = 0, **line: Any) -> dict[str, Any]:
    return {
        "type": "scatter",
        "mode": "lines" if len(y) > 1 else "markers",
        "name": name,
        "legendgroup": name,
        "showlegend": panel == 0,
        "x": x,
        "y": y,
        "line": {"width": 2.5} | line,
        "hovertemplate": "epoch %{x}: %{y:.3f}<extra></extra>",
        **style.on(panel),
    }


def _column(scores: Scores, name: str) -> tuple[np.ndarray, np.ndarray]:
    values = getattr(scores, name)
    return np.arange(1, len(values) + 1), values


def _marker(epoch: int, panel: int = 0) -> dict[str, Any]:
    n = style.suffix(panel)
    place = {"xref": f"x{n}", "yref": f"y{n} domain", "x0": epoch, "x1": epoch, "y0": 0, "y1": 1}
    return {"type": "line", "line": {"color": style.INK, "width": 1.5}} | place


def _majority(graph: Graph, panel: int) -> list[dict[str, Any]]:
    """The line to beat."""
    share = majority_accuracy(graph, graph.split.val)
    return [style.level(share, panel, "commonest class")] if np.isfinite(share) else []


def _loss_axis(losses: list[np.ndarray]) -> dict[str, Any]:
    """Linear from zero, unless a few huge losses would flatten the rest."""
    largest = style.magnitude(np.concatenate([[2.0], *losses]))
    return style.axis(type="log", exponentformat="e") if largest > 50 else style.axis(range=[0, largest * 1.05])


def _accuracy_axis() -> dict[str, Any]:
    return style.axis(range=[0, 1.03], tickformat=".0%", dtick=0.25)


def curves_figure(run: Run, epoch: int, last_epoch: int) -> Figure:
    """Loss and accuracy, with a marker at the epoch on screen."""
    lines = {"train": ("training", style.COLOURS[4], 1.5), "val": ("validation", style.COLOURS[5], 3)}
    traces = [
        _line(name, *_column(run.scores, f"{part}_{measure}"), panel, color=colour, width=width)
        for panel, measure in enumerate(("loss", "accuracy"))
        for part, (name, colour, width) in lines.items()
    ]
    x = style.axis("epoch", range=[0, last_epoch], automargin=False)
    framed = [("<b>Loss</b>", x, _loss_axis([run.scores.train_loss, run.scores.val_loss]) | {"automargin": False})]
    framed.append(("<b>Accuracy</b>", x, _accuracy_axis() | {"automargin": False}))
    legend = {"orientation": "h", "x": 0.95, "xanchor": "right", "y": 1, "yanchor": "bottom"}
    return style.panels(
        traces,
        framed,
        200,
        0.07,
        margin={"l": 44, "r": 16, "t": 30, "b": 42},
        shapes=[_marker(epoch, panel) for panel in (0, 1) if epoch < run.epochs] + _majority(run.graph, 1),
        showlegend=True,
        legend=legend,
        uirevision="curves",
    )


def overlay_figure(
    histories: Mapping[str, Scores],
    graphs: Sequence[Graph] = (),
    height: int = 300,
    accuracy: bool = True,
    close_up: bool = False,
) -> Figure:
    """Several runs' curves, a colour and a dash each. With their `graphs`, also the line to beat."""
    columns = {"train_loss": "Training loss", "val_loss": "Validation loss"}
    columns |= {"val_accuracy": "Validation accuracy"} if accuracy else {}
    dashes = ("solid", "dash", "dot", "dashdot")
    traces = [
        _line(label(name, 60), *_column(scores, column), panel, color=style.colour(index), dash=dashes[index % 4])
        for index, (name, scores) in enumerate(histories.items())
        for panel, column in enumerate(columns)
    ]
    loss = _loss_axis([loss for scores in histories.values() for loss in (scores.train_loss, scores.val_loss)])
    axes = loss, loss if "type" in loss else style.axis(), _accuracy_axis()  # close up, to show a turn
    ends = np.concatenate([[], *(scores.val_loss[len(scores.val_loss) // 4 :] for scores in histories.values())])
    if close_up and "type" not in loss and len(ends) and np.ptp(ends) > 0:  # past the first fall
        low, high = min(scores.val_loss.min(initial=np.inf) for scores in histories.values()), ends.max()
        axes = loss, style.axis(range=[float(low - 0.1 * (high - low)), float(high + 0.1 * (high - low))]), axes[2]
    framed = [(f"<b>{title}</b>", style.axis("epoch"), y) for title, y in zip(columns.values(), axes, strict=False)]
    comparable = len({majority_accuracy(graph, graph.split.val) for graph in graphs}) == 1
    shapes = _majority(graphs[0], 2) if comparable else []
    return style.panels(traces, framed, height, 0.07, shapes=shapes, **style.legend_below(itemsizing="trace"))


def probabilities_figure(graph: Graph, epochs: np.ndarray, probabilities: np.ndarray, epoch: int) -> Figure:
    """One node's class probabilities, epochs × classes. With many classes, the ten that ever rise highest."""
    classes = np.sort(np.argsort(-probabilities.max(axis=0))[:10]).tolist()
    traces = [
        _line(label(class_titles(graph)[c]), epochs, probabilities[:, c], color=style.colour(c))
        | {"mode": "lines+markers", "marker": {"symbol": style.symbol(c), "size": 8, "maxdisplayed": 8}}
        for c in classes
    ]
    title = style.title("<b>This node's class probabilities</b>")
    layout = {
        "xaxis": style.axis("epoch"),
        "yaxis": _accuracy_axis(),
        "shapes": [_marker(epoch)],
        "annotations": [title],
    }
    narrow = {"narrow": {"height": 420}}
    return style.figure(traces, 300, meta=narrow, **layout, **style.legend_below())
