"""Making a run's model."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
from torch import nn
from torch.overrides import TorchFunctionMode

from gcn_core.convs.gat import GraphAttention
from gcn_core.convs.sage import GraphSAGE
from gcn_core.model import GCN

from ..fast.dropout import SeededRandom, seeded
from ..models.checks import instance
from .config import Config

MODEL_SETTINGS = ("layers", "bias", "init", "activation", "input_dropout", "residual")


def layer_makers(config: Config) -> dict[str, partial[Any]]:
    """`GCN`'s arguments for another kind of layer. A new kind needs its file, a line here, and a choice in `Config`."""
    if config.conv == "sage":
        return {"conv": partial(GraphSAGE, aggregate=config.aggregate)}
    if config.conv == "gat":
        dropout = config.dropout if config.attention_dropout else 0.0
        heads = {"conv": config.heads, "last_conv": 1}
        return {name: partial(GraphAttention, heads=count, dropout=dropout) for name, count in heads.items()}
    return {}


def build_model(config: Config, nfeat: int, nclass: int, *, drawn: bool = True) -> Any:
    """Its first weights depend on the seed alone. Without `drawn`, they may be left for the caller to fill in."""
    if config.model:
        with SeededRandom(config.seed, 0):
            return instance(config.model, nfeat, config.hidden, nclass, config.dropout)
    options: dict[str, Any] = {name: getattr(config, name) for name in MODEL_SETTINGS} | layer_makers(config)
    with seeded(config.seed), _SeededUniform(np.random.default_rng(config.seed) if drawn else None):
        return GCN(nfeat, config.hidden, nclass, config.dropout, **options)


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
