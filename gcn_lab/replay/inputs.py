"""What a run's network reads: the graph turned into X and Â under a config."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import scipy.sparse as sp

from gcn_core.cached import cached_property
from gcn_core.data.graph import Graph
from gcn_core.data.scaling import Scaling
from gcn_core.inputs import adjacency_matrix, edge_weights, feature_matrix
from gcn_core.training import Targets, balanced_weights

from ..fast.receptive_fields import ReceptiveField, constant, cut_adjacency, edge_index, plain_field
from ..fast.sparse import Constant, Dense, Sparse
from .building import build_model
from .config import Config
from .evaluation import activations
from .probe import Input, quickest_input
from .recipe import Recipe

_whole_features: WeakKeyDictionary[Graph, dict[str, Constant]] = WeakKeyDictionary()  # by scaling, for all its runs


@dataclass(frozen=True, eq=False)
class ModelInputs:
    graph: Graph
    config: Config
    recipe: Recipe  # stays as it is when the graph is edited

    @property
    def scaling(self) -> Scaling:
        return self.graph.scaling(self.recipe.scaling)

    @cached_property
    def features(self) -> sp.csr_matrix:
        """X."""
        return feature_matrix(self.graph, self.recipe.scaling, self.config.inputs)

    @property
    def feature_names(self) -> tuple[str, ...]:
        return self.graph.node_ids if self.config.inputs == "graph" else self.graph.feature_names

    @property
    def edges(self) -> sp.csr_matrix:
        """A, with its weights in the recipe's unit."""
        return edge_weights(self.graph, self.recipe.weight_unit)

    @cached_property
    def adjacency(self) -> sp.csr_matrix:
        """Â."""
        return adjacency_matrix(self.graph, *self.config.neighbour_rule, self.recipe.weight_unit, self.config.inputs)

    def class_weights(self, nodes: np.ndarray) -> np.ndarray:
        """What a node of each class counts for in these nodes' mean loss."""
        return balanced_weights(self.graph, nodes) if self.config.balance else np.ones(self.graph.num_classes)

    def field(self, nodes: np.ndarray) -> ReceptiveField:
        """As little of the graph as gives these nodes' outputs."""
        if self._input != "receptive field":
            return self.whole_field
        reached, blocks = cut_adjacency(self.adjacency, nodes, self.config.layers)
        if self._is_dense and len(reached) > max(self.graph.num_nodes / 2, 2000):  # not worth a copy of X
            return self.whole_field
        return ReceptiveField(reached, constant(self._x[reached]), blocks)

    @cached_property
    def whole_field(self) -> ReceptiveField:
        if own := self.config.model:
            field = plain_field(self._x if isinstance(self._x, np.ndarray) else self._x.toarray(), self.adjacency)
            edges = self.graph.adjacency * (self.config.inputs != "features")
            return replace(field, adjacency=edge_index(edges)) if own.takes_edge_index else field
        if self._input == "plain tensors":
            return plain_field(self._x, self.adjacency)
        return ReceptiveField(np.arange(self.graph.num_nodes), self._whole_x, Sparse.of(self.adjacency))

    def new_model(self, *, drawn: bool = True) -> Any:
        return build_model(self.config, len(self.feature_names), self.graph.num_classes, drawn=drawn)

    @cached_property
    def hidden_width(self) -> int:
        """0 if the model has no hidden layer."""
        if self.config.model:
            return int(activations(self.new_model(), self.whole_field).hidden.shape[1])
        return self.config.hidden if self.config.layers > 1 else 0

    @cached_property
    def training(self) -> tuple[ReceptiveField, Targets]:
        return self._scored(self.graph.split.train)

    @cached_property
    def validation(self) -> tuple[ReceptiveField, Targets]:
        return self._scored(self.graph.split.val)

    def _scored(self, nodes: np.ndarray) -> tuple[ReceptiveField, Targets]:
        field = self.field(nodes)
        targets = Targets.of(self.graph, nodes, self.config.balance)
        return field, targets._replace(rows=slice(None)) if field.is_cut else targets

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
            shared[name] = constant(self._dense_features() if self._is_dense else self.features)
        return shared[name]

    def _dense_features(self) -> np.ndarray:
        """Some rows at a time, since all of them as a sparse matrix would take several times the memory."""
        features = self.graph.features
        scaled, step = np.empty(features.shape, np.float32), max(1, 2**20 // features.shape[1])
        for start in range(0, len(scaled), step):
            self.scaling.apply(features[start : start + step]).toarray(out=scaled[start : start + step])
        return scaled
