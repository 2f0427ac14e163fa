"""torch's Adam, with the weights and its own state in one array, so that a checkpoint is one copy.

It is called as a function: making a `torch.optim.Adam` imports torch's compiler, which takes a second.
"""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.adam import adam

from .kernel import aligned_empty

BETAS, EPSILON = (0.9, 0.999), 1e-8


class Adam:
    def __init__(self, model: nn.Module, lr: float, decays: Mapping[str, float]) -> None:
        """`decays` has each parameter's weight decay. From here on, the model's tensors are views of `state`."""
        self.lr, self._parameters = lr, list(model.parameters())
        tensors: dict[str, Tensor] = dict(model.named_parameters())
        tensors |= {name: buffer for name, buffer in model.named_buffers() if buffer.is_floating_point()}
        # The weights, then the running means of their gradients and of the gradients' squares.
        self.state = aligned_empty(3, sum(tensor.numel() for tensor in tensors.values()))
        self.state[1:] = 0
        self.shapes = {name: list(tensor.shape) for name, tensor in tensors.items()}
        self.slots: dict[str, np.ndarray] = {}
        self._steps = np.zeros(len(tensors), np.float32)
        self._groups: dict[float, list[tuple[Tensor, ...]]] = {}
        start = 0
        for index, (name, tensor) in enumerate(tensors.items()):
            slot = self.slots[name] = self.state[:, start : (start := start + tensor.numel())]
            weights, mean, square = (torch.from_numpy(row).view(tensor.shape) for row in slot)
            tensor.data = weights.copy_(tensor.detach())
            if name in decays:
                steps = torch.from_numpy(self._steps[index : index + 1])[0]
                self._groups.setdefault(decays[name], []).append((tensor, mean, square, steps))

    def restore(self, state: np.ndarray, steps: int) -> None:
        self.state[:], self._steps[:] = state, steps

    def zero_grad(self) -> None:
        for parameter in self._parameters:
            parameter.grad = None

    def step(self) -> None:
        for decay, group in self._groups.items():
            if used := [(*member, gradient) for member in group if (gradient := member[0].grad) is not None]:
                weights, means, squares, steps, gradients = map(list, zip(*used, strict=True))
                with torch.no_grad():
                    adam(
                        *(weights, gradients, means, squares, [], steps),
                        lr=self.lr,
                        weight_decay=decay,
                        beta1=BETAS[0],
                        beta2=BETAS[1],
                        eps=EPSILON,
                        fused=True,
                        amsgrad=False,
                        maximize=False,
                    )
