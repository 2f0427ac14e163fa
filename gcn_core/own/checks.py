"""Making an instance of a user's model, and holding it to what training needs."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from scipy.special import logsumexp
from torch import Tensor, nn

from .mistakes import ModelError, explained, impatient
from .model import OwnModel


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
    with explained(own.name, own.texts):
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
        model, given = build(), (x.clone(), adj.clone())
        versions = [tensor._version for tensor in given]
        with torch.no_grad():
            model.eval()(*given)
        with explained(own.name, own.texts):
            raw = vars(model.train())["forward"].forward(*given)
    name = f"{own.name}.forward"
    if [tensor._version for tensor in given] != versions:
        raise ModelError(f"{name} changes its input in place, which every epoch shares. Write x = x / 2, not x /= 2.")
    if not raw.isfinite().all():
        unset = [
            key for key, value in model.named_parameters() if not value.isfinite().all() or value.abs().max() > 1e6
        ]
        cause = f"{unset[0]} was never given first values" if unset else "Look for a division by 0, or a log of 0"
        rows = int((~raw.isfinite()).any(dim=1).sum())
        raise ModelError(f"{name} returned NaN or infinity for {rows:,} of {len(raw):,} nodes, untrained. {cause}.")
    if not raw.requires_grad:
        raise ModelError(f"{name}'s result does not depend on its parameters, so it cannot learn. Is one detached?")
    if raw.shape[1] > 1 and raw.min() >= 0 and (raw.sum(dim=1) - 1).abs().max() < 1e-4:
        raise ModelError(f"{name} returns probabilities. Return the logits, or F.log_softmax in place of softmax.")
