"""Making a run's model."""

from __future__ import annotations

import threading
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.overrides import TorchFunctionMode

from ..config import Config
from ..model import GCN

MODEL_SETTINGS = ("layers", "bias", "init", "activation", "input_dropout", "residual")

_generator_lock = threading.Lock()  # torch has one default generator for all threads


def build_model(config: Config, nfeat: int, nclass: int, *, drawn: bool = True) -> GCN:
    """Its first weights depend on the seed alone. Without `drawn`, they are left for the caller to fill in."""
    options = {name: getattr(config, name) for name in MODEL_SETTINGS}
    with _generator_lock:
        state = torch.get_rng_state()
        try:
            torch.default_generator.manual_seed(config.seed)
            with _SeededUniform(np.random.default_rng(config.seed) if drawn else None):
                return GCN(nfeat, config.hidden, nclass, config.dropout, **options)
        finally:
            torch.set_rng_state(state)


class _SeededUniform(TorchFunctionMode):
    """Has `nn.init.uniform_` draw from a generator that nothing else in the process can touch."""

    def __init__(self, generator: np.random.Generator | None) -> None:
        self.generator = generator

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if function is not nn.init.uniform_:
            return function(*args, **kwargs or {})
        tensor = kwargs["tensor"]
        if self.generator:
            tensor.detach().numpy()[:] = self.generator.uniform(kwargs["a"], kwargs["b"], tensor.shape)
        return tensor
