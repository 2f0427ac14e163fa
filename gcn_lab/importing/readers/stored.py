"""NumPy's .npy and .npz files, read without unpickling, and only once an array's shape has been accepted."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..parts import limits
from ..parts.damage import Damaged, reading
from ..parts.files import Source, zip_members


@dataclass(frozen=True)
class StoredArray:
    """`np.asarray` reads it."""

    source: Source
    shape: tuple[int, ...]
    by_column: bool
    dtype: np.dtype

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        with self.source.open() as stream:
            values = np.empty(self.size, _header(stream)[2])
            for start in range(0, self.size, step := max(1, limits.MEGABYTE // self.dtype.itemsize)):
                piece = values[start : start + step]
                piece[:] = np.frombuffer(stream.read(piece.nbytes), self.dtype, len(piece))
            stream.read(1)  # a zip checks its checksum at the end
        return np.asarray(values.reshape(self.shape, order="F" if self.by_column else "C"), dtype)

    def blocks(self) -> Iterator[np.ndarray]:
        """Some rows at a time, or some rows of the transpose if it is stored by column."""
        rows, width = (*self.shape, 1)[:2][:: -1 if self.by_column else 1]
        with self.source.open() as stream:
            _header(stream)
            for start in range(0, rows, step := max(1, limits.BATCH // max(width, 1))):
                count = min(step, rows - start)
                yield np.frombuffer(stream.read(count * width * self.dtype.itemsize), self.dtype).reshape(count, width)


def _header(stream: Any) -> tuple[tuple[int, ...], bool, np.dtype]:
    npy = np.lib.format
    return (npy.read_array_header_1_0 if npy.read_magic(stream) == (1, 0) else npy.read_array_header_2_0)(stream)


def read_npy(source: Source) -> StoredArray | None:
    """None if it holds Python objects, which are pickles."""
    with reading(source.name, "a NumPy array"), source.open() as stream:
        array = StoredArray(source, *_header(stream))
        if array.dtype.hasobject:
            return None
        if not array.dtype.itemsize or not 0 <= array.size * array.dtype.itemsize <= source.size:
            raise Damaged("it declares more values than it holds")
        return array


def read_npz(source: Source, kind: str = "an .npz file") -> dict[str, StoredArray | None]:
    with reading(source.name, kind):
        members = zip_members(source, limits.Allowance())
        return {member.name[:-4]: read_npy(member) for member in members if member.suffix == ".npy"}
