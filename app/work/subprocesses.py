"""Work that would hold the GIL for seconds, such as parsing an upload. In a process of its own it slows nobody."""

from __future__ import annotations

import multiprocessing
import os
import threading
from collections.abc import Callable
from concurrent.futures import wait
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import Connection
from time import monotonic
from typing import Any, TypeVar

import loky
import psutil

from gcn_core import InputError
from gcn_lab.system import worker

AT_ONCE = 4
IDLE_SECONDS = 300
QUICK_SECONDS = 1.5  # work that takes longer gets only the processor that others leave
WORN_BYTES = 350 * 2**20  # a process that has grown past this is not used again
T = TypeVar("T")
Watch = Callable[[float, str, int], object]  # told the fraction done, the stage, and the bytes that the work holds

_places = threading.Semaphore(AT_ONCE)
_lock = threading.Lock()
_idle: list[loky.ProcessPoolExecutor] = []
_busy: set[loky.ProcessPoolExecutor] = set()


def prepare() -> None:
    """Have a process ready, since starting one takes a second."""
    with _lock:
        if not _idle and not _busy:
            _idle.append(worker(IDLE_SECONDS))
            _idle[0].submit(_get_ready)


def stop() -> None:
    with _lock:
        for process in (*_idle, *_busy):
            process.shutdown(kill_workers=True)
        _idle.clear()


def apart(function: Callable[..., T], *arguments: Any, watch: Watch, reports: bool = False, **keywords: Any) -> T:
    """`watch` is called ten times a second, and ends the work by raising. With `reports`, it gets a `progress`."""
    while not _places.acquire(timeout=0.1):
        watch(0.0, "Waiting for a turn on the server", 0)
    with _lock:
        process = _idle.pop() if _idle else worker(IDLE_SECONDS)
        _busy.add(process)
    reusable, (listening, speaking) = False, multiprocessing.Pipe(duplex=False)
    try:
        child = psutil.Process(_awaited(process.submit(_get_ready), lambda: watch(0.0, "Starting", 0)))
        at_rest, news = child.memory_info().rss, [(0.0, "Working")]
        patience = monotonic() + QUICK_SECONDS

        def look() -> None:
            if monotonic() > patience:
                with suppress(psutil.AccessDenied):
                    child.nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 19))
            while listening.poll():
                news[0] = listening.recv()
            watch(*news[0], max(child.memory_info().rss - at_rest, 0))

        future = process.submit(_work, function, arguments, keywords, speaking if reports else None)
        result: T = _awaited(future, look)
        reusable = monotonic() < patience and child.memory_info().rss < WORN_BYTES
        return result
    except (loky.BrokenProcessPool, psutil.NoSuchProcess):
        raise InputError("The process that was doing this ended early, most likely for want of memory.") from None
    finally:
        with _lock:
            _busy.discard(process)
            if reusable := reusable and not _idle:
                _idle.append(process)
        if not reusable:
            process.shutdown(kill_workers=True)
        listening.close()
        speaking.close()
        _places.release()


def _awaited(future: Any, look: Callable[[], object]) -> Any:
    while not wait([future], 0.1).done:
        look()
    return future.result()


def _get_ready() -> int:
    import_module("gcn_lab.importing.tables.draft")
    return os.getpid()


def _work(function: Callable[..., T], arguments: Any, keywords: Any, speaking: Connection | None) -> T:
    if speaking is None:
        return function(*arguments, **keywords)
    with speaking:
        return function(*arguments, **keywords, progress=lambda *news: speaking.send(news))
