"""Which reader each file or object needs. Readers that import a heavy library load on demand."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from gcn_core.data.graph import Graph
from gcn_core.errors import InputError
from gcn_core.wording import listed

from ..parts.assemble import Draft
from ..parts.files import File, Source, gather
from ..parts.options import FileSurvey, Options, Survey
from ..parts.stored_graph import graph_from_arrays
from .arrays import ALIASES, pyg_arrays, read_named_arrays
from .linqs import read_linqs
from .planetoid import read_planetoid
from .stored import read_npy, read_npz

if TYPE_CHECKING:
    from ..tables.sheet import Grid, Sheet

_PLANETOID = r"(?i)ind\.(.+?)\.(x|y|tx|ty|allx|ally|graph|test\.index)"
# Formats that hold a whole graph and no columns. Where several are given, the first here is read.
_WHOLE = {
    "Planetoid": _PLANETOID,
    "LINQS": r".*\.(content|cites)",
    "npz": r".*\.npz",
    "mat": r".*\.mat",
    "npy": r".*\.npy",
}


def read(given: Sequence[Any], options: Options, account: Survey) -> Graph | Draft | Sequence[Sheet | Grid]:
    if all(isinstance(item, File | str | os.PathLike) for item in given):
        return _read_files(gather(given), options, account)
    if all(hasattr(item, "iloc") and hasattr(item, "columns") for item in given):
        from .frames import read_frame

        return [read_frame(frame, f"table {number}") for number, frame in enumerate(given, 1)]
    if len(given) == 1 and hasattr(given[0], "is_multigraph"):
        from .records import read_networkx

        return read_networkx(given[0])
    if len(given) == 1 and hasattr(given[0], "edge_index"):
        return read_named_arrays("PyG graph", pyg_arrays(given[0]))
    raise InputError(
        f"A graph cannot be made from {', '.join(type(item).__name__ for item in given)}. Give a "
        "built-in name, files, DataFrames, a NetworkX graph, a PyG Data object, or arrays as edges=, "
        "features= and labels=."
    )


def _read_files(sources: list[Source], options: Options, account: Survey) -> Graph | Draft | Sequence[Sheet | Grid]:
    wanted = [source for source in sources if options.of("role", source.name) != "skip"]
    by_format = {
        kind: [source for source in wanted if re.fullmatch(pattern, source.path.name.lower())]
        for kind, pattern in _WHOLE.items()
    }
    stems = {source.path.stem.lower() for source in by_format["npy"]}
    if len(stems) < len(wanted) and not (
        stems & {*ALIASES["labels"]} and stems & {*ALIASES["edges"], *ALIASES["adjacency"]}
    ):
        by_format["npy"] = []  # single arrays, to go with tables
    if any(source.suffix in (".csv", ".tsv", ".txt", ".xlsx", ".parquet") for source in wanted):
        for kind in ("npz", "mat"):
            by_format[kind] = list(filter(_has_labels, by_format[kind]))
    kind, used = next(((kind, found) for kind, found in by_format.items() if found), ("", []))
    if not used:
        from .sheets import read_sheets

        return read_sheets(sources, options)
    options.check_files(source.name for source in sources)
    for source in sources:
        reason = f"it is no part of the {kind} format" if source in wanted else "as chosen"
        file = FileSurvey(source.name, "graph", ("graph", "skip"))
        if source not in used:
            file = FileSurvey(source.name, "skip", () if source in wanted else file.roles, reason)
        elif kind == "LINQS":
            file.encoding = options.of("encoding", source.name) or "utf-8"
        account.files.append(file)
    return _read_whole(kind, used, options)


def _has_labels(source: Source) -> bool:
    from .matlab import read_mat

    arrays = read_mat(source) if source.suffix == ".mat" else read_npz(source)
    return any(key.lower() in ALIASES["labels"] for key in arrays)


def _read_whole(kind: str, sources: list[Source], options: Options) -> Graph | Draft:
    if kind == "Planetoid":
        pieces = [(re.split(_PLANETOID + "$", source.path.name), source) for source in sources]
        by_piece = {words[2].lower(): _only([s for w, s in pieces if w[2] == words[2]]) for words, _ in pieces}
        return read_planetoid(pieces[0][0][1], by_piece)
    if kind == "LINQS":
        content, cites = ([source for source in sources if source.suffix == end] for end in (".content", ".cites"))
        if not (content and cites):
            raise InputError(f"{sources[0].name} needs its {'.cites' if content else '.content'} file too.")
        return read_linqs(_only(content), _only(cites), options)
    if kind == "npy":
        return read_named_arrays("The .npy files", {source.path.stem: read_npy(source) for source in sources})
    source = _only(sources)
    if kind == "mat":
        from .matlab import read_mat

        return read_named_arrays(source.path.stem, read_mat(source))
    arrays = read_npz(source)
    if "scaling_by_row" in arrays:
        return graph_from_arrays(arrays)
    draft = read_named_arrays(source.path.stem, arrays)
    if pickled := [key for key, array in arrays.items() if array is None]:
        note = f"These arrays hold Python objects, which could run code, and stay unread: {listed(pickled)}."
        return replace(draft, notes=[*draft.notes, note])
    return draft


def _only(sources: list[Source]) -> Source:
    if len(sources) > 1:
        names = listed(source.name for source in sources)
        raise InputError(f"There is more than one graph here: {names}. Give one, or give the others the role skip.")
    return sources[0]
