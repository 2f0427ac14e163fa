"""What travels along the edges, in each step that gathers from the neighbours."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from gcn_core.convs.edges import head_of_unit

from ..replay.recorder import Call, Kind, Recorder
from ..replay.replay import Replay
from .steps import as_matrix
from .trace import Trace


@dataclass(frozen=True, eq=False)
class Messages:
    step: int  # its place in `trace.steps`
    _call: Call
    _recorder: Recorder
    _adjacency: sp.csr_matrix

    def values(self, receivers: np.ndarray, senders: np.ndarray, column: int) -> np.ndarray:
        """One column of what each sender gives its receiver: its value times their edge's weight, or to a maximum, its
        value alone. NaN where the traced node does not depend on that receiver's result."""
        call, nodes = self._call, self._recorder.field.nodes
        places = np.full(self._adjacency.shape[0], len(nodes))
        places[nodes] = np.arange(len(nodes))
        sent, attention = as_matrix(call.operands[0].output), call.operands[-1]
        values = np.full(len(senders), np.nan)
        known = (places[receivers] < as_matrix(call.output).shape[0]) & (places[senders] < sent.shape[0])
        if not known.any():
            return values
        receivers, senders = receivers[known], senders[known]
        weights = np.ravel(self._adjacency[receivers, senders])
        if call.kind == Kind.MAX:
            weights = np.sign(weights)
        elif attention.edges:
            by_head = attention.output.numpy()
            head = int(head_of_unit(sent.shape[1], by_head.shape[1])[column])
            weights = np.ravel(attention.edges.filled(by_head[:, head])[places[receivers], places[senders]])
        rows = sent[places[senders]]
        values[known] = weights * (rows[:, column] if isinstance(rows, np.ndarray) else rows[:, column].toarray()[:, 0])
        return values


def messages(run: Replay, trace: Trace) -> list[Messages]:
    """In that trace's pass."""
    recorder = trace.recorder
    gathering = [(at, call) for at, call in enumerate(recorder.calls[1:]) if call.kind in (Kind.NEIGHBOURS, Kind.MAX)]
    return [Messages(at, call, recorder, run.task.adjacency) for at, call in gathering]
