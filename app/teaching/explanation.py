"""What is told of one line of a pass."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class StepExplanation:
    """A table of values, any cell of which can be written out."""

    sentence: str
    formula: str  # LaTeX, for node i
    rows: Sequence[str]
    columns: Sequence[str]
    values: np.ndarray  # rows × columns
    result: int  # the row that is passed on
    working: Callable[[int, int], list[str]]  # (row, column) → the cell's arithmetic, then where its terms come from


@dataclass(frozen=True, eq=False)
class Line:
    key: str  # the same for every node and epoch
    kind: str
    module: str
    code: str
    shape: str
    printed: Callable[[], str]  # the node's row, as Python would show it
    telling: StepExplanation
