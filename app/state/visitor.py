"""One browser tab: the run on its screen, and the parts that hold everything else that it has chosen and made."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from gcn_core import Config, Graph, InputError, Run, Trainer
from gcn_core.wording import counted
from gcn_lab.experiments import Setup
from gcn_lab.inspection.what_if import SetWeights
from gcn_lab.runs import check_memory, memory_needed

from ..text import listed
from ..work.experiment import Experiment
from ..work.pool import Job
from . import carrying
from .corrections import Corrections
from .edits import Editor, Edits
from .jobs import Jobs
from .offers import Offers
from .registry import REGISTRY, Guest, Holdings
from .saved import MAX_GRAPHS, MAX_RUNS, OwnGraph, RunWork, Saved, SavedRun
from .sizes import run_holdings
from .upload import Upload, Uploads
from .view import View
from .workbook import Workbook


@dataclass(frozen=True)
class GraphWork:
    """How a graph was when it left the screen, and is again when it comes back."""

    setup: Setup = field(default_factory=Setup)  # for its split rule, and a drawing or a synthetic graph's settings
    node: str | None = None
    last_run: int = 0  # the number of the saved run that was on screen


class Visitor(Guest):
    def __init__(self, workbook: Workbook | None = None) -> None:
        super().__init__()
        self.setup = Setup()  # what the controls say; the experiment's set-up may be older
        self.experiment = Experiment(self.setup, Trainer(self.setup.graph()))
        self.editor = Editor(self.experiment.playback)
        self.saved = Saved()
        self.corrections = Corrections()
        self.uploads = Uploads()
        self.jobs = Jobs(self)
        self.view = View()
        self.workbook = workbook or Workbook()
        self.offers = Offers(self.problems)
        self._graph_work: dict[str, GraphWork] = {}  # by `_key`
        self._on_screen = run_holdings(self.setup, self.experiment.graph)
        self._last_kept: tuple[Run, RunWork] | None = None

    def active_jobs(self) -> list[Job]:
        return [] if self.away else [*self.experiment.jobs(), *self.jobs]

    @property
    def mismatch(self) -> list[str]:
        """The settings that no longer match the run on screen."""
        return _differences(self.setup, self.experiment.setup)

    @property
    def has_public_graph(self) -> bool:
        """Otherwise the graph on screen is an upload, and none of its ids or words may stand in the address."""
        return not isinstance(self.setup.source, Graph)

    def graph_work(self, source: str | Graph) -> GraphWork:
        if source == self.setup.source:
            return GraphWork(self.setup, self.view.node, self.experiment.number)
        return self._graph_work.get(_key(source), GraphWork())

    def on_graph(self, source: str | Graph, origin: str = "") -> Setup:
        """The settings in the sidebar, on that graph as it last was."""
        return replace(self.graph_work(source).setup, source=source, origin=origin, config=self.setup.config)

    def change(self, changes: Mapping[str, Any]) -> None:
        setup = self.on_graph(changes["graph"]) if "graph" in changes else self.setup
        self.adopt(setup.changed(changes))

    def adopt(self, setup: Setup) -> None:
        """Take new settings. A trained run stays on screen, unless the graph or the split has changed."""
        shown, playback = self.experiment.setup, self.experiment.playback
        if setup.data != shown.data or self.experiment.untouched:
            self.restart(setup)
            return
        if _differences(setup, shown) in ([], ["epochs"]):
            if setup.config.epochs > shown.config.epochs:
                self.keep()
                self._make_room(self.saved, setup, playback.run.graph)
            playback.extend(setup.config.epochs)
        self.setup = setup

    def start(
        self, setup: Setup, run: Run | None = None, *, upload: Upload | None = None, replacing: Collection[Graph] = ()
    ) -> None:
        """Put an untrained network on screen, or a run made earlier, and save the run that was there with its work.

        If that is refused, nothing changes.
        """
        same_data = setup.data == self.experiment.setup.data
        graph = run.graph if run else self.experiment.graph if same_data else setup.graph()
        work = self._work()
        if same_data and setup.config == self.setup.config:  # they wait no longer
            work = replace(work, next_config=None)
        saved, number = self.saved.with_run(self._as_saved(work))
        if isinstance(setup.source, Graph):
            known = saved.own(setup.source) or saved.own_in_a_run(setup.source)
            own = known if known and not upload else OwnGraph(setup.source, setup.origin, upload)
            saved = saved.without(*map(saved.own, replacing)).with_graph(own)
        before = self.saved, self._on_screen, self.losses[:]
        self._make_room(saved, setup, graph)
        try:
            experiment = Experiment(setup, Trainer.resume(run) if run else Trainer(graph, setup.config))
        except InputError:
            self.saved, self._on_screen, self.losses[:] = before
            raise
        self._graph_work[_key(self.setup.source)] = GraphWork(self.setup, self.view.node, number)
        self._show(experiment)

    def _show(self, experiment: Experiment) -> None:
        experiment.playback.set_speed(self.experiment.playback.speed)
        graph, source = experiment.graph, experiment.setup.source
        if graph.node_ids != self.experiment.graph.node_ids:
            node = self._graph_work.get(_key(source), GraphWork()).node
            self.view.node = node if node in graph.node_ids else None
        self.setup, self.experiment, self.editor = experiment.setup, experiment, Editor(experiment.playback)
        self.view.highlight = self._last_kept = None

    def restart(self, setup: Setup) -> None:
        """As `start`, with the weights that were typed last on that graph, as far as they still have a place.

        A network that was never trained hands on all its other edits too, and its highlight.
        """
        self.start(setup)
        earlier = self.saved.run(self._graph_work.get(_key(setup.source), GraphWork()).last_run)
        if earlier is None:
            return
        edits = [edit for edit in earlier.work.edits.made if earlier.is_untrained or isinstance(edit, SetWeights)]
        carried = carrying.carried_over(edits, earlier.run, self.experiment.playback.run)
        is_whole = tuple(carried) == earlier.work.edits.made  # so that Undo still goes back the way that they came
        self.editor.take(earlier.work.edits if is_whole else Edits.of(carried))
        if lost := carrying.count(edits) - carrying.count(carried):
            self.problems.append(  # no loss, and no longer true after the next change
                f"This network has no place for {lost} of your edits and typed weights. "
                f"They are still with {earlier.title}, on the Compare page."
            )
        elif earlier.is_untrained:
            self.experiment.number = earlier.number
            highlight = earlier.work.highlight
            if highlight and highlight.epoch is None and earlier.run.graph.node_ids == self.experiment.graph.node_ids:
                self.view.highlight = highlight

    def reopen(self, saved: SavedRun) -> None:
        """Put a saved run on screen, with its work."""
        self.start(saved.setup, saved.run)
        saved = self.saved.run(saved.number) or saved  # it may have been the one on screen
        self.experiment.number = saved.number
        self.editor.take(saved.work.edits)
        self.view.highlight = saved.work.highlight
        self.setup = replace(saved.setup, config=saved.work.next_config or saved.setup.config)

    def open(self, run: Run, origin: str) -> None:
        """A run from a file. `origin` is Python that reads its graph again."""
        edits, run = run.edits, run.unedited
        setup = Setup(self.recognise(run.graph, run.graph.name), run.config, origin=origin)
        self.start(setup, replace(run, task=replace(run.task, graph=setup.graph())))
        try:
            self.editor.take(Edits.of(edits))
        except InputError as error:
            self.losses.append(f"This run is shown without the edits in its file. {error}")

    def recognise(self, graph: Graph, name: str, replacing: Collection[Graph] = ()) -> str | Graph:
        """As `Saved.recognise`. No name is used again while a run or a sweep still shows it."""
        saved, _ = self.saved.with_run(self._as_saved(self._work()))
        return saved.recognise(graph, name, [job.title for job in self.jobs.sweeps().values()], replacing)

    def keep(self) -> None:
        """Save the run on screen, if it stands still. Its room was found when it began."""
        playback, work = self.experiment.playback, self._work()
        if not playback.busy and (playback.run, work) != self._last_kept:
            self._last_kept = playback.run, work
            saved, self.experiment.number = self.saved.with_run(self._as_saved(work))
            self._store(saved, [])

    def _work(self) -> RunWork:
        return RunWork(self.editor.edits, self.view.highlight, self.setup.config if self.mismatch else None)

    def _as_saved(self, work: RunWork) -> SavedRun:
        playback = self.experiment.playback
        run = playback.run
        finished = bool(run.stop) or (run.epochs >= run.config.epochs and not playback.stepped)
        setup = replace(self.experiment.setup, config=run.config)
        return SavedRun(self.experiment.number, setup, run, finished, work, self.saved.own(setup.source))

    def remove_run(self, number: int) -> None:
        """If it is on screen, an untrained network takes its place."""
        saved = self.saved.run(number)
        if saved and (number == self.experiment.number or self._is_copy_of(saved)):
            self.start(self.setup)
        self.saved = self.saved.without(self.saved.run(number))

    def _is_copy_of(self, saved: SavedRun) -> bool:
        """Whether the run on screen is that one made again, and so would be saved in its place."""
        return not self.experiment.number and saved.repeats(self._as_saved(RunWork()))

    def remove_graphs(self, graphs: Collection[Graph]) -> None:
        """With their runs and all other work on them. The first built-in graph takes the place of one on screen."""
        if self.setup.source in graphs:
            self.restart(self.on_graph(Setup().source))
        runs = [saved for saved in self.saved.runs if saved.setup.source in graphs]
        self.saved = self.saved.without(*map(self.saved.own, graphs), *runs)
        for graph in graphs:
            self._graph_work.pop(_key(graph), None)
        remaining = {source.digest for source in self.saved.sources()}
        gone = {graph.digest for graph in graphs} - remaining
        self.corrections.forget(gone, remaining)
        self.jobs.forget(gone)

    def _store(self, saved: Saved, dropped: list[OwnGraph | SavedRun]) -> None:
        if dropped:
            self.losses.append(f"To free memory, {listed([item.title for item in dropped])} had to go.")
        for item in list(saved.excess()):
            saved = saved.without(item)
            self.losses.append(f"Only {MAX_RUNS} runs and {MAX_GRAPHS} graphs are kept, so {item.title} had to go.")
        self.saved, self.losses[:] = saved, self.losses[-3:]

    def _make_room(self, saved: Saved, setup: Setup, graph: Graph) -> None:
        """For this set-up on screen beside what is saved. The oldest things give way, but only if that is enough."""
        on_screen, dropped = run_holdings(setup, graph), []
        spare = [item for item in saved.items() if item is not saved.own(setup.source)]
        with REGISTRY.lock:
            while (room := REGISTRY.room(self, self._holdings(saved, on_screen))) < 0 and spare:
                dropped.append(spare.pop(0))
                saved = saved.without(dropped[-1])
            check_memory(graph, setup.config, memory_needed(graph, setup.config) + room)
            self._on_screen = on_screen
            self._store(saved, dropped)
            REGISTRY.make_room(self, self.holdings())

    def holdings(self) -> Holdings:
        return self._holdings(self.saved, self._on_screen)

    def _holdings(self, saved: Saved, on_screen: Holdings) -> Holdings:
        return {**saved.holdings(), **on_screen, **self.jobs.holdings(), **self.uploads.holdings()}

    def pack_away(self) -> None:
        with REGISTRY.lock:  # nobody is seated meanwhile
            if self.away:
                for part in (self.experiment.playback, self.editor, self.jobs, self.offers):
                    part.pack_away()
                self.saved, self._last_kept = self.saved.packed_away(), None

    def described(self) -> str:
        """What no link could bring back. The tab remembers it, to say what is gone if the server forgets."""
        graphs, highlight = self.saved.graphs, self.view.highlight
        things = [own.title for own in graphs[-3:]]
        things += [counted(len(graphs) - 3, "other graph")] if len(graphs) > 3 else []
        present = {
            f"{counted(len(self.saved.runs), 'run')} on Compare": self.saved.runs,
            "a sweep": "sweep" in self.jobs.sweeps(),
            "your answers and results in the lessons": self.workbook.pages,
            "your changes to labels": not self.corrections.is_empty,
            "the files that you were loading": not self.uploads.is_empty,
            "the highlighted nodes": highlight and not highlight.words,
            "your edits": self.editor.made and not self.has_public_graph,
        }
        return listed([*things, *(thing for thing, there in present.items() if there)])

    def twin(self) -> Visitor:
        """For a duplicated tab, which starts alike and then goes its own way."""
        twin, playback = Visitor(self.workbook), self.experiment.playback
        moment, journey = playback.moment, playback.journey
        twin.saved = self.saved
        twin.start(self.experiment.setup, replace(moment.run, config=playback.trainer.config))
        twin.saved, twin.setup, twin.experiment.number = self.saved, self.setup, self.experiment.number
        twin.editor.take(self.editor.edits)
        twin.view, twin.uploads, twin.corrections = self.view.twin(), self.uploads.twin(), self.corrections.twin()
        twin.jobs, twin._graph_work = self.jobs.twin(twin), dict(self._graph_work)
        twin.experiment.playback.set_speed(playback.speed)
        twin.experiment.playback.seek(moment.epoch)
        if journey:
            twin.experiment.playback.play(journey.goal, then=journey.then)
        return twin


def _key(source: str | Graph) -> str:
    return source if isinstance(source, str) else source.key


def _differences(wanted: Setup, shown: Setup) -> list[str]:
    """Among the settings that both of their models have a use for."""
    new, old = wanted.values(), shown.values()
    return [name for name in Config.declared() if name in new and name in old and new[name] != old[name]]
