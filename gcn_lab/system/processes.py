"""Worker processes, for work that could crash or that would hold the GIL."""

from __future__ import annotations

import os
import signal
import threading
import time
from contextlib import suppress

import loky
import psutil


def worker(idle_seconds: float | None = None) -> loky.ProcessPoolExecutor:
    """One process, which starts with its first task. It ends with this one, however this one ends."""
    environment = {"OPENBLAS_NUM_THREADS": "1", "PYTHONFAULTHANDLER": ""}
    return loky.ProcessPoolExecutor(
        1, timeout=idle_seconds, initializer=_begin, initargs=(os.getpid(),), env=environment
    )


def _begin(parent_id: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for the parent to answer
    end_with(parent_id)


def end_with(parent_id: int) -> None:
    """End this process when that one has ended."""

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(parent_id)
            while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
