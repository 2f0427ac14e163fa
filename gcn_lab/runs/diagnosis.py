"""Whether a run has learnt anything of use, and what to try if it has not."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from gcn_core.scores import class_scores, summarise
from gcn_core.wording import counted, listed, quoted

from ..graphs.statistics import homophily
from ..replay.config import Config
from ..replay.inputs import ModelInputs
from ..replay.recipe import Recipe

PART_NAMES = {"test": "test", "val": "validation", "train": "training"}


class PoorResultWarning(UserWarning):
    """A run does no better than guessing, or almost never predicts a class."""


@dataclass(frozen=True)
class Remedy:
    changes: dict[str, Any]  # of settings
    purpose: str


def as_keywords(changes: dict[str, Any]) -> str:
    return " with ".join(f"{name}={value!r}" for name, value in changes.items())


@dataclass(frozen=True)
class Diagnosis:
    findings: tuple[str, ...] = ()
    remedies: tuple[Remedy, ...] = ()

    def notes(self, spell: Callable[[dict[str, Any]], str] = as_keywords) -> list[str]:
        """`spell` writes changes of settings as the reader would type them."""
        ideas = "; or ".join(f"{spell(remedy.changes)}, {remedy.purpose}" for remedy in self.remedies)
        advice = f"Try {ideas}." if ideas else "Try more labels, or features that say more about the classes."
        return [*self.findings, advice] if self.findings else []


def ending(stop: str, epochs: int, config: Config) -> str:
    if stop == "diverged":
        return (
            f"Training diverged: the numbers overflowed in epoch {epochs + 1}, so the run ends at epoch "
            f"{epochs}. Lower the learning rate or the layers, or normalise the adjacency."
        )
    if stop == "early":
        return f"Stopped early at epoch {epochs}: the validation loss had not improved for {config.patience} epochs."
    return ""


def diagnose(task: ModelInputs, epochs: int, predictions: np.ndarray) -> Diagnosis:
    graph, findings = task.graph, []
    if graph.num_classes == 1:
        return Diagnosis()
    part, nodes = next((name, nodes) for key, name in PART_NAMES.items() if len(nodes := getattr(graph.split, key)))
    scores, one_class = summarise(graph, predictions, nodes), bool((predictions == predictions[0]).all())
    if one_class:
        findings.append(f"Every node got one class, {quoted(graph.class_names[predictions[0]])}.")
    # Balance gives up accuracy on purpose, so there the run must also fail to find more than one class's worth.
    recalls = class_scores(graph, predictions, nodes).recall
    beats_balanced_guess = task.config.balance and np.nansum(recalls) > 1.2
    if scores.accuracy <= scores.majority_accuracy and scores.accuracy < 1 and not beats_balanced_guess:
        findings.append(
            f"This run does no better than always guessing the commonest class, which scores "
            f"{scores.majority_accuracy:.1%} on the {part} nodes; the run scores {scores.accuracy:.1%}."
        )
    unseen = np.flatnonzero((graph.labels >= 0) & (graph.set_of > 0)) if part != "training" else nodes
    actual, predicted = (np.bincount(values[unseen], None, graph.num_classes) for values in (graph.labels, predictions))
    if (rare := np.flatnonzero((actual >= 3) & (10 * predicted <= actual))).size and not one_class:
        which = "the class" if rare.size == 1 else f"{rare.size:,} of the classes, namely"
        findings.append(
            f"The run almost never predicts {which} {listed((graph.class_names[c] for c in rare), 3)}: "
            f"it does for {counted(predicted[rare].sum(), 'scored node')}, and should for {actual[rare].sum():,}."
        )
    return Diagnosis(tuple(findings), _remedies(task, epochs)) if findings else Diagnosis()


def _remedies(task: ModelInputs, epochs: int) -> tuple[Remedy, ...]:
    """The three likeliest to help."""
    graph, config, recipe, usual = task.graph, task.config, task.recipe, Config()
    sizes, automatic = np.bincount(graph.labels[graph.split.train]), Recipe.of(graph, usual)
    shares = np.bincount(graph.labels[graph.labels >= 0]) / (graph.labels >= 0).sum()
    edges_help = homophily(graph) > (shares**2).sum() + 0.1  # against edges drawn at random
    crushed = recipe.weight_decay > automatic.weight_decay or recipe.scaling != automatic.scaling
    has_features = graph.has_features
    all_alike = has_features and not (graph.features.max(axis=0) != graph.features.min(axis=0)).nnz
    wider = 64 if graph.num_classes <= 32 else 128
    candidates: list[tuple[object, dict[str, Any], str]] = [
        (epochs < usual.epochs / 2 and not config.patience, {"epochs": usual.epochs}, "to train for longer"),
        (not 0.003 <= config.lr <= 0.1, {"lr": usual.lr}, "the usual step size"),
        (config.layers > 3, {"layers": usual.layers}, "as deep networks are hard to train"),
        (crushed, {"scaling": usual.scaling, "weight_decay": usual.weight_decay}, "to suit both to this graph"),
        (sizes.max() > 2 * sizes[sizes > 0].min(), {"balance": True}, "to weigh the classes equally"),
        (all_alike and graph.num_edges, {"inputs": "graph"}, "as every node has the same features"),
        (
            graph.num_edges and has_features and not (edges_help or all_alike),
            {"inputs": "features"},
            "as linked nodes seldom share a class here",
        ),
        (config.hidden < min(2 * graph.num_classes, wider), {"hidden": wider}, "to make room for every class"),
        (edges_help and has_features and not all_alike, {"inputs": "graph"}, "in case the features mislead"),
        (True, {"weight_decay": 0.0}, "in case the decay holds the weights down"),
    ]
    remedies = [
        Remedy(changes, purpose)
        for applies, changes, purpose in candidates
        if applies and changes.keys() <= config.in_effect().keys() and not changes.items() <= config.values().items()
    ]
    return tuple(remedies[:3])
