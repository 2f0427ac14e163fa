"""Maps in the making: one that chases the moment on screen, and those of finished runs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from time import monotonic, sleep

import numpy as np

from gcn_core import Run
from gcn_lab.embedding import Frame, MapSeries, mapped_nodes
from gcn_lab.inspection import layer_values, smoothed, step_values
from gcn_lab.runs import Activations

from .playback import Moment, Playback
from .pool import ANSWER, BACKGROUND, POOL, Job

LAYERS = {"hidden": "Hidden layer", "logits": "Output layer", "input": "Input features"}
STEP = "step-"  # and then its place among a trace's steps: a layer of a user's own model
DEEP = "layer-"  # and then its number, from 1: a hidden layer before the last
FRAME_SECONDS = 0.04  # about what a live frame takes to make
FIRST_FRAME_PAUSE = 0.15  # leaves the processor to the page while it shows an answer


@dataclass(frozen=True, eq=False)
class Picture:
    """A frame, with what the network made of the nodes at that same epoch."""

    frame: Frame
    activations: Activations


@dataclass
class Settling:
    epoch: int
    frames: Iterator[Frame]
    given: int = 0


class MapJob(Job):
    """It skips whatever epochs it has no time for."""

    def __init__(self, playback: Playback, layer: str, method: str, perplexity: int) -> None:
        self._playback, self._layer = playback, layer
        self.large = playback.large
        self._new_series = partial(MapSeries, method, perplexity, playback.run.config.seed)
        self._series = self._new_series()
        self._picture: Picture | None = None
        self._settling: Settling | None = None
        self._cost = 0.0  # seconds that the last frame took
        self.hops = 0  # how often the input is smoothed. In its frames, that stands for the epoch.
        self._followed = False  # whether the class has been watching it move

    @property
    def picture(self) -> Picture | None:
        if self._picture and self._layer == "input":  # the features stay put, but their colours follow the run
            return Picture(self._picture.frame, self._playback.moment.activations)
        return self._picture

    @property
    def shows_moment(self) -> bool:
        return self._picture is not None and self._picture.frame.epoch == self._epoch(self._playback.moment)

    @property
    def unfinished(self) -> bool:
        return not (self._picture and self.shows_moment and self._picture.frame.settled)

    @property
    def _live(self) -> bool:
        return self._playback.moving and self._layer != "input"

    def _epoch(self, moment: Moment) -> int:
        return self.hops if self._layer == "input" else moment.epoch

    def longest_wait(self) -> float | None:
        rested, settling = monotonic() - self.served, self._settling
        if self._playback.hurrying:
            return None
        if self._live:  # frames that nobody would see are not worth making
            pause = POOL.tick - FRAME_SECONDS
            if self._playback.speed == "Max":  # training first
                pause = max(pause, 10 * self._cost)
            return BACKGROUND if rested > pause and not self.shows_moment else None
        if settling and self.shows_moment and not POOL.crowded:
            # A release that is being watched goes a frame at a time; any other pauses only once.
            pause = POOL.tick if self._followed else FIRST_FRAME_PAUSE if settling.given == 1 else 0
            return ANSWER if rested >= pause else None
        return ANSWER

    def work(self) -> None:
        live, moment = self._live, self._playback.moment
        if live and moment.epoch:
            self._settling, self._followed = None, True
            frame = self._series.follow(moment.epoch, self._values(moment, moment.epoch))
        else:
            frame = self._series.recall(self._epoch(moment)) or self._settle(moment)
        if frame.settled:
            self._settling, self._followed = None, False
        self._picture, self._cost = Picture(frame, moment.activations), monotonic() - self.served

    def settled(self, moment: Moment) -> Frame:
        """This moment's last frame: the one on screen if that comes soon, or else one made for the purpose."""
        deadline = monotonic() + 20
        while self.busy and self._playback.moment.epoch == moment.epoch and monotonic() < deadline:
            sleep(0.05)
        frame = self._picture.frame if self._picture else None
        if frame and frame.settled and frame.epoch == self._epoch(moment):
            return frame
        *_, last = self._new_series().settle(epoch := self._epoch(moment), self._values(moment, epoch))
        return last

    def _settle(self, moment: Moment) -> Frame:
        epoch = self._epoch(moment)
        if not self._settling or self._settling.epoch != epoch:
            final = self._layer == "input" or (epoch == moment.run.epochs and self._playback.complete)
            self._settling = Settling(epoch, self._series.settle(epoch, self._values(moment, epoch), final=final))
        self._settling.given += 1
        return next(self._settling.frames)

    def _values(self, moment: Moment, epoch: int) -> np.ndarray:
        if self._layer.startswith(STEP):
            values = step_values(moment.run, int(self._layer.removeprefix(STEP)), epoch)
        elif self._layer.startswith(DEEP):
            values = layer_values(moment.run, int(self._layer.removeprefix(DEEP)), epoch)
        elif self._layer == "input":
            values = smoothed(moment.run.task, epoch)
        else:
            values = getattr(moment.activations, self._layer)
        return values[mapped_nodes(moment.run.graph.num_nodes)]


def final_pictures(runs: Sequence[Run], layer: str, method: str) -> Iterator[list[Picture | None]]:
    """A picture of each run, as they become ready. Each starts from the one before, so like lies near like."""
    pictures: list[Picture | None] = [None] * len(runs)
    series = MapSeries(method)
    for index, run in enumerate(runs):
        activations = run.activations()
        values = getattr(activations, layer)[mapped_nodes(run.graph.num_nodes)]
        for frame in series.settle(index, values) if values.size else ():
            pictures[index] = Picture(replace(frame, epoch=run.epochs), activations)
            yield pictures[:]
