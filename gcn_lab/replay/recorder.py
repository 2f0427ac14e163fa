"""Listening to a forward pass. Each torch call that gives a row a node is kept, with the line that made it."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from enum import StrEnum
from types import FrameType
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.autograd.graph import GradientEdge, get_gradient_edge

from gcn_core.convs import edges

from ..fast import sparse
from ..fast.dropout import SeededDropout
from ..fast.edge_functions import pattern_of
from ..fast.receptive_fields import ReceptiveField
from ..models.checks import own_of
from ..models.mistakes import is_readable

_ELEMENTWISE = {"relu", "tanh", "sigmoid", "elu", "leaky_relu", "gelu", "silu", "selu", "softplus", "abs", "exp"}
_SAME_VALUES = {"receivers", "detach", "clone", "contiguous", "to_dense"}


class Kind(StrEnum):
    INPUT = "input"  # x itself
    PRODUCT = "product"  # with a weight
    NEIGHBOURS = "neighbours"  # a weighted sum over them, by Â or by attention
    MAX = "max"  # over them
    SCORES = "scores"  # one for each edge, from its two ends
    ATTENTION = "attention"  # a softmax over each node's edges
    BIAS = "bias"
    SUM = "sum"  # of two earlier results
    ELEMENTWISE = "elementwise"
    DROPOUT = "dropout"
    LOG_SOFTMAX = "log-softmax"
    LAYER = "layer"  # a library's, taken whole
    OTHER = "other"


_OVER_EDGES = {
    edges.neighbour_max: Kind.MAX,
    edges.add_ends: Kind.SCORES,
    edges.edge_softmax: Kind.ATTENTION,
    edges.weighted_sum: Kind.NEIGHBOURS,
}


@dataclass(eq=False)
class Call:
    kind: Kind
    function: str
    output: Any  # a tensor, or what stands in for x
    operands: tuple[Call, ...] = ()
    parameter: Tensor | None = None  # a product's weight, in × out, or a bias
    parameter_name: str = ""
    bias: Tensor | None = None  # that a product adds, as nn.Linear's does
    constants: tuple[float, ...] = ()  # of an elementwise function, such as a leaky ReLU's slope
    rate: float = 0.0  # of a dropout, whether or not it is on
    site: int | None = None  # which of the pass's dropouts it is, if it is on
    edges: sparse.Pattern | None = None  # if its rows are those of the edges
    place: tuple[str, int] = field(default=("", 0))  # a file and a line
    module: str = ""  # the name of the model's part that made the call
    edge: GradientEdge | None = None  # where autograd has the output, even if a later call changes that in place


class Recorder(SeededDropout):
    def __init__(
        self, model: nn.Module, field: ReceptiveField, seed: int = 0, epoch: int = 0, *, linear: bool = False
    ) -> None:
        """The seed and the epoch decide the dropout. `linear` holds attention and ELU's gains fixed for autograd."""
        super().__init__(seed, epoch, field)
        self._model, (self._x, self._adj), self._linear = model, field.arguments(), linear
        self.texts = own.texts if (own := own_of(model)) else {}
        self.held_fixed: set[str] = set()
        self._names = {id(part): name for name, part in (*model.named_modules(), *model.named_parameters())}
        code = type(model).forward.__code__
        self.calls = [Call(Kind.INPUT, "", self._x, place=(code.co_filename, code.co_firstlineno))]
        self._latest = {id(self._x): self.calls[0]}  # by the tensor that it gave
        self._behind: dict[int, tuple[Call, ...]] = {}  # for a tensor that is no step: the steps that it comes from
        self._seen: list[object] = []  # so that no id is used twice
        self._versions: dict[int, int] = {}  # torch counts the changes that are made to a tensor in place
        self._in_library = 0

    def record(self) -> Tensor:
        """Run the pass, and return the model's output."""
        with ExitStack() as hooks:
            for part in filter(_is_library_layer, self._model.modules()):
                hooks.enter_context(part.register_forward_pre_hook(self._enter_library))
                hooks.enter_context(part.register_forward_hook(self._leave_library, with_kwargs=True))
            with self:
                output = self._model(self._x, self._adj)
        last = self._latest.get(id(output)) or self._keep(Call(Kind.OTHER, "forward", output, (self.calls[0],)))
        del self.calls[self.calls.index(last) + 1 :]
        return output

    @property
    def logits(self) -> Call:
        last = self.calls[-1]
        return last.operands[0] if last.kind == Kind.LOG_SOFTMAX else last

    @property
    def hidden(self) -> Call | None:
        """In a model whose layout is unknown: its own last activation, or else the last step of another width."""
        read = {self.logits}
        for call in reversed(self.calls):
            read.update(call.operands if call in read else ())
        earlier = [call for call in self.calls[1 : self.calls.index(self.logits)] if call in read and not call.edges]
        bends = [call for call in earlier if call.kind == Kind.ELEMENTWISE]
        others = [call for call in earlier if call.kind != Kind.DROPOUT and _width(call) != _width(self.logits)]
        return next(reversed([*others, *bends, *(call for call in bends if not call.module)]), None)

    def _enter_library(self, *_: object) -> None:
        self._in_library += 1

    def _leave_library(self, part: nn.Module, args: Any, kwargs: Any, output: Any) -> None:
        self._in_library -= 1
        output = output[0] if isinstance(output, tuple) else output
        if not self._in_library and self._has_rows(output):
            operands = self._read_by([*args, *kwargs.values()])[0] or (self.calls[0],)
            self._keep(Call(Kind.LAYER, type(part).__name__, output, operands)).module = self._names[id(part)]

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs, name = kwargs or {}, getattr(function, "__name__", "")
        if self._in_library:
            return super().__torch_function__(function, types, args, kwargs)
        self._catch_up([*args, *kwargs.values()], "a change in place")
        operands, direct = self._read_by([*args, *kwargs.values()])
        if not operands and (stored := self._stored_rows(function, args)) is not None:
            operands = (self._keep(Call(Kind.OTHER, "a stored tensor", stored, (self.calls[0],))),)
        in_place = (
            kwargs.get("inplace") or name.endswith("_") != name.endswith("__") or name in ("__iadd__", "__imul__")
        )
        if in_place and args and id(args[0]) in self._latest and not self.texts:
            self._latest[id(args[0])].output = args[0].clone()
        on_edges = pattern_of(self._adj) if function in (edges.add_ends, edges.edge_softmax) else None
        self.site = None
        output = self._held(function, args, super().__torch_function__(function, types, args, kwargs))
        if name == "__setitem__":
            self._catch_up(args[:1], "assignment")
        if not isinstance(output, Tensor | sparse.Constant):
            self._seen.append(output)
            self._behind |= {id(part): operands for part in _flat([output]) if isinstance(part, Tensor)}
            return output
        self._seen.append(output)
        if any(output is value for value in args) and function is not F.dropout and not in_place:
            return output
        if name in _SAME_VALUES and id(args[-1]) in self._latest:
            self._latest[id(output)] = self._latest[id(args[-1])]
            self._versions[id(output)] = getattr(output, "_version", 0)
        elif name == "to_dense" and args[0] is self._adj:
            self._names[id(output)], self._versions[id(output)] = "adj", getattr(output, "_version", 0)
        elif not operands or name.endswith("_like") or name.startswith("new_"):
            # It holds nothing of any node's. A weight that is transposed or masked keeps its name.
            self._names[id(output)] = next((self._names[id(v)] for v in args if isinstance(v, nn.Parameter)), "")
        elif on_edges := on_edges or (operands[0].edges if direct and _is_by_value(name, function) else None):
            self._keep(
                self._recognised(Call(Kind.OTHER, name, output, operands, edges=on_edges), function, args, kwargs)
            )
        elif self._has_rows(output):
            call = Call(Kind.OTHER, name.strip("_"), output, operands)
            self._keep(self._recognised(call, function, args, kwargs) if direct else call)
        else:
            self._behind[id(output)] = operands
        return output

    def _catch_up(self, values: Any, how: str) -> None:
        """A tensor that has been written to, perhaps through a view, is no longer the step or the Â that it was."""
        for value in _flat(values):
            if isinstance(value, Tensor) and self._versions.get(id(value), value._version) != value._version:
                del self._versions[id(value)]
                self._names.pop(id(value), None)
                if id(value) in self._latest:
                    self._keep(Call(Kind.OTHER, how, value, (self._latest[id(value)],)))

    def _stored_rows(self, function: Any, args: Any) -> Tensor | None:
        """A row a node that does not come from x in this pass, such as an embedding, as it enters a product."""
        if self.texts and (function is F.linear or function in sparse.PRODUCTS):
            rows = args[1] if self._is_adj(args[0]) else args[0]
            return rows if self._has_rows(rows) and not rows.is_sparse and not self._is_adj(rows) else None
        return None

    def _is_adj(self, value: object) -> bool:
        return value is self._adj or self._names.get(id(value)) == "adj"

    def _held(self, function: Any, args: Any, output: Any) -> Any:
        if self._linear and function is edges.edge_softmax:
            self.held_fixed.add("attention")
            return output.detach()
        if self._linear and function is F.elu and output is not args[0]:
            self.held_fixed.add("elu")
            return args[0] * torch.where(args[0] == 0, 1, output / args[0]).detach()
        return output

    def _read_by(self, values: list[Any]) -> tuple[tuple[Call, ...], bool]:
        """The steps that a call reads, and whether it reads them as they are."""
        ids = [id(value) for value in _flat(values)]
        behind = [call for each in ids if each not in self._latest for call in self._behind.get(each, ())]
        return (*(self._latest[each] for each in ids if each in self._latest), *dict.fromkeys(behind)), not behind

    def _has_rows(self, output: Any) -> bool:
        if not isinstance(output, Tensor):
            return isinstance(output, sparse.Constant)
        fits = self.field.is_cut or (output.ndim == 2 and len(output) == len(self.field.nodes))
        return output.is_floating_point() and output.ndim == 2 and fits

    def _keep(self, call: Call) -> Call:
        if isinstance(call.output, Tensor) and call.output.requires_grad:
            call.edge = get_gradient_edge(call.output)
        frame: FrameType | None = sys._getframe(1)
        while frame and not self._is_models(frame) and frame.f_code is not Recorder.record.__code__:
            frame = frame.f_back
        if frame and self._is_models(frame):
            call.place = frame.f_code.co_filename, frame.f_lineno
            call.module = self._names.get(id(frame.f_locals.get("self")), "")
        self.calls.append(call)
        self._seen.append(call.output)
        self._latest[id(call.output)], self._versions[id(call.output)] = call, getattr(call.output, "_version", 0)
        if self.texts:  # a user's code may write to it later
            with self._unheard():
                call.output = call.output.clone()
        return call

    @contextmanager
    def _unheard(self) -> Iterator[None]:
        self._in_library += 1
        try:
            yield
        finally:
            self._in_library -= 1

    def _is_models(self, frame: FrameType) -> bool:
        return frame.f_code.co_filename in self.texts or is_readable(frame.f_code.co_filename)

    def _recognised(self, call: Call, function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Call:
        weights = [
            value for value in args if isinstance(value, Tensor) and self._names.get(id(value), "") not in ("", "adj")
        ]
        is_adj = bool(args) and self._is_adj(args[0])
        reads_first = len(call.operands) == 1 and bool(args) and id(args[0]) in self._latest
        if function in _OVER_EDGES and is_adj:
            call.kind = _OVER_EDGES[function]
        elif function in sparse.PRODUCTS and is_adj:
            call.kind = Kind.NEIGHBOURS
        elif function in sparse.PRODUCTS and reads_first and weights and weights[0].ndim == 2:
            call.kind, call.parameter = Kind.PRODUCT, args[1]
        elif function is F.linear and reads_first and weights and weights[0] is args[1]:
            call.kind, call.parameter, call.bias = Kind.PRODUCT, args[1].T, kwargs.get("bias", [*args, None][2])
        elif call.function in ("add", "radd", "iadd") and not kwargs:
            if len(call.operands) == 2 and args[0].shape == args[1].shape:
                call.kind = Kind.SUM
            elif weights and weights[0].shape == call.output.shape[1:]:
                call.kind, call.parameter = Kind.BIAS, weights[0]
        elif function is F.dropout:
            call.kind, call.rate, call.site = Kind.DROPOUT, kwargs["p"], self.site
        elif call.function == "log_softmax":
            call.kind = Kind.LOG_SOFTMAX if kwargs.get("dim", args[-1]) in (1, -1) else Kind.OTHER
        elif call.function in _ELEMENTWISE:
            given = [value for value in (*args[1:], *kwargs.values()) if type(value) in (int, float)]
            call.kind, call.constants = Kind.ELEMENTWISE, () if (call.function, given) == ("elu", [1.0]) else (*given,)
        call.parameter_name = self._names[id(weights[0])] if weights else ""
        return call


def _is_by_value(name: str, function: Any) -> bool:
    return name in _ELEMENTWISE or function is F.dropout


def _is_library_layer(part: nn.Module) -> bool:
    """torch's own layers are each one call, which is recognised as it is."""
    code = getattr(type(part).forward, "__code__", None)
    return not type(part).__module__.startswith("torch.nn") and code is not None and not is_readable(code.co_filename)


def _width(call: Call) -> int:
    return int(call.output.shape[1])


def _flat(values: Any) -> Iterator[Any]:
    for value in values:
        yield from _flat(value) if isinstance(value, list | tuple) else [value]
