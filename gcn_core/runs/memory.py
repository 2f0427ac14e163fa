"""Refusing a run that would not fit, before anything is allocated."""

from __future__ import annotations

from itertools import pairwise

import psutil

from ..config import Config
from ..data.graph import Graph
from ..errors import InputError

CHECKPOINT_BYTES = 160 * 2**20


def memory_needed(graph: Graph, config: Config) -> int:
    """An upper estimate in bytes for training a run and looking at it."""
    widths = config.widths(graph)
    state = 12 * sum((fan_in + 1) * fan_out for fan_in, fan_out in pairwise(widths))
    checkpoints = min(state * (config.epochs // 10 + 1), max(CHECKPOINT_BYTES, state) + state)
    activations = 4 * 10 * graph.num_nodes * sum(widths[1:])  # a layer's steps and their gradients
    slices = 8 * 6 * (graph.features.nnz + (graph.adjacency.nnz + graph.num_nodes) * min(config.layers, 6))
    return int(4 * state + checkpoints + activations + slices)


def check_memory(graph: Graph, config: Config, budget: int | None = None) -> None:
    needed, budget = memory_needed(graph, config), budget or psutil.virtual_memory().available
    if needed > budget:
        raise InputError(
            f"Training {graph.name} with {config.layers} layers and hidden size {config.hidden} needs about "
            f"{needed / 2**30:.1f} GB of memory, and {budget / 2**30:.1f} GB is available. "
            "Lower the hidden size or the layers, or use a smaller graph."
        )
