"""Worker processes for short trials, which spend too long in Python for threads to share out well."""

from __future__ import annotations

import threading
from collections import deque
from concurrent.futures import Future
from dataclasses import replace
from functools import partial

import loky

from gcn_core.data.columns import NodeColumns
from gcn_core.data.graph import Graph

from ..system.memory import free_memory
from ..system.processes import worker
from .setup import Setup
from .trial import Measures, Trial

WORKER_BYTES = 400 * 2**20

_lock = threading.Lock()
_started: list[loky.ProcessPoolExecutor] = []
_idle: deque[loky.ProcessPoolExecutor] = deque()


def start(most: int) -> None:
    """Start so many processes, if there is the memory. Each joins in once it has warmed up; nothing waits for it."""
    with _lock:
        affordable = free_memory() // (4 * WORKER_BYTES) if len(_started) < most else 0
        while len(_started) < min(most, affordable):
            process = worker()
            _started.append(process)
            warm_up = process.submit(Trial(Setup().changed({"graph": "toy", "epochs": 1})).measure)
            warm_up.add_done_callback(partial(_join_in, process))


def _join_in(process: loky.ProcessPoolExecutor, warm_up: Future[Measures]) -> None:
    if not warm_up.exception():
        _idle.append(process)


def stop() -> None:
    with _lock:
        while _started:
            _started.pop().shutdown(kill_workers=True)
        _idle.clear()


def measure_elsewhere(trial: Trial) -> Measures | None:
    """The trial's measures from an idle process, or None if there is none."""
    try:
        process = _idle.pop()
    except IndexError:
        return None
    try:
        if isinstance(graph := trial.setup.source, Graph):  # its nodes' text can be most of its size
            trial = replace(trial, setup=replace(trial.setup, source=replace(graph, columns=NodeColumns())))
        return process.submit(trial.measure).result()
    except loky.BrokenProcessPool:
        with _lock:
            _started[:] = [other for other in _started if other is not process]
        return None
    finally:
        if process in _started:
            _idle.append(process)
