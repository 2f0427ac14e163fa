"""Independent answers: a dense network written from the formulas, and random graphs to try it on."""

from dataclasses import replace
from statistics import median_low

import numpy as np
import scipy.sparse as sp
import torch
from hypothesis import strategies as st
from sklearn.preprocessing import normalize

import gcn_core as gcn
from gcn_core.data.scaling import all_words


def dense_adjacency(adjacency, config):
    n = len(adjacency)
    if config.inputs == "features":
        return np.eye(n)
    a = adjacency + np.eye(n) * config.self_loops
    inverse = np.diag([1 / d if d else 0 for d in a.sum(axis=1)])
    return {"symmetric": inverse**0.5 @ a @ inverse**0.5, "row": inverse @ a, "none": a}[config.normalisation]


def dense_features(counts, config):
    if config.inputs == "graph":
        return np.eye(len(counts))
    return counts if config.scaling == "none" else normalize(counts, "l1" if config.scaling == "sum" else "l2")


def dense_pass(graph, config, weights, *, adjacency=None, counts=None, masks=None):
    """The logits and last hidden layer, in double precision. With torch weights, autograd can follow it."""
    edges = graph.adjacency.toarray().astype(float) if adjacency is None else adjacency
    unit = median_low(graph.adjacency.data.tolist() or [1]) if config.edge_weights == "relative" else 1
    a = dense_adjacency(edges / unit, config)
    config = replace(config, scaling="sum") if graph.textbook and config.scaling == "auto" else config
    h = dense_features(graph.features.toarray().astype(float) if counts is None else counts, config)
    functions = {"relu": lambda z: z * (z > 0), "tanh": np.tanh, "none": lambda z: z}
    convert = np.asarray
    if isinstance(weights["layers.0.weight"], torch.Tensor):
        convert, functions["tanh"] = torch.tensor, torch.tanh
    a, h, hidden = convert(a), convert(h), None
    for depth in range(config.layers):
        dropped = h * convert(masks[depth]) if masks else h
        z = a @ dropped @ weights[f"layers.{depth}.weight"] + weights.get(f"layers.{depth}.bias", 0)
        if depth < config.layers - 1:
            hidden = h = functions[config.activation](z) + (h if config.residual and depth else 0)
    return z, hidden


def masks_of(run, epoch):
    """The dropout masks that the inspector reports, for every node."""
    traces = [run.trace(node, epoch, training=True) for node in run.graph.node_ids]
    return [np.array([trace.layers[depth].mask for trace in traces], float) for depth in range(run.config.layers)]


def with_gradients(weights):
    return {name: torch.tensor(values, dtype=torch.float64, requires_grad=True) for name, values in weights.items()}


def mean_loss(graph, logits, nodes, balance=False):
    labels = torch.tensor(graph.labels[nodes])
    weight = 1 / labels.bincount(minlength=graph.num_classes).clamp(min=1).double() if balance else None
    return torch.nn.functional.cross_entropy(logits[nodes.tolist()], labels, weight)


def training_loss(graph, logits):
    return mean_loss(graph, logits, graph.split.train)


@st.composite
def graphs(draw):
    rng, n = np.random.default_rng(draw(st.integers(0, 10**6))), draw(st.integers(4, 14))
    upper = np.triu(rng.random((n, n)) < draw(st.sampled_from([0, 0.15, 0.4])), 1) * rng.choice([1, 1, 0.5, 2], (n, n))
    counts = rng.poisson(0.7, (n, 5)).astype(np.float32)
    order = rng.permutation(n)
    graph = gcn.load(
        adjacency=upper + upper.T, labels=np.arange(n) % 3, train=order[:2], val=order[2:3], test=order[3:]
    )
    return with_counts(graph, counts)


def with_counts(graph, counts):
    names = tuple(f"f{i}" for i in range(counts.shape[1]))
    return replace(graph, features=sp.csr_matrix(counts), feature_names=names, scalings=all_words(len(names)))


CONVS = {
    "conv": st.sampled_from(["gcn", "sage", "gat"]),
    "aggregate": st.sampled_from(["mean", "sum", "max"]),
    "heads": st.integers(1, 4),
    "attention_dropout": st.booleans(),
    "activation": st.sampled_from(["relu", "tanh", "none", "elu"]),
}


def configs(**fixed):
    choices = {
        "hidden": st.sampled_from([1, 3, 9, 17]),
        "dropout": st.sampled_from([0.0, 0.3, 0.5]),
        "epochs": st.integers(1, 14),
        "seed": st.integers(0, 99),
        "layers": st.integers(1, 4),
        "normalisation": st.sampled_from(["symmetric", "row", "none"]),
        "activation": st.sampled_from(["relu", "tanh", "none"]),
        "inputs": st.sampled_from(["both", "both", "features", "graph"]),
        "scaling": st.sampled_from(["auto", "length", "sum", "none"]),
        "edge_weights": st.sampled_from(["relative", "given"]),
        "init": st.sampled_from(["uniform", "glorot"]),
        "decay_on": st.sampled_from(["all", "first"]),
        **{name: st.booleans() for name in ("bias", "self_loops", "residual", "input_dropout")},
    }
    return st.builds(gcn.Config, **choices | fixed)


def close(actual, expected, tolerance=1e-5):
    expected = np.asarray(expected)
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance * max(1, np.abs(expected).max(initial=0)))
