"""Making a run's model, and finding out whether it may be given a receptive field in place of the whole graph."""

from __future__ import annotations

import threading
from functools import lru_cache
from typing import Any, Literal

import numpy as np
import scipy.sparse as sp
import torch
from torch import nn
from torch.overrides import TorchFunctionMode

from ..adjacency import normalise
from ..config import Config
from ..fast.dropout import SeededDropout
from ..fast.fields import Field, constant, cut_adjacency, plain_field
from ..fast.sparse import Sparse
from ..model import GCN

Input = Literal["receptive field", "whole graph", "plain tensors"]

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


def quickest_input(config: Config) -> Input:
    """The quickest arguments on which the model, as its code now stands, gives what it does on plain tensors.

    A model that mixes rows of different layers, as a residual one does, needs the whole graph. One that does more
    with `x` or `adj` than multiply by them needs plain tensors.
    """
    small = Config(hidden=8, **{name: getattr(config, name) for name in MODEL_SETTINGS})
    model = build_model(config=small, nfeat=3, nclass=3, drawn=False)
    return _tried_on_a_path(small, tuple(type(module).forward for module in model.modules()))


@lru_cache(64)
def _tried_on_a_path(config: Config, code: object) -> Input:
    size = 3 * config.layers + 10
    middle, adjacency = size // 2, normalise(sp.diags([1.0, 1.0], [-1, 1], (size, size), "csr"))
    features = sp.csr_matrix(np.random.default_rng(0).random((size, 3), np.float32))

    def outputs(field: Field, row: int) -> torch.Tensor:
        found = []
        for training in (True, False):
            model = build_model(config, 3, 3).train(training)
            with torch.no_grad(), SeededDropout(0, 1, field):
                found.append(model(*field.arguments())[row])
        return torch.stack(found)

    def agrees(field: Field, row: int) -> bool:
        try:
            return torch.allclose(outputs(field, row), outputs(plain_field(features, adjacency), middle), atol=1e-5)
        except Exception:  # if the fault is the model's own, training will meet it again and show it
            return False

    nodes, blocks = cut_adjacency(adjacency, np.array([middle]), config.layers)
    if agrees(Field(nodes, constant(features[nodes]), blocks), 0):
        return "receptive field"
    if agrees(Field(np.arange(size), constant(features), Sparse.of(adjacency)), middle):
        return "whole graph"
    return "plain tensors"
