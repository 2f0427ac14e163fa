"""Dropout whose coin for each value is a hash of (seed, epoch, layer, node, column).

With no generator state, any epoch can be replayed, threads cannot disturb each other, and a node has the
same mask in a receptive field as in the whole graph, so the inspector can show the mask that was really used.
"""

from __future__ import annotations

import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numba
import numpy as np
import torch
import torch.nn.functional as F
from numba import uint32
from torch.overrides import TorchFunctionMode

from gcn_core.convs.edges import edge_softmax

from .compiling import compiler
from .edge_functions import pattern_of
from .receptive_fields import ReceptiveField
from .sparse import PRODUCTS, Constant, Dense, Pattern, Sparse

_DRAWS = """rand randn randint randperm rand_like randn_like randint_like bernoulli multinomial normal poisson dropout
dropout1d dropout2d alpha_dropout rrelu gumbel_softmax uniform_ normal_ bernoulli_ random_ exponential_ kaiming_uniform_
"""
RANDOM = frozenset(_DRAWS.split())

_generator_lock = threading.RLock()  # torch has one default generator for all threads


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    with _generator_lock:
        state = torch.get_rng_state()
        try:
            torch.default_generator.manual_seed(seed)
            yield
        finally:
            torch.set_rng_state(state)


class SeededRandom(TorchFunctionMode):
    """Within a `with`, and in this thread only, each of torch's random calls has a seed of its own."""

    def __init__(self, seed: int, epoch: int) -> None:
        self.seed, self.epoch, self._draws = seed, epoch, 0

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if getattr(function, "__name__", "") not in RANDOM:
            return function(*args, **kwargs or {})
        self._draws += 1
        with seeded(int(np.random.SeedSequence([self.seed, self.epoch, self._draws]).generate_state(1)[0])):
            return function(*args, **kwargs or {})


class SeededDropout(SeededRandom):
    """And `F.dropout` is that of one epoch of a run."""

    def __init__(self, seed: int, epoch: int, field: ReceptiveField) -> None:
        super().__init__(seed, epoch)
        self.field = field
        self.site: int | None = None  # of the latest dropout: 0 for that of x, and then 1, 2, …
        self._hidden_sites = 0
        self._attention: tuple[object, Pattern] | None = None  # the latest, and its edges

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if function is F.dropout:
            return (
                self._drop(args[0], kwargs["p"], kwargs["inplace"]) if kwargs["training"] and kwargs["p"] else args[0]
            )
        if function in PRODUCTS and isinstance(args[0], Constant):
            return args[0].mm(args[1])
        output = super().__torch_function__(function, types, args, kwargs)
        if function is edge_softmax:
            self._attention = output, pattern_of(args[0])
        return output

    def edge_keys(self, edges: Pattern) -> np.ndarray:
        """What stands for the node in an edge's coin: a number made from both of its ends."""
        nodes = self.field.nodes
        return np.repeat(nodes[: edges.shape[0]], np.diff(edges.starts)) * 2_000_003 + nodes[edges.columns]

    def _drop(self, h: Any, rate: float, in_place: bool) -> Any:
        is_input = h is self.field.x
        self._hidden_sites += not is_input
        site, nodes = 0 if is_input else self._hidden_sites, self.field.nodes
        self.site = site
        if isinstance(h, Sparse):  # only the stored entries need a coin
            entries = h.pattern.starts, h.pattern.columns, h.values
            return Sparse(h.pattern, _drop_entries(self.seed, self.epoch, site, nodes, *entries, rate))
        if isinstance(h, Dense):
            return Dense(h.values * self.mask(site, rate, nodes, h.values.shape[1]))
        rows = nodes[: len(h)] if len(h) <= len(nodes) else np.arange(len(h))
        if self._attention and h is self._attention[0]:
            rows = self.edge_keys(self._attention[1])
        mask = torch.from_numpy(self.mask(site, rate, rows, math.prod(h.shape[1:])).reshape(h.shape))
        return h.mul_(mask) if in_place and not is_input else h * mask  # x is shared with other epochs and runs

    def mask(self, site: int, rate: float, nodes: np.ndarray, columns: int) -> np.ndarray:
        """nodes × columns: 0 where a value is dropped, and 1 / (1 − rate) where it is kept."""
        return _mask(self.seed, self.epoch, site, nodes, columns, float(rate))


@numba.njit(inline="always")
def _mix(key: np.uint32, value: int) -> np.uint32:
    """Fold a value into a 32-bit key so that every bit of either changes about half the bits of the result."""
    x = uint32(key + uint32(value) * uint32(0x9E3779B9))
    x = uint32(uint32(x ^ (x >> uint32(16))) * uint32(0x85EBCA6B))
    x = uint32(uint32(x ^ (x >> uint32(13))) * uint32(0xC2B2AE35))
    return uint32(x ^ (x >> uint32(16)))


@numba.njit(inline="always")
def _layer_key(seed: int, epoch: int, depth: int) -> np.uint32:
    return _mix(_mix(_mix(uint32(1), seed), epoch), depth)


@numba.njit(inline="always")
def _factor(node_key: np.uint32, column: int, rate: float) -> np.float32:
    return np.float32(1 / (1 - rate)) if _mix(node_key, column) >= uint32(int(rate * 2.0**32)) else np.float32(0)


@compiler(error_model="numpy")
def _mask(seed: int, epoch: int, depth: int, nodes: np.ndarray, columns: int, rate: float) -> np.ndarray:
    mask = np.empty((len(nodes), columns), np.float32)
    for row in range(len(nodes)):
        node_key = _mix(_layer_key(seed, epoch, depth), nodes[row])
        for column in range(columns):
            mask[row, column] = _factor(node_key, column, rate)
    return mask


@compiler(error_model="numpy")
def _drop_entries(
    seed: int,
    epoch: int,
    depth: int,
    nodes: np.ndarray,
    starts: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    rate: float,
) -> np.ndarray:
    keys = np.empty(len(values), np.uint32)
    for row in range(len(starts) - 1):
        keys[starts[row] : starts[row + 1]] = _mix(_layer_key(seed, epoch, depth), nodes[row])
    kept = np.empty_like(values)
    for entry in range(len(values)):
        kept[entry] = values[entry] * _factor(keys[entry], columns[entry], rate)
    return kept
