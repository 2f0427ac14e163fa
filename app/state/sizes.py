"""Upper estimates of what things hold, in bytes. Each has a key, so that what is shared counts once."""

from __future__ import annotations

from collections.abc import Hashable

from gcn_core import Graph
from gcn_core.data import BUILT_IN
from gcn_lab.embedding import mapped_nodes
from gcn_lab.experiments import Setup
from gcn_lab.runs import memory_needed

MAP_BYTES = 1500  # for each node on the maps: neighbours, layouts and frames


def graph_holdings(graph: Graph) -> dict[Hashable, int]:
    """With its ids, and the scaled copies of its features that runs share."""
    matrices = 32 * graph.features.nnz + 8 * graph.adjacency.nnz
    return {id(graph.node_ids): matrices + 200 * graph.num_nodes + graph.columns.nbytes}


def setup_holdings(setup: Setup, graph: Graph) -> dict[Hashable, int]:
    """A built-in graph is held once, for everyone. Another split has scaled copies of its own."""
    resplit = {} if setup.rule.split == "given" else {graph: 24 * graph.features.nnz}
    return ({} if setup.source in BUILT_IN else graph_holdings(graph)) | resplit


def run_holdings(setup: Setup, graph: Graph) -> dict[Hashable, int]:
    """Of a run on screen, once it has been trained to its end and looked at."""
    maps = MAP_BYTES * len(mapped_nodes(graph.num_nodes))
    return {object(): memory_needed(graph, setup.config) + maps} | setup_holdings(setup, graph)
