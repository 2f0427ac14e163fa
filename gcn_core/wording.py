"""The wording that notes and errors share."""

from collections.abc import Iterable
from itertools import islice


def counted(number: int | float, noun: str) -> str:
    return f"{int(number):,} {noun}{'' if number == 1 else 's'}"


def quoted(value: object) -> str:
    text = str(value)
    return f'"{text}"' if len(text) <= 60 else f'"{text[:60]}…"'


def listed(values: Iterable[object], most: int = 12) -> str:
    first = list(islice(values, most + 1))
    return ", ".join(map(quoted, first[:most])) + (", …" if len(first) > most else "")
