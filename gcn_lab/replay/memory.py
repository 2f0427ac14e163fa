"""Refusing a run that would not fit, before anything is allocated."""

from __future__ import annotations

from itertools import pairwise

from gcn_core.data.graph import Graph
from gcn_core.errors import InputError

from ..system.memory import free_memory
from .config import Config

CHECKPOINT_BYTES = 160 * 2**20


def memory_needed(graph: Graph, config: Config) -> int:
    """An upper estimate in bytes for training a run and looking at it."""
    widths = config.widths(graph)
    state = 12 * sum((fan_in + 1) * fan_out for fan_in, fan_out in pairwise(widths))
    state *= 1 if config.conv in ("gcn", "gat") else 2
    checkpoints = min(state * (config.epochs // 10 + 1), max(CHECKPOINT_BYTES, state) + state)
    activations = 4 * 10 * graph.num_nodes * sum(widths[1:])  # a layer's steps and their gradients
    slices = 8 * 6 * (graph.features.nnz + (graph.adjacency.nnz + graph.num_nodes) * min(config.layers, 6))
    edges = graph.adjacency.nnz + graph.num_nodes
    on_edges = 4 * 10 * edges * config.heads * config.layers if config.conv == "gat" else 0
    if config.conv == "sage" and config.aggregate == "max":  # a node's maximum has all of its neighbours' words
        on_edges = 8 * 6 * min(edges * graph.features.nnz // graph.num_nodes, graph.num_nodes * widths[0])
    if config.model:  # it reads a dense x, and may keep a row for each edge
        on_edges = 4 * 4 * (graph.num_nodes * widths[0] + edges * config.hidden)
    return int(4 * state + checkpoints + activations + slices + on_edges)


def check_memory(graph: Graph, config: Config, available: int | None = None) -> None:
    needed, available = memory_needed(graph, config), free_memory() if available is None else available
    if needed > available:
        raise InputError(
            f"Training {graph.name} with {config.layers} layers and hidden size {config.hidden} needs about "
            f"{size_in_words(needed)} of memory, and {size_in_words(available)} is available. "
            "Lower the hidden size or the layers, or use a smaller graph."
        )


def size_in_words(size: float) -> str:
    return f"{size / 2**30:.1f} GB" if size >= 2**30 else f"{max(size, 0) / 2**20:,.0f} MB"
