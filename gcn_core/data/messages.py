"""The wording that notes and errors share."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice

from ..errors import InputError


def counted(number: int | float, noun: str) -> str:
    return f"{int(number):,} {noun}{'' if number == 1 else 's'}"


def quoted(value: object) -> str:
    text = str(value)
    return f'"{text}"' if len(text) <= 60 else f'"{text[:60]}…"'


def listed(values: Iterable[object], most: int = 12) -> str:
    first = list(islice(values, most + 1))
    return ", ".join(map(quoted, first[:most])) + (", …" if len(first) > most else "")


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
