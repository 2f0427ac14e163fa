"""The whole matrices of a small graph's forward pass, in the order that one would write them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..sparse import with_self_loops
from ..training.evaluation import log_softmax
from ..training.run import Run
from .trace import first_rows, recorded_pass

MAX_NODES = 40
MAX_FEATURES = 64


@dataclass(frozen=True, eq=False)
class NamedMatrix:
    stage: str  # "Adjacency", "Layer 1", ...
    name: str
    values: np.ndarray
    rows: tuple[str, ...]
    columns: tuple[str, ...]


def fits(run: Run) -> bool:
    return run.graph.num_nodes <= MAX_NODES and len(run.task.feature_names) <= MAX_FEATURES


def subscript(number: int) -> str:
    return str(number).translate(str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉"))


def column_names(run: Run, depth: int) -> tuple[str, ...]:
    """The names of the values that a layer reads. The last layer writes those of depth = layers."""
    if depth == 0:
        return run.task.feature_names
    return run.graph.class_names if depth == run.config.layers else tuple(map(str, range(run.config.hidden)))


def blackboard(run: Run, epoch: int | None = None, *, training: bool = False) -> list[NamedMatrix]:
    config, ids = run.config, run.graph.node_ids
    network, passes = recorded_pass(run, run.task.whole_field, epoch, training)
    looped, degrees = with_self_loops(run.task.edges, config.self_loops)
    squares = {"A": run.task.edges.toarray()}
    if config.self_loops:
        squares["A + I"] = looped.toarray()
    squares |= {"D": np.diag(degrees), "Â": run.task.adjacency.toarray()}
    board = [NamedMatrix("Adjacency", name, values, ids, ids) for name, values in squares.items()]
    for depth, layer in enumerate(passes):
        stage, n = f"Layer {depth + 1}", subscript(depth + 1)
        reads, writes = column_names(run, depth), column_names(run, depth + 1)
        h = f"H{subscript(depth)}" if depth else "X"
        weight, bias = network.layers[depth]
        board.append(NamedMatrix(stage, h, first_rows(layer.input, len(ids)).toarray(), ids, reads))
        if training and network.rate(depth):
            dropped = first_rows(layer.dropped, len(ids)).toarray()
            board.append(NamedMatrix(stage, f"{h} after dropout", dropped, ids, reads))
        board.append(NamedMatrix(stage, f"W{n}", weight, reads, writes))
        steps = {f"{h} W{n}": layer.support, f"Â {h} W{n}": layer.aggregate}
        board += [NamedMatrix(stage, name, values, ids, writes) for name, values in steps.items()]
        steps = {}
        if config.bias:
            board.append(NamedMatrix(stage, f"b{n}", bias[None], ("",), writes))
            steps[f"Â {h} W{n} + b{n}"] = layer.biased
        last = depth == config.layers - 1
        steps["Probabilities" if last else f"H{n}"] = np.exp(log_softmax(layer.output)) if last else layer.output
        board += [NamedMatrix(stage, name, values, ids, writes) for name, values in steps.items()]
    return board
