"""The conditions under which the same input gives the same bits."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from threadpoolctl import OpenBLASController, ThreadpoolController

_libraries = ThreadpoolController().select(user_api="blas").lib_controllers
_lock = threading.Lock()
_users = 0
_usual_threads: list[int] = []


@contextmanager
def repeatable() -> Iterator[None]:
    """Hold BLAS to one thread, so that sums are added in one order on any number of cores.

    The limit is the whole process's, so the last thread to leave lifts it. Overflow is silent here, because
    the trainer looks for it and reports it.
    """
    global _users
    with _lock:
        _users += 1
        if _users == 1:
            _usual_threads[:] = [library.num_threads for library in _libraries]
            _set_threads([1] * len(_libraries))
    try:
        with np.errstate(all="ignore"):
            yield
    finally:
        with _lock:
            _users -= 1
            if _users == 0:
                _set_threads(_usual_threads)


def _set_threads(counts: list[int]) -> None:
    # threadpoolctl silently ignores every thread but the one that last set a limit, unless that is cleared.
    OpenBLASController.clear_controlling_thread(force=True)
    for library, count in zip(_libraries, counts, strict=True):
        library.set_num_threads(count)
    OpenBLASController.clear_controlling_thread()
