"""Trying the model, as its code now stands, on a small graph, to see which of the quick arguments it can be given."""

from __future__ import annotations

from functools import lru_cache
from typing import Any, Literal

import numpy as np
import scipy.sparse as sp
import torch
import torch.nn.functional as F
from torch import Tensor
from torch.overrides import TorchFunctionMode

from gcn_core.adjacency import normalise
from gcn_core.errors import InputError

from ..fast.dropout import SeededDropout
from ..fast.receptive_fields import ReceptiveField, constant, cut_adjacency, plain_field
from ..fast.sparse import OVER_EDGES, PRODUCTS, Sparse
from .building import MODEL_SETTINGS, build_model
from .config import Config

Input = Literal["receptive field", "whole graph", "plain tensors"]

# A mean over the nodes would differ on a receptive field, and a weight that starts at zero could hide that.
_ROW_BY_ROW = {*PRODUCTS, Tensor.add, F.linear, F.relu, F.elu, F.leaky_relu, torch.tanh, F.dropout, F.log_softmax}
_ROW_BY_ROW |= {Tensor.mul, *OVER_EDGES}


def quickest_input(config: Config) -> Input:
    """The quickest arguments on which the model gives what it does on plain tensors.

    A model that mixes rows, or adds those of different layers as a residual one does, needs the whole graph. One that
    does more with `x` or `adj` than multiply by them needs plain tensors.
    """
    if config.model:
        return "plain tensors"
    settings = (*MODEL_SETTINGS, "conv", "aggregate", "attention_dropout")
    small = Config(hidden=8, heads=2, **{name: getattr(config, name) for name in settings})
    model = build_model(config=small, nfeat=3, nclass=3, drawn=False)
    return _tried_on_a_path(small, tuple(type(module).forward for module in model.modules()))


@lru_cache(64)
def _tried_on_a_path(config: Config, code: object) -> Input:
    size = 3 * config.layers + 12
    adjacency = normalise(sp.diags([1.0, 1.0], [-1, 1], (size, size), "csr"))
    features = sp.csr_matrix(np.random.default_rng(0).random((size, 3), np.float32))
    asked = size // 2 + np.arange(2)  # the row of a single node would broadcast
    expected = _outputs(config, plain_field(features, adjacency), _Calls())[:, asked]
    if expected.logsumexp(dim=2).abs().max() > 1e-3:
        raise InputError("GCN.forward must return log-probabilities, which the loss expects. End it in F.log_softmax.")

    def agrees(field: ReceptiveField) -> bool:
        try:
            found = _outputs(config, field, calls := _Calls())
        except Exception:  # it ran on plain tensors, so these arguments are the cause
            return False
        if field.is_cut:
            return calls.functions <= _ROW_BY_ROW and found.shape == expected.shape and _close(found, expected)
        return _close(found[:, asked], expected)

    nodes, blocks = cut_adjacency(adjacency, asked, config.layers)
    if agrees(ReceptiveField(nodes, constant(features[nodes]), blocks)):
        return "receptive field"
    if agrees(ReceptiveField(np.arange(size), constant(features), Sparse.of(adjacency))):
        return "whole graph"
    return "plain tensors"


def _close(found: Tensor, expected: Tensor) -> bool:
    return torch.allclose(found, expected, atol=1e-5)


class _Calls(TorchFunctionMode):
    def __init__(self) -> None:
        self.functions: set[object] = set()

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        self.functions.add(function)
        return function(*args, **kwargs or {})


def _outputs(config: Config, field: ReceptiveField, calls: _Calls) -> Tensor:
    """Of a pass as in training, and of one as in validation."""
    model = build_model(config, 3, 3)
    with torch.no_grad():
        with SeededDropout(0, 1, field), calls:
            training = model(*field.arguments())
        model.eval()
        with calls:
            evaluation = model(*field.arguments())
    return torch.stack([training, evaluation])
