"""What a visitor keeps: graphs of their own, and runs. Each is known by its content, and a name only shows it."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterator
from dataclasses import dataclass, field, replace
from itertools import count

import numpy as np

from gcn_core import Config, Graph, Run, load
from gcn_core.data import BUILT_IN
from gcn_lab.experiments import DRAWN, Setup

from ..work.playback import packed_away
from .edits import Edits
from .sizes import graph_holdings, setup_holdings
from .upload import Upload
from .view import Highlight

MAX_RUNS = 50
MAX_GRAPHS = 12
SAVED_RUN_BYTES = 24 * 2**20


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


@dataclass(frozen=True)
class RunWork:
    """What a visitor has made beside a run. It leaves the screen with that run, and comes back with it."""

    edits: Edits = field(default_factory=Edits)
    highlight: Highlight | None = None
    next_config: Config | None = None  # settings that are waiting to be trained

    @property
    def is_empty(self) -> bool:
        return self == RunWork()


@dataclass(frozen=True, eq=False)
class SavedRun:
    number: int  # 0 until it has been saved
    setup: Setup
    run: Run
    finished: bool  # otherwise it gives way to its own continuation
    work: RunWork
    own: OwnGraph | None  # its graph's files stay with it, even when another reading has taken that graph's place

    @property
    def title(self) -> str:
        return f"run {self.number}"

    @property
    def is_untrained(self) -> bool:
        return not self.run.epochs and not self.run.stop

    @property
    def is_blank(self) -> bool:
        """Whether it holds nothing that a visitor has made. A drawing is such a thing."""
        has_drawing = self.setup.source == DRAWN and self.setup.drawn != Setup().drawn
        return self.is_untrained and self.work.is_empty and not has_drawing

    def holdings(self) -> dict[Hashable, int]:
        graph = self.run.graph
        weights = sum(checkpoint.state.nbytes for checkpoint in self.run.checkpoints)
        held = {self: weights + 32 * (graph.adjacency.nnz + graph.num_nodes)} | setup_holdings(self.setup, graph)
        return held | (self.own.holdings() if self.own else {})

    def is_of(self, setup: Setup) -> bool:
        own = self.setup
        return (own.source, own.config.model) == (setup.source, setup.config.model) and own.link() == setup.link()

    def repeats(self, other: SavedRun) -> bool:
        """Whether the two are one run, made twice."""
        losses = self.run.scores.train_loss, other.run.scores.train_loss
        return np.array_equal(*losses) and self.run.stop == other.run.stop and self.is_of(other.setup)


@dataclass(frozen=True)
class Saved:
    graphs: tuple[OwnGraph, ...] = ()  # the one that was longest out of use comes first
    runs: tuple[SavedRun, ...] = ()  # the oldest comes first
    numbered: int = 0

    def items(self) -> list[OwnGraph | SavedRun]:
        """In the order in which they give way."""
        return [*self.runs, *self.graphs]

    def holdings(self) -> dict[Hashable, int]:
        return {thing: size for item in self.items() for thing, size in item.holdings().items()}

    def own(self, graph: object) -> OwnGraph | None:
        return next((own for own in self.graphs if own.graph is graph), None)

    def own_in_a_run(self, graph: Graph) -> OwnGraph | None:
        return next((saved.own for saved in self.runs if saved.own and saved.own.graph is graph), None)

    def from_the_same_files(self, own: OwnGraph) -> list[Graph]:
        """That graph, any other reading of its upload, and their copies with corrected labels."""
        files = {id(file) for file in own.upload.files} if own.upload else set()
        everyone = [*self.graphs, *(saved.own for saved in self.runs if saved.own)]
        related = [each.graph for each in everyone if each.upload and files & {*map(id, each.upload.files)}]
        return list(dict.fromkeys([own.graph, *related]))

    def run(self, number: int) -> SavedRun | None:
        return next((saved for saved in self.runs if saved.number == number), None)

    def sources(self) -> list[Graph]:
        """The visitor's graphs, with those that only a saved run still holds."""
        sources = [*(own.graph for own in self.graphs), *(saved.setup.source for saved in self.runs)]
        return [source for source in dict.fromkeys(sources) if isinstance(source, Graph)]

    def recognise(
        self, graph: Graph, name: str, taken: Collection[str] = (), replacing: Collection[Graph] = ()
    ) -> str | Graph:
        """The built-in or saved graph that has this content, or else this one under a name that no other has."""
        if graph.textbook and (known := next((key for key in BUILT_IN if load(key).key == graph.key), None)):
            return known
        if same := next((source for source in self.sources() if source.key == graph.key), None):
            return same
        names = {*taken, *BUILT_IN, *BUILT_IN.values(), "Synthetic", "Your drawing"}
        names |= {source.name for source in self.without(*map(self.own, replacing)).sources()}
        lowered = {each.lower() for each in names}
        offers = (f"{name} ({number})" if number > 1 else name for number in count(1))
        return replace(graph, name=next(offer for offer in offers if offer.lower() not in lowered))

    def with_graph(self, own: OwnGraph) -> Saved:
        return replace(self, graphs=(*self.without(self.own(own.graph)).graphs, own))

    def with_run(self, new: SavedRun) -> tuple[Saved, int]:
        """With the run on screen as it is now, and the number that it has among the saved ones; 0 if it has none.

        It takes the place of its own earlier state, and of no other run's.
        """
        earlier = self.run(new.number)
        if earlier and earlier.finished:
            if earlier.run.epochs == new.run.epochs:
                return self._with(replace(earlier, work=new.work))
            earlier = None  # trained further, it is another run
        others = self.without(earlier)
        twins = [saved for saved in others.runs if saved.repeats(new) and (saved.finished or not new.finished)]
        if new.is_blank or any(new.work.is_empty or new.work == twin.work for twin in twins):
            return others, 0
        bare = next((twin for twin in twins if twin.finished and twin.work.is_empty), None)
        if bare:
            return others._with(replace(bare, work=new.work))
        number = earlier.number if earlier else self.numbered + 1
        return self._with(replace(new, number=number, run=new.run.thinned(SAVED_RUN_BYTES)))

    def _with(self, new: SavedRun) -> tuple[Saved, int]:
        runs = sorted((*self.without(self.run(new.number)).runs, new), key=lambda saved: saved.number)
        return replace(self, runs=tuple(runs), numbered=max(self.numbered, new.number)), new.number

    def without(self, *items: OwnGraph | SavedRun | None) -> Saved:
        graphs = tuple(own for own in self.graphs if own not in items)
        return replace(self, graphs=graphs, runs=tuple(saved for saved in self.runs if saved not in items))

    def excess(self) -> Iterator[OwnGraph | SavedRun]:
        yield from self.graphs[:-MAX_GRAPHS]
        yield from self.runs[:-MAX_RUNS]

    def packed_away(self) -> Saved:
        return replace(self, runs=tuple(replace(saved, run=packed_away(saved.run)) for saved in self.runs))
