"""Listening to a forward pass. Each torch call that gives a row a node is kept, with the line that made it."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from types import FrameType
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.autograd.graph import GradientEdge, get_gradient_edge

from ..fast import sparse
from ..fast.dropout import SeededDropout
from ..fast.fields import Field

_MACHINERY = (str(Path(torch.__file__).parent), str(Path(sparse.__file__).parent), __file__)
_ELEMENTWISE = {"relu", "tanh", "sigmoid", "elu", "leaky_relu", "gelu", "silu", "selu", "softplus", "abs", "exp"}


class Kind(StrEnum):
    INPUT = "input"  # x itself
    PRODUCT = "product"  # with a weight
    NEIGHBOURS = "neighbours"  # a weighted sum over them
    BIAS = "bias"
    SUM = "sum"  # of two earlier results
    ELEMENTWISE = "elementwise"
    DROPOUT = "dropout"
    LOG_SOFTMAX = "log-softmax"
    OTHER = "other"


@dataclass(eq=False)
class Call:
    kind: Kind
    function: str
    output: Any  # a tensor, or what stands in for x
    operands: tuple[Call, ...] = ()
    parameter: Tensor | None = None  # a product's weight, in × out, or a bias
    parameter_name: str = ""
    rate: float = 0.0  # of a dropout, whether or not it is on
    site: int | None = None  # which of the pass's dropouts it is, if it is on
    place: tuple[str, int] = field(default=("", 0))  # a file and a line
    module: str = ""  # the name of the model's part that made the call
    edge: GradientEdge | None = None  # where autograd has the output, even if a later call changes that in place


class Recorder(SeededDropout):
    def __init__(self, model: nn.Module, field: Field, seed: int = 0, epoch: int = 0) -> None:
        """The seed and the epoch decide the dropout, if the model is in training mode."""
        super().__init__(seed, epoch, field)
        self._model, (self._x, self._adj) = model, field.arguments()
        self._names = {id(part): name for name, part in (*model.named_modules(), *model.named_parameters())}
        code = type(model).forward.__code__
        self.calls = [Call(Kind.INPUT, "", self._x, place=(code.co_filename, code.co_firstlineno))]
        self._latest = {id(self._x): self.calls[0]}  # by the tensor that it gave

    def record(self) -> Tensor:
        """Run the pass, and return the model's output."""
        with self:
            return self._model(self._x, self._adj)

    @property
    def logits(self) -> Call:
        last = self.calls[-1]
        return last.operands[0] if last.kind == Kind.LOG_SOFTMAX else last

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs, name = kwargs or {}, getattr(function, "__name__", "")
        operands = tuple(
            self._latest[id(value)] for value in _flat([*args, *kwargs.values()]) if id(value) in self._latest
        )
        in_place = (
            kwargs.get("inplace") or name.endswith("_") != name.endswith("__") or name in ("__iadd__", "__imul__")
        )
        if in_place and operands:
            operands[0].output = operands[0].output.clone()
        self.site = None
        output = super().__torch_function__(function, types, args, kwargs)
        has_rows = isinstance(output, sparse.Constant) or (
            isinstance(output, Tensor) and output.is_floating_point() and output.ndim == 2
        )
        unchanged = any(output is value for value in args) and function is not F.dropout and not in_place
        if (
            operands
            and has_rows
            and not unchanged
            and (self.field.is_cut or _rows(output) in (None, len(self.field.nodes)))
        ):
            call = Call(Kind.OTHER, name.strip("_"), output, operands, site=self.site)
            if isinstance(output, Tensor) and output.requires_grad:
                call.edge = get_gradient_edge(output)
            self._recognise(call, function, args, kwargs)
            self._locate(call, sys._getframe(1))
            self.calls.append(call)
            self._latest[id(output)] = call
        return output

    def _recognise(self, call: Call, function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        named = [value for value in args if isinstance(value, nn.Parameter)]
        if function in sparse.PRODUCTS and args[0] is self._adj:
            call.kind = Kind.NEIGHBOURS
        elif function in sparse.PRODUCTS and named and named[0] is args[1]:
            call.kind, call.parameter = Kind.PRODUCT, args[1]
        elif function is F.linear and len(named) == 1 and named[0] is args[1]:  # with a bias it is two steps in one
            call.kind, call.parameter = Kind.PRODUCT, args[1].T
        elif call.function in ("add", "radd", "iadd") and not kwargs:
            if len(call.operands) == 2 and args[0].shape == args[1].shape:
                call.kind = Kind.SUM
            elif named and named[0].shape == call.output.shape[1:]:
                call.kind, call.parameter = Kind.BIAS, named[0]
        elif function is F.dropout:
            call.kind, call.rate = Kind.DROPOUT, kwargs["p"]
        elif call.function == "log_softmax":
            call.kind = Kind.LOG_SOFTMAX if kwargs.get("dim", args[-1]) in (1, -1) else Kind.OTHER
        elif call.function in _ELEMENTWISE:
            call.kind = Kind.ELEMENTWISE
        call.parameter_name = self._names.get(id(named[0]), "") if named else ""

    def _locate(self, call: Call, frame: FrameType | None) -> None:
        while frame and frame.f_code.co_filename.startswith(_MACHINERY):
            frame = frame.f_back
        if frame:
            call.place = frame.f_code.co_filename, frame.f_lineno
            call.module = self._names.get(id(frame.f_locals.get("self")), "")


def _flat(values: Any) -> Iterator[Any]:
    for value in values:
        yield from _flat(value) if isinstance(value, list | tuple) else [value]


def _rows(output: Any) -> int | None:
    return len(output) if isinstance(output, Tensor) else None
