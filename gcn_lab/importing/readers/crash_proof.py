"""Compiled parsers that crash on some damaged files run in a process of their own, so that a server outlives them."""

from __future__ import annotations

import io
import threading
from collections.abc import Callable
from functools import cache
from typing import Any

import loky

from ...system.processes import worker

_one_at_a_time = threading.Lock()  # so that a crash is one file's alone
_process = cache(lambda: worker(idle_seconds=10))


def parsed_apart(parse: Callable[[io.BytesIO], Any], data: bytes) -> Any:
    with _one_at_a_time:
        try:
            return _process().submit(parse, io.BytesIO(data)).result()
        except loky.BrokenProcessPool:
            _process.cache_clear()
            raise
