"""An error in a user's code as a lesson: their own line, the shapes on it, and what went wrong."""

from __future__ import annotations

import linecache
import re
import sys
import sysconfig
import time
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from types import FrameType
from typing import Any

import gcn_core
from gcn_core.errors import InputError

PATIENCE = 20.0  # seconds for reading a file, or for a first pass
_CORE, _LAB = Path(gcn_core.__file__).resolve().parent, Path(__file__).resolve().parents[1]
_READABLE = tuple(str(_CORE / name) for name in ("layers.py", "model.py", "convs/sage.py", "convs/gat.py"))
_LIBRARIES = (
    str(_CORE),
    str(_LAB),
    "<frozen",
    *{sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")},
)

Texts = Mapping[str, str]  # source by file, as it was when the model was read


class ModelError(InputError):
    """Its first line says what is wrong. Any others are to be shown as they stand."""


@cache
def is_readable(file: str) -> bool:
    """Whether this is a model's own code, and not that of a library beneath it."""
    generated = "_propagate_" in file or "_edge_updater_" in file  # PyG writes these to the temporary folder
    return file in _READABLE or not (generated or file.startswith(_LIBRARIES) or "site-packages" in file)


def source_line(texts: Texts, file: str, number: int) -> str:
    lines = texts[file].split("\n") if file in texts else linecache.getlines(file)
    return lines[number - 1].strip() if 0 < number <= len(lines) else ""


@contextmanager
def explained(name: str, texts: Texts) -> Iterator[None]:
    try:
        yield
    except ModelError:
        raise
    except SyntaxError as error:
        where = f"{Path(error.filename or name).name}, line {error.lineno}"
        raise ModelError(f"{where}: {error.msg}.\n{(error.text or '').strip()}") from error
    except (Exception, SystemExit) as error:
        what = " ".join(f"{type(error).__name__}: {error}".split())[:400]
        frames = list(traceback.walk_tb(error.__traceback__))
        theirs = [(frame, line) for frame, line in frames if frame.f_code.co_filename in texts]
        if not theirs:
            raise ModelError(f"{name} failed. {what}") from error
        frame, number = theirs[-1]
        code = source_line(texts, frame.f_code.co_filename, number)
        heading = f"{Path(frame.f_code.co_filename).name}, line {number}: {what}"
        raise ModelError("\n".join([heading, code, *_shapes(code, frame)])) from error


def _shapes(code: str, frame: FrameType) -> Iterator[str]:
    """Of the tensors that a line names, and of the weights of the layers that it names."""
    for path in dict.fromkeys(re.findall(r"(?<![\w.])[A-Za-z_][\w.]*", code.partition("#")[0])):
        first, *attributes = path.split(".")
        value: Any = frame.f_locals.get(first)
        while attributes and not hasattr(value, "shape"):
            value, first = getattr(value, attributes[0], None), f"{first}.{attributes.pop(0)}"
        is_layer = first != "self" and hasattr(value, "named_parameters")
        for name, tensor in list(value.named_parameters(first))[:4] if is_layer else [(first, value)]:
            if isinstance(shape := getattr(tensor, "shape", None), tuple):
                yield f"  {name} is {' × '.join(map(str, shape)) or 'one number'}"


@contextmanager
def impatient() -> Iterator[None]:
    """Ends a loop that never would, since a thread cannot be ended from outside."""
    deadline, before = time.monotonic() + PATIENCE, sys.gettrace()

    def watch(frame: FrameType, event: str, argument: object) -> Any:
        if not is_readable(frame.f_code.co_filename):
            return None
        if time.monotonic() > deadline:
            raise TimeoutError(f"this was still running after {PATIENCE:g} seconds. Is there a loop that never ends?")
        return watch

    sys.settrace(watch)
    try:
        yield
    finally:
        sys.settrace(before)
