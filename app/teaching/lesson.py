"""A lesson is a Markdown file: an experiment in its front matter, and a text that quotes the results.

docs/teaching.md gives the format.
"""

from __future__ import annotations

import os
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from gcn_core import Graph, InputError, Run
from gcn_core.data import ASSETS, Damaged, reading
from gcn_core.experiments import MAX_TRIALS, METHODS, Setup, Sweep, Trial
from gcn_core.inspection import Kind

from .measures import MEASURES
from .narration import Narrator

FIGURES = ("bars", "lines", "curves", "maps", "convolution")
PLACEHOLDER = re.compile(r"\{\{(.*?)\}\}")


@dataclass(frozen=True)
class Arm:
    """One of the things that a lesson compares."""

    name: str
    changes: dict[str, Any]
    method: str
    reseed: list[str]  # the seeds that change from one repeat to the next
    published: float | None  # a test accuracy from the literature, in %
    own_graph: dict[str, int] | None  # run on the visitor's graph, and only if it has these counts

    def fits(self, graph: Graph) -> bool:
        counts = {"nodes": graph.num_nodes, "edges": graph.num_edges} | {
            k: len(v) for k, v in vars(graph.split).items()
        }
        return (self.own_graph or {}).items() <= counts.items()


@dataclass(frozen=True)
class Lesson:
    title: str
    predict: str
    explain: str
    try_this: str
    setup: Setup
    try_setup: Setup
    arms: tuple[Arm, ...]
    vary: dict[str, list[Any]]  # at most one setting
    repeats: int
    figure: str
    measures: tuple[str, ...]
    node: str  # whose arithmetic a "convolution" figure shows

    def experiment(self, *own: Graph) -> Sweep:
        """`own` are the visitor's graphs, for any arm that asks for one."""
        points = [{name: value} for name, values in self.vary.items() for value in values] or [{}]
        trials = []
        for seed in range(self.repeats):
            for arm in self.arms:
                bases = [Setup(graph, self.setup.config) for graph in own if arm.fits(graph)][-1:]
                for base, point in product(bases if arm.own_graph else [self.setup], points):
                    setup = base.changed(arm.changes | point | dict.fromkeys(arm.reseed, seed))
                    trials.append(({"arm": arm.name, **point, "seed": seed}, Trial(setup, arm.method, self.measures)))
        return Sweep(trials)

    def examples(self, experiment: Sweep) -> Iterator[tuple[str, Run]]:
        """The first run of each arm, for the figures that show runs and not averages."""
        if self.figure not in ("bars", "lines"):
            for labels, trial in experiment.first_seed:
                if trial.method != "label_propagation":
                    yield labels["arm"], trial.run()

    def explanation(self, experiment: Sweep, examples: dict[str, Run]) -> str:
        """The text with its numbers filled in. A paragraph about an arm that did not run is left out."""
        facts = _worked_convolution(next(iter(examples.values())), self.node) if self.figure == "convolution" else {}
        for row in experiment.summary.to_dict("records"):
            where = [
                row["arm"],
                *(f"{row[name]:g}" if isinstance(row[name], float) else str(row[name]) for name in self.vary),
            ]
            for name in MEASURES.keys() & row.keys():
                facts[name, *where] = format(row[name], MEASURES[name].format)
                facts[f"{name}_sd", *where] = format(row[f"{name}_sd"], MEASURES[name].format).replace("%", " points")
        skipped = {arm.name for arm in self.arms} - {labels["arm"] for labels, _ in experiment.trials}

        def fill(match: re.Match[str]) -> str:
            if _key(match[1]) not in facts:
                raise InputError(f"The lesson asks for {match[0]}, which its experiment does not measure.")
            return facts[_key(match[1])]

        paragraphs = [
            paragraph
            for paragraph in self.explain.split("\n\n")
            if not any(skipped.intersection(_key(text)[1:2]) for text in PLACEHOLDER.findall(paragraph))
        ]
        return PLACEHOLDER.sub(fill, "\n\n".join(paragraphs))


def _key(placeholder: str) -> tuple[str, ...]:
    return tuple(part.strip() for part in placeholder.split("|"))


def _worked_convolution(run: Run, node: str) -> dict[tuple[str, ...], str]:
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
    return {(name,): text for name, text in facts.items()}


def lesson_files() -> list[Path]:
    """The built-in lessons, then those in the folder that GCN_EXPLORER_LESSONS names."""
    folders = [ASSETS / "lessons", *map(Path, filter(None, [os.environ.get("GCN_EXPLORER_LESSONS")]))]
    return [path for folder in folders for path in sorted(folder.glob("*.md"))]


def read_lesson(path: Path) -> Lesson:
    with reading(path.name, "a lesson"):
        _, *parts = re.split(r"(?m)^\+\+\+[ \t]*$", path.read_text("utf-8-sig"), maxsplit=2)
        if len(parts) != 2:
            raise Damaged("its experiment must stand between two lines of +++")
        try:
            front = tomllib.loads(parts[0])
        except tomllib.TOMLDecodeError as error:
            raise Damaged(f"its experiment is not TOML ({error})") from error
        _, *pieces = re.split(r"(?mi)^## +(predict|explain|try)[ \t]*$", parts[1])
        texts = {heading.lower(): text.strip() for heading, text in zip(pieces[::2], pieces[1::2], strict=True)}
        if len(texts) < 3 or "title" not in front:
            raise Damaged("it needs a title, and the headings ## Predict, ## Explain and ## Try")
        try:
            return _lesson(front, texts)
        except InputError as error:
            raise InputError(f"{path.name}: {error}") from error


def _lesson(front: dict[str, Any], texts: dict[str, str]) -> Lesson:
    setup, reseed = Setup().changed(front.pop("setup", {})), front.pop("reseed", ["seed"])
    arms = tuple(
        Arm(
            name,
            changes,  # what the pops below leave in it
            changes.pop("method", "trained"),
            changes.pop("reseed", reseed),
            changes.pop("published", None),
            changes.pop("own_graph", None),
        )
        for name, changes in front.pop("arms", {"GCN": {}}).items()
    )
    lesson = Lesson(
        title=str(front.pop("title")),
        predict=texts["predict"],
        explain=texts["explain"],
        try_this=texts["try"],
        setup=setup,
        try_setup=setup.changed(front.pop("try", {})),
        arms=arms,
        vary=front.pop("vary", {}),
        repeats=front.pop("repeats", 5),
        figure=front.pop("figure", "bars"),
        measures=tuple(front.pop("measures", ["test_accuracy"])),
        node=str(front.pop("node", "")),
    )
    choices = {"figure": ([lesson.figure], FIGURES), "measures": (lesson.measures, MEASURES)}
    for key, (given, allowed) in (choices | {"method": ([arm.method for arm in arms], METHODS)}).items():
        if not given or not set(given) <= set(allowed):
            raise InputError(f"{key} must be from {', '.join(allowed)}.")
    if front:
        raise InputError(f"A lesson has no key called {next(iter(front))}.")
    if len(lesson.vary) != (lesson.figure == "lines"):
        raise InputError('[vary] holds one setting if figure is "lines", and none otherwise.')
    if not 1 <= lesson.repeats <= MAX_TRIALS or not 1 <= len(lesson.experiment().trials) <= MAX_TRIALS:
        raise InputError(f"A lesson holds from 1 to {MAX_TRIALS:,} runs.")
    return lesson
