"""What a user may say about their files, and the account of how the files were read."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from gcn_core.data.graph import Graph
from gcn_core.errors import InputError
from gcn_core.wording import listed, quoted

NODE_ROLES = ("id_column", "label_column", "split_column")
EDGE_ROLES = ("source_column", "target_column", "weight_column")
FILE_OPTIONS = ("role", "separator", "encoding", "header")
FILE_ROLES = ("nodes", "edges", "matrix", "list", "features", "skip")
SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "bar": "|", "space": " ", "none": ""}
KEPT = "kept, not a feature"  # begins the use of a column that stays with the graph, to be shown and searched
COLUMN_TYPES = ("number", "word count", "yes or no", "date", "category", "text", "vector", "indices", "shown only")


@dataclass(frozen=True)
class Options:
    """None means "recognise it". An empty id_column, split_column or weight_column means that there is none.

    Each of FILE_OPTIONS is one value for all files, or a dictionary by the name of the file or sheet.
    """

    id_column: str | None = None
    label_column: str | None = None
    split_column: str | None = None
    source_column: str | None = None
    target_column: str | None = None
    weight_column: str | None = None
    ignore_columns: Sequence[str] = ()
    column_types: Mapping[str, str] = field(default_factory=dict)
    unlabelled: Sequence[str] | None = None
    rows_from: int | str | None = None
    role: Mapping[str, str] | None = None
    separator: str | Mapping[str, str] | None = None
    encoding: str | Mapping[str, str] | None = None
    header: bool | Mapping[str, bool] | None = None

    def __post_init__(self) -> None:
        for name in ("ignore_columns", "unlabelled"):
            if isinstance(getattr(self, name), str | int):  # one name, not a list of letters
                object.__setattr__(self, name, [getattr(self, name)])
        if not isinstance(self.role or {}, Mapping) or not isinstance(self.column_types, Mapping):
            raise InputError('role and column_types are dictionaries, such as role={"links.txt": "edges"}.')
        allowed: dict[str, Sequence[Any]] = {
            "role": FILE_ROLES,
            "column_types": COLUMN_TYPES,
            "header": (True, False),
            "rows_from": (0, 1, "table"),
            "separator": [*SEPARATORS, *SEPARATORS.values(), *":^~"],
        }
        for name, choices in allowed.items():
            given = getattr(self, name)
            for value in given.values() if isinstance(given, Mapping) else [given]:
                if value is not None and value not in choices:
                    raise InputError(f"{name} must be one of {listed(choices, 8)}, not {quoted(value)}.")

    def named(self, roles: Sequence[str]) -> list[str]:
        """The columns that the user chose for any of these roles."""
        return [str(column) for role in roles if (column := getattr(self, role))]

    def ignores(self, column: str) -> bool:
        return any(column.casefold() == str(name).strip().casefold() for name in self.ignore_columns)

    def of(self, option: str, name: str) -> Any:
        """The value of one of FILE_OPTIONS for a file or sheet."""
        given = getattr(self, option)
        if not isinstance(given, Mapping):
            return given
        by_name = {str(key).casefold(): value for key, value in given.items()}
        return next((by_name[alias] for alias in _aliases(name) if alias in by_name), None)

    def check_files(self, names: Iterable[str]) -> None:
        names = list(names)
        known = {alias for name in names for alias in _aliases(name)}
        for option in FILE_OPTIONS:
            for key in given if isinstance(given := getattr(self, option), Mapping) else ():
                if str(key).casefold() not in known:
                    raise InputError(f"{option} names {quoted(key)}, which is not among the files: {listed(names)}.")


def _file_and_sheet(name: str) -> tuple[str, str]:
    found = re.fullmatch(
        r"(.*\.(?:xls[xm]|graphml|gexf|xml|gml|json|cyjs|npz|mat)) \((?:sheet )?(.+)\)", name, re.IGNORECASE
    )
    return (found[1], found[2]) if found else (name, name)


def _aliases(name: str) -> list[str]:
    """Links of data/book.xlsx goes by its full name and as Links, and has what is said of its file."""
    file, sheet = _file_and_sheet(name)
    base = re.split(r"[/\\]", file)[-1]
    return [alias.casefold() for alias in (name, sheet, file, base, f"{file}.gz", f"{base}.gz")]


@dataclass
class FileSurvey:
    """One file or sheet, as it was read."""

    name: str
    role: str  # one of FILE_ROLES, or "graph" for a file that is part of a whole graph's format
    roles: tuple[str, ...] = ()  # those that it could be given
    reason: str = ""  # why it is skipped, or cannot be read
    separator: str | None = None  # each of these three is None where it does not apply
    encoding: str | None = None
    header: bool | None = None
    columns: tuple[str, ...] = ()
    uses: dict[str, str] = field(default_factory=dict)  # of an edge table's columns
    rows: Sequence[Sequence[str]] = ()  # the first few

    @property
    def file(self) -> str:
        """The name of the file that holds this sheet."""
        return _file_and_sheet(self.name)[0]


@dataclass
class Survey:
    """It is filled in as far as reading gets."""

    files: list[FileSurvey] = field(default_factory=list)
    node_columns: tuple[str, ...] = ()
    edge_columns: tuple[str, ...] = ()
    roles: dict[str, str | None] = field(default_factory=lambda: dict.fromkeys(NODE_ROLES + EDGE_ROLES))  # by option
    uses: dict[str, str] = field(default_factory=dict)  # what becomes of each node column, in a few words
    types: dict[str, str] = field(default_factory=dict)  # of those that give features: one of COLUMN_TYPES
    counts_rows: bool = False  # whether some file's nodes are known only by their row numbers
    rows_from: int | str | None = None
    labels: Sequence[str] = ()  # the different labels
    unlabelled: Sequence[str] = ()  # those of them that are taken to mean no label
    graph: Graph | None = None
    problem: str = ""  # why there is no graph
