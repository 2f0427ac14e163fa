"""A run as it is trained, paused, replayed and wound back."""

from __future__ import annotations

import threading
from dataclasses import dataclass, field
from time import monotonic

from gcn_core.training.evaluation import Activations
from gcn_core.training.run import Run
from gcn_core.training.trainer import Trainer

from .pool import POOL, TRAINING, Job

SPEEDS = {"Slow": 20.0, "Class": 5.0, "Max": 0.0}  # seconds for a whole run


@dataclass(eq=False)
class Moment:
    """One epoch of one run. A page takes it once, so all that it shows belongs together."""

    run: Run
    epoch: int
    _seen: list[Activations] = field(default_factory=list)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    @property
    def seen(self) -> Activations:
        with self._lock:
            if not self._seen:
                self._seen.append(self.run.activations(self.epoch))
        return self._seen[0]


class Playback(Job):
    """Moves the moment towards a goal: through epochs already trained, and beyond them by training."""

    def __init__(self, trainer: Trainer) -> None:
        self.trainer = trainer
        self.moment = Moment(trainer.run, trainer.epoch)
        self.speed = "Class"
        self.stepping = False
        self._goal: int | None = None
        self._clock = (0.0, 0)  # a time, and the epoch that was due then
        self._lock = threading.Lock()

    @property
    def run(self) -> Run:
        return self.moment.run

    @property
    def unfinished(self) -> bool:
        return self._goal is not None

    @property
    def moving(self) -> bool:
        return self.busy and not self.stepping

    @property
    def complete(self) -> bool:
        return bool(self.run.stop) or self.run.epochs >= self.trainer.config.epochs

    def play(self, goal: int, *, stepping: bool = False) -> None:
        with self._lock:
            self._goal, self.stepping, self._clock = goal, stepping, (monotonic(), self.moment.epoch)

    def step(self) -> None:
        """One epoch on from where it is, or from where the last step will take it."""
        self.play((self._goal if self.stepping and self._goal else self.moment.epoch) + 1, stepping=True)

    def pause(self) -> None:
        self._goal = None

    def seek(self, epoch: int) -> None:
        with self._lock:
            self._goal = None
            if epoch != self.moment.epoch:
                self.moment = Moment(self.run, min(epoch, self.run.epochs))

    def set_speed(self, speed: str) -> None:
        self.speed, self._clock = speed, (monotonic(), self.moment.epoch)

    @property
    def started(self) -> float:
        return self._clock[0]

    def _due(self) -> int:
        (since, epoch), goal, seconds = self._clock, self._goal or 0, SPEEDS[self.speed]
        if self.stepping or not seconds:
            return goal
        return min(goal, epoch + int((monotonic() - since) / seconds * self.trainer.config.epochs))

    def patience(self) -> float | None:
        rested = self.stepping or self.speed == "Max" or monotonic() - self.served > POOL.tick / 2
        due = self._due()
        return (
            TRAINING if self._goal is not None and (due == self._goal or (due > self.moment.epoch and rested)) else None
        )

    def work(self) -> None:
        before, due, pause = self.moment, self._due(), monotonic() + 0.1
        while self.trainer.epoch < due and not self.trainer.finished and monotonic() < pause:
            self.trainer.step()
        run = self.trainer.run if self.trainer.epoch > before.run.epochs or due > before.run.epochs else before.run
        with self._lock:
            sought = self.moment is not before
            self.moment = Moment(run, self.moment.epoch if sought else max(before.epoch, min(due, run.epochs)))
            at_end = self.trainer.finished and self.moment.epoch == run.epochs
            if self._goal is not None and (self.moment.epoch >= self._goal or at_end):
                self._goal = None
