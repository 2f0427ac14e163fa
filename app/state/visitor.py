"""All that one browser tab has chosen and made. It carries across pages and reloads, and no other tab can reach it."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from gcn_core import Config, Graph, InputError, Run, Trainer
from gcn_core.data import counted
from gcn_core.experiments import Setup, Sweep
from gcn_core.inspection.what_if import Edit, Isolate, SetEdge, SetWeights, edited_run
from gcn_core.runs import check_memory, memory_needed

from ..server.downloads import Offers
from ..text import listed, short
from ..work.experiment import Experiment
from ..work.jobs import Collector, SweepJob
from ..work.playback import Moment, packed_away
from ..work.pool import POOL, Job
from .registry import REGISTRY, Guest, Holdings, sweep_processes
from .relabelling import Relabelling
from .shelf import MAX_GRAPHS, MAX_RUNS, KeptRun, OwnGraph, Shelf
from .sizes import run_holdings
from .upload import Upload
from .workbook import Workbook

MAX_EDITS, MAX_TYPED = 50, 150  # so that an address stays short enough for any proxy
T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Highlight:
    rows: np.ndarray
    title: str
    words: str = ""  # that were searched for

    @classmethod
    def of_search(cls, rows: Sequence[int] | np.ndarray, words: str) -> Highlight:
        return cls(np.asarray(rows), f"with “{short(words.strip(), 40)}”", words)


class Visitor(Guest):
    def __init__(self) -> None:
        super().__init__()
        self.setup = Setup()  # what the controls say; the experiment's set-up may be older
        self.experiment = Experiment(self.setup, Trainer(self.setup.graph()))
        self.shelf = Shelf()
        self.upload: Upload | None = None  # the files on the Data page
        self.node: str | None = None
        self.highlight: Highlight | None = None
        self.edits: list[Edit] = []
        self.relabellings: dict[str, Relabelling] = {}  # by the first graph's digest
        self.workbook = Workbook()  # their answers in the lessons
        self.errands: dict[str, Job] = {}  # sweeps, lessons and answers being worked out, one of each kind
        self.choices: dict[str, Any] = {}  # the pages' own controls
        self.asked: dict[str, str] = {}  # what a link wants of those controls, until they are drawn
        self.linked: dict[str, str] = {}  # what the address says of those that are on screen
        self.losses: list[str] = []  # shown at the top of the page until they are dismissed
        self.model_seen: object = None  # the version of the model's file that they have been offered
        self.offers = Offers(self.problems)
        self._on_screen = run_holdings(self.setup, self.experiment.graph)
        self._last_kept: Run | None = None
        self._edited: tuple[Run, list[Edit], Run] | None = None  # a run, the edits, and its copy with them
        # What stood beside each run when it left the screen, and comes back with it: settings, highlight and edits.
        self._asides: dict[Hashable, tuple[Config, Highlight | None, list[Edit]]] = {}

    def jobs(self) -> list[Job]:
        return [] if self.away else [*self.experiment.jobs(), *self.errands.values()]

    @property
    def mismatch(self) -> list[str]:
        """The settings that no longer match the run on screen."""
        return _differences(self.setup, self.experiment.setup)

    def change(self, changes: Mapping[str, Any]) -> None:
        self.adopt(self.setup.changed(changes))

    def adopt(self, setup: Setup) -> None:
        """Take new settings. A trained run stays on screen, unless the graph or the split has changed."""
        shown, playback = self.experiment.setup, self.experiment.playback
        if setup.data != shown.data or self.experiment.untouched:
            self.restart(setup)
            return
        if _differences(setup, shown) in ([], ["epochs"]):
            if setup.config.epochs > shown.config.epochs:
                self._make_room(self._with_this_run() if playback.complete else self.shelf, setup, playback.run.graph)
            playback.extend(setup.config.epochs)
        self.setup = setup

    def start(
        self, setup: Setup, run: Run | None = None, *, upload: Upload | None = None, replacing: Graph | None = None
    ) -> None:
        """Put an untrained network on screen, or a run made earlier, and keep the run that was there.

        If that is refused, nothing changes.
        """
        same_data = setup.data == self.experiment.setup.data
        graph = run.graph if run else self.experiment.graph if same_data else setup.graph()
        shelf = self._with_this_run()
        if isinstance(setup.source, Graph):
            known = shelf.own(setup.source)
            own = known if known and not upload else OwnGraph(setup.source, setup.origin, upload)
            shelf = shelf.without(shelf.own(replacing)).with_graph(own)
        before = self.shelf, self._on_screen, self.losses[:]
        self._make_room(shelf, setup, graph)
        try:
            experiment = Experiment(setup, Trainer.resume(run) if run else Trainer(graph, setup.config))
        except InputError:
            self.shelf, self._on_screen, self.losses[:] = before
            raise
        experiment.playback.set_speed(self.experiment.playback.speed)
        if graph.node_ids != self.experiment.graph.node_ids:
            self.node = None
        self._asides.pop(self._place(), None)
        waiting = self.experiment.setup if setup.config == self.setup.config else self.setup  # or the new run has them
        self._asides[self._place()] = waiting.config, self.highlight, self.edits
        self._asides = dict(list(self._asides.items())[-MAX_RUNS:])
        self.setup, self.experiment, self.highlight, self.edits = setup, experiment, None, []
        self._last_kept = self._edited = None
        if run and self._place() in self._asides:
            config, self.highlight, self.edits = self._asides[self._place()]
            self.setup = replace(setup, config=config)

    def open(self, run: Run, origin: str) -> None:
        """A run from a file. `origin` is Python that reads its graph again."""
        setup = Setup(self.recognise(run.graph, run.graph.name), run.config, origin=origin)
        self.start(setup, replace(run, task=replace(run.task, graph=setup.graph())))

    def _place(self) -> Hashable:
        return self.experiment.graph.key, self.experiment.setup.config, self.experiment.playback.run.epochs

    def recognise(self, graph: Graph, name: str, replacing: Graph | None = None) -> str | Graph:
        """As `Shelf.recognise`. No name is used again while a run or a sweep still shows it."""
        titles = [job.title for job in self.errands.values() if isinstance(job, SweepJob)]
        return self._with_this_run().recognise(graph, name, titles, replacing)

    def keep(self) -> None:
        """Put the run on screen on the Compare page, if it stands still. Its room was found when it began."""
        playback = self.experiment.playback
        if not playback.busy and playback.run is not self._last_kept:
            self._last_kept = playback.run
            self._shelve(self._with_this_run(), [])

    def _with_this_run(self) -> Shelf:
        playback = self.experiment.playback
        run = playback.run
        finished = bool(run.stop) or (run.epochs >= run.config.epochs and not playback.stepped)
        return self.shelf.with_run(replace(self.experiment.setup, config=run.config), run, finished)

    def _shelve(self, shelf: Shelf, dropped: list[OwnGraph | KeptRun]) -> None:
        if dropped:
            self.losses.append(f"To free memory, {listed([item.title for item in dropped])} had to go.")
        for item in list(shelf.excess()):
            shelf = shelf.without(item)
            self.losses.append(f"Only {MAX_RUNS} runs and {MAX_GRAPHS} graphs are kept, so {item.title} had to go.")
        self.shelf, self.losses[:] = shelf, self.losses[-3:]

    def _make_room(self, shelf: Shelf, setup: Setup, graph: Graph) -> None:
        """For this set-up on screen beside this shelf. The oldest things on it give way, but only if that is enough."""
        on_screen, dropped = run_holdings(setup, graph), []
        spare = [item for item in shelf.items() if item is not shelf.own(setup.source)]
        with REGISTRY.lock:
            while (room := REGISTRY.room(self, self._holdings(shelf, on_screen))) < 0 and spare:
                dropped.append(spare.pop(0))
                shelf = shelf.without(dropped[-1])
            check_memory(graph, setup.config, memory_needed(graph, setup.config) + room)
            self._on_screen = on_screen
            self._shelve(shelf, dropped)
            REGISTRY.make_room(self, self.holdings())

    def set_edits(self, edits: list[Edit]) -> None:
        """All of them, or no change if one is refused."""
        if len(edits) > MAX_EDITS:
            raise InputError(f"At most {MAX_EDITS} edits can be stacked.")
        if sum(len(edit.cells) for edit in edits if isinstance(edit, SetWeights)) > MAX_TYPED:
            raise InputError(f"At most {MAX_TYPED} weights can be typed.")
        self._edited_copy(self.experiment.playback.run, edits)
        self.edits = edits

    def add_edits(self, new: list[Edit]) -> None:
        self.set_edits([*self.edits, *new])

    def toggle_edge(self, first: int, second: int) -> None:
        """Cut it or add it. If that only takes back an earlier edit, that edit goes."""
        run = self.with_edits(self.experiment.playback.moment).run
        ends = run.graph.node_ids[first], run.graph.node_ids[second]
        related = [edit for edit in self.edits if isinstance(edit, Isolate) and edit.node in ends]
        same = [edit for edit in self.edits if isinstance(edit, SetEdge) and {edit.source, edit.target} == {*ends}]
        if len(same) == 1 and not related:
            self.set_edits([edit for edit in self.edits if edit is not same[0]])
        else:
            self.add_edits([SetEdge(*ends, 0.0 if second in run.graph.neighbours(first) else None)])

    def type_weights(self, parameter: str, cells: Mapping[tuple[int, int], float]) -> None:
        """One edit holds all that is typed into one parameter."""
        earlier = [edit for edit in self.edits if isinstance(edit, SetWeights) and edit.parameter == parameter]
        merged = {(row, column): value for edit in earlier for row, column, value in edit.cells} | dict(cells)
        edit = SetWeights(parameter, tuple((*place, value) for place, value in sorted(merged.items())))
        self.set_edits([*(other for other in self.edits if other not in earlier), edit])

    def restart(self, setup: Setup) -> None:
        """As `start`, but a slide's typed weights stay, as far as they still have a place.

        So do the other edits of a network that was never trained, since no kept run would bring them back.
        """
        edits = self.edits if setup.source == self.experiment.setup.source else []
        others = [edit for edit in edits if not isinstance(edit, SetWeights) and self.experiment.untouched]
        typed = [edit for edit in edits if isinstance(edit, SetWeights)]
        self.start(setup)
        for other in others:
            with suppress(InputError):
                self.add_edits([other])
        weights, lost = self.experiment.playback.run.weights(0) if typed else {}, 0
        for edit in typed:
            rows, columns = np.atleast_2d(weights[edit.parameter]).shape if edit.parameter in weights else (0, 0)
            if cells := {(row, column): value for row, column, value in edit.cells if row < rows and column < columns}:
                self.type_weights(edit.parameter, cells)
            lost += len(edit.cells) - len(cells)
        if lost:
            self.losses.append(f"The network now has no place for {lost} of the weights that you typed.")

    def with_edits(self, moment: Moment) -> Moment:
        """What the Inspect page opens up."""
        return Moment(copy, moment.epoch) if (copy := self._edited_copy(moment.run, self.edits)) else moment

    def _edited_copy(self, run: Run, edits: list[Edit]) -> Run | None:
        if not edits:
            self._edited = None
        elif not self._edited or self._edited[0] is not run or self._edited[1] != edits:
            self._edited = run, edits[:], edited_run(run, edits)
        return self._edited and self._edited[2]

    def holdings(self) -> Holdings:
        return self._holdings(self.shelf, self._on_screen)

    def _holdings(self, shelf: Shelf, on_screen: Holdings) -> Holdings:
        sweeps: Holdings = {job: job.memory for job in self.errands.values() if job.busy or isinstance(job, Collector)}
        return {**shelf.holdings(), **on_screen, **sweeps, **(self.upload.holdings() if self.upload else {})}

    def pack_away(self) -> None:
        with REGISTRY.lock:  # nobody is seated meanwhile
            if self.away:
                self.experiment.playback.pack_away()
                runs = (replace(kept, run=packed_away(kept.run)) for kept in self.shelf.runs)
                self.shelf, self._last_kept, self._edited = replace(self.shelf, runs=tuple(runs)), None, None
                self.errands = {kind: job for kind, job in self.errands.items() if isinstance(job, SweepJob)}
                self.offers.withdraw_stale()

    def described(self) -> str:
        """What no link could bring back. The tab remembers it, to say what is gone if the server forgets."""
        things = [own.title for own in self.shelf.graphs[-3:]]
        things += [counted(len(self.shelf.graphs) - 3, "other graph")] if len(self.shelf.graphs) > 3 else []
        present = {
            f"{counted(len(self.shelf.runs), 'run')} on Compare": self.shelf.runs,
            "a sweep": "sweep" in self.errands,
            "your answers and results in the lessons": self.workbook.pages,
            "your changes to labels": any(each.steps for each in self.relabellings.values()),
            "the files that you were loading": self.upload,
            "the settings that you had not trained yet": self.mismatch,
            "the highlighted nodes": self.highlight,
            "your edits": self.edits and isinstance(self.setup.source, Graph),
        }
        return listed([*things, *(thing for thing, there in present.items() if there)])

    def twin(self) -> Visitor:
        """For a duplicated tab, which starts alike and then goes its own way."""
        twin, playback = Visitor(), self.experiment.playback
        moment, journey = playback.moment, playback.journey
        twin.shelf = self.shelf
        twin.start(self.experiment.setup, replace(moment.run, config=playback.trainer.config))
        twin.shelf, twin.setup, twin.node, twin.highlight = self.shelf, self.setup, self.node, self.highlight
        twin.edits, twin.choices, twin.upload = self.edits[:], dict(self.choices), self.upload and replace(self.upload)
        twin.relabellings, twin.workbook = dict(self.relabellings), self.workbook.twin()
        twin.errands = {kind: job.twin() for kind, job in self.errands.items() if isinstance(job, SweepJob)}
        twin.experiment.playback.set_speed(playback.speed)
        twin.experiment.playback.seek(moment.epoch)
        if journey:
            twin.experiment.playback.play(journey.goal, then=journey.then)
        return twin

    def ask(
        self, kind: str, question: object, source: Callable[[], Iterator[T]], large: bool = False, memory: int = 0
    ) -> Collector[T]:
        """Have the pool work something out, unless it already has. A new question drops the last of its kind."""
        job = self.errands.get(kind)
        if not isinstance(job, Collector) or job.question != question:
            with REGISTRY.reserving(self, memory, "This") if memory else nullcontext():
                self.assign(kind, job := Collector(question, source(), large, memory))
        if job.error:  # say so, and try again when next asked
            self.errands = {other: errand for other, errand in self.errands.items() if other != kind}
            raise InputError(job.error)
        return job

    def sweep(self, kind: str, sweep: Sweep, title: str, graph: Graph) -> SweepJob:
        job, sweep.processes = SweepJob(sweep, title, graph), sweep_processes()
        with REGISTRY.reserving(self, job.memory, "This sweep"):
            self.assign(kind, job)
        return job

    def assign(self, kind: str, job: Job) -> None:
        self.errands = self.errands | {kind: job}  # a new dictionary, because the pool may be reading the old one
        POOL.serve(self)


def _differences(wanted: Setup, shown: Setup) -> list[str]:
    """Among the settings that both of their models have a use for."""
    new, old = wanted.values(), shown.values()
    return [name for name in Config.declared() if name in new and name in old and new[name] != old[name]]
