"""Who works on which core, and the conditions under which the same input gives the same bits."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import loky
import numpy as np
from threadpoolctl import OpenBLASController, ThreadpoolController

CORES = min(loky.cpu_count(), 8)

_HELPERS = max(CORES - 1, 1)
_helpers = ThreadPoolExecutor(_HELPERS, "helper")
_free_helpers = threading.Semaphore(_HELPERS)
_lock = threading.Lock()
_users = 0
_usual: dict[Any, int] = {}  # each library's threads, from before the first user came
_this_thread = threading.local()


def side_by_side(tasks: Sequence[Callable[[], object]]) -> None:
    """The caller does the first task, and then any that no helper has been free to take."""
    pause = getattr(_this_thread, "pause", None)
    with_helpers = pause is None or pause()
    first, *others = tasks
    offers = [_offer(task) if with_helpers else None for task in others]
    try:
        first()
    finally:
        taken = [_unless_withdrawn(offer) for offer in offers]
    for task, offer in zip(others, taken, strict=True):
        if offer:
            offer.result()
        else:
            task()


def _offer(task: Callable[[], object]) -> Future[None] | None:
    """Only to a helper that is free. In a busy one's queue even a cancelled task would stay, with all its arrays."""

    def work() -> None:
        try:
            task()
        finally:
            _free_helpers.release()

    if not _free_helpers.acquire(blocking=False):
        return None
    try:
        return _helpers.submit(work)
    except RuntimeError:  # once the main script has ended, there are no helpers
        return None


def _unless_withdrawn(offer: Future[None] | None) -> Future[None] | None:
    """Take an offer back if its helper has not begun."""
    if offer and offer.cancel():
        _free_helpers.release()
        return None
    return offer


@contextmanager
def paced(pause: Callable[[], bool]) -> Iterator[None]:
    """This thread calls `pause` before each large product. It may wait, and says whether helpers may be used."""
    _this_thread.pause = pause
    try:
        yield
    finally:
        _this_thread.pause = None


@contextmanager
def repeatable() -> Iterator[None]:
    """Hold torch and BLAS to one thread, so that sums are added in one order on any number of cores.

    Overflow is silent here, because the trainer looks for it and reports it.
    """
    outermost = not getattr(_this_thread, "inside", False)
    if outermost:
        _count_user(1)
    try:
        with np.errstate(all="ignore"):
            yield
    finally:
        if outermost:
            _count_user(-1)


def _count_user(change: int) -> None:
    """torch's limit is each thread's own. That of BLAS is the whole process's, so the last thread to leave lifts it."""
    global _users
    with _lock:
        _users += change
        _this_thread.inside = change > 0
        if torch := sys.modules.get("torch"):
            usual = _usual.setdefault(torch, torch.get_num_threads())
            torch.set_num_threads(1 if change > 0 else usual)
        libraries = _blas_libraries("scipy.linalg" in sys.modules)
        if _users:
            new = [library for library in libraries if library.filepath not in _usual]
            _usual.update({library.filepath: library.num_threads for library in new})
            _set_threads(dict.fromkeys(new, 1))
        else:
            _set_threads({library: _usual[library.filepath] for library in libraries if library.filepath in _usual})
            _usual.clear()


@lru_cache(1)
def _blas_libraries(with_scipys: bool) -> list[Any]:
    """SciPy brings a BLAS of its own, which may be loaded later than NumPy's."""
    return ThreadpoolController().select(user_api="blas").lib_controllers


def _set_threads(counts: dict[Any, int]) -> None:
    # threadpoolctl silently ignores every thread but the one that last set a limit, unless that is cleared.
    OpenBLASController.clear_controlling_thread(force=True)
    for library, count in counts.items():
        library.set_num_threads(count)
    OpenBLASController.clear_controlling_thread()
