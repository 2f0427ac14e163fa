"""gcn_core against its peers: the same work, in turn, in one process. The peers get every core."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import product
from statistics import mean, median, stdev
from typing import TypeVar

import gcn_core as gcn
from gcn_core.scores import accuracy

from .made_up import dense
from .peers import MAPPERS, PYG_SETUPS, dense_training, kl_divergence, pyg_training
from .scale import watched

DENSE_MEMORY = """
import sys, threading, time, psutil, gcn_core as gcn
from benchmarks.made_up import dense
gcn.train(gcn.load("karate"))
peaks = [psutil.Process().memory_info().rss]
def watch():
    while True:
        peaks.append(psutil.Process().memory_info().rss)
        time.sleep(0.002)
threading.Thread(target=watch, daemon=True).start()
graph, features = dense()
gcn.train(graph, gcn.Config(hidden=int(sys.argv[1])))
print(f"{(max(peaks) - peaks[0]) / 2**20:.0f} MB")
"""
T = TypeVar("T")
TARGETS = {"Cora": "6×", "CiteSeer": "7×", "PubMed": "13×", "Cora, 128 hidden": "5×"}
TARGETS |= {"Cora, GraphSAGE": "9×", "Cora, GAT": "4×", "PubMed, GraphSAGE": "12×", "PubMed, GAT": "12×"}


def timed(work: Callable[[], T], repeats: int = 3) -> tuple[float, T]:
    """The median time, and the last result."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - began)
    return median(times), result


def training_rows() -> Iterator[tuple[str, ...]]:
    variants = {"": gcn.Config(), ", 128 hidden": gcn.Config(hidden=128), ", `paper`": gcn.Config.preset("paper")}
    yield from _against_pyg(("cora", "citeseer", "pubmed"), variants)


def conv_rows() -> Iterator[tuple[str, ...]]:
    variants = {", GraphSAGE": gcn.Config(conv="sage"), ", GAT": gcn.Config(conv="gat", hidden=64, heads=8)}
    yield from _against_pyg(("cora", "pubmed"), variants)


def _against_pyg(names: Iterable[str], variants: dict[str, gcn.Config]) -> Iterator[tuple[str, ...]]:
    for graph, (variant, config) in product(map(gcn.load, names), variants.items()):
        gcn.train(gcn.load("toy"), config)  # loads the compiled kernels
        trials = {}
        for setup in PYG_SETUPS:
            with suppress(RuntimeError, NotImplementedError, ValueError):  # not every layer takes sparse features
                trials[setup] = timed(pyg_training(graph, replace(config, epochs=8), setup))[0]
        fastest = min(trials, key=trials.__getitem__)
        theirs, their_accuracy = timed(pyg_training(graph, config, fastest), 1 if trials[fastest] > 0.6 else 3)
        time.sleep(0.3)  # torch's idle threads spin for a moment
        ours, run = timed(partial(gcn.train, graph, config))
        yield (
            graph.name + variant,
            f"{ours:.3f} s",
            f"{theirs:.2f} s ({fastest[0]} X, {fastest[1]} Â)",
            f"**{theirs / ours:.1f}×**",
            TARGETS.get(graph.name + variant, ""),
            f"{run.scores.val_accuracy[-1]:.1%}, {their_accuracy:.1%}",
        )


def gat_rows() -> Iterator[tuple[str, ...]]:
    """At the epoch with the lowest validation loss, as the paper takes it."""
    for name, published in (("citeseer", "72.5 ± 0.7"), ("pubmed", "79.0 ± 0.3")):
        graph, scores = gcn.load(name), []
        for seed in range(10):
            run = gcn.train(graph, gcn.Config.preset("gat", seed=seed))
            best = run.activations(int(run.scores.val_loss.argmin()) + 1).predictions
            scores.append([100 * accuracy(graph, best, graph.split.test), 100 * run.test_accuracy])
        yield (graph.name, *(f"{mean(each):.1f} ± {stdev(each):.1f}" for each in zip(*scores, strict=True)), published)


def dense_rows() -> Iterator[tuple[str, ...]]:
    graph, features = dense()
    for hidden in (16, 256):
        config = gcn.Config(hidden=hidden)
        theirs, their_accuracy = timed(partial(dense_training, graph, features, config), 1)
        time.sleep(0.3)
        ours, run = timed(
            partial(gcn.train, replace(graph), config), 1
        )  # a new graph, whose features are yet to be scaled
        memory = watched("-c", DENSE_MEMORY, str(hidden))[0]
        accuracies = f"{run.scores.val_accuracy[-1]:.1%}, {their_accuracy:.1%}"
        yield f"{hidden} hidden", f"{ours:.1f} s", f"{theirs:.1f} s", f"**{theirs / ours:.1f}×**", memory, accuracies


def tsne_rows() -> Iterator[tuple[str, ...]]:
    for name, allowed in (("cora", 1.03), ("pubmed", 1.08)):
        graph = gcn.load(name)
        hidden = gcn.train(graph).activations().hidden
        gcn.tsne(hidden[:100])
        ours, positions = timed(partial(gcn.tsne, hidden))
        peers = {peer: timed(partial(mapper, hidden), 1) for peer, mapper in MAPPERS.items()}
        fastest = min(peers, key=lambda peer: peers[peer][0])
        our_kl, their_kl = (kl_divergence(hidden, xy) for xy in (positions, peers[fastest][1]))
        yield (
            graph.name,
            f"{ours:.2f} s",
            ", ".join(f"{peer} {seconds:.1f} s" for peer, (seconds, _) in peers.items()),
            f"**{peers[fastest][0] / ours:.0f}×**",
            f"{our_kl:.3f} ÷ {their_kl:.3f} = {our_kl / their_kl:.3f}",
            f"12×, {allowed}",
        )
