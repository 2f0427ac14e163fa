"""Saying that a file cannot be read, in words that its owner can use."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from gcn_core.errors import InputError


class Damaged(ValueError):
    """Why a file cannot be read, in our own words. `reading` puts the file's name before them."""


@contextmanager
def reading(name: str, kind: str) -> Iterator[None]:
    """Parsers raise almost any exception on damaged bytes, in words that mean nothing to the file's owner."""
    try:
        yield
    except InputError:
        raise
    except MemoryError as error:
        raise InputError(f"There is not enough memory to read {name}. Use a part of it.") from error
    except Exception as error:
        if isinstance(error, Damaged):
            reason = str(error)
        elif isinstance(error, OSError) and error.strerror:
            reason = error.strerror.lower()
        elif line := getattr(error, "lineno", None):
            reason = f"it is damaged or cut short at line {line:,}"
        else:
            reason = "it is damaged, cut short, or in another format than its name says"
        raise InputError(f"{name} could not be read as {kind}: {reason}.") from error
