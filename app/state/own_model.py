"""The model file that whoever started the program named. Nothing that a visitor sends can name another."""

from __future__ import annotations

import os
import threading
from contextlib import suppress
from dataclasses import dataclass, replace

from gcn_core import ModelError, load_model
from gcn_lab.models import OwnModel, split_place

from ..hosting import MODEL_VARIABLE


@dataclass(frozen=True)
class Reading:
    file: str  # its name, without its folder
    saved: object = None  # when each Python file in that folder was
    versions: tuple[OwnModel, ...] = ()
    latest: OwnModel | None = None  # that could be read
    error: str = ""  # in the file as it is now


_readings: dict[str, Reading] = {}
_lock = threading.Lock()


def reading() -> Reading | None:
    """It is read again if it, or a file beside it, has been saved since. Only one visitor waits for that."""
    if not (place := os.environ.get(MODEL_VARIABLE)):
        return None
    path, saved = split_place(place)[0], {}
    for file in {path, *path.parent.glob("*.py")}:
        with suppress(OSError):  # an editor may take it away for a moment
            saved[file] = file.stat().st_mtime_ns
    if _lock.acquire(blocking=place not in _readings):
        try:
            if (last := _readings.get(place, Reading(path.name))).saved != saved:
                _readings[place] = _read(place, replace(last, saved=saved))
        finally:
            _lock.release()
    return _readings[place]


def _read(place: str, last: Reading) -> Reading:
    try:
        model = replace(load_model(place), version=len(last.versions) + 1)
    except ModelError as error:
        return replace(last, error=str(error))
    known = next((version for version in last.versions if version == model), None)
    return replace(last, versions=last.versions if known else (*last.versions, model), latest=known or model, error="")


def latest() -> OwnModel:
    if (found := reading()) is None:
        raise ModelError("conv can be own only where the app was started with --model FILE.")
    if found.latest is None:
        raise ModelError(found.error)
    return found.latest


def version(digest: str) -> OwnModel | None:
    """Among those that the file has held since the app was started."""
    found = reading()
    return next((model for model in found.versions if model.digest == digest), None) if found else None
