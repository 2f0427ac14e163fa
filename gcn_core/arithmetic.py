"""The conditions under which the same input gives the same bits."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from threadpoolctl import ThreadpoolController

_blas = ThreadpoolController().select(user_api="blas")
_lock = threading.Lock()
_users = 0
_limit = None


@contextmanager
def repeatable() -> Iterator[None]:
    """Hold BLAS to one thread, so that sums are added in one order on any number of cores.

    The limit is the whole process's, so the last thread to leave lifts it. Overflow is silent here, because
    the trainer looks for it and reports it.
    """
    global _users, _limit
    with _lock:
        _users += 1
        _limit = _limit or _blas.limit(limits=1)
    try:
        with np.errstate(all="ignore"):
            yield
    finally:
        with _lock:
            _users -= 1
            if not _users and _limit:
                _limit.restore_original_limits()
                _limit = None
