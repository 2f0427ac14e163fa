"""A run as it is trained, paused, replayed and wound back."""

from __future__ import annotations

import threading
from dataclasses import dataclass, field, replace
from time import monotonic

from gcn_core import Config, Graph, Run, Trainer
from gcn_lab.experiments import SLICE_SECONDS, epoch_cost
from gcn_lab.runs import Activations

from .pool import POOL, TRAINING, Job

SPEEDS = {"Slow": 20.0, "Class": 5.0, "Max": 0.0}  # seconds for a whole run


def is_large(graph: Graph, config: Config | None = None) -> bool:
    """Whether one epoch, or one look at the whole graph, can take a good part of a second. A user's model may."""
    return graph.num_edges + graph.num_nodes > 2e6 or bool(config and (config.model or epoch_cost(graph, config) > 4e8))


def packed_away(run: Run) -> Run:
    """With only so many checkpoints that any epoch still replays in about a tenth of a second.

    A run from a file keeps all of its own, which another machine may have made.
    """
    if run.saved_test_accuracy is not None:
        return run
    needed = 1 + run.epochs * epoch_cost(run.graph, run.config) // 10**9
    return run.thinned(needed * run.checkpoints[0].state.nbytes)


@dataclass(eq=False)
class Moment:
    """One epoch of one run. A page takes it once, so all that it shows belongs together."""

    run: Run
    epoch: int
    _activations: Activations | None = None
    _lock: threading.Lock = field(default_factory=threading.Lock)

    @property
    def activations(self) -> Activations:
        with self._lock:  # both maps and the page ask at once
            self._activations = self._activations or self.run.activations(self.epoch)
            return self._activations


@dataclass(frozen=True)
class Journey:
    goal: int
    start: int  # the epoch that was due at the time `since`
    since: float
    stepping: bool = False
    then: int | None = None  # for a link: go at full speed, and then show this epoch


class Playback(Job):
    """Moves the moment towards a goal: through epochs already trained, and beyond them by training."""

    def __init__(self, trainer: Trainer) -> None:
        self.trainer = trainer
        self.moment = Moment(trainer.run, trainer.epoch)
        self.speed = "Class"
        self.journey: Journey | None = None
        self.large = is_large(self.run.graph, trainer.config)
        self.stepped = False  # what the last journey was, since its last slice may outlast it
        self._lock = threading.Lock()

    @property
    def run(self) -> Run:
        return self.moment.run

    @property
    def unfinished(self) -> bool:
        return self.journey is not None

    @property
    def moving(self) -> bool:
        return self.busy and not self.stepped

    @property
    def hurrying(self) -> bool:
        """Whether it is on a journey at full speed that may well end before a frame of it could show."""
        journey = self.journey
        return bool(journey and self._due(journey) == journey.goal and monotonic() - journey.since < 0.5)

    @property
    def complete(self) -> bool:
        return bool(self.run.stop) or self.run.epochs >= self.run.config.epochs

    def play(self, goal: int, *, stepping: bool = False, then: int | None = None) -> None:
        with self._lock:
            self.journey, self.stepped = Journey(goal, self.moment.epoch, monotonic(), stepping, then), stepping

    def step(self) -> None:
        """One epoch on from where it is, or from where the last step will take it."""
        journey = self.journey
        self.play((journey.goal if journey and journey.stepping else self.moment.epoch) + 1, stepping=True)

    def pause(self) -> None:
        with self._lock:
            self.journey = None

    def seek(self, epoch: int) -> None:
        with self._lock:
            self.journey = None
            if epoch != self.moment.epoch:
                self.moment = Moment(self.run, min(epoch, self.run.epochs))

    def set_speed(self, speed: str) -> None:
        with self._lock:
            self.speed = speed
            self.journey = self.journey and replace(self.journey, start=self.moment.epoch, since=monotonic())

    def extend(self, epochs: int) -> None:
        """Move the run's end, and training with it. An end that training has passed, or may be passing, is ignored."""
        with self._lock:
            if self.run.stop or epochs < self.trainer.epoch + self.running:
                return
            if (journey := self.journey) and self.run.epochs < journey.goal == self.trainer.config.epochs:
                self.journey = replace(journey, goal=epochs, start=self.moment.epoch, since=monotonic())
            self.trainer.extend(epochs)
            self.moment = Moment(replace(self.run, config=self.trainer.config), self.moment.epoch)

    def pack_away(self) -> None:
        """Nothing that it shows changes."""
        with self._lock:
            if not self.journey and not self.running and not self.large and self.trainer.epoch == self.run.epochs:
                self.trainer = Trainer.resume(packed_away(self.run))
                self.moment = Moment(self.trainer.run, self.moment.epoch)

    def _due(self, journey: Journey) -> int:
        seconds = SPEEDS[self.speed]
        if journey.stepping or journey.then is not None or not seconds:
            return journey.goal
        return min(journey.goal, journey.start + int((monotonic() - journey.since) / seconds * self.run.config.epochs))

    def longest_wait(self) -> float | None:
        if not (journey := self.journey):
            return None
        due, rested = self._due(journey), monotonic() - self.served > POOL.tick / 2
        return TRAINING if due == journey.goal or (due > self.moment.epoch and rested) else None

    def work(self) -> None:
        if not (journey := self.journey):
            return
        trainer, due, pause = self.trainer, self._due(journey), monotonic() + SLICE_SECONDS
        while trainer.epoch < due and not trainer.finished and self.journey is journey and monotonic() < pause:
            trainer.step()
        with self._lock:
            run = trainer.run if due > self.run.epochs else self.run
            epoch = self.moment.epoch
            if self.journey is journey:  # otherwise the visitor has paused or moved on meanwhile
                epoch = max(epoch, min(due, run.epochs))
                if epoch >= journey.goal or (trainer.finished and epoch == run.epochs):
                    self.journey, epoch = None, epoch if journey.then is None else min(journey.then, epoch)
            self.moment = Moment(run, epoch)
