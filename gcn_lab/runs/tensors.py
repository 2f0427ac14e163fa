"""A graph as other PyTorch code takes it."""

from __future__ import annotations

from typing import Any, NamedTuple

import torch
from torch import Tensor

from gcn_core.data.graph import Graph
from gcn_core.errors import InputError

from ..fast.receptive_fields import edge_index, plain_field
from ..replay.config import Config
from ..replay.inputs import ModelInputs
from ..replay.recipe import Recipe


class Tensors(NamedTuple):
    """In the order of pygcn's `load_data`."""

    adj: Tensor  # Â, sparse
    features: Tensor  # dense and scaled
    labels: Tensor  # −1 is unlabelled
    idx_train: Tensor
    idx_val: Tensor
    idx_test: Tensor


def to_torch(graph: Graph, config: Config | None = None) -> Tensors:
    """With the scaling and the Â that a run under this config would have."""
    config = config or Config()
    task = ModelInputs(graph, config, Recipe.of(graph, config))
    x, adj = plain_field(task.features.toarray(), task.adjacency).arguments()
    return Tensors(adj, x, *map(torch.tensor, (graph.labels, *vars(graph.split).values())))


def to_pyg(graph: Graph, config: Config | None = None) -> Any:
    """A PyG `Data`, with `edge_weight` if the edges differ in weight."""
    try:
        from torch_geometric.data import Data
    except ImportError:
        raise InputError("to_pyg needs PyTorch Geometric: pip install torch-geometric") from None
    _, x, labels, *_ = to_torch(graph, config)
    masks = {f"{name}_mask": torch.tensor(graph.set_of == index) for index, name in enumerate(vars(graph.split))}
    weights = {"edge_weight": torch.tensor(graph.adjacency.data)} if (graph.adjacency.data != 1).any() else {}
    return Data(x, edge_index(graph.adjacency), y=labels, **masks, **weights)
