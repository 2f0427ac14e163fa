"""How the default settings fare on graphs unlike Cora, beside simple rivals.

    python -m benchmarks.defaults [PATH[:LABEL_COLUMN] ...]

Made-up graphs of each kind come first, then any that are named.
"""

from __future__ import annotations

import argparse
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

import gcn_core as gcn
from gcn_core.scores import accuracy
from gcn_lab.replay.config import TEXTBOOK

from .made_up import KINDS

SEEDS = 3
HEADER = ("Graph", "Default", "Its macro-F1", "Textbook", "Majority", "Logistic regression", "Label propagation")


def scores(graph: gcn.Graph) -> list[float]:
    default, textbook = (
        [gcn.train(graph, replace(config, seed=seed)) for seed in range(SEEDS)]
        for config in (gcn.Config(), gcn.Config(**TEXTBOOK))
    )
    train, features = graph.split.train, graph.scaled_features
    regression = LogisticRegression(C=10, max_iter=300).fit(features[train], graph.labels[train])
    return [
        float(np.mean([run.test_accuracy for run in default])),
        float(np.mean([run.macro_f1 for run in default])),
        float(np.mean([run.test_accuracy for run in textbook])),
        default[0].majority_accuracy,
        accuracy(graph, regression.predict(features), graph.split.test),
        accuracy(graph, gcn.label_propagation(graph), graph.split.test),
    ]


def named_graphs(description: str | None) -> dict[str, Callable[[], gcn.Graph]]:
    """Those on the command line."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("paths", nargs="*")
    graphs: dict[str, Callable[[], gcn.Graph]] = {}
    for text in parser.parse_args().paths:
        path, _, label = (text, "", "") if Path(text).exists() else text.rpartition(":")
        graphs[Path(path).name] = partial(gcn.load, path, label_column=label or None)
    return graphs


def main() -> None:
    graphs = KINDS | named_graphs(__doc__)
    warnings.simplefilter("ignore")  # poor results are what the table is for
    print("| " + " | ".join(HEADER) + " |\n" + "|---" * len(HEADER) + "|")
    for name, make in graphs.items():
        print(f"| {name} | " + " | ".join(f"{100 * score:.1f}" for score in scores(make())) + " |", flush=True)


if __name__ == "__main__":
    main()
