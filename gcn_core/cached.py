"""`cached_property` as Python has it from 3.12 on."""

from __future__ import annotations

import functools
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any, TypeVar

T = TypeVar("T")


def cached_property(method: Callable[[Any], T]) -> functools.cached_property[T]:
    """In 3.11 all instances share one lock, so a large run's property would keep every other run's waiting."""
    descriptor = functools.cached_property(method)
    vars(descriptor)["lock"] = nullcontext()
    return descriptor
