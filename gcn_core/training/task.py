"""What a run's network reads: the graph turned into X and Â under a config."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from weakref import WeakKeyDictionary

import numpy as np
import scipy.sparse as sp

from ..data.graph import Graph
from ..data.scaling import Scaling
from ..sparse import Field, Sparse, normalise, receptive_field
from .config import Config
from .recipe import Recipe

_whole_features: WeakKeyDictionary[Graph, dict[str, Sparse]] = WeakKeyDictionary()  # by scaling, for all its runs


@dataclass(frozen=True, eq=False)
class Task:
    graph: Graph
    config: Config
    recipe: Recipe  # stays as it is when the graph is edited

    @property
    def scaling(self) -> Scaling:
        return self.graph.scaling(self.recipe.scaling)

    @cached_property
    def features(self) -> sp.csr_matrix:
        """X."""
        return self._identity() if self.config.inputs == "graph" else self.graph.scaled(self.recipe.scaling)

    @property
    def feature_names(self) -> tuple[str, ...]:
        return self.graph.node_ids if self.config.inputs == "graph" else self.graph.feature_names

    @property
    def edges(self) -> sp.csr_matrix:
        """A, with its weights in the recipe's unit."""
        edges = self.graph.adjacency
        edges.data = edges.data / np.float64(self.recipe.weight_unit)
        return edges

    @cached_property
    def adjacency(self) -> sp.csr_matrix:
        """Â."""
        if self.config.inputs == "features":
            return self._identity()
        return normalise(self.edges, self.config.normalisation, self.config.self_loops)

    def _identity(self) -> sp.csr_matrix:
        return sp.identity(self.graph.num_nodes, np.float32, "csr")

    def loss_weights(self, nodes: np.ndarray) -> np.ndarray:
        """What each of these nodes counts for in their mean loss. The weights' own mean is 1."""
        labels = self.graph.labels[nodes]
        sizes = np.bincount(labels)
        return len(nodes) / (np.count_nonzero(sizes) * sizes[labels]) if self.config.balance else np.ones(len(nodes))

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
            shared, scaling = _whole_features.setdefault(self.graph, {}), self.recipe.scaling
            features = shared[scaling] = shared.get(scaling) or Sparse.of(self.features)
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
