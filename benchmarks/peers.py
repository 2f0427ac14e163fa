"""The same work done by other libraries, and the measure of a map's quality."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np
import openTSNE
import scipy.sparse as sp
import torch
from scipy.spatial.distance import cdist
from sklearn.manifold import TSNE
from torch import Tensor
from torch.nn import functional
from torch_geometric.nn import GATConv, GCNConv, SAGEConv

from gcn_core import Config, Graph
from gcn_core.adjacency import normalise
from gcn_lab.runs import Recipe

warnings.filterwarnings("ignore", message="Sparse (CSR|invariant)")

# features × adjacency; each runs with the normalised adjacency cached and torch's fused Adam
PYG_SETUPS = list(product(("dense", "csr"), ("edge list", "csr")))


def _csr(matrix: sp.csr_matrix) -> Tensor:
    parts = torch.tensor(matrix.indptr).long(), torch.tensor(matrix.indices).long(), torch.tensor(matrix.data)
    return torch.sparse_csr_tensor(*parts, matrix.shape)


def _layer(config: Config, inputs: int, outputs: int, heads: int) -> torch.nn.Module:
    if config.conv == "sage":
        return SAGEConv(inputs, outputs, config.aggregate)
    if config.conv == "gat":
        return GATConv(inputs, outputs // heads, heads, add_self_loops=False)
    return GCNConv(inputs, outputs, cached=True, bias=config.bias)


def pyg_training(graph: Graph, config: Config, setup: tuple[str, str]) -> Callable[[], float]:
    """A function that trains PyG's layers of this kind, with validation in every epoch and gives the last accuracy."""
    x = _csr(graph.scaled_features) if setup[0] == "csr" else torch.tensor(graph.scaled_features.toarray())
    adjacency = graph.adjacency
    if config.conv == "gat":  # its self-loops are added once, and not in every pass
        adjacency = normalise(adjacency, "none")
    edges = _csr(adjacency) if setup[1] == "csr" else torch.tensor(np.array(adjacency.nonzero())).long()
    labels, train, val = (torch.tensor(array) for array in (graph.labels, graph.split.train, graph.split.val))
    decay = Recipe.of(graph, config).weight_decay

    def dropped_input() -> Tensor:
        if not config.input_dropout:
            return x
        if setup[0] == "dense":
            return functional.dropout(x, config.dropout)
        values = functional.dropout(x.values(), config.dropout)
        return torch.sparse_csr_tensor(x.crow_indices(), x.col_indices(), values, x.shape)

    def run() -> float:
        torch.manual_seed(config.seed)
        first = _layer(config, graph.num_features, config.hidden, config.heads)
        second = _layer(config, config.hidden, graph.num_classes, 1)
        groups: list[dict[str, Any]] = [
            {"params": first.parameters(), "weight_decay": decay},
            {"params": second.parameters(), "weight_decay": decay if config.decay_on == "all" else 0},
        ]
        optimizer = torch.optim.Adam(groups, lr=config.lr, fused=True)
        for _ in range(config.epochs):
            optimizer.zero_grad()
            logits = second(functional.dropout(first(dropped_input(), edges).relu(), config.dropout), edges)[train]
            functional.cross_entropy(logits, labels[train]).backward()
            optimizer.step()
            with torch.no_grad():
                logits = second(first(x, edges).relu(), edges)[val]
                functional.cross_entropy(logits, labels[val]).item()
                accuracy = (logits.argmax(1) == labels[val]).float().mean().item()
        return accuracy

    return run


def dense_training(graph: Graph, features: np.ndarray, config: Config) -> float:
    """A plain PyTorch loop on dense features and a CSR Â, with validation in every epoch. Gives the last accuracy."""
    x, adj = torch.from_numpy(features), _csr(normalise(graph.adjacency))
    labels, train, val = (torch.tensor(array) for array in (graph.labels, graph.split.train, graph.split.val))
    first, second = torch.nn.Linear(x.shape[1], config.hidden), torch.nn.Linear(config.hidden, graph.num_classes)
    decay = Recipe.of(graph, config).weight_decay
    optimizer = torch.optim.Adam([*first.parameters(), *second.parameters()], config.lr, weight_decay=decay, fused=True)
    for _ in range(config.epochs):
        optimizer.zero_grad()
        logits = adj @ second(functional.dropout((adj @ first(x)).relu(), config.dropout))
        functional.cross_entropy(logits[train], labels[train]).backward()
        optimizer.step()
        with torch.no_grad():
            logits = (adj @ second((adj @ first(x)).relu()))[val]
            functional.cross_entropy(logits, labels[val]).item()
    return (logits.argmax(1) == labels[val]).float().mean().item()


MAPPERS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "scikit-learn": lambda values: TSNE(n_jobs=-1, random_state=0).fit_transform(values),
    "openTSNE": lambda values: np.asarray(openTSNE.TSNE(n_jobs=-1, random_state=0).fit(values)),
}


def kl_divergence(values: np.ndarray, positions: np.ndarray, perplexity: float = 30) -> float:
    """KL(P‖Q), with P from openTSNE's exact neighbours and Q summed over all pairs."""
    p = openTSNE.affinity.PerplexityBasedNN(values.astype(float), perplexity, method="exact").P.tocoo()
    p.eliminate_zeros()
    y = positions.astype(float)
    blocks = np.array_split(y, len(y) // 500 + 1)
    total = sum((1 / (1 + cdist(block, y, "sqeuclidean"))).sum() for block in blocks) - len(y)
    q = 1 / (1 + ((y[p.row] - y[p.col]) ** 2).sum(axis=1)) / total
    return float((p.data * np.log(p.data / q)).sum())
