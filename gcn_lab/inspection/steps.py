"""A recorded call, as plain arrays for some nodes."""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp
from torch import Tensor

from gcn_core.convs.edges import head_of_unit

from ..fast.sparse import Dense, Pattern, Sparse
from ..models.mistakes import source_line
from ..replay.inputs import ModelInputs
from ..replay.recorder import Call, Kind, Recorder


@dataclass(frozen=True, eq=False, repr=False)
class Step:
    kind: Kind
    function: str  # torch's name for it, such as "mm" or "relu"
    code: str  # the line of source
    file: str
    line: int
    module: str  # the part of the model that ran it, such as "layers.0"; empty for the model itself
    shape: tuple[int, int]  # of the whole graph's tensor
    rows: np.ndarray | sp.csr_matrix  # of the trace's sources; of only the first, once no later step needs the rest
    operands: tuple[Step, ...]  # the steps that it reads
    parameter: np.ndarray | None  # a product's weight (in × out), or a bias
    parameter_name: str
    bias: np.ndarray | None  # that a product adds, as nn.Linear's does
    coefficients: np.ndarray | None  # of a sum over neighbours: one for each source; by attention, sources × columns
    mask: np.ndarray | None  # of a dropout: 0 or 1 / (1 − rate) when it is on, otherwise 1
    rate: float
    constants: tuple[float, ...]  # that an elementwise function was given, such as a slope
    on_edges: bool  # if so, `rows` and `mask` have a row for each source's edge to the node, or zeros if there is none

    @property
    def value(self) -> np.ndarray:
        """The traced node's own row."""
        return self.row(0)

    def row(self, source: int) -> np.ndarray:
        return self.rows[source] if isinstance(self.rows, np.ndarray) else self.rows[source].toarray()[0]

    def __repr__(self) -> str:
        return f"Step({self.code!r}, {self.kind}, {self.shape[0]} × {self.shape[1]})"


def steps_of(recorder: Recorder, sources: np.ndarray, task: ModelInputs) -> list[Step]:
    """The input first."""
    places, steps = recorder.field.places(sources), dict[Call, Step]()
    for call in recorder.calls:
        matrix, operands = as_matrix(call.output), tuple(steps[operand] for operand in call.operands)
        rows, mask, coefficients = matrix[places[places < matrix.shape[0]]] if not call.edges else matrix, None, None
        if call.kind == Kind.DROPOUT:
            keys = recorder.edge_keys(call.edges) if call.edges else sources[:1]
            masks = recorder.mask(call.site or 0, 0.0 if call.site is None else call.rate, keys, matrix.shape[1])
            mask = _into_first(call.edges, masks, places) if call.edges else masks[0]
        if call.edges:
            rows = _into_first(call.edges, matrix, places)
        if call.kind == Kind.NEIGHBOURS and operands[-1].on_edges:
            coefficients = operands[-1].rows[:, head_of_unit(matrix.shape[1], operands[-1].shape[1]).numpy()]
        elif call.kind == Kind.NEIGHBOURS:
            coefficients = task.adjacency[sources[0]].toarray()[0, sources]
        steps[call] = Step(
            kind=call.kind,
            function=call.function,
            code=re.sub(r"  # .*", "", source_line(recorder.texts, *call.place)) or f"{call.function}(…)",
            file=call.place[0],
            line=call.place[1],
            module=call.module,
            shape=(task.adjacency.nnz if call.edges else task.graph.num_nodes, matrix.shape[1]),
            rows=rows,
            operands=operands,
            parameter=None if call.parameter is None else call.parameter.detach().numpy(),
            parameter_name=call.parameter_name,
            bias=None if call.bias is None else call.bias.detach().numpy(),
            coefficients=coefficients,
            mask=mask,
            rate=call.rate,
            constants=call.constants,
            on_edges=bool(call.edges),
        )
    return list(steps.values())


def _into_first(edges: Pattern, values: np.ndarray, places: np.ndarray) -> np.ndarray:
    """For each of these places, the row of its edge into the first of them."""
    span, by_place = (
        slice(*edges.starts[places[0] : places[0] + 2]),
        np.zeros((edges.shape[1], values.shape[1]), values.dtype),
    )
    by_place[edges.columns[span]] = values[span]
    return by_place[places]


def as_matrix(output: Tensor | Sparse | Dense) -> np.ndarray | sp.csr_matrix:
    if isinstance(output, Sparse | Dense):
        return output.scipy() if isinstance(output, Sparse) else output.values
    if output.is_sparse:
        entries = output.detach().coalesce()
        return sp.csr_matrix((entries.values().numpy(), tuple(entries.indices().numpy())), tuple(output.shape))
    return output.detach().numpy()
