"""What a visitor keeps: graphs of their own, and runs. Each is known by its content, and a name only shows it."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterator
from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from gcn_core import Graph, Run, load
from gcn_core.data import BUILT_IN
from gcn_core.experiments import Setup

from .sizes import graph_holdings, setup_holdings
from .upload import Upload

MAX_RUNS = 50
MAX_GRAPHS = 12
KEPT_RUN_BYTES = 24 * 2**20


@dataclass(frozen=True, eq=False)
class OwnGraph:
    graph: Graph
    origin: str  # Python that reads it again
    upload: Upload | None = None  # its files, so that they can be read another way

    @property
    def title(self) -> str:
        return f"the graph “{self.graph.name}”"

    def holdings(self) -> dict[Hashable, int]:
        return graph_holdings(self.graph) | (self.upload.holdings() if self.upload else {})


@dataclass(frozen=True, eq=False)
class KeptRun:
    number: int
    setup: Setup
    run: Run
    finished: bool  # otherwise it gives way to its own continuation

    @property
    def title(self) -> str:
        return f"run {self.number}"

    def holdings(self) -> dict[Hashable, int]:
        graph = self.run.graph
        weights = sum(checkpoint.state.nbytes for checkpoint in self.run.checkpoints)
        return {self: weights + 32 * (graph.adjacency.nnz + graph.num_nodes)} | setup_holdings(self.setup, graph)

    def follows_the_path_of(self, setup: Setup, run: Run) -> bool:
        """Whether the two are one run, as far as both go."""
        shared = min(run.epochs, self.run.epochs)
        return (
            self.setup.data == setup.data
            and replace(self.run.config, epochs=1) == replace(run.config, epochs=1)
            and np.array_equal(self.run.scores.train_loss[:shared], run.scores.train_loss[:shared])
        )


@dataclass(frozen=True)
class Shelf:
    graphs: tuple[OwnGraph, ...] = ()  # the one that was longest out of use comes first
    runs: tuple[KeptRun, ...] = ()  # the oldest comes first
    numbered: int = 0

    def items(self) -> list[OwnGraph | KeptRun]:
        """In the order in which they give way."""
        return [*self.runs, *self.graphs]

    def holdings(self) -> dict[Hashable, int]:
        return {thing: size for item in self.items() for thing, size in item.holdings().items()}

    def own(self, graph: object) -> OwnGraph | None:
        return next((own for own in self.graphs if own.graph is graph), None)

    def sources(self) -> list[Graph]:
        """The visitor's graphs, with those that only a kept run still holds."""
        sources = [*(own.graph for own in self.graphs), *(kept.setup.source for kept in self.runs)]
        return [source for source in dict.fromkeys(sources) if isinstance(source, Graph)]

    def recognise(self, graph: Graph, name: str, taken: Collection[str] = (), replacing: object = None) -> str | Graph:
        """The built-in or kept graph that has this content, or else this one under a name that no other has."""
        if graph.textbook and (known := next((key for key in BUILT_IN if load(key).key == graph.key), None)):
            return known
        if same := next((source for source in self.sources() if source.key == graph.key), None):
            return same
        names = {*taken, *BUILT_IN, *BUILT_IN.values(), "Synthetic", "Your drawing"}
        names |= {source.name for source in self.without(self.own(replacing)).sources()}
        lowered = {each.lower() for each in names}
        offers = (f"{name} ({number})" if number > 1 else name for number in count(1))
        return replace(graph, name=next(offer for offer in offers if offer.lower() not in lowered))

    def with_graph(self, own: OwnGraph) -> Shelf:
        return replace(self, graphs=(*self.without(self.own(own.graph)).graphs, own))

    def with_run(self, setup: Setup, run: Run, finished: bool) -> Shelf:
        if not run.epochs and not run.stop:
            return self
        related = [kept for kept in self.runs if kept.follows_the_path_of(setup, run)]
        ends = [kept for kept in related if (kept.run.epochs, kept.run.stop) == (run.epochs, run.stop)]
        if any(kept.finished or not finished for kept in ends):
            return self
        if not finished and any(kept.run.epochs > run.epochs for kept in related):  # it has all of these epochs
            return self
        earlier = next((kept for kept in related if not kept.finished and kept.run.epochs <= run.epochs), None)
        new = KeptRun(earlier.number if earlier else self.numbered + 1, setup, run.thinned(KEPT_RUN_BYTES), finished)
        runs = sorted((*self.without(earlier).runs, new), key=lambda kept: kept.number)
        return replace(self, runs=tuple(runs), numbered=max(self.numbered, new.number))

    def without(self, item: OwnGraph | KeptRun | None) -> Shelf:
        graphs = tuple(own for own in self.graphs if own is not item)
        return replace(self, graphs=graphs, runs=tuple(kept for kept in self.runs if kept is not item))

    def excess(self) -> Iterator[OwnGraph | KeptRun]:
        yield from self.graphs[:-MAX_GRAPHS]
        yield from self.runs[:-MAX_RUNS]
