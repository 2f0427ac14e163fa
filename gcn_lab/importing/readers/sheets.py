"""The formats that hold tables or single matrices. Each file gives its sheets, or one that says why it cannot."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import scipy.io

from gcn_core.errors import InputError

from ..parts import limits
from ..parts.damage import Damaged, reading
from ..parts.files import Source
from ..parts.matrices import as_csr, saved_sparse
from ..parts.options import Options
from ..tables.sheet import Grid, Sheet
from ..tables.table import Table, cells_of
from .crash_proof import parsed_apart
from .delimited import Delimited
from .frames import read_parquet
from .gml import read_gml
from .json_files import read_json
from .matlab import read_mat
from .stored import read_npy, read_npz
from .workbook import read_workbook
from .xml_files import read_xml

TEXT = (".csv", ".tsv", ".tab", ".txt", ".dat", ".edges", ".edgelist", ".nodes", ".adjlist", ".labels", ".node_labels")
_PAPERWORK = r"(readme|licen[cs]e|copying|notice|citation|changelog)([-_ .]\w+)?(\.(txt|md|rst|cff|bib|html?|pdf))?"
_ADVICE = {
    r"net|paj|clu|vec": "Pajek's format is not read. Open it in Gephi, and export it as GraphML",
    r"cys|sif|cx2?|xgmml": "this Cytoscape format is not read. Export the network as GraphML",
    r"gephi|gdf|dot|gv|dl|vna": "this format is not read. Open it in Gephi, and export it as GraphML",
    r"xls|xlsb|ods|numbers": "this kind of workbook is not read. Save it as .xlsx or CSV",
    r"pt|pth|pkl|pickle|gpickle": "a pickle could run code, so it is not read. Save its arrays with numpy.savez",
    r"zip|tar|rar|7z|bz2|xz": "this archive is not opened, nor is any inside another. Unpack it first",
}


def read_sheets(sources: list[Source], options: Options) -> list[Sheet | Grid]:
    found: list[Sheet | Grid] = []
    for source in sources:
        role = options.of("role", source.name)
        try:
            found += _read(source, options, role)
        except InputError as error:
            found.append(_unreadable(source, options, str(error)))
        tables = sum(isinstance(sheet, Grid) or not sheet.reason for sheet in found)
        limits.check_count("The data", tables, limits.MAX_TABLES, "or more tables")
    return found


def _read(source: Source, options: Options, role: str | None) -> Sequence[Sheet | Grid]:
    readers: dict[str, Callable[[Source, Options], Sequence[Sheet | Grid]]] = {
        **dict.fromkeys((".xlsx", ".xlsm"), read_workbook),
        **dict.fromkeys((".graphml", ".gexf", ".xml"), read_xml),
        **dict.fromkeys((".json", ".cyjs", ".jsonl", ".ndjson"), read_json),
        **dict.fromkeys((".parquet", ".pq"), read_parquet),
        ".gml": read_gml,
        ".mtx": _read_matrix_market,
        ".npy": _read_array,
        **dict.fromkeys((".npz", ".mat"), _read_matrices),
    }
    if not source.size and source.suffix in readers:
        return [Sheet(source.name, reason="it is empty")]
    if source.suffix in readers:
        return readers[source.suffix](source, options)
    if role in (None, "skip") and re.fullmatch(_PAPERWORK, source.path.name.lower()):
        if source.suffix != ".txt" or not Delimited(source, options).is_regular():
            return [Sheet(source.name, reason="it is documentation", harmless=True)]
    elif role in (None, "skip") and source.suffix not in TEXT:
        advice = (advice for suffixes, advice in _ADVICE.items() if re.fullmatch(suffixes, source.suffix[1:]))
        unknown = "its format is not known. If it is a table in plain text, give it a role"
        harmless = re.fullmatch(r"\.(md|rst|pdf|docx?|png|jpe?g|svg|html?|py|ipynb|r|m|sh|bib)", source.suffix)
        return [
            Sheet(source.name, reason="it is not data" if harmless else next(advice, unknown), harmless=bool(harmless))
        ]
    return [Delimited(source, options)]


def _unreadable(source: Source, options: Options, problem: str) -> Sheet:
    """With its first lines as far as they can be shown, so that an encoding can be chosen by eye."""
    sheet = Sheet(source.name, problem=problem)
    if source.suffix not in (*TEXT, ".gml", ".json", ".graphml", ".gexf"):
        return sheet
    with source.text(options.of("encoding", source.name), "replace") as text:
        lines = text.read(2**18).replace("\0", "␀").split("\n")
    head = Table(source.name, {"as text": cells_of(lines)}, np.arange(len(lines)))
    return replace(sheet, head=head, encoding=text.encoding)


def _read_matrix_market(source: Source, options: Options) -> list[Sheet]:
    with reading(source.name, "a Matrix Market file"):
        rows, columns, entries, *_ = parsed_apart(scipy.io.mminfo, next(source.pieces(), b""))
        limits.check_count(source.name, max(rows, columns), limits.MAX_NODES, "rows or columns")
        most = limits.MAX_EDGE_ROWS if rows == columns else limits.MAX_FEATURE_VALUES
        limits.check_count(source.name, entries, most, "entries")
        if entries > source.size:
            raise Damaged("it declares more entries than it holds")

    def matrix() -> object:
        with reading(source.name, "a Matrix Market file"):
            return as_csr(parsed_apart(scipy.io.mmread, source.read()), source.name)

    return [Sheet(source.name, shape=(rows, columns), matrix=matrix, rows_from=1)]


def _read_matrices(source: Source, options: Options) -> list[Sheet]:
    """A file with no labels of its own, which goes with tables."""
    arrays: dict[str, Any] = read_mat(source) if source.suffix == ".mat" else read_npz(source)
    if "format" in arrays and "shape" in arrays:  # as scipy.sparse.save_npz writes
        with reading(source.name, "a sparse matrix"):
            arrays = {"": saved_sparse(arrays, source.name)}
    return [
        Sheet(name, shape=array.shape, matrix=partial(as_csr, array, name))
        if array is not None and len(array.shape) == 2 and array.dtype.kind in "biuf"
        else Sheet(name, reason="it is not a matrix of numbers")
        for key, array in arrays.items()
        for name in [f"{source.name} ({key})" if len(arrays) > 1 else source.name]
    ]


def _read_array(source: Source, options: Options) -> list[Sheet]:
    if (array := read_npy(source)) is None:
        return [Sheet(source.name, reason="it holds Python objects, which could run code")]
    if len(array.shape) == 2 and min(array.shape) > 1 and not (2 in array.shape and array.dtype.kind in "iuU"):
        return [Sheet(source.name, shape=array.shape, matrix=partial(as_csr, array, source.name))]
    limits.check_count(source.name, array.size, 2 * limits.MAX_EDGE_ROWS, "values")
    values = np.atleast_2d(np.squeeze(array))
    columns = values.T if values.shape[1] == 2 and source.path.stem != "edge_index" else values
    names = [source.path.stem] if len(columns) == 1 else ["column 1", "column 2"]
    cells = dict(zip(names, map(cells_of, columns), strict=True))
    return [Sheet.of(Table(source.name, cells, np.arange(columns.shape[1]), has_header=len(names) == 1))]
