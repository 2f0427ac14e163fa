"""The whole matrices of a small graph's forward pass, in the order that one would write them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gcn_core import Config, Graph, Run
from gcn_core.adjacency import with_self_loops
from gcn_lab.inspection import Kind, attention, trace

from .narration import Narrator, subscript

MAX_NODES = 40
MAX_FEATURES = 64


@dataclass(frozen=True, eq=False)
class NamedMatrix:
    stage: str  # "Adjacency", "Layer 1", ...
    name: str
    values: np.ndarray
    rows: Sequence[str]
    columns: Sequence[str]
    parameter: str = ""  # the model's name for it, if it can be typed over


def fits(graph: Graph, config: Config) -> bool:
    return graph.num_nodes <= MAX_NODES and config.widths(graph)[0] <= MAX_FEATURES


def blackboard(run: Run, epoch: int | None = None, *, training: bool = False) -> list[NamedMatrix]:
    ids, narrator = (
        run.graph.names(range(run.graph.num_nodes)),
        Narrator(run, trace(run, None, epoch, training=training)),
    )
    self_loops, attentions = run.config.neighbour_rule[1], iter(attention(run, epoch, training=training))
    looped, degrees = with_self_loops(run.task.edges, self_loops)
    squares = {"A": run.task.edges.toarray()}
    if self_loops and "self_loops" in run.config.in_effect():
        squares["A + I"] = looped.toarray()
    if any(step.kind == Kind.NEIGHBOURS and not step.operands[-1].on_edges for step in narrator.steps):
        squares |= {"D": np.diag(degrees), "Â": run.task.adjacency.toarray()}
    board = {("Adjacency", name): NamedMatrix("Adjacency", name, values, ids, ids) for name, values in squares.items()}

    def write(
        stage: str, name: str, values: np.ndarray, rows: Sequence[str], columns: Sequence[str], parameter: str = ""
    ) -> None:
        board.setdefault((stage, name), NamedMatrix(stage, name, values, rows, columns, parameter))

    for step in narrator.trace.steps:
        n = max(narrator.layer(step), 1)
        stage, columns = f"Layer {n}", narrator.columns(step)
        if step.kind == Kind.ATTENTION:
            mean = ", the heads' mean" if step.shape[1] > 1 else ""
            write(stage, f"{narrator.symbol(step)}{mean}", next(attentions).matrix().toarray(), ids, ids)
        for shown in (*step.operands, step):  # a layer starts with what it reads
            if shown.on_edges:
                continue
            if shown is step and step.parameter is not None:
                is_weight = step.kind == Kind.PRODUCT
                rows = narrator.columns(step.operands[0]) if is_weight else ("",)
                name = narrator.weight_symbol(step) if is_weight else f"b{subscript(n)}"
                as_stored = "" if step.function == "linear" else step.parameter_name  # that one is shown transposed
                write(stage, name, np.atleast_2d(step.parameter), rows, columns, as_stored)
            values = np.array([shown.row(row) for row in range(len(ids))])
            if shown.kind == Kind.LOG_SOFTMAX:
                write(stage, "Probabilities", np.exp(values), ids, columns)
            else:
                write(stage, narrator.symbol(shown), values, ids, narrator.columns(shown))
    return list(board.values())


def aggregates(graph: Graph) -> NamedMatrix:
    """The sum, mean and max of the first feature over each training node's neighbours, as GraphSAGE takes them."""
    rows, feature = graph.split.train, graph.features[:, [0]].toarray()[:, 0]
    heard = [feature[graph.neighbours(row)] for row in rows]
    values = np.array([(each.sum(), each.mean(), each.max()) if len(each) else (0, 0, 0) for each in heard], float)
    return NamedMatrix("", "What each one hears", values, graph.names(rows), ("sum", "mean", "max"))
