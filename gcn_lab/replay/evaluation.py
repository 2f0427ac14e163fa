"""What a model makes of every node."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from gcn_core.cached import cached_property
from gcn_core.model import GCN

from ..fast.receptive_fields import ReceptiveField
from ..models.checks import own_of
from ..system.threads import repeatable
from .recorder import Recorder


@dataclass(frozen=True, eq=False)
class Activations:
    hidden: np.ndarray  # nodes × hidden: the last hidden layer's output; no columns in a one-layer network
    logits: np.ndarray  # nodes × classes

    @cached_property
    def predictions(self) -> np.ndarray:
        return self.logits.argmax(axis=1)

    @cached_property
    def probabilities(self) -> np.ndarray:
        with np.errstate(all="ignore"):  # a diverged run's logits may overflow
            odds = np.exp(self.logits - self.logits.max(axis=1, keepdims=True))
            return odds / odds.sum(axis=1, keepdims=True)

    @cached_property
    def confidence(self) -> np.ndarray:
        """The probability of each node's predicted class."""
        return self.probabilities[np.arange(len(self.logits)), self.predictions]


class Taps(TorchFunctionMode):
    """Within a `with`, keeps what a model gives to its last layer, and to log-softmax."""

    def __init__(self, model: GCN, silenced: Sequence[int] = ()) -> None:
        """The `silenced` hidden units are set to zero, for the last layer and for whatever else reads them later."""
        self.model, self.silenced = model, list(silenced)
        self.hidden: Tensor | None = None
        self._softmax: tuple[Tensor, Tensor] | None = None  # its input and its output

    def forward(self, x: Any, adj: Any) -> Tensor:
        """The logits."""
        with self.model.layers[-1].register_forward_pre_hook(self._hear), self:
            output = self.model(x, adj)
        return self._softmax[0] if self._softmax and self._softmax[1] is output else output

    def _hear(self, layer: object, arguments: tuple[Any, ...]) -> None:
        if len(self.model.layers) > 1:
            self.hidden = arguments[0]
            if self.silenced:
                arguments[0][:, self.silenced] = 0

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        output = function(*args, **kwargs or {})
        if getattr(function, "__name__", "") == "log_softmax":
            self._softmax = args[0], output
        return output


@repeatable()
def activations(model: GCN, field: ReceptiveField, silenced: Sequence[int] = ()) -> Activations:
    """A row for each node that the field was made for, if it is cut; otherwise for every node."""
    if own_of(model):
        with torch.no_grad():
            (recorder := Recorder(model.eval(), field)).record()
        logits, hidden = recorder.logits.output.numpy(), recorder.hidden
        return Activations(logits[:, :0] if hidden is None else hidden.output.numpy(), logits)
    taps = Taps(model.eval(), silenced)
    with torch.no_grad():
        logits = taps.forward(*field.arguments()).numpy()
    return Activations(logits[:, :0] if taps.hidden is None else taps.hidden.numpy()[: len(logits)], logits)
