"""Matrices that stand in for `x` and `adj`. They answer `torch.mm` with a faster product, which autograd can follow."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import scipy.sparse as sp
import torch
import torch.nn.functional as F
from torch import Tensor

from gcn_core.cached import cached_property

from ..system.threads import repeatable, side_by_side
from .kernel import WORTH_SHARING, sparse_times_dense

PRODUCTS = {torch.mm, torch.spmm, torch.matmul, torch.sparse.mm, Tensor.mm, Tensor.matmul, Tensor.__matmul__}
OVER_EDGES: dict[Any, Callable[..., Any]] = {}  # `edges` fills it in


class Constant:
    """A matrix that takes no gradient. It can be multiplied from the right and dropped out, and nothing else."""

    def times(self, dense: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def transposed_times(self, dense: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def block(self, last_use: bool = False) -> Sparse:
        """Of an Â: the part that the layer in progress reads."""
        raise NotImplementedError

    def first_rows(self, count: int) -> Constant:
        raise NotImplementedError

    @cached_property
    def maxima(self) -> WeakKeyDictionary[Pattern, Constant]:
        """Of an X: its columns' largest values among each node's neighbours, by the edges."""
        return WeakKeyDictionary()

    def mm(self, dense: Tensor) -> Tensor:
        if dense.requires_grad and torch.is_grad_enabled():
            return _Product.apply(dense, self)
        return torch.from_numpy(self.times(dense.detach().numpy()))

    def to_dense(self) -> Constant:
        """To a model, it is as good as dense already."""
        return self

    def __matmul__(self, dense: Tensor) -> Tensor:
        return torch.mm(self, dense)  # type: ignore[call-overload]

    @classmethod
    def __torch_function__(cls, function: Any, types: Any, args: tuple[Any, ...], kwargs: Any = None) -> Any:
        if function is F.dropout and not kwargs["training"]:
            return args[0]
        if function in OVER_EDGES:
            return OVER_EDGES[function](*args)
        return args[0].mm(args[1]) if function in PRODUCTS else NotImplemented


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, dense: Tensor, constant: Constant) -> Tensor:
        context.constant = constant
        return torch.from_numpy(constant.times(dense.numpy()))

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return torch.from_numpy(context.constant.transposed_times(gradient.numpy())), None


class Pattern:
    """Where the stored entries of a CSR matrix are."""

    def __init__(self, matrix: sp.csr_matrix) -> None:
        self.shape = matrix.shape
        self.starts, self.columns = matrix.indptr.astype(np.int32), matrix.indices.astype(np.int32)
        self.parts = self.starts, self.columns
        self._first_rows: dict[int, Pattern] = {}

    def first_rows(self, count: int) -> Pattern:
        if count not in self._first_rows:
            self._first_rows[count] = Pattern(self.filled(np.ones(len(self.columns), bool))[:count])
        return self._first_rows[count]

    def filled(self, values: np.ndarray) -> sp.csr_matrix:
        return sp.csr_matrix((values, self.columns, self.starts), self.shape, copy=True)

    @cached_property
    def transposed(self) -> tuple[Pattern, np.ndarray]:
        """The transpose's pattern, and where each of its entries comes from."""
        flipped = self.filled(np.arange(len(self.columns))).T.tocsr()
        return Pattern(flipped), flipped.data


@dataclass(eq=False)
class Sparse(Constant):
    """It remembers its transpose, which every backward pass needs."""

    pattern: Pattern
    values: np.ndarray

    @classmethod
    def of(cls, matrix: sp.csr_matrix) -> Sparse:
        return cls(Pattern(matrix), matrix.data.astype(np.float32))

    def block(self, last_use: bool = False) -> Sparse:
        return self

    def first_rows(self, count: int) -> Sparse:
        if count not in self._first_rows and count < self.pattern.shape[0]:
            self._first_rows[count] = Sparse(self.pattern.first_rows(count), self.values[: self.pattern.starts[count]])
        return self._first_rows.get(count, self)

    @cached_property
    def _first_rows(self) -> dict[int, Sparse]:
        return {}

    def scipy(self) -> sp.csr_matrix:
        return self.pattern.filled(self.values)

    @cached_property
    def _transposed(self) -> Sparse:
        pattern, origin = self.pattern.transposed
        return Sparse(pattern, self.values.take(origin))

    def times(self, dense: np.ndarray) -> np.ndarray:
        if dense.dtype != np.float32 or dense.ndim != 2 or len(dense) != self.pattern.shape[1]:
            return self.scipy() @ dense  # SciPy takes doubles, and checks shapes
        return sparse_times_dense(self.pattern.starts, self.pattern.columns, self.values, np.ascontiguousarray(dense))

    def transposed_times(self, dense: np.ndarray) -> np.ndarray:
        return self._transposed.times(dense)


@dataclass(eq=False)
class Dense(Constant):
    """A large product is made in two fixed halves, so it has the same bits whether one core makes it or two."""

    values: np.ndarray

    def first_rows(self, count: int) -> Dense:
        return Dense(self.values[:count])

    def times(self, dense: np.ndarray) -> np.ndarray:
        return _in_halves(self.values, dense)

    def transposed_times(self, dense: np.ndarray) -> np.ndarray:
        return _in_halves(self.values.T, dense)


def _in_halves(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    if left.size * right.shape[-1] < WORTH_SHARING or right.dtype != left.dtype:
        return left @ right
    out, middle = np.empty((len(left), right.shape[1]), left.dtype), len(left) // 2

    @repeatable()
    def multiply(rows: slice) -> None:
        torch.mm(torch.from_numpy(left[rows]), torch.from_numpy(right), out=torch.from_numpy(out[rows]))

    side_by_side([partial(multiply, slice(middle)), partial(multiply, slice(middle, None))])
    return out
