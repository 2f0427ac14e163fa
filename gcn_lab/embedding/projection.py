"""Principal components: the instant map, and what t-SNE starts from."""

from __future__ import annotations

import numpy as np
import scipy.linalg  # noqa: F401  (loads SciPy's own BLAS, so that `repeatable` finds it before it is used)
import scipy.sparse as sp

from ..system.threads import repeatable

MAX_AXES = 50  # t-SNE reads this many components of wider data


@repeatable()
def components(values: np.ndarray | sp.csr_matrix) -> np.ndarray:
    """The rows, centred and turned onto their principal axes (from 2 to MAX_AXES), scaled to fit within ±1."""
    if isinstance(values, sp.csr_matrix):
        alike = not (values.max(axis=0) - values.min(axis=0)).count_nonzero()
        values = np.zeros((values.shape[0], 2)) if alike else narrowed(values)
    x = np.nan_to_num(np.asarray(values, np.float64), posinf=0, neginf=0)
    x = _unit_scale(np.pad(x, ((0, 0), (0, max(0, 2 - x.shape[1])))))
    x -= x[0]  # so that identical rows give exact zeros, which a rounded mean would not
    x = _unit_scale(x - x.mean(axis=0))
    if x.shape[1] > 512:
        return components(narrowed(x))
    variances, axes = np.linalg.eigh(x.T @ x)
    axes = axes[:, ::-1][:, : np.clip((variances > 1e-12 * variances[-1]).sum(), 2, MAX_AXES)]
    axes = axes * np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(axes.shape[1])])  # a sign is arbitrary
    return _unit_scale(x @ axes).astype(np.float32)


def _unit_scale(x: np.ndarray) -> np.ndarray:
    largest = np.abs(x).max()
    return x / largest if largest > 0 else x


def narrowed(values: np.ndarray | sp.csr_matrix) -> np.ndarray:
    """Wide data on its leading singular vectors, found without a dense covariance."""
    if values.shape[1] <= MAX_AXES + 1:
        return sp.csr_matrix(values).toarray()
    from sklearn.utils.extmath import randomized_svd  # a slow import that narrow layers never need

    left, singular, _ = randomized_svd(values, MAX_AXES + 1, n_iter=4, random_state=0)
    return left * singular


def aligned(positions: np.ndarray, previous: np.ndarray, *, mirror: bool = False) -> np.ndarray:
    """Centred, and turned (or mirrored, if allowed) to lie as nearly as possible on `previous`."""
    z, target = (
        np.ascontiguousarray(xy - xy.mean(axis=0), np.float32).view(np.complex64) for xy in (positions, previous)
    )
    z = max((z, z.conj()) if mirror else (z,), key=lambda candidate: abs((candidate.conj() * target).sum()))
    return (z * np.exp(1j * np.angle((z.conj() * target).sum()))).astype(np.complex64).view(np.float32)
