"""What the nodes' colours can stand for."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from gcn_core import Graph
from gcn_core.wording import counted
from gcn_lab.graphs import categories
from gcn_lab.runs import Activations

from ..text import class_titles, label, shortened
from . import style
from .style import Figure

COLOURINGS = {
    "class": "true class",
    "prediction": "prediction",
    "errors": "errors",
    "confidence": "confidence",
    "split": "split",
    "unit": "hidden unit",
}
COLUMN = "column-"  # and then its place among the graph's columns, since a link holds nothing of an upload
MAX_LEGEND = 16


@dataclass(frozen=True)
class Group:
    name: str  # in the legend
    phrase: str  # after "12 nodes"
    colour: str = style.GREY
    symbol: str = "circle"
    recedes: bool = False


def colourings(graph: Graph, has_units: bool) -> dict[str, str]:
    """Those on offer, with their titles."""
    offered = {key: title for key, title in COLOURINGS.items() if key != "unit" or has_units}
    columns = graph.columns
    titles = shortened([f"“{title}”" for title in columns.cells], 20)
    worded = (columns.name, *columns.texts)
    return offered | {f"{COLUMN}{at}": titles[at] for at, title in enumerate(columns.cells) if title not in worded}


def usual_colouring(graph: Graph) -> str:
    return "prediction" if np.mean(graph.labels < 0) > 0.5 else "class"


def column_of(colouring: str, graph: Graph) -> str:
    return list(graph.columns.cells)[int(colouring.removeprefix(COLUMN))] if colouring.startswith(COLUMN) else ""


def _named(names: list[str], members: np.ndarray, phrase: str, none: Group) -> tuple[list[Group], np.ndarray]:
    """A member of −1 is in `none`."""
    listed = enumerate(shortened(names[:MAX_LEGEND], 26))
    groups = [Group(name, f"{phrase} {name}", style.colour(at), style.symbol(at)) for at, name in listed]
    others = counted(len(names) - len(groups), "other")
    rest = Group(others, f"{phrase} one of the {others}", symbol="square")
    return [*groups, rest, none], np.where(members < 0, len(groups) + 1, np.minimum(members, len(groups)))


def class_groups(graph: Graph, classes: np.ndarray, phrase: str = "labelled") -> tuple[list[Group], np.ndarray]:
    """The legend for these class indices, and each node's entry in it."""
    return _named(class_titles(graph), classes, phrase, Group("unlabelled", "with no label", recedes=True))


def groups_of(colouring: str, graph: Graph, activations: Activations | None) -> tuple[list[Group], np.ndarray]:
    if column := column_of(colouring, graph):
        return _named(
            *categories(graph.columns.cells[column]),
            f"whose {column} is",
            Group("empty", f"with no {column}", recedes=True),
        )
    if colouring == "split":  # the few training nodes are drawn last, on top
        names = enumerate(("test", "validation", "training"))
        sets = [Group(name, f"in the {name} set", style.colour(at), style.symbol(at + 1)) for at, name in names]
        return [Group("in no set", "in no set", recedes=True), *sets], 3 - graph.set_of
    if colouring == "class" or activations is None:
        return class_groups(graph, graph.labels)
    if colouring == "prediction":
        return class_groups(graph, activations.predictions, "predicted as")
    groups = [
        Group("right", "predicted rightly", style.COLOURS[4]),
        Group("unlabelled", "with no label", recedes=True),
        Group("wrong", "predicted wrongly", style.COLOURS[5], "x"),
    ]
    return groups, np.where(graph.labels < 0, 1, 2 * (activations.predictions != graph.labels))


def values_of(colouring: str, graph: Graph, activations: Activations | None, unit: int) -> np.ndarray | None:
    """Each node's value, if this colouring is a scale and not groups."""
    if activations and colouring in ("confidence", "unit"):
        return activations.confidence if colouring == "confidence" else activations.hidden[:, unit]
    return graph.columns.numbers.get(column_of(colouring, graph))


def colour_scale(colouring: str, graph: Graph, unit: int, values: np.ndarray) -> Figure:
    """For these values, of all panels."""
    values = values[np.isfinite(values)]
    scale, low, high, bar = style.SEQUENTIAL, 0.0, 1.0, style.colour_bar("confidence", tickformat=".0%")
    if colouring == "unit":
        high, bar = style.magnitude(values), style.colour_bar(f"hidden unit {unit}")
        if (values < 0).any():  # grey, as a point must show at zero
            scale, low = [[0, style.NEGATIVE], [0.5, "#a8acb3"], [1, style.POSITIVE]], -high
    elif (column := column_of(colouring, graph)) and len(values):
        low, high = map(float, np.quantile(values, [0.01, 0.99], method="nearest"))  # an outlier would flatten the rest
        high, bar = high if high > low else low + 1, style.colour_bar(label(column))
    return {"colorscale": scale, "cmin": low, "cmax": high, "colorbar": bar}
