"""Compiled parsers that crash on some damaged files run in a process of their own, so that a server outlives them."""

from __future__ import annotations

import io
import threading
from collections.abc import Callable
from typing import Any

import loky

_one_at_a_time = threading.Lock()  # so that a crash is one file's alone


def parsed_apart(parse: Callable[[io.BytesIO], Any], data: bytes) -> Any:
    with _one_at_a_time:
        process = loky.get_reusable_executor(1, timeout=10, env={"PYTHONFAULTHANDLER": ""})
        return process.submit(parse, io.BytesIO(data)).result()
