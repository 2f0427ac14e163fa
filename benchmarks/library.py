"""gcn_core against its peers: the same work, in turn, in one process. The peers get every core."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from statistics import median
from typing import TypeVar

import gcn_core as gcn

from .peers import MAPPERS, PYG_SETUPS, kl_divergence, pyg_training

T = TypeVar("T")


def timed(work: Callable[[], T], repeats: int = 3) -> tuple[float, T]:
    """The median time, and the last result."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - began)
    return median(times), result


def training_rows() -> Iterator[tuple[str, ...]]:
    gcn.train(gcn.load("toy"), gcn.Config.preset("paper"))  # loads the compiled kernels
    variants = {
        "": gcn.Config(),
        ", 128 hidden": gcn.Config(hidden=128),
        ", `paper`": gcn.Config.preset("paper"),
    }
    for name in ("cora", "citeseer", "pubmed"):
        graph = gcn.load(name)
        for variant, config in variants.items():
            trial = replace(config, epochs=8)
            fastest = min(PYG_SETUPS, key=lambda setup: timed(pyg_training(graph, trial, setup))[0])
            theirs, their_accuracy = timed(pyg_training(graph, config, fastest))
            time.sleep(0.3)  # torch's idle threads spin for a moment
            ours, run = timed(partial(gcn.train, graph, config))
            target = "5×" if variant else "15×" if name == "pubmed" else "8×"
            yield (
                graph.name + variant,
                f"{ours:.3f} s",
                f"{theirs:.2f} s ({fastest[0]} X, {fastest[1]} Â)",
                f"**{theirs / ours:.1f}×**",
                target,
                f"{run.scores[-1, 3]:.1%}, {their_accuracy:.1%}",
            )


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
