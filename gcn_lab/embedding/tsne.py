"""t-SNE (van der Maaten & Hinton 2008) in three stages: affinities, a start, and descent."""

from __future__ import annotations

import numbers
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from gcn_core.errors import InputError

from .affinities import affinities
from .descent import Descent
from .projection import components


class Phase(NamedTuple):
    exaggerations: np.ndarray  # one for each step
    momentum: float


GATHER = Phase(np.full(60, 12.0), 0.8)  # strong attraction lets points cross the map to join their cluster
RELEASE = Phase(np.concatenate([np.geomspace(4, 1, 30), np.ones(270)]), 0.9)


def tsne(values: np.ndarray | sp.spmatrix, *, perplexity: float = 30, seed: int = 0) -> np.ndarray:
    """A map of the rows of `values`, (n, 2). Rows wider than 50 are first reduced to 50 principal components."""
    values = sp.csr_matrix(values) if sp.issparse(values) else np.asarray(values)
    if values.ndim != 2 or values.dtype.kind not in "biuf":
        raise InputError(f"tsne needs a table of numbers with a row per point, not {values.dtype} {values.shape}.")
    if not isinstance(perplexity, numbers.Real) or not 1 <= float(perplexity) <= 1000:
        raise InputError(f"perplexity must be a number from 1 to 1000, not {perplexity!r}.")
    if not isinstance(seed, numbers.Integral) or seed < 0:
        raise InputError(f"seed must be a whole number, 0 or more, not {seed!r}.")
    if not np.isfinite(values.data if sp.issparse(values) else values).all():
        raise InputError("tsne needs finite numbers, and these hold NaN or infinity.")
    if values.shape[0] < 2 or not (points := components(values)).any():
        return np.zeros((values.shape[0], 2), np.float32)
    p, descent = neighbour_affinities(points, perplexity, seed), Descent(cold_start(points, seed))
    for phase in (GATHER, RELEASE):
        descent.run(p, *phase)
    return descent.positions


def neighbour_affinities(points: np.ndarray, perplexity: float, seed: int) -> sp.csr_matrix:
    # Without a trace of noise, identical rows would pick neighbours by row order and split into false clusters.
    noise = np.random.default_rng(seed).standard_normal(points.shape, np.float32)
    return affinities(points + noise * (1e-5 * np.abs(points).max(axis=1, keepdims=True) + 1e-10), perplexity)


def cold_start(points: np.ndarray, seed: int) -> np.ndarray:
    """The first two principal components, shrunk to a speck."""
    noise = np.random.default_rng(seed).standard_normal((len(points), 2))
    return 1e-4 * (points[:, :2] / points[:, 0].std() + 0.01 * noise)
