"""What a run's network reads: the graph turned into X and Â under a config."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from weakref import WeakKeyDictionary

import numpy as np
import scipy.sparse as sp

from ..data.graph import Graph
from ..sparse import Field, Sparse, normalise, receptive_field
from .config import Config

_whole_features: WeakKeyDictionary[Graph, Sparse] = WeakKeyDictionary()  # one copy for all of a graph's runs


@dataclass(frozen=True, eq=False)
class Task:
    graph: Graph
    config: Config

    @cached_property
    def features(self) -> sp.csr_matrix:
        """X."""
        return self._identity() if self.config.inputs == "graph" else self.graph.scaled_features

    @property
    def feature_names(self) -> tuple[str, ...]:
        return self.graph.node_ids if self.config.inputs == "graph" else self.graph.feature_names

    @cached_property
    def adjacency(self) -> sp.csr_matrix:
        """Â."""
        if self.config.inputs == "features":
            return self._identity()
        return normalise(self.graph.adjacency, self.config.normalisation, self.config.self_loops)

    def _identity(self) -> sp.csr_matrix:
        return sp.identity(self.graph.num_nodes, np.float32, "csr")

    def field(self, nodes: np.ndarray) -> Field:
        return receptive_field(self.features, self.adjacency, nodes, self.config.layers)

    @cached_property
    def train_field(self) -> Field:
        return self.field(self.graph.split.train)

    @cached_property
    def val_field(self) -> Field:
        return self.field(self.graph.split.val)

    @cached_property
    def whole_field(self) -> Field:
        if self.config.inputs == "graph":
            features = Sparse.of(self.features)
        else:
            features = _whole_features[self.graph] = _whole_features.get(self.graph) or Sparse.of(self.features)
        return Field(np.arange(self.graph.num_nodes), features, (Sparse.of(self.adjacency),) * self.config.layers)


def widths(graph: Graph, config: Config) -> list[int]:
    """How many values a node has at the input, and after each layer."""
    inputs = graph.num_nodes if config.inputs == "graph" else graph.num_features
    return [inputs, *[config.hidden] * (config.layers - 1), graph.num_classes]


def parameter_count(graph: Graph, config: Config) -> int:
    return sum((fan_in + config.bias) * fan_out for fan_in, fan_out in pairwise(widths(graph, config)))


def epoch_cost(graph: Graph, config: Config) -> int:
    """About how many multiplications a forward pass over the whole graph takes."""
    _, *outputs = widths(graph, config)
    dense = graph.num_nodes * sum(fan_in * fan_out for fan_in, fan_out in pairwise(outputs))
    return graph.features.nnz * outputs[0] + (graph.adjacency.nnz + graph.num_nodes) * sum(outputs) + dense
