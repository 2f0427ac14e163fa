"""A lesson: a question, an experiment, and a text that quotes the results. lesson_files.py reads them."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from gcn_core import Graph, Run
from gcn_lab.experiments import NETWORKS, SETTINGS, Setup, Sweep, Trial
from gcn_lab.graphs import fingerprint
from gcn_lab.inspection import Kind
from gcn_lab.runs import Scores

from .measures import MEASURES
from .narration import Narrator

FIGURES = ("bars", "lines", "curves", "maps", "convolution", "aggregates", "waves")
WORKED = ("support", "coefficients", "aggregate")  # what a "convolution" lesson can quote
PLACEHOLDER = re.compile(r"\{\{(.*?)\}\}", re.DOTALL)


@dataclass(frozen=True)
class Arm:
    """One of the things that a lesson compares."""

    name: str
    changes: dict[str, Any]
    method: str
    reseed: list[str]  # the seeds that count up from one repeat to the next
    published: float | None  # a test accuracy from the literature, in %
    own_graph: dict[str, int | str] | None  # run on the visitor's graph, and only if this describes it

    def fits(self, graph: Graph) -> bool:
        facts: dict[str, int | str] = {"nodes": graph.num_nodes, "edges": graph.num_edges}
        facts |= {part: len(rows) for part, rows in vars(graph.split).items()}
        return (self.own_graph or {}).items() <= (facts | {"fingerprint": fingerprint(graph)}).items()


@dataclass(frozen=True)
class Quote:
    """What a placeholder asks for."""

    measure: str
    spread: bool = False
    arm: str = ""
    value: Any = None  # of the setting that varies


@dataclass(frozen=True, eq=False)
class Lesson:
    version: str  # of its file's text
    title: str
    predict: str
    choices: tuple[str, ...]
    answer: str  # the right one among them, or ""
    explain: str
    quotes: dict[str, Quote]  # by the text between the braces
    try_this: str
    try_setup: Setup
    try_page: str
    setup: Setup
    arms: tuple[Arm, ...]
    vary: dict[str, list[Any]]  # at most one setting
    repeats: int
    figure: str
    measures: tuple[str, ...]  # plotted, and among them all that are quoted
    node: str  # whose arithmetic a "convolution" figure shows

    @property
    def points(self) -> list[dict[str, Any]]:
        """Each value of [vary] as a change of settings, or one that changes nothing."""
        return [{name: value} for name, values in self.vary.items() for value in values] or [{}]

    def variants(self, arm: Arm) -> list[Trial]:
        """The arm's first repeat at each value of [vary]."""
        return [Trial(self.setup.varied(arm.changes | point), arm.method) for point in self.points]

    def experiment(self, *own: Graph) -> Sweep:
        """`own` are the visitor's graphs, for any arm that asks for one."""
        extras = (*self.measures, "history") if self.figure == "curves" else self.measures
        bases = {
            arm.name: [Setup(graph, self.setup.config) for graph in own if arm.fits(graph)][-1:]
            for arm in self.arms
            if arm.own_graph
        }
        trials = []
        for repeat, arm in product(range(self.repeats), self.arms):
            for base, point in product(bases.get(arm.name, [self.setup]), self.points):
                setup = base.varied(arm.changes | point)
                seeds = setup.config.values() | setup.rule.values() | setup.synthetic.values()
                setup = setup.changed({name: (seeds[name] + repeat) % 2**32 for name in arm.reseed})
                trials.append(({"arm": arm.name, **point, "seed": repeat}, Trial(setup, arm.method, extras)))
        return Sweep(trials)

    def examples(self, experiment: Sweep) -> Iterator[tuple[str, Run]]:
        """The first run of each arm, for the figures that show runs and not averages."""
        for labels, trial in experiment.first_seed if self.figure in ("maps", "convolution") else ():
            if trial.method in NETWORKS:
                yield labels["arm"], trial.run()

    def curves(self, experiment: Sweep) -> dict[str, Scores]:
        """Each arm's mean over the repeats, as far as all of them went."""
        histories: dict[str, list[np.ndarray]] = {}
        for index, measures in sorted(experiment.results.items()):
            if "history" in measures:
                histories.setdefault(experiment.trials[index][0]["arm"], []).append(measures["history"])
        shortest = {arm: min(each.shape[1] for each in runs) for arm, runs in histories.items()}
        return {
            arm: Scores(*np.mean([each[:, : shortest[arm]] for each in runs], axis=0))
            for arm, runs in histories.items()
        }

    def explanation(self, experiment: Sweep, examples: dict[str, Run]) -> str:
        """The text with its numbers filled in. A paragraph about an arm that did not run is left out."""
        worked = _worked_convolution(next(iter(examples.values())), self.node) if self.figure == "convolution" else {}
        rows = {(row["arm"], *(row[name] for name in self.vary)): row for row in experiment.summary.to_dict("records")}
        skipped = {arm.name for arm in self.arms} - {labels["arm"] for labels, _ in experiment.trials}

        def fill(match: re.Match[str]) -> str:
            quote = self.quotes[match[1]]
            if quote.measure in worked:
                return worked[quote.measure]
            row = rows[(quote.arm, quote.value) if self.vary else (quote.arm,)]
            value = row[f"{quote.measure}_sd" if quote.spread else quote.measure]
            text = format(value, MEASURES[quote.measure].format) if math.isfinite(value) else "(not measured)"
            return text.replace("%", " points") if quote.spread else text

        paragraphs = [
            paragraph
            for paragraph in self.explain.split("\n\n")
            if not any(self.quotes[text].arm in skipped for text in PLACEHOLDER.findall(paragraph))
        ]
        return PLACEHOLDER.sub(fill, "\n\n".join(paragraphs))

    @property
    def pictured(self) -> Setup:
        """Whose graph a picture shows: a convolution's first network's, and otherwise that of [setup]."""
        networks = (arm for arm in self.arms if arm.method in NETWORKS and self.figure == "convolution")
        return self.setup.changed(next((arm.changes for arm in networks), {}))

    @property
    def across(self) -> str:
        return SETTINGS[next(iter(self.vary))].label.lower() if self.vary else ""


def _worked_convolution(run: Run, node: str) -> dict[str, str]:
    """The first unit of the first layer, for one node."""
    narrator = Narrator(run, run.trace(node))
    product, neighbours = (
        next(s for s in narrator.steps if s.kind == kind) for kind in (Kind.PRODUCT, Kind.NEIGHBOURS)
    )
    assert neighbours.coefficients is not None
    pairs = zip(narrator.trace.sources, neighbours.coefficients, strict=True)
    facts = {"coefficients": ", ".join(f"{value:.2f} for {run.graph.node_ids[row]}" for row, value in pairs)}
    for name, telling in (("support", narrator.tell(product)), ("aggregate", narrator.tell(neighbours))):
        facts[name] = telling.working(telling.result, 0)[0]
    return facts
