"""The error that bad data and bad settings raise."""

from collections.abc import Collection


class InputError(ValueError):
    """Bad data or a bad setting. The message names the file, row or setting, and the fix."""


def require_one_of(name: str, value: object, allowed: Collection[str]) -> None:
    if not isinstance(value, str) or value not in allowed:
        raise InputError(f"{name} must be one of {', '.join(allowed)}, not {value!r:.40}.")
