"""Making an instance of a user's model, and holding it to what training needs."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from scipy.special import logsumexp
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from .mistakes import ModelError, explained, impatient
from .model import PARSING, OwnModel


@dataclass(eq=False)
class Checked:
    """Stands in for the instance's `forward`. It gives log-probabilities, or says what is wrong."""

    own: OwnModel
    forward: Callable[[Any, Any], Any]
    classes: int

    def __call__(self, x: Tensor, adj: Tensor) -> Tensor:
        with explained(self.own.name, self.own.texts):
            output = self.forward(x, adj)
        if not isinstance(output, Tensor) or output.shape != (len(x), self.classes) or output.dtype != torch.float32:
            given = f"a {type(output).__name__}" if output is not None else "nothing"
            if isinstance(output, Tensor):
                given = " × ".join(map(str, output.shape)) or "one number"
                given += "" if output.dtype == torch.float32 else f" of {output.dtype}"
            raise ModelError(
                f"{self.own.name}.forward returned {given}. It must return {len(x)} × {self.classes} floats: "
                "a row for each node, and a column for each class."
            )
        if np.abs(logsumexp(output.detach().numpy()[:64], axis=1)).max() < 1e-4:
            return output
        return F.log_softmax(output, dim=1)


def own_of(model: nn.Module) -> OwnModel | None:
    forward = vars(model).get("forward")
    return forward.own if isinstance(forward, Checked) else None


def instance(own: OwnModel, nfeat: int, nhid: int, nclass: int, dropout: float) -> nn.Module:
    if own.build is None:
        raise ModelError(
            f"This run was made with the model {own.name}, and a run file runs no code. Its history and weights are "
            "here. For the rest, open it with that model: --model FILE, or load_run(…, model=…)."
        )
    with PARSING, explained(own.name, own.texts):
        model: nn.Module = own.build(nfeat, nhid, nclass, dropout)
    parameters = dict(model.named_parameters())
    if not any(parameter.requires_grad for parameter in parameters.values()):
        raise ModelError(
            f"{own.name} has no parameters, so it has nothing to learn. Wrap each weight in nn.Parameter, and keep "
            "layers as attributes or in an nn.ModuleList, not in a plain list."
        )
    for name, parameter in parameters.items():
        if isinstance(parameter, nn.UninitializedParameter):
            raise ModelError(f"{own.name}'s {name} has no size yet. Give its layer nfeat or nhid in place of −1.")
        if parameter.dtype != torch.float32:
            raise ModelError(f"{own.name}'s {name} is {parameter.dtype}, and must be torch.float32, as x is.")
    vars(model)["forward"] = Checked(own, model.forward, nclass)
    return model


def try_out(own: OwnModel, build: Callable[[], nn.Module], x: Tensor, adj: Tensor) -> None:
    """One pass in evaluation and one in training, on copies, for the mistakes that raise no error."""
    with impatient():
        model, given = _with_first_values(own, build), (x.clone(), adj.clone())
        versions = [tensor._version for tensor in given]
        with torch.no_grad():
            model.eval()(*given)
        with explained(own.name, own.texts):
            raw = vars(model.train())["forward"].forward(*given)
    name = f"{own.name}.forward"
    if [tensor._version for tensor in given] != versions:
        raise ModelError(f"{name} changes its input in place, which every epoch shares. Write x = x / 2, not x /= 2.")
    if rows := int((~raw.isfinite()).any(dim=1).sum()):
        raise ModelError(
            f"{name} returned NaN or infinity for {rows:,} of {len(raw):,} nodes, untrained. "
            "Look for a division by 0, or a log of 0."
        )
    if not raw.requires_grad:
        raise ModelError(f"{name}'s result does not depend on its parameters, so it cannot learn. Is one detached?")
    if stray := [leaf for leaf in _leaves(raw) if all(leaf is not parameter for parameter in model.parameters())]:
        raise ModelError(
            f"{name} uses a weight of {' × '.join(map(str, stray[0].shape)) or 'one number'} that is not among its "
            "parameters, and so would never be trained. Make layers in __init__, and keep several in an "
            "nn.ModuleList, not in a plain list."
        )

    def adds_up(shares: Tensor, dim: int) -> bool:
        return raw.shape[1] > 1 and bool(shares.min() >= 0 and (shares.sum(dim) - 1).abs().max() < 1e-4)

    if adds_up(raw, 1):
        raise ModelError(f"{name} returns probabilities. Return the logits, or F.log_softmax in place of softmax.")
    if not adds_up(raw.exp(), 1) and (adds_up(raw, 0) or adds_up(raw.exp(), 0)):
        raise ModelError(f"{name} takes its softmax over the nodes. Take it over the classes, with dim=1.")


def _leaves(result: Tensor) -> Iterator[Tensor]:
    """What autograd would give a gradient to."""
    waiting: list[Any] = [result.grad_fn]
    seen = set()
    while waiting:
        if (node := waiting.pop()) is not None and node not in seen:
            seen.add(node)
            waiting += [earlier for earlier, _ in node.next_functions]
            yield from [node.variable] if hasattr(node, "variable") else []


class _Filled(TorchFunctionMode):
    """Notes the memory that any torch call gives values to."""

    def __init__(self) -> None:
        self.tensors: dict[int, Tensor] = {}

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        output, name = function(*args, **kwargs or {}), getattr(function, "__name__", "")
        filled = args[0] if name == "__setitem__" else output
        if isinstance(filled, Tensor) and not filled.is_sparse and "empty" not in name:
            is_view = any(isinstance(each, Tensor) and _memory(each) == _memory(filled) for each in args)
            if not is_view or name == "__setitem__" or (name.endswith("_") and not name.endswith("__")):
                self.tensors[_memory(filled)] = filled
        return output


def _memory(tensor: Tensor) -> int:
    return 0 if tensor.is_sparse else tensor.untyped_storage().data_ptr()


def _with_first_values(own: OwnModel, build: Callable[[], nn.Module]) -> nn.Module:
    """torch.empty and torch.FloatTensor hold whatever was in the memory before, which may look plausible."""
    with _Filled() as filled:
        model = build()
    doubtful = {name: each.detach() for name, each in model.named_parameters() if _memory(each) not in filled.tensors}
    first = {name: values.clone() for name, values in doubtful.items()}
    again = dict(build().named_parameters())
    for name, values in first.items():  # a list or an array of NumPy's gives the same values twice
        largest = values.abs().max() if values.numel() else 1.0
        if not torch.equal(values, again[name]) or not (1e-20 < largest < 1e6 or (largest == 0 and values.ndim < 2)):
            raise ModelError(
                f"{own.name}'s {name} is given no first values, or other ones each time. Draw them with torch, as in "
                "nn.init.xavier_uniform_, and if that is in reset_parameters, call it in __init__."
            )
    return model
