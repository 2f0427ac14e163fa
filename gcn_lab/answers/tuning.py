"""A search for good settings, one change at a time, that never sees a test label."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, product
from typing import TYPE_CHECKING, Any

import numpy as np

from gcn_core.data.graph import UNLABELLED, Graph, Split
from gcn_core.data.splits import by_class
from gcn_core.errors import InputError
from gcn_core.scores import summarise

from ..experiments.effects import why_idle
from ..experiments.setup import Setup
from ..experiments.sweep import Sweep, trial_memory
from ..experiments.trial import Trial
from ..replay.config import Config
from ..replay.recipe import Recipe
from ..runs.diagnosis import as_keywords
from ..system.memory import free_memory
from ..system.threads import CORES
from .labelling import given

if TYPE_CHECKING:
    import pandas as pd

ROUNDS, MOST_ROTATIONS = 3, 5
ENOUGH_SCORED = 900  # validation nodes, over all folds
SMALLEST_GAIN = 0.003
HOPELESS = 0.04  # a change that lost so much is not tried again, unless the kind of network has changed
MOST_ONE_HOT = 20_000  # nodes, for the graph alone


@dataclass(frozen=True, eq=False)
class Candidate:
    round: int
    change: dict[str, Any]  # from the best of the round before; empty for the start
    config: Config
    trials: range


@dataclass(frozen=True, eq=False)
class Result:
    candidate: Candidate
    accuracy: float
    macro_f1: float
    right: np.ndarray  # for each node that validates: in what share of its folds


def rotations(graph: Graph) -> list[Split]:
    """Folds of the training and validation nodes. Each trains on as many of each class as the split does.

    The first is the split itself. With no validation nodes, a fifth of the training nodes take turns. A fold's
    validation nodes stand as its test nodes too, since those are what a trial reports on.
    """
    rng, split = np.random.default_rng(0), graph.split
    classes = by_class(
        np.concatenate([rng.permutation(rows.copy()) for rows in (split.train, split.val)]), graph.labels
    )
    sizes = [int((graph.set_of[members] == 0).sum()) for members in classes]
    sizes = sizes if len(split.val) else [size - (size + 3) // 5 for size in sizes]
    if not (scored := sum(map(len, classes)) - sum(sizes)):
        raise InputError(f"{graph.name} has too few labels outside its test set to choose settings by.")
    count, folds = min(MOST_ROTATIONS, math.ceil(ENOUGH_SCORED / scored)), []
    for fold in range(count):
        turned = [np.roll(members, -(fold * len(members) // count)) for members in classes]
        train, held = (
            np.sort(np.concatenate(parts)) for parts in zip(*map(np.split, turned, [[n] for n in sizes]), strict=True)
        )
        folds.append(Split(train, held, held))
    return folds


def changes_from(graph: Graph, config: Config) -> Iterator[dict[str, Any]]:
    recipe, setup = Recipe.of(graph, config), Setup(graph, config)
    decay, on_graph = recipe.weight_decay, config.inputs != "features"
    inputs = ["both", "features", *["graph"] * (graph.num_nodes <= MOST_ONE_HOT)] if graph.has_features else []
    values: dict[str, Sequence[Any]] = {
        "inputs": inputs if graph.num_edges else [],
        "conv": ("gcn", "sage", "gat") if on_graph and not config.model else (),
        "weight_decay": (0.0, *(float(f"{min(decay * times, 1):.3g}") for times in (0.2, 5, 25)))
        if decay
        else (5e-5, 5e-4, 5e-3),
        "scaling": ("length", "sum", "none"),
        "balance": (False, True),
        "hidden": (64,) if config.hidden < 64 else (16,),
        "dropout": (0.2, 0.5, 0.8),
        "layers": (2, 3) if on_graph else (1, 2),
    }
    current = config.values() | recipe.settings()
    for name in values:
        if not why_idle(name, setup):
            yield from ({name: value} for value in values[name] if value != current[name])


class Tuning(Sweep):
    """Each round tries every change on the best so far, and keeps the best one if it is clearly better."""

    def __init__(self, graph: Graph, config: Config | None = None, memory: int | None = None) -> None:
        """A change is left out if one run of it would need more than `memory` bytes."""
        self.graph, self.start = graph, given(graph, config)
        self._limit = max(free_memory() // CORES if memory is None else memory, trial_memory(graph, self.start))
        self.too_large: list[dict[str, Any]] = []
        labels = np.where(graph.set_of < 2, graph.labels, UNLABELLED)
        self._blind = replace(graph, labels=labels, split=replace(graph.split, test=np.zeros(0, np.int64)))
        self.folds = rotations(self._blind)
        self.candidates: list[Candidate] = []
        self.kept: list[Result] = []  # the start, and then each change that was kept
        self._scored: dict[Candidate, Result] = {}
        super().__init__([])
        self._finished = False
        self._add([({"seed": 0}, Trial(Setup(self._blind), "label_propagation", fold=fold)) for fold in self.folds])
        self._add(self._round(1, self.start, [{}, *changes_from(graph, self.start)]))

    def afresh(self) -> Tuning:
        return Tuning(self.graph, self.start, self._limit)

    def memory(self, graph: Graph) -> int:
        start = self.start
        grown = replace(start, hidden=max(start.hidden, 64), layers=max(start.layers, 3))
        kinds = product([start.conv] if start.model else ("sage", "gat"), {start.inputs, "both", "graph"})
        return min(
            self._limit, max(trial_memory(graph, replace(grown, conv=conv, inputs=inputs)) for conv, inputs in kinds)
        )

    def _round(self, number: int, base: Config, changes: list[dict[str, Any]]) -> list[tuple[dict[str, Any], Trial]]:
        trials: list[tuple[dict[str, Any], Trial]] = []
        for change in changes:
            config, first = replace(base, **change), len(self.trials) + len(trials)
            if trial_memory(self.graph, config) > self._limit:
                self.too_large.append(change)
            elif all(config != tried.config for tried in self.candidates):
                self.candidates = [
                    *self.candidates,
                    Candidate(number, change, config, range(first, first + len(self.folds))),
                ]
                for seed, fold in enumerate(self.folds):
                    seeded = replace(config, seed=(config.seed + seed) % 2**32)
                    trials.append(({"seed": seed}, Trial(Setup(self._blind, seeded), fold=fold)))
        return trials

    def _next_round(self) -> list[tuple[dict[str, Any], Trial]]:
        number, results = self.candidates[-1].round, self.scored()
        self.kept = self.kept or results[:1]
        before, latest = self.kept[-1], [result for result in results if result.candidate.round == number]
        better = [result for result in latest if _clearly_better(result, before)]
        if not better:
            return []
        self.kept = [*self.kept, best := max(better, key=lambda result: result.accuracy)]
        is_other_kind = bool(best.candidate.change.keys() & {"inputs", "conv"})
        lost = [result.candidate.change for result in latest if result.accuracy < before.accuracy - HOPELESS]
        changes = [change for change in changes_from(self.graph, self.best) if is_other_kind or change not in lost]
        return self._round(number + 1, self.best, changes) if number < ROUNDS else []

    def _score(self, trials: range) -> tuple[float, float, np.ndarray]:
        graph, nodes = self._blind, np.concatenate([fold.test for fold in self.folds])
        predictions = np.concatenate([self.results[index]["predictions"] for index in trials])
        scores = summarise(replace(graph, labels=graph.labels[nodes]), predictions, np.arange(len(nodes)))
        _, places, turns = np.unique(nodes, return_inverse=True, return_counts=True)
        return scores.accuracy, scores.macro_f1, np.bincount(places, predictions == graph.labels[nodes]) / turns

    def scored(self) -> list[Result]:
        """Those whose folds are all completed, in the order that they were tried."""
        for candidate in self.candidates:
            if candidate not in self._scored and all(index in self.results for index in candidate.trials):
                self._scored.setdefault(candidate, Result(candidate, *self._score(candidate.trials)))
        return [self._scored[candidate] for candidate in self.candidates if candidate in self._scored]

    @property
    def best(self) -> Config:
        return self.kept[-1].candidate.config if self.kept else self.start

    @property
    def changes(self) -> dict[str, Any]:
        """What `best` has that the start did not."""
        return {name: value for name, value in self.best.values().items() if value != getattr(self.start, name)}

    @property
    def label_propagation(self) -> float:
        """Its accuracy on the same folds."""
        trials = range(len(self.folds))
        return self._score(trials)[0] if all(index in self.results for index in trials) else math.nan

    @property
    def table(self) -> pd.DataFrame:
        """A row for each change that was tried. `gain` is in validation accuracy, over the best of the round before."""
        import pandas as pd

        results, kept, rows = self.scored(), self.kept, []
        bases = kept or [result for result in results if not result.candidate.change]
        for result in results:
            number, ((setting, value),) = result.candidate.round, result.candidate.change.items() or [("", "")]
            gain = result.accuracy - bases[number - 1].accuracy if bases else math.nan
            rows.append((number, setting, value, result.accuracy, result.macro_f1, gain, result in kept[1:]))
        types = {"round": int, "setting": str, "value": object, "accuracy": float, "macro_f1": float, "gain": float}
        return pd.DataFrame(rows, columns=[*types, "kept"], dtype=object).astype(types | {"kept": bool})

    def notes(self, spell: Callable[[dict[str, Any]], str] = as_keywords) -> list[str]:
        """What mattered. `spell` writes a change of settings as the reader would."""
        if not self.kept:
            return []
        start, *steps = self.kept
        best, first = self.kept[-1], [result for result in self.scored() if result.candidate.round == 1]
        gains = [
            f"{spell(step.candidate.change)} gained {100 * (step.accuracy - before.accuracy):.1f} points"
            for before, step in pairwise(self.kept)
        ]
        notes = [
            f"Validation accuracy rose from {start.accuracy:.1%} to {best.accuracy:.1%}: {'; then '.join(gains)}."
            if steps
            else f"No change was clearly better than these settings, whose validation accuracy is {start.accuracy:.1%}."
        ]
        worst = min(first, key=lambda result: result.accuracy)
        if (loss := start.accuracy - worst.accuracy) > 0.02:
            harmful = spell(worst.candidate.change)
            notes.append(f"In round 1, the most harmful change was {harmful}, which lost {100 * loss:.1f} points.")
        fairest = max(
            (result for result in self.scored() if result.candidate.round >= len(self.kept)),
            key=lambda result: result.macro_f1,
            default=best,
        )
        if fairest.macro_f1 > best.macro_f1 + 0.03:
            notes.append(
                f"If the rare classes matter, add {spell(fairest.candidate.change)}: macro-F1 goes from "
                f"{best.macro_f1:.1%} to {fairest.macro_f1:.1%}, with an accuracy of {fairest.accuracy:.1%}."
            )
        if self.label_propagation > best.accuracy:
            notes.append(f"Label propagation, which learns nothing, does better still: {self.label_propagation:.1%}.")
        if self.too_large:
            notes.append(f"There was not the memory to try {'; '.join(dict.fromkeys(map(spell, self.too_large)))}.")
        return notes


def _clearly_better(result: Result, other: Result) -> bool:
    """By more than one standard error of their difference on the same nodes. Of many changes, some win by luck."""
    error = float(np.std(result.right - other.right)) / math.sqrt(len(result.right))
    return result.accuracy - other.accuracy > max(error, SMALLEST_GAIN)


def tune(
    graph: Graph, config: Config | None = None, progress: Callable[[int], object] = lambda completed: None
) -> Config:
    """Good settings, starting from these. `Tuning(graph).finish()` also says what mattered."""
    return Tuning(graph, config).finish(progress).best
