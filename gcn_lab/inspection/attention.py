"""What each node's layers make of its neighbours, for the whole graph."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from ..fast.sparse import Pattern
from ..replay.recorder import Kind
from ..replay.replay import Replay


@dataclass(frozen=True, eq=False)
class Attention:
    """Of one layer, before any dropout."""

    edges: Pattern
    values: np.ndarray  # edges × heads

    def matrix(self, head: int | None = None) -> sp.csr_matrix:
        """nodes × nodes: how much row i attends to column j, in one head or in their mean."""
        return self.edges.filled(self.values.mean(axis=1) if head is None else self.values[:, head])


def attention(run: Replay, epoch: int | None = None, *, training: bool = False) -> list[Attention]:
    """One for each layer that has any."""
    recorder = run.recording(run.task.whole_field, epoch, training)
    return [Attention(c.edges, c.output.numpy()) for c in recorder.calls if c.kind == Kind.ATTENTION and c.edges]
