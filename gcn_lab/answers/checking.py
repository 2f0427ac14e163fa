"""Cross-validation: every labelled node is predicted by a network that did not see its label."""

from __future__ import annotations

from dataclasses import dataclass, replace
from numbers import Integral
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import betaincinv

from gcn_core.cached import cached_property
from gcn_core.data.graph import UNLABELLED, Graph, Split
from gcn_core.data.splits import by_class
from gcn_core.errors import InputError
from gcn_core.scores import class_scores, summarise
from gcn_core.wording import counted, listed

from ..experiments.setup import Setup
from ..experiments.sweep import Sweep, follows
from ..experiments.trial import Trial
from ..replay.config import Config
from ..replay.recipe import Recipe
from .labelling import about_nodes, given

if TYPE_CHECKING:
    import pandas as pd

BASELINES = ("majority", "features", "label_propagation")
MOST_FOLDS = 20
RESAMPLES = 400
SELDOM = 0.25  # a class's recall


@dataclass(frozen=True)
class Scores:
    """From 0 to 1, with 95% intervals for the luck of which nodes were scored."""

    accuracy: float
    accuracy_interval: tuple[float, float]
    macro_f1: float
    macro_f1_interval: tuple[float, float]


def interval(right: int, count: int) -> tuple[float, float]:
    """Jeffreys's, for a share."""
    low, high = betaincinv(right + 0.5, count - right + 0.5, [0.025, 0.975]).tolist()
    return (low if right else 0.0), (high if right < count else 1.0)


def _scores(graph: Graph, predictions: np.ndarray, rows: np.ndarray) -> Scores:
    """Macro-F1's interval is a bootstrap's. Drawing nodes anew is drawing the counts of a confusion matrix anew."""
    summary, size = summarise(graph, predictions, rows), graph.num_classes + 1  # the last stands for no prediction
    cells, counts = np.unique(graph.labels[rows] * size + predictions[rows] % size, return_counts=True)
    true, guess = np.divmod(cells, size)
    f1 = []
    for drawn in np.random.default_rng(0).multinomial(len(rows), counts / len(rows), RESAMPLES):
        both = (np.bincount(true, drawn, size) + np.bincount(guess, drawn, size))[:-1]
        f1.append(np.mean(2 * np.bincount(true, drawn * (true == guess), size)[:-1][both > 0] / both[both > 0]))
    low, high = np.quantile(f1, [0.025, 0.975]).tolist()
    right = int(counts[true == guess].sum())
    return Scores(summary.accuracy, interval(right, len(rows)), summary.macro_f1, (low, high))


@dataclass(frozen=True, eq=False, repr=False)
class Check(Scores):
    graph: Graph
    rows: np.ndarray  # the labelled nodes
    predictions: np.ndarray  # this and the next two have a value for each of `rows`
    confidence: np.ndarray
    of_label: np.ndarray  # the probability that a node's label got: the mean of the network's and the features' alone
    baselines: dict[str, Scores]  # by BASELINES
    recipe: Recipe  # what "auto" came to in the folds
    followers: tuple[str, ...]  # a sentence for each automatic setting that is not what the graph's own split gives
    notes: tuple[str, ...]

    def above(self, confidence: float) -> tuple[float, float]:
        """What share of the nodes is predicted with at least this confidence, and what share of those is right."""
        if not 0 <= confidence <= 1:
            raise InputError(f"confidence must be from 0 to 1, not {confidence:g}.")
        sure = self.confidence >= confidence
        right = self.predictions[sure] == self.graph.labels[self.rows[sure]]
        return float(sure.mean()), float(right.mean()) if sure.any() else np.nan

    @cached_property
    def ranking(self) -> np.ndarray:
        """Places in `rows`, the least probable label first."""
        return np.argsort(self.of_label, kind="stable")

    def suspects_up_to(self, count: int | None) -> pd.DataFrame:
        order, names = self.ranking[:count], np.array(self.graph.class_names, object)
        rows = self.rows[order]
        guesses = {"label": names[self.graph.labels[rows]], "prediction": names[self.predictions[order]]}
        shares = {"label_probability": self.of_label[order], "confidence": self.confidence[order]}
        return about_nodes(self.graph, rows, guesses | shares)

    @cached_property
    def suspects(self) -> pd.DataFrame:
        """Every labelled node, the likeliest mistake first."""
        return self.suspects_up_to(None)

    def __repr__(self) -> str:
        low, high = self.accuracy_interval
        return f"Check(accuracy {self.accuracy:.1%} ({low:.1%} to {high:.1%}), macro-F1 {self.macro_f1:.1%})"


