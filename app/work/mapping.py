"""A map that chases the moment on screen. It skips whatever epochs it has no time for."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from time import monotonic

import numpy as np

from gcn_core.maps.following import Frame, MapSeries, mapped_nodes
from gcn_core.training.evaluation import Activations

from .playback import Moment, Playback
from .pool import ANSWER, BACKGROUND, POOL, Job

LAYERS = {"hidden": "Hidden layer", "logits": "Output layer", "input": "Input features"}


@dataclass(frozen=True, eq=False)
class Picture:
    """A frame, with what the network made of the nodes at that same epoch."""

    frame: Frame
    seen: Activations


class MapJob(Job):
    def __init__(self, playback: Playback, layer: str, method: str, perplexity: int) -> None:
        self.picture: Picture | None = None
        self._playback, self._layer = playback, layer
        self._series = MapSeries(method, perplexity, playback.run.config.seed)
        self._rows = mapped_nodes(playback.run.graph.num_nodes)
        self._settling: tuple[int, Iterator[Frame]] | None = None
        self._frames = 0  # how many the settling has given
        self._followed = False  # whether the class has been watching it move

    def _epoch(self, moment: Moment) -> int:
        return 0 if self._layer == "input" else moment.epoch

    @property
    def shows_moment(self) -> bool:
        return self.picture is not None and self.picture.frame.epoch == self._epoch(self._playback.moment)

    @property
    def unfinished(self) -> bool:
        return not (self.picture and self.shows_moment and self.picture.frame.settled)

    @property
    def _live(self) -> bool:
        return self._playback.moving and self._layer != "input"

    def patience(self) -> float | None:
        rested = monotonic() - self.served > POOL.tick - 0.04  # frames that nobody would see are not worth making
        if self._live:
            if self._playback.speed == "Max" and monotonic() - self._playback.started < 0.5:
                return None  # a quick run is over before a frame could show
            return BACKGROUND if rested and not self.shows_moment else None
        if self._playback.busy and self._playback.stepping:
            return None
        # A release that is being watched goes a frame at a time. Any other pauses once, for its first frame to show.
        paced = self._settling and self.shows_moment and (self._followed or self._frames == 1) and not POOL.crowded
        return None if paced and monotonic() - self.served < (POOL.tick if self._followed else 0.15) else ANSWER

    def work(self) -> None:
        live, moment = self._live, self._playback.moment
        epoch = self._epoch(moment)
        if live and epoch:
            self._settling, self._followed = None, True
            frame = self._series.follow(epoch, self._values(moment))
        elif not (frame := self._series.recall(epoch)):  # type: ignore[assignment]
            if not self._settling or self._settling[0] != epoch:
                final = self._layer == "input" or (epoch == moment.run.epochs and self._playback.complete)
                self._settling = epoch, self._series.settle(epoch, self._values(moment), final=final)
                self._frames = 0
            frame = next(self._settling[1])
            self._frames += 1
        if frame.settled:
            self._settling, self._followed = None, False
        self.picture = Picture(frame, moment.seen)

    def _values(self, moment: Moment) -> np.ndarray:
        return (moment.run.task.features if self._layer == "input" else getattr(moment.seen, self._layer))[self._rows]
