"""A recorded call, as plain arrays for some nodes."""

from __future__ import annotations

import linecache
import re
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp
from torch import Tensor

from ..fast.sparse import Dense, Sparse
from .recorder import Call, Kind, Recorder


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
    coefficients: np.ndarray | None  # of a sum over neighbours: one for each source
    mask: np.ndarray | None  # of a dropout: 0 or 1 / (1 − rate) when it is on, otherwise 1
    rate: float

    @property
    def value(self) -> np.ndarray:
        """The traced node's own row."""
        return self.row(0)

    def row(self, source: int) -> np.ndarray:
        return self.rows[source] if isinstance(self.rows, np.ndarray) else self.rows[source].toarray()[0]

    def __repr__(self) -> str:
        return f"Step({self.code!r}, {self.kind}, {self.shape[0]} × {self.shape[1]})"


def steps_of(recorder: Recorder, sources: np.ndarray, coefficients: np.ndarray, num_nodes: int) -> list[Step]:
    """The input first."""
    places, steps = recorder.field.places(sources), dict[Call, Step]()
    for call in recorder.calls:
        matrix = as_matrix(call.output)
        mask = None
        if call.kind == Kind.DROPOUT:
            on = call.site is not None
            mask = recorder.mask(call.site or 0, call.rate if on else 0.0, sources[:1], matrix.shape[1])[0]
        steps[call] = Step(
            kind=call.kind,
            function=call.function,
            code=re.sub(r"  # .*", "", linecache.getline(*call.place)).strip() or f"{call.function}(…)",
            file=call.place[0],
            line=call.place[1],
            module=call.module,
            shape=(num_nodes, matrix.shape[1]),
            rows=matrix[places[places < matrix.shape[0]]],
            operands=tuple(steps[operand] for operand in call.operands),
            parameter=None if call.parameter is None else call.parameter.detach().numpy(),
            parameter_name=call.parameter_name,
            coefficients=coefficients if call.kind == Kind.NEIGHBOURS else None,
            mask=mask,
            rate=call.rate,
        )
    return list(steps.values())


def as_matrix(output: Tensor | Sparse | Dense) -> np.ndarray | sp.csr_matrix:
    if isinstance(output, Sparse | Dense):
        return output.scipy() if isinstance(output, Sparse) else output.values
    if output.is_sparse:
        entries = output.detach().coalesce()
        return sp.csr_matrix((entries.values().numpy(), tuple(entries.indices().numpy())), tuple(output.shape))
    return output.detach().numpy()
