"""Seeded graphs of kinds that people bring, all unlike Cora. They enter through `gcn.load`, as theirs do."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import pandas as pd
import scipy.sparse as sp

import gcn_core as gcn


def planted_edges(labels: np.ndarray, rng: np.random.Generator, degree: int = 6, homophily: float = 0.7) -> np.ndarray:
    """edges × 2. An edge stays within its class with the chance `homophily`, and otherwise goes anywhere."""
    sources = rng.integers(len(labels), size=len(labels) * degree // 2)
    sizes, by_class = np.bincount(labels), np.argsort(labels, kind="stable")
    classmates = by_class[(np.cumsum(sizes) - sizes)[labels[sources]] + rng.integers(sizes[labels[sources]])]
    strangers = rng.integers(len(labels), size=len(sources))
    return np.column_stack([sources, np.where(rng.random(len(sources)) < homophily, classmates, strangers)])


def _zipf(count: int) -> np.ndarray:
    chances = 1 / np.arange(1, count + 1)
    return chances / chances.sum()


def documents(nodes: int = 5000, classes: int = 20, seed: int = 0) -> gcn.Graph:
    """A hundred words each. Four in five are common to all classes, and the classes' sizes follow Zipf's law too."""
    rng, vocabulary = np.random.default_rng(seed), 3000
    labels = rng.choice(classes, nodes, p=_zipf(classes))
    owners = np.repeat(np.arange(nodes), 100)
    ranks = rng.choice(vocabulary, len(owners), p=_zipf(vocabulary))
    topics = np.array([rng.permutation(vocabulary) for _ in range(classes)])
    words = np.where(rng.random(len(owners)) < 0.2, topics[labels[owners], ranks], ranks)
    counts = sp.csr_matrix((np.ones(len(owners)), (owners, words)), (nodes, vocabulary))
    return gcn.load(edges=planted_edges(labels, rng), features=counts, labels=labels)


def embeddings(nodes: int = 3000, classes: int = 10, seed: int = 0) -> gcn.Graph:
    """512 values a node that are never negative, as after a ReLU."""
    rng = np.random.default_rng(seed)
    labels = rng.choice(classes, nodes, p=_zipf(classes))
    values = 0.2 * rng.normal(size=(classes, 512))[labels] + rng.normal(size=(nodes, 512)) - 0.2
    return gcn.load(edges=planted_edges(labels, rng), features=np.maximum(values, 0), labels=labels)


def dense(nodes: int = 20_000, classes: int = 10, seed: int = 0) -> tuple[gcn.Graph, np.ndarray]:
    """768 signed values a node, as a language model gives; and those values."""
    rng = np.random.default_rng(seed)
    labels = rng.integers(classes, size=nodes)
    values = rng.standard_normal((nodes, 768), np.float32)
    values += 0.08 * rng.standard_normal((classes, 768), np.float32)[labels]
    return gcn.load(edges=planted_edges(labels, rng, 10), features=values, labels=labels), values


def featureless(nodes: int = 200_000, classes: int = 10, seed: int = 0) -> gcn.Graph:
    rng = np.random.default_rng(seed)
    labels = rng.choice(classes, nodes, p=_zipf(classes))
    return gcn.load(edges=planted_edges(labels, rng, 10, 0.8), labels=labels)


def _table(labels: np.ndarray, rng: np.random.Generator, **columns: np.ndarray) -> gcn.Graph:
    nodes = pd.DataFrame({"id": range(len(labels)), "label": labels, **columns})
    return gcn.load(nodes, pd.DataFrame(planted_edges(labels, rng, 4), columns=["source", "target"]))


def activity(nodes: int = 1000, seed: int = 0) -> gcn.Graph:
    """Quiet and busy users, who differ in how much they do and not in the mix."""
    rng = np.random.default_rng(seed)
    labels = rng.integers(2, size=nodes)
    return _table(labels, rng, **{name: rng.poisson(2 + 10 * labels) for name in ("posts", "comments", "likes")})


def outlier(nodes: int = 1000, seed: int = 0) -> gcn.Graph:
    """One measurement that tells the classes apart, with 999999 typed in one cell."""
    rng = np.random.default_rng(seed)
    labels = rng.integers(4, size=nodes)
    size = (10 * labels + rng.normal(size=nodes)).round(2)
    size[nodes // 2] = 999_999
    pairs = planted_edges(labels, rng, 4, 1.0)
    return gcn.load(edges=pairs, features=size, labels=labels)


def light_edges(weight: float = 0.001) -> gcn.Graph:
    cora = gcn.load("cora")
    return gcn.load(adjacency=cora.adjacency * weight, features=cora.features, labels=cora.labels, **vars(cora.split))


def _few_labels(graph: gcn.Graph) -> gcn.Graph:
    return gcn.resplit(graph, gcn.SplitRule("per_class", labels_per_class=20))


KINDS: dict[str, Callable[[], gcn.Graph]] = {
    "Long documents in 20 uneven classes": documents,
    "The same, 20 labels a class": lambda: _few_labels(documents()),
    "Non-negative embeddings": embeddings,
    "100 classes": lambda: gcn.generate(gcn.Synthetic(nodes=5000, classes=100)),
    "No features, 200,000 nodes": featureless,
    "No features, 5,000 nodes, 20 labels a class": lambda: _few_labels(featureless(5000)),
    "Posts, comments and likes": activity,
    "A measurement with one 999999": outlier,
    "Cora with every weight 0.001": light_edges,
}
