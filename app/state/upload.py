"""A visitor's files, what they have said about them, and what was found in them."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any

from gcn_core import Graph, InputError, Run
from gcn_core.data import EDGE_ROLES, FILE_OPTIONS, NODE_ROLES, File, Survey, limits, survey
from gcn_core.runs import SUFFIX

from ..work.apart import Watch, apart
from .sizes import graph_holdings


@dataclass(eq=False)
class Upload:
    files: list[File] = field(default_factory=list)
    options: dict[str, Any] = field(default_factory=dict)  # of `gcn.load`
    replaces: Graph | None = None  # what these files gave before
    told: Run | None = None  # a run file's, if its model is not here
    found: Survey | None = None  # until something changes

    @property
    def is_run(self) -> bool:
        return any(file.name.lower().endswith(SUFFIX) for file in self.files)

    def add(self, files: Sequence[File]) -> None:
        """A file takes the place of one with its name. A run file holds its own graph, and so stands alone."""
        alone = self.is_run or Upload(list(files)).is_run
        kept = [file for file in self.files if not alone and file.name not in {new.name for new in files}]
        if sum(len(file.data) for file in (*kept, *files)) > limits.MAX_UNPACKED_BYTES:
            raise InputError(f"Together these files are past the limit of {limits.MAX_UNPACKED_BYTES >> 20:,} MB.")
        for option in FILE_OPTIONS:  # what was said of a file may not hold for the one that replaces it
            for name in list(self.options.get(option, ())):
                if alone or name.startswith(tuple(file.name for file in files)):
                    self.choose_for(option, name, None)
        if not {*self.files} <= {*kept, *files}:  # other data makes another graph, and the earlier one stays
            self.replaces = None
        self.files, self.found, self.told = [*kept, *files], None, None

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
        graph = self.found.graph if self.found else self.told and self.told.graph
        return {id(file.data): len(file.data) for file in self.files} | (graph_holdings(graph) if graph else {})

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
