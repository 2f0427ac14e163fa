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
        1, timeout=idle_seconds, initializer=_follow, initargs=(os.getpid(),), env=environment
    )


def _follow(parent_id: int) -> None:
    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(parent_id)
            while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for the parent to answer
    threading.Thread(target=watch, daemon=True).start()
