"""Which reader a set of files or an object needs. Readers that import a heavy library load on demand."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ..errors import InputError
from .assemble import Parts
from .files import File, gather
from .graph import Graph
from .messages import listed
from .options import Options
from .readers.arrays import pyg_arrays, read_named_arrays
from .readers.linqs import read_linqs
from .readers.planetoid import read_planetoid
from .storage import graph_from_arrays, read_array, read_arrays

if TYPE_CHECKING:
    from .tables.layout import Tables

_FORMATS = {
    "Planetoid": r"ind\..+\.(x|y|tx|ty|allx|ally|graph|test\.index)",
    "LINQS": r".*\.(content|cites)",
    "npz": r".*\.npz",
    "network": r".*\.(graphml|gexf|gml)",
    "npy": r".*\.npy",
    "tables": r".*\.(csv|tsv|tab|txt|dat|edges|edgelist|nodes|xlsx|xlsm)",
}
_PAPERWORK = r"(readme|licen[cs]e|citation|changelog|thumbs\.db|desktop\.ini).*"


def read(sources: Sequence[Any], options: Options, notes: list[str]) -> Graph | Parts | Tables:
    if all(isinstance(source, File | str | os.PathLike) for source in sources):
        return _read_files(gather(sources), options, notes)
    if all(hasattr(source, "iloc") and hasattr(source, "columns") for source in sources):
        from .readers.frames import read_frame
        from .tables.layout import arrange

        return arrange([read_frame(frame, f"table {number}") for number, frame in enumerate(sources, 1)], options)
    if len(sources) == 1 and hasattr(sources[0], "is_multigraph"):
        from .readers.networks import read_network

        return read_network(sources[0], "Your graph")
    if len(sources) == 1 and hasattr(sources[0], "edge_index"):
        return read_named_arrays("PyG graph", pyg_arrays(sources[0]))
    raise InputError(
        f"A graph cannot be made from {', '.join(type(source).__name__ for source in sources)}. Give a "
        "built-in name, files, DataFrames, a NetworkX graph, a PyG Data object, or arrays as edges=, "
        "features= and labels=."
    )


def _format(file: File) -> str | None:
    return next((name for name, pattern in _FORMATS.items() if re.fullmatch(pattern, file.path.name.lower())), None)


def _read_files(files: list[File], options: Options, notes: list[str]) -> Graph | Parts | Tables:
    files = [file for file in files if not re.fullmatch(_PAPERWORK, file.path.name.lower())]
    formats = {_format(file) for file in files}
    kind = next((name for name in _FORMATS if name in formats), None)
    if kind is None:
        raise InputError(
            f"Found no graph in {listed(file.name for file in files) or 'the files given'}. The formats "
            "are node and edge tables (.csv, .tsv, .txt, .xlsx), .content with .cites, ind.*, .npz, "
            ".graphml, .gexf and .gml, loose or in one folder, .zip or .tgz."
        )
    if unread := [file.name for file in files if _format(file) != kind]:
        notes.append(f"These files were not read: {listed(unread)}.")
    files = [file for file in files if _format(file) == kind]

    if kind == "tables":
        tables = _read_tables(files, options, notes)
        if tables.edges is None and unread:
            raise InputError(f"Found no edge table, and cannot read {listed(unread)}. Save the edges as CSV.")
        return tables
    if kind == "Planetoid":
        pieces = [(re.split(r"(?i)^ind\.(.+?)\.(test\.index|[a-z]+)$", file.path.name), file) for file in files]
        by_piece = {words[2].lower(): _only([f for w, f in pieces if w[2] == words[2]]) for words, _ in pieces}
        return read_planetoid(pieces[0][0][1], by_piece)
    if kind == "LINQS":
        content, cites = ([file for file in files if file.suffix == end] for end in (".content", ".cites"))
        if not (content and cites):
            raise InputError(f"{files[0].name} needs its {'.cites' if content else '.content'} file too.")
        return read_linqs(_only(content), _only(cites), options.encoding)
    if kind == "npy":
        return read_named_arrays("The .npy files", {file.path.stem: read_array(file) for file in files})
    file = _only(files)
    if kind == "npz":
        arrays = read_arrays(file.data, file.name)
        return graph_from_arrays(arrays) if "scaling_by_row" in arrays else read_named_arrays(file.path.stem, arrays)
    from .readers.networks import read_network_file

    return read_network_file(file, options.encoding)


def _only(files: list[File]) -> File:
    if len(files) > 1:
        raise InputError(f"There is more than one graph here: {listed(file.name for file in files)}. Give one.")
    return files[0]


def _read_tables(files: list[File], options: Options, notes: list[str]) -> Tables:
    from .readers.delimited import read_delimited
    from .tables.layout import arrange

    tables = []
    for file in files:
        if file.suffix in (".xlsx", ".xlsm"):
            from .readers.workbook import read_workbook

            tables += read_workbook(file)
        else:
            tables.append(table := read_delimited(file, options.encoding))
            if not table.columns and "node" in file.path.stem.lower():
                raise InputError(f"{file.name} is empty.")
            if len(table.columns) == 1:
                raise InputError(f"{file.name} has only one column. Separate cells by commas, semicolons or tabs.")
    if empty := [table.name for table in tables if len(table.columns) < 2]:
        notes.append(f"Found no table in {listed(empty)}.")
    if len(empty) == len(tables):
        raise InputError(f"Found no table in {listed(file.name for file in files)}. Give a node and an edge table.")
    return arrange([table for table in tables if len(table.columns) > 1], options)
