"""Writing a file so that a failure leaves any earlier one whole."""

from __future__ import annotations

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gcn_core.errors import InputError


def write_file(path: str | os.PathLike[str], data: bytes) -> None:
    """Write beside the target, and then rename."""
    with _failure_named(path):
        if _is_stream(path):
            Path(path).write_bytes(data)
            return
        target = Path(path).resolve()  # so that a symbolic link stays one
        with _beside(target) as partial:
            with partial.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                shutil.copymode(target, partial)
            partial.replace(target)


def check_writable(path: str | os.PathLike[str]) -> None:
    """Call it before long work whose result is to go there."""
    if Path(path).is_dir():
        raise InputError(f"{path} is a folder. Name a file in it.")
    if not _is_stream(path):
        with _failure_named(path), _beside(Path(path).resolve()):
            pass


def _is_stream(path: str | os.PathLike[str]) -> bool:
    """Such as /dev/stdout, which no rename may replace."""
    return os.fspath(path).startswith(("/dev/std", "/dev/fd/")) or Path(path).is_char_device() or Path(path).is_fifo()


@contextmanager
def _beside(target: Path) -> Iterator[Path]:
    """An empty file in the target's folder, until the block ends."""
    partial = target.parent / f".{secrets.token_hex(8)}.partial"
    partial.touch(exist_ok=False)
    try:
        yield partial
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def _failure_named(path: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path} could not be written: {error.strerror}.") from error
