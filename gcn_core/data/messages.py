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
    """Parsers raise almost any exception on damaged bytes. Callers get an InputError that names the file."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        reason = str(error).strip().rstrip(".") or type(error).__name__
        raise InputError(f"{name} could not be read as {kind}: {reason:.200}.") from error
