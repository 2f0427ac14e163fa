"""Every step of the model behind one node's prediction."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import takewhile

import numpy as np
import scipy.sparse as sp
import torch

from gcn_core.cached import cached_property
from gcn_core.data.graph import UNLABELLED
from gcn_core.display import html_table

from ..replay.recorder import Kind, Recorder
from ..replay.replay import Replay
from ..system.threads import repeatable
from .steps import Step, as_matrix, steps_of


@dataclass(frozen=True, eq=False, repr=False)
class LayerTrace:
    """The steps of one graph convolution, under the textbook's names."""

    sources: np.ndarray  # graph rows
    coefficients: np.ndarray  # Â[node, sources]
    input: np.ndarray  # (in,) the node's own input
    mask: np.ndarray  # (in,) 0 or 1 / (1 − p) under dropout, otherwise 1
    dropped: sp.csr_matrix  # sources × in, after dropout
    weight: np.ndarray  # in × out
    support: np.ndarray  # sources × out
    aggregate: np.ndarray  # (out,)
    bias: np.ndarray  # (out,), zeros if the layer has none
    biased: np.ndarray  # (out,)
    activated: np.ndarray  # (out,)
    output: np.ndarray  # (out,)

    @property
    def messages(self) -> np.ndarray:
        """sources × out: the rows that add up to the aggregate."""
        return self.coefficients[:, None] * self.support

    def __repr__(self) -> str:
        return "LayerTrace({} -> {}, {} sources)".format(*self.weight.shape, len(self.sources))


@dataclass(frozen=True, eq=False, repr=False)
class Trace:
    node: int  # its row in the graph, and in every tensor of the model
    epoch: int
    training: bool
    sources: np.ndarray  # graph rows: the node, then its neighbours
    input: Step
    steps: list[Step]
    label: int
    recorder: Recorder  # of the whole receptive field

    @property
    def logits(self) -> np.ndarray:
        last = self.steps[-1]
        return (last.operands[0] if last.kind == Kind.LOG_SOFTMAX else last).value

    @property
    def log_probabilities(self) -> np.ndarray:
        return torch.log_softmax(torch.tensor(self.logits), 0).numpy()

    @property
    def probabilities(self) -> np.ndarray:
        return np.exp(self.log_probabilities)

    @property
    def prediction(self) -> int:
        return int(self.logits.argmax())

    @property
    def loss(self) -> float | None:
        """−log p(true class); None for an unlabelled node."""
        return None if self.label == UNLABELLED else abs(float(self.steps[-1].value[self.label]))

    @cached_property
    def layers(self) -> tuple[LayerTrace, ...]:
        """One for each sum by Â that follows a product, in a layer that adds nothing else to it."""
        sums = [step for step in self.steps if step.kind == Kind.NEIGHBOURS and step.operands[0].kind == Kind.PRODUCT]
        mixed = {step.module for step in self.steps if step.kind in (Kind.SUM, Kind.ATTENTION)} - {""}
        return tuple(self._layer(step) for step in sums if step.module not in mixed)

    def _layer(self, aggregate: Step) -> LayerTrace:
        (support,) = aggregate.operands
        (dropped,) = support.operands
        later = self.steps[self.steps.index(aggregate) + 1 :]
        ends = (Kind.DROPOUT, Kind.NEIGHBOURS, Kind.LOG_SOFTMAX)
        rest = list(takewhile(lambda step: step.kind not in ends and step.module in ("", aggregate.module), later))
        by_kind = {step.kind: step for step in reversed(rest)}
        biased = by_kind.get(Kind.BIAS, aggregate)
        assert support.parameter is not None and aggregate.coefficients is not None
        return LayerTrace(
            sources=self.sources,
            coefficients=aggregate.coefficients,
            input=(dropped if dropped.mask is None else dropped.operands[0]).value,
            mask=np.ones_like(dropped.value) if dropped.mask is None else dropped.mask,
            dropped=sp.csr_matrix(dropped.rows),
            weight=support.parameter,
            support=support.rows,
            aggregate=aggregate.value,
            bias=np.zeros_like(aggregate.value) if biased.parameter is None else biased.parameter,
            biased=biased.value,
            activated=by_kind.get(Kind.ELEMENTWISE, biased).value,
            output=[aggregate, *rest][-1].value,
        )

    def __repr__(self) -> str:
        return f"Trace(row {self.node}, epoch {self.epoch}, {len(self.steps)} steps)"

    def _repr_html_(self) -> str:
        def values(step: Step) -> str:
            return "a row for each edge" if step.on_edges else np.array2string(step.value, 99, 3, threshold=8)

        rows = [(step.module, step.code, "{} × {}".format(*step.shape), values(step)) for step in self.steps]
        return html_table(repr(self), rows)


@repeatable()
def trace(run: Replay, node_id: str | None, epoch: int | None = None, *, training: bool = False) -> Trace:
    """With no node, every node is a source, so that each step holds its whole matrix."""
    task, epoch = run.task, run.check_epoch(epoch)
    if node_id is None:
        sources, field = np.arange(run.graph.num_nodes), task.whole_field
    else:
        node = run.graph.row(node_id)
        others = np.setdiff1d(task.adjacency[node].indices, node)
        sources, field = np.append(node, others), task.field(np.array([node]))
    first, *steps = steps_of(recorder := run.recording(field, epoch, training), sources, task)
    return Trace(int(sources[0]), epoch, training, sources, first, steps, int(run.graph.labels[sources[0]]), recorder)


def step_values(run: Replay, index: int, epoch: int | None = None) -> np.ndarray | sp.csr_matrix:
    """What `trace.steps[index]` gives for every node."""
    return as_matrix(run.recording(run.task.whole_field, epoch).calls[1:][index].output)
