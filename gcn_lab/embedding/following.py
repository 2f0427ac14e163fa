"""Maps of one layer that follow a run from epoch to epoch. Labels play no part."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import scipy.sparse as sp

from .descent import Descent
from .projection import aligned, components
from .tsne import GATHER, RELEASE, Phase, cold_start, neighbour_affinities

# A finished t-SNE is too rigid to follow changing data: points stick behind other clusters. While the run moves,
# exaggeration is held at 4, which keeps the layout fluid, and it is released when the run stands still.
HOLD = Phase(np.full(20, 4.0), 0.8)
ROUGH_REACH = 0.6  # of the perplexity: a held frame lasts a tenth of a second, and fewer neighbours cost less
NUDGE = Phase(np.ones(60), 0.8)
QUICK_RELEASE = Phase(RELEASE.exaggerations[:150], RELEASE.momentum)
REGROUP = Phase(np.full(80, GATHER.exaggerations[0]), GATHER.momentum)
QUICK_REGROUP = Phase(REGROUP.exaggerations[:30], REGROUP.momentum)
FOLLOWED = 32  # after this many held frames in a row, releasing is as good as a cold start
FRAME_STEPS = [25, 35, 50, 80, 150, 220]  # a release changes fastest at first
KEPT_BYTES = 8 * 2**20
MAX_POINTS, SAMPLE = 20_000, 10_000


@lru_cache(maxsize=8)
def mapped_nodes(num_nodes: int) -> np.ndarray:
    """The rows that get a place on the maps: all of them, or a fixed random sample of a large graph."""
    if num_nodes <= MAX_POINTS:
        return np.arange(num_nodes)
    return np.sort(np.random.default_rng(0).choice(num_nodes, SAMPLE, replace=False))


@dataclass(frozen=True, eq=False)
class Frame:
    epoch: int
    method: str  # "t-SNE", "PCA", "as it is" (two values, or one and its rank) or "all alike" (every row is the same)
    positions: np.ndarray  # (n, 2)
    settled: bool = True  # False while t-SNE is held or still being released
    loosened_at: int = 0  # the epoch at which the layout was last free to rearrange
    held: int = 0  # how many held frames in a row led here


class MapSeries:
    """Each frame starts from an earlier one and is turned to lie on it, so clusters drift and never spin."""

    def __init__(self, method: str = "t-SNE", perplexity: float = 30, seed: int = 0) -> None:
        self._method, self._perplexity, self._seed = method, perplexity, seed
        self._last: Frame | None = None
        self._settled: dict[int, Frame] = {}
        self._held: dict[int, Frame] = {}

    def recall(self, epoch: int) -> Frame | None:
        """The settled frame of an epoch, if it has been made. The series then goes on from there."""
        frame = self._settled.get(epoch)
        self._last = frame or self._last
        return frame

    def follow(self, epoch: int, values: np.ndarray) -> Frame:
        """The next frame of a moving run."""
        points = components(values)
        if frame := self._direct(epoch, values, points):
            return frame
        frame = self._rough(epoch, points, self._last, regroup=not self._last)
        return self._keep(frame)

    def settle(self, epoch: int, values: np.ndarray | sp.csr_matrix, *, final: bool = True) -> Iterator[Frame]:
        """Frames that end in a proper t-SNE of this epoch. One that is not `final` takes fewer steps."""
        points = components(values)
        if frame := self._direct(epoch, values, points):
            yield frame
            return
        starts = [*self._held.values(), *self._settled.values()]
        start = min(starts, key=lambda kept: abs(kept.epoch - epoch), default=None)
        far = start is None or abs(start.loosened_at - epoch) > 3 + epoch // 10
        if final:
            regroup = far or start is None or start.held < FOLLOWED
            frames = self._descend(
                epoch, points, start, [RELEASE] if regroup else [HOLD, RELEASE], REGROUP if regroup else None
            )
        elif start and start.settled and not far:
            frames = (replace(f, loosened_at=start.loosened_at) for f in self._descend(epoch, points, start, [NUDGE]))
        else:  # someone is waiting at the slider, so a rough frame comes first
            rough = self._rough(epoch, points, start, regroup=far)
            yield rough
            frames = self._descend(epoch, points, rough, [HOLD, HOLD, QUICK_RELEASE])
        frame = next(frames)
        for following in frames:
            self._last = frame
            yield frame
            frame = following
        yield self._keep(replace(frame, settled=True))

    def _direct(self, epoch: int, values: np.ndarray | sp.csr_matrix, points: np.ndarray) -> Frame | None:
        if not points.any():
            return Frame(epoch, "all alike", points)
        if values.shape[1] <= 2:
            plane = np.nan_to_num(values.toarray() if isinstance(values, sp.csr_matrix) else values, posinf=0, neginf=0)
            ranks = np.searchsorted(np.sort(plane[:, 0]), plane[:, 0]) + 1  # t-SNE would cut a line into false clusters
            return Frame(epoch, "as it is", np.column_stack([plane, ranks.astype(plane.dtype)])[:, :2])
        if self._method != "PCA":
            return None
        plane = aligned(points[:, :2], self._last.positions, mirror=True) if self._last else points[:, :2]
        self._last = Frame(epoch, "PCA", plane)
        return self._last

    def _rough(self, epoch: int, points: np.ndarray, start: Frame | None, regroup: bool) -> Frame:
        """A held frame, made quickly."""
        if start and start.held < 6 and start.positions.std() > 3:
            # A settled layout is large and rigid. Shrinking it over a few frames, which no one sees, loosens it.
            start = replace(start, positions=0.7 * start.positions)
        (frame,) = self._descend(epoch, points, start, [HOLD], QUICK_REGROUP if regroup else None, ROUGH_REACH)
        return replace(frame, held=1 + start.held if start and not regroup else 1)

    def _descend(
        self,
        epoch: int,
        points: np.ndarray,
        start: Frame | None,
        phases: list[Phase],
        regroup: Phase | None = None,
        reach: float = 1,
    ) -> Iterator[Frame]:
        p = neighbour_affinities(points, max(2, self._perplexity * reach), self._seed)
        positions = start.positions if start else cold_start(points, self._seed)
        # Shrunk to a speck, a layout keeps its broad arrangement but no longer traps any point.
        descent = Descent(positions * 1e-4 / positions.std() if regroup else positions)
        if regroup:
            descent.run(p, *regroup)
        for exaggerations, momentum in phases:
            for part in filter(len, np.split(exaggerations, FRAME_STEPS)):
                descent.run(p, part, momentum)
                positions = aligned(descent.positions, positions, mirror=bool(regroup))
                yield Frame(epoch, "t-SNE", positions, False, epoch)

    def _keep(self, frame: Frame) -> Frame:
        kept = self._settled if frame.settled else self._held
        kept[frame.epoch] = self._last = frame
        if len(kept) * frame.positions.nbytes > KEPT_BYTES // 2:
            for epoch in sorted(kept)[1:-1:2]:
                del kept[epoch]
        return frame