class CrossValidation(Sweep):
    """It uses every label, whatever the split says."""

    def __init__(self, graph: Graph, config: Config | None = None, folds: int = 5) -> None:
        self.graph, self.config, self.count = graph, given(graph, config), folds
        labelled = np.flatnonzero(graph.labels != UNLABELLED)
        if not isinstance(folds, Integral) or not 2 <= folds <= MOST_FOLDS:
            raise InputError(f"folds must be a whole number from 2 to {MOST_FOLDS}, not {folds!r:.40}.")
        if len(labelled) < folds:
            raise InputError(f"{folds} folds need as many labels, and {graph.name} has {len(labelled)}.")
        dealt = np.concatenate(by_class(np.random.default_rng(self.config.seed).permutation(labelled), graph.labels))
        self.folds: list[Split] = [self._fold(dealt, np.arange(len(dealt)) % folds == fold) for fold in range(folds)]
        self.recipe: Recipe = Recipe.of(replace(graph, split=self.folds[0]), self.config)
        setup = Setup(graph, self.config).changed(self.recipe.settings())  # the same in every fold
        ways = {"model": setup, "features": setup.changed({"inputs": "features"}), "label_propagation": setup}
        trials = [
            ({"way": way, "seed": index}, Trial(ways[way], way if way == "label_propagation" else "trained", fold=fold))
            for way in ways
            for index, fold in enumerate(self.folds)
        ]
        super().__init__(trials)

    def _fold(self, dealt: np.ndarray, held: np.ndarray) -> Split:
        """Early stopping must not look at the nodes that are scored, so a tenth of the others validate."""
        rest = dealt[~held]
        validates = (np.arange(len(rest)) % 10 == 1) & (self.config.patience > 0)
        return Split(np.sort(rest[~validates]), np.sort(rest[validates]), np.sort(dealt[held]))

    def afresh(self) -> CrossValidation:
        return CrossValidation(self.graph, self.config, self.count)

    @property
    def followers(self) -> list[str]:
        here, usual = self.recipe.weight_decay, Recipe.of(self.graph, self.config).weight_decay
        if here == usual:
            return []
        in_a_fold, in_the_split = len(self.folds[0].train), len(self.graph.split.train)
        values = f"{here:g} for a fold's {in_a_fold:,}, and {usual:g} for the split's {in_the_split:,}"
        return [follows("weight_decay", values)]

    def _gathered(self, way: str, name: str) -> np.ndarray:
        """A value for every node, from the fold that held it out."""
        parts = [self.results[index][name] for index, (labels, _) in enumerate(self.trials) if labels["way"] == way]
        values = np.zeros(self.graph.num_nodes, parts[0].dtype)
        values[np.concatenate([fold.test for fold in self.folds])] = np.concatenate(parts)
        return values

    @cached_property
    def check(self) -> Check:
        """Once it has finished."""
        graph, rows = self.graph, np.flatnonzero(self.graph.labels != UNLABELLED)
        guesses = {way: self._gathered(way, "predictions") for way in ("model", *BASELINES[1:])}
        guesses["majority"] = np.full(graph.num_nodes, (sizes := np.bincount(graph.labels[rows])).argmax())
        scores = {way: _scores(graph, guesses[way], rows) for way in guesses}
        # A node whose own features bear its label out is hard rather than mislabelled.
        notes, judges = [], ["model", "features"] if graph.has_features else ["model"]
        if any(self.results[index]["diverged"] for index in range(self.count)):
            notes.append("Training diverged in some folds. Lower the learning rate or the layers.")
        missed = np.flatnonzero(class_scores(graph, guesses["model"], rows).recall < SELDOM)
        if missed.size:
            notes.append(
                f"The network seldom finds {listed((graph.class_names[c] for c in missed), 3)}, with "
                f"{counted(sizes[missed].sum(), 'label')} in all, so even right ones look wrong. "
                "Class balance or more labels may help."
            )
        return Check(
            **vars(scores["model"]),
            graph=graph,
            rows=rows,
            predictions=guesses["model"][rows],
            confidence=self._gathered("model", "confidence")[rows],
            of_label=np.mean([self._gathered(way, "of_label")[rows] for way in judges], axis=0),
            baselines={way: scores[way] for way in BASELINES if way != "features" or graph.has_features},
            recipe=self.recipe,
            followers=tuple(self.followers),
            notes=tuple(notes),
        )


def cross_validate(graph: Graph, config: Config | None = None, *, folds: int = 5) -> Check:
    """How good these settings are out of fold, beside simple rivals, and which labels look wrong."""
    return CrossValidation(graph, config, folds).finish().check
