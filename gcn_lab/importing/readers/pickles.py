"""Arrays, sparse matrices and dictionaries out of pickles, without running anything that they name.

Each allowed name stands for an inert record of its arguments. The real objects are then built from those
records by checked code, so not even NumPy's own unpickling sees the file.
"""

from __future__ import annotations

import io
import pickle
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from gcn_core.errors import InputError
from gcn_core.wording import quoted

from ..parts.damage import Damaged, reading
from ..parts.files import Source
from ..parts.matrices import checked_csr

_ALLOWED = {
    "numpy": {"ndarray", "dtype", "matrix", "_reconstruct", "_frombuffer", "scalar"},
    "scipy": {"csr_matrix", "csr_array"},
    "collections": {"defaultdict"},
    "builtins": {"list", "object", "bytes"},
    "__builtin__": {"list", "object", "bytes"},
    "copyreg": {"_reconstructor"},
    "copy_reg": {"_reconstructor"},
    "_codecs": {"encode"},
}


class _Record(dict[Any, Any]):
    kind: ClassVar[str]
    args: tuple[Any, ...] = ()
    state: Any = None

    def __init__(self, *args: Any) -> None:
        self.args = args

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def __hash__(self) -> int:  # type: ignore[override]
        return id(self)  # NumPy integers serve as dictionary keys


def _as_list(load_tuple: Callable[[Any], None]) -> Callable[[Any], None]:
    def load(unpickler: Any) -> None:
        load_tuple(unpickler)
        unpickler.stack[-1] = list(unpickler.stack[-1])

    return load


def _steps() -> dict[int, Callable[[Any], None]]:
    steps: dict[int, Callable[[Any], None]] = dict(pickle._Unpickler.dispatch)
    # Hashing deeply nested tuples crashes Python. Lists cannot be hashed at all.
    for code in pickle.TUPLE + pickle.TUPLE1 + pickle.TUPLE2 + pickle.TUPLE3:
        steps[code] = _as_list(steps[code])
    for code in pickle.FROZENSET + pickle.EXT1 + pickle.EXT2 + pickle.EXT4:
        del steps[code]
    steps[pickle.BYTEARRAY8[0]] = steps[pickle.BINBYTES8[0]]  # reads what is there, not what is declared
    return steps


class _Unpickler(pickle._Unpickler):  # the C version allocates whatever a file declares
    dispatch = _steps()

    def find_class(self, module: str, name: str) -> type[_Record]:
        if name not in _ALLOWED.get(module.partition(".")[0], ()):
            raise Damaged(f"it asks for {quoted(f'{module}.{name}')}, which is not allowed")
        return type(name, (_Record,), {"kind": name})


def read_pickle(file: Source) -> Any:
    with reading(file.name, "a Planetoid pickle"):
        return build(_Unpickler(io.BytesIO(file.read()), encoding="latin1").load(), file.name)


def build(record: Any, name: str) -> Any:
    """The object that a record describes. The contents of a dictionary stay as they are."""
    if not isinstance(record, _Record) or record.kind == "defaultdict":
        return record
    if record.kind == "_reconstruct":
        *_, shape, dtype, fortran, data = record.state
        return _array(data, dtype).reshape(shape, order="F" if fortran else "C")
    if record.kind == "_frombuffer":
        data, dtype, shape, order = record.args
        return _array(data, dtype).reshape(shape, order=order)
    if record.kind == "scalar":
        return _array(record.args[1], record.args[0]).item()
    if (record.args[0] if record.kind == "_reconstructor" else record).kind.startswith("csr_"):
        data, indices, indptr = (build(record.state[part], name) for part in ("data", "indices", "indptr"))
        rows, columns = (build_int(size, name) for size in record.state.get("_shape") or record.state["shape"])
        return checked_csr(data, indices, indptr, (rows, columns), name)
    raise InputError(f"{name} holds neither an array, a sparse matrix nor a dictionary.")


def build_int(record: Any, name: str) -> int:
    """A whole number, whether it was pickled as Python's or as NumPy's."""
    number = build(record, name)
    if not isinstance(number, int):
        raise InputError(f"{name} holds something else where a whole number belongs.")
    return number


def _array(data: Any, dtype: _Record) -> np.ndarray:
    code, byte_order = dtype.args[0], dtype.state[1]
    if code not in ("b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"):
        raise Damaged("it holds an array of something other than numbers")
    if isinstance(data, _Record):  # bytes, as Python 3 writes them for Python 2
        data = data.args[0] if data.args else b""
    return np.frombuffer(data.encode("latin1") if isinstance(data, str) else data, byte_order + code)
