"""A visitor's files, what they have said about them, and what was found in them."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from gcn_core import Graph, InputError, Run
from gcn_lab.importing import EDGE_ROLES, FILE_OPTIONS, NODE_ROLES, File, Survey, limits, survey
from gcn_lab.runs import SUFFIX

from ..work.subprocesses import Watch, apart
from .sizes import graph_holdings


@dataclass(eq=False)
class Upload:
    files: list[File] = field(default_factory=list)
    options: dict[str, Any] = field(default_factory=dict)  # of `gcn.load`
    replaces: Graph | None = None  # what these files gave before
    label_column: str | None = None  # that they were then read with
    found: Survey | None = None  # until something changes

    def add(self, files: Sequence[File]) -> None:
        """A file takes the place of one with its name."""
        kept = [file for file in self.files if file.name not in {new.name for new in files}]
        _check_size([*kept, *files])
        for option in FILE_OPTIONS:  # what was said of a file may not hold for the one that replaces it
            for name in list(self.options.get(option, ())):
                if name.startswith(tuple(file.name for file in files)):
                    self.choose_for(option, name, None)
        if not {*self.files} <= {*kept, *files}:  # other data makes another graph, and the earlier one stays
            self.replaces = None
        self.files, self.found = [*kept, *files], None

    def choose(self, option: str, value: Any) -> None:
        """None leaves it to be recognised."""
        stale = {option}
        # A column has one role, so it gives up any other.
        group = NODE_ROLES if option in NODE_ROLES else EDGE_ROLES if option in EDGE_ROLES else ()
        stale |= {other for other in group if value and self.options.get(other) == value}
        self.options = {name: old for name, old in self.options.items() if name not in stale}
        if group and value in (ignored := self.options.get("ignore_columns", ())):
            self.options["ignore_columns"] = [name for name in ignored if name != value]
        self.options |= {} if value in (None, {}) else {option: value}
        self.found = None

    def choose_for(self, option: str, name: str, value: Any) -> None:
        """For one file or column."""
        others = {key: old for key, old in self.options.get(option, {}).items() if key != name}
        self.choose(option, others if value is None else others | {name: value})

    def holdings(self) -> dict[Hashable, int]:
        return _holdings(self.files, self.found.graph if self.found else None)

    def read(self, watch: Watch) -> Survey:
        while self.found is None:
            self.found = apart(survey, *self.files, **self.options, watch=watch, reports=True)
            self._forget_lost_columns(self.found)
        return self.found

    def _forget_lost_columns(self, found: Survey) -> None:
        """Another separator, header or role gives other columns."""
        if found.graph or not found.node_columns:
            return
        for option in (*NODE_ROLES, *EDGE_ROLES):
            if self.options.get(option, "") not in (
                "",
                *(found.node_columns if option in NODE_ROLES else found.edge_columns),
            ):
                self.choose(option, None)
        for name in self.options.get("column_types", {}).keys() - found.node_columns:
            self.choose_for("column_types", name, None)
        if set(ignored := self.options.get("ignore_columns", [])) - {*found.node_columns}:
            self.choose("ignore_columns", [name for name in ignored if name in found.node_columns])


@dataclass
class Uploads:
    """The files that wait on the Data page. A run file holds its own graph, and so waits apart from the others."""

    tables: Upload | None = None
    run_files: dict[str, File] = field(default_factory=dict)  # by name
    without_model: Run | None = None  # the last run file that was opened, if its model is not here

    def add(self, files: Sequence[File]) -> None:
        runs = {file.name: file for file in files if file.name.lower().endswith(SUFFIX)}
        _check_size([*(self.run_files | runs).values()])
        if others := [file for file in files if file.name not in runs]:
            tables = self.tables or Upload()
            tables.add(others)
            self.tables = tables
        self.run_files = self.run_files | runs

    def remove(self, run_file: File) -> None:
        self.run_files = {name: file for name, file in self.run_files.items() if file is not run_file}
        self.without_model = None

    @property
    def is_empty(self) -> bool:
        return not self.tables and not self.run_files

    def holdings(self) -> dict[Hashable, int]:
        runs = _holdings(self.run_files.values(), self.without_model.graph if self.without_model else None)
        return runs | (self.tables.holdings() if self.tables else {})

    def twin(self) -> Uploads:
        return replace(self, tables=replace(self.tables) if self.tables else None)


def _check_size(files: Sequence[File]) -> None:
    if sum(len(file.data) for file in files) > limits.MAX_UNPACKED_BYTES:
        raise InputError(f"Together these files are past the limit of {limits.MAX_UNPACKED_BYTES >> 20:,} MB.")


def _holdings(files: Iterable[File], graph: Graph | None) -> dict[Hashable, int]:
    return {id(file.data): len(file.data) for file in files} | (graph_holdings(graph) if graph else {})
