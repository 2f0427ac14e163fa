"""A run's results as tables and as a script."""

from __future__ import annotations

import csv

import numpy as np
import pandas as pd

from .data.graph import Graph
from .experiments.setup import Setup
from .training.evaluation import Activations
from .training.recipe import Recipe


def node_table(graph: Graph, seen: Activations, rows: np.ndarray | None = None) -> pd.DataFrame:
    """id, split, true_class, prediction and confidence, for some rows or for all."""
    rows = np.arange(graph.num_nodes) if rows is None else rows
    names = np.array([*graph.class_names, ""], object)  # so that the label −1 reads as empty
    return pd.DataFrame(
        {
            "id": [graph.node_ids[row] for row in rows],
            "split": np.array(["train", "val", "test", ""], object)[graph.parts[rows]],
            "true_class": names[graph.labels[rows]],
            "prediction": names[seen.predictions[rows]],
            "confidence": seen.confidence[rows],
        }
    )


def predictions(graph: Graph, seen: Activations) -> pd.DataFrame:
    probabilities = pd.DataFrame(seen.probabilities, columns=[f"p({name})" for name in graph.class_names])
    return node_table(graph, seen).join(probabilities)


def embeddings(graph: Graph, seen: Activations, mapped: np.ndarray, maps: dict[str, np.ndarray]) -> pd.DataFrame:
    """Both layers' values, and each map's coordinates for the `mapped` rows."""
    layers = [pd.DataFrame(seen.hidden).add_prefix("hidden_"), pd.DataFrame(seen.logits).add_prefix("logit_")]
    places = [pd.DataFrame(xy, mapped, [f"{name}_map_x", f"{name}_map_y"]) for name, xy in maps.items()]
    return pd.concat([node_table(graph, seen)[["id", "true_class"]], *places, *layers], axis=1)


def to_csv(table: pd.DataFrame) -> bytes:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe. A plain number such as -5 does not."""
    formula = r"^(?=\s*[=+\-@]|[\t\r])(?![+-]?[0-9.]+\Z)"
    table = table.copy()
    for name in table.select_dtypes(["object", "str"]):
        table[name] = table[name].astype(object).replace(formula, "'", regex=True)
    return table.to_csv(index=False, quoting=csv.QUOTE_NONNUMERIC).encode("utf-8-sig")


def _call(function: str, *arguments: str, **options: object) -> str:
    return f"gcn.{function}({', '.join([*map(repr, arguments), *(f'{k}={v!r}' for k, v in options.items())])})"


def load_expression(*names: str, **options: object) -> str:
    """Python that reads a user's graph from files in the working folder."""
    return (
        _call("load_run", *names) + ".graph"
        if names[0].lower().endswith(".gcnrun")
        else _call("load", *names, **options)
    )


def script(setup: Setup, recipe: Recipe) -> str:
    """A program that repeats a run. It spells out what "auto" came to."""
    if setup.is_synthetic:
        graph = f"gcn.generate({_call('Synthetic', **setup.synthetic.values())})"
    else:
        graph = _call("load", setup.source) if isinstance(setup.source, str) else setup.origin
    lines = ["import gcn_core as gcn", "", f"graph = {graph}"]
    if setup.rule.split != "given":
        lines.append(f"graph = gcn.resplit(graph, {_call('SplitRule', **setup.rule.changed())})")
    settings = [f"    {name}={value!r}," for name, value in (setup.config.values() | recipe.settings()).items()]
    lines += ["config = gcn.Config(", *settings, ")", "run = gcn.train(graph, config)"]
    lines += ["print(run.history.tail())", 'print("test accuracy:", run.test_accuracy)']
    lines += [
        'print("macro-F1:", run.macro_f1)',
        'print("always guessing the commonest class:", run.majority_accuracy)',
        "",
    ]
    return "\n".join(lines)
