"""What a run's network reads: the graph turned into X and Â under a config."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import scipy.sparse as sp
import torch

from ..adjacency import normalise
from ..config import Config
from ..data.graph import Graph
from ..data.scaling import Scaling
from ..fast.cached import cached_property
from ..fast.fields import Field, constant, cut_adjacency, edge_index, plain_field
from ..fast.sparse import Constant, Dense, Sparse
from ..training import Targets
from .building import build_model
from .evaluation import activations
from .probe import Input, quickest_input
from .recipe import Recipe

_whole_features: WeakKeyDictionary[Graph, dict[str, Constant]] = WeakKeyDictionary()  # by scaling, for all its runs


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
        return normalise(self.edges, *self.config.neighbour_rule)

    def _identity(self) -> sp.csr_matrix:
        return sp.identity(self.graph.num_nodes, np.float32, "csr")

    def class_weights(self, nodes: np.ndarray) -> np.ndarray:
        """What a node of each class counts for in these nodes' mean loss. Their weights' own mean is 1."""
        sizes = np.bincount(self.graph.labels[nodes], minlength=self.graph.num_classes)
        if not self.config.balance:
            return np.ones(len(sizes))
        return len(nodes) / (max(np.count_nonzero(sizes), 1) * np.maximum(sizes, 1))

    def field(self, nodes: np.ndarray) -> Field:
        """As little of the graph as gives these nodes' outputs."""
        if self._input != "receptive field":
            return self.whole_field
        reached, blocks = cut_adjacency(self.adjacency, nodes, self.config.layers)
        if self._is_dense and len(reached) > max(self.graph.num_nodes / 2, 2000):  # not worth a copy of X
            return self.whole_field
        return Field(reached, constant(self._x[reached]), blocks)

    @cached_property
    def whole_field(self) -> Field:
        if own := self.config.model:
            field = plain_field(self._x if isinstance(self._x, np.ndarray) else self._x.toarray(), self.adjacency)
            edges = self.graph.adjacency * (self.config.inputs != "features")
            return replace(field, adjacency=edge_index(edges)) if own.takes_edge_index else field
        if self._input == "plain tensors":
            return plain_field(self._x, self.adjacency)
        return Field(np.arange(self.graph.num_nodes), self._whole_x, Sparse.of(self.adjacency))

    def new_model(self, *, drawn: bool = True) -> Any:
        return build_model(self.config, len(self.feature_names), self.graph.num_classes, drawn=drawn)

    @cached_property
    def hidden_width(self) -> int:
        """0 if the model has no hidden layer."""
        if self.config.model:
            return int(activations(self.new_model(), self.whole_field).hidden.shape[1])
        return self.config.hidden if self.config.layers > 1 else 0

    @cached_property
    def training(self) -> tuple[Field, Targets]:
        return self._scored(self.graph.split.train)

    @cached_property
    def validation(self) -> tuple[Field, Targets]:
        return self._scored(self.graph.split.val)

    def _scored(self, nodes: np.ndarray) -> tuple[Field, Targets]:
        field = self.field(nodes)
        weight = torch.tensor(self.class_weights(nodes), dtype=torch.float32) if self.config.balance else None
        rows = slice(None) if field.is_cut else torch.tensor(nodes)
        return field, Targets(rows, torch.tensor(self.graph.labels[nodes]), weight)

    @cached_property
    def _input(self) -> Input:
        return quickest_input(self.config)

    @cached_property
    def _is_dense(self) -> bool:
        graph = self.graph
        filled = graph.features.nnz + graph.num_nodes * np.count_nonzero(self.scaling.centre)
        return self.config.inputs != "graph" and filled > graph.num_nodes * graph.num_features / 3

    @property
    def _x(self) -> sp.csr_matrix | np.ndarray:
        return whole.values if self._is_dense and isinstance(whole := self._whole_x, Dense) else self.features

    @property
    def _whole_x(self) -> Constant:
        if self.config.inputs == "graph":
            return Sparse.of(self.features)
        shared, name = _whole_features.setdefault(self.graph, {}), self.recipe.scaling
        if name not in shared:
            shared[name] = constant(
                self.scaling.apply_densely(self.graph.features) if self._is_dense else self.features
            )
        return shared[name]
