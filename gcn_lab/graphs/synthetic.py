"""Random graphs whose homophily and feature noise can be dialled."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from gcn_core.data.graph import Graph
from gcn_core.data.scaling import all_words
from gcn_core.data.settings import Settings, setting
from gcn_core.data.splits import SplitRule, draw_split
from gcn_core.errors import InputError

WORDS_PER_CLASS = 20  # the vocabulary has this many words for each class
WORDS_PER_NODE = 10


@dataclass(frozen=True)
class Synthetic(Settings):
    nodes: int = setting(1000, "Nodes", "How many nodes to make.", low=2, high=200_000)
    classes: int = setting(4, "Classes", "Nodes are shared equally among them.", low=1, high=100)
    degree: int = setting(6, "Mean degree", "About how many neighbours a node has.", low=0, high=20)
    homophily: float = setting(0.8, "Homophily", "The chance that an edge joins two nodes of one class.", low=0, high=1)
    noise: float = setting(
        0.7,
        "Feature noise",
        "The share of a node's ten words that are drawn at random, not from its class.",
        low=0,
        high=1,
    )
    graph_seed: int = setting(0, "Graph seed", "Decides the edges, the words and the split.", low=0, high=2**32 - 1)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.classes > self.nodes:
            raise InputError(f"classes must be from 1 to the number of nodes, {self.nodes}, not {self.classes}.")


def generate(recipe: Synthetic) -> Graph:
    """A planted partition with bag-of-words features. A tenth of the nodes train and a fifth validate."""
    rng, n, classes = np.random.default_rng(recipe.graph_seed), recipe.nodes, recipe.classes
    labels = np.arange(n) % classes

    sources = rng.integers(n, size=n * recipe.degree // 2)
    shift = rng.integers(1, max(classes, 2), len(sources)) * (rng.random(len(sources)) >= recipe.homophily)
    target_classes = (labels[sources] + shift) % classes
    targets = target_classes + classes * rng.integers(np.bincount(labels)[target_classes])
    pairs = np.array([sources, targets])[:, sources != targets]
    directed = sp.csr_matrix((np.ones(pairs.shape[1]), pairs), (n, n))

    owners = np.repeat(np.arange(n), WORDS_PER_NODE)
    topics = np.where(rng.random(len(owners)) < recipe.noise, rng.integers(classes, size=len(owners)), labels[owners])
    words = topics * WORDS_PER_CLASS + rng.integers(WORDS_PER_CLASS, size=len(owners))
    vocabulary = classes * WORDS_PER_CLASS

    rule = SplitRule("percent", train_percent=10, val_percent=20, split_seed=recipe.graph_seed)
    return Graph(
        name="Synthetic",
        node_ids=tuple(map(str, range(n))),
        features=sp.csr_matrix((np.ones(len(owners), np.float32), (owners, words)), (n, vocabulary)),
        feature_names=tuple(f"word {word}" for word in range(vocabulary)),
        scalings=all_words(vocabulary),
        adjacency=((directed + directed.T) > 0).astype(np.float32),
        labels=labels,
        class_names=tuple(f"class {label:0{len(str(classes - 1))}}" for label in range(classes)),
        split=draw_split(labels, rule),
    )
