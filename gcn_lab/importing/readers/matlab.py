"""MATLAB's .mat files, as named arrays."""

from __future__ import annotations

import struct
import zlib
from typing import Any

import numpy as np
import scipy.io
import scipy.sparse as sp

from gcn_core.errors import InputError

from ..parts import limits
from ..parts.damage import reading
from ..parts.files import Source
from .arrays import ALIASES
from .crash_proof import parsed_apart

_COMPRESSED = 15
_ROW_NUMBERS = {key for part in ("edges", "train", "val", "test") for key in ALIASES[part]}


def read_mat(source: Source) -> dict[str, Any]:
    data = source.read()
    if data.startswith(b"MATLAB 7.3"):
        raise InputError(f"{source.name} is in MATLAB's version 7.3 format, which is not read. Save it with -v7.")
    with reading(source.name, "a MATLAB file"):
        _check_unpacked_size(source.name, data)
        found = parsed_apart(scipy.io.loadmat, data)
        return {key: _from_matlab(key, value) for key, value in found.items() if not key.startswith("__")}


def _check_unpacked_size(name: str, data: bytes) -> None:
    """After a header of 128 bytes, each variable is a type, a length, and perhaps a zlib stream."""
    allowance, start, order = limits.Allowance(), 128, "<" if data[126:128] == b"IM" else ">"
    while start + 8 <= len(data):
        kind, length = struct.unpack_from(f"{order}II", data, start)
        unpacker, end = zlib.decompressobj(), min(start + 8 + length, len(data))
        for piece in range(start + 8, end, 2**14) if kind == _COMPRESSED else ():
            allowance.grow(name, len(unpacker.decompress(data[piece : min(piece + 2**14, end)])))
        start = end


def _from_matlab(key: str, value: Any) -> Any:
    """Vectors are 1 × n, texts are wrapped in cells, and rows count from 1."""
    if sp.issparse(value):
        return value
    if value.dtype.kind == "O":
        return np.array(["".join(map(str, np.ravel(cell))) for cell in value.ravel()])
    if value.ndim == 2 and 1 in value.shape and key.lower() not in ALIASES["edges"]:
        value = value.ravel()
    counts_from_one = key.lower() in _ROW_NUMBERS and value.dtype.kind in "iuf" and value.min(initial=1) >= 1
    return value - 1 if counts_from_one else value
