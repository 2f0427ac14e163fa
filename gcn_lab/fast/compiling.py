"""Numba, with its machine code kept between starts wherever that is possible."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numba


def compiler(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """A decorator. Every compiled function releases the GIL, so plain threads run them side by side."""

    def decorate(function: Callable[..., Any]) -> Any:
        try:
            return numba.njit(function, nogil=True, cache=True, **options)
        except RuntimeError:  # neither the installation nor the home folder can be written to
            return numba.njit(function, nogil=True, **options)

    return decorate
