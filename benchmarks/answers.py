"""What `tune` and `cross_validate` find, and how long they take.

    python -m benchmarks.answers [PATH[:LABEL_COLUMN] ...]

Built-in and made-up graphs come first, then any that are named. Test accuracy is the mean of five seeds.
"""

from __future__ import annotations

import time
import warnings
from dataclasses import replace
from functools import partial

import numpy as np

import gcn_core as gcn

from .defaults import named_graphs
from .made_up import KINDS


def with_flipped_labels(graph: gcn.Graph, share: float, seed: int) -> tuple[gcn.Graph, np.ndarray]:
    rng, labels = np.random.default_rng(seed), graph.labels.copy()
    rows = rng.choice(graph.num_nodes, round(share * graph.num_nodes), replace=False)
    labels[rows] = (labels[rows] + rng.integers(1, graph.num_classes, len(rows))) % graph.num_classes
    return replace(graph, labels=labels), rows


def main() -> None:
    warnings.simplefilter("ignore")
    graphs = {name: partial(gcn.load, name) for name in ("cora", "citeseer", "computing")}
    graphs |= {"cora, 60% train": partial(gcn.resplit, gcn.load("cora"), gcn.SplitRule("percent"))}
    kinds = ("The same, 20 labels a class", "No features, 5,000 nodes, 20 labels a class")
    print("| Graph | Default | Tuned | Changes | `tune` | `cross_validate` |\n" + "|---" * 6 + "|")
    for name, make in (graphs | {kind: KINDS[kind] for kind in kinds} | named_graphs(__doc__)).items():
        graph, began = make(), time.perf_counter()
        search, tuned = gcn.Tuning(graph).finish(), time.perf_counter()
        gcn.cross_validate(graph)
        times = f"{tuned - began:.1f} s | {time.perf_counter() - tuned:.1f} s"
        default, best = (
            100 * np.mean([gcn.train(graph, replace(config, seed=seed)).test_accuracy for seed in range(5)])
            for config in (search.start, search.best)
        )
        changes = ", ".join(f"{setting} {value}" for setting, value in search.changes.items()) or "none"
        print(f"| {name} | {default:.1f} | {best:.1f} | {changes} | {times} |", flush=True)
    found = []
    for seed in range(5):
        graph, rows = with_flipped_labels(gcn.load("cora"), 0.05, seed)
        found.append(np.isin(gcn.cross_validate(graph).suspects.index[: len(rows)], rows).mean())
    print(
        f"\nOf 135 flipped labels on Cora, the first 135 suspects hold {', '.join(f'{share:.0%}' for share in found)}."
    )


if __name__ == "__main__":
    main()
