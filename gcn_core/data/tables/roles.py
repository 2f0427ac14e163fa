"""Which columns hold the id, label, split, source, target and weight. Doubts are recorded, not guessed."""

from __future__ import annotations

from collections.abc import Callable

import pyarrow as pa
import pyarrow.compute as pc

from ...errors import InputError
from ..messages import listed, quoted
from ..options import EDGE_ROLES, NODE_ROLES, Options
from . import names
from .layout import Tables
from .table import Cells, Table, all_differ, is_among, is_filled

_REQUIRED = ("id_column", "label_column", "source_column", "target_column")


class Roles:
    def __init__(self, tables: Tables, options: Options) -> None:
        self.nodes, self.edges = tables.nodes, tables.edges
        self.notes: list[str] = []
        self.doubts: list[str] = []
        self.columns: dict[str, str | None] = dict.fromkeys(NODE_ROLES + EDGE_ROLES)
        self.ignored = {find_column(name, "ignore_columns", self.nodes, self.edges) for name in options.ignore_columns}
        for role in self.columns:
            if name := getattr(options, role) or tables.known.get(role):
                table = self._table(role)
                column = find_column(name, role, table)
                if column not in self._free(role) and column not in self.ignored:
                    raise InputError(f"The column {quoted(column)} cannot be the {role} and have another role too.")
                self.columns[role] = column

        recognisers: dict[str, Callable[[], list[str]]] = {
            "source_column": lambda: self._ends("source_column", names.SOURCE),
            "target_column": lambda: self._ends("target_column", names.TARGET),
            "weight_column": self._weights,
            "id_column": self._ids,
            "split_column": self._splits,
            "label_column": self._labels,
        }
        for role, recognise in recognisers.items():
            declined = getattr(options, role) == "" and role not in _REQUIRED
            if self.columns[role] is None and not declined and (table := self._table(role)) is not None:
                self._settle(role, table, recognise())

    def _table(self, role: str) -> Table | None:
        return self.nodes if role in NODE_ROLES else self.edges

    def _free(self, role: str) -> list[str]:
        """The columns of the role's table that have no role yet."""
        table = self._table(role)
        taken = self.ignored | {self.columns[other] for other in (NODE_ROLES if role in NODE_ROLES else EDGE_ROLES)}
        return [] if table is None else [column for column in table.columns if column not in taken]

    def _settle(self, role: str, table: Table, candidates: list[str]) -> None:
        what = role.removesuffix("_column")
        if len(candidates) == 1:
            self.columns[role] = candidates[0]
            obvious = {"source": names.SOURCE, "target": names.TARGET}.get(what, {what})
            if names.plain(candidates[0]) not in obvious:
                self.notes.append(f"Took {quoted(candidates[0])} as the {what} column. Set {role} to change that.")
        elif candidates or role in _REQUIRED:
            choices = listed(candidates or self._free(role), 20)
            advice = f"Set {role} to one of {choices}." if choices else f"Add a column named {what}."
            self.doubts.append(f"It is unclear which column of {table.name} holds the {what}. {advice}")

    def _ends(self, role: str, usual: set[str]) -> list[str]:
        assert self.edges is not None
        free, wanted = self._free(role), [self.columns[end] for end in EDGE_ROLES[:2]].count(None)
        if named := names.among(free, usual):
            return named
        if len(free) > wanted and self.edges.has_header:
            free = [name for name in free if name not in names.among(free, names.WEIGHT)]
        if len(free) > wanted and self.edges.has_header:
            keys = [cells for cells in list(self.nodes.columns.values())[:20] if all_differ(cells)]
            free = [name for name in free if any(_share(self.edges.columns[name], ids) > 0.5 for ids in keys)]
        return free[:1] if len(free) == wanted or not self.edges.has_header else []

    def _weights(self) -> list[str]:
        assert self.edges is not None
        free = self._free("weight_column")
        if not self.edges.has_header:
            return free if len(free) == 1 else []
        return names.among(free, names.WEIGHT) or names.among(free, names.LIKELY_WEIGHT)

    def _ids(self) -> list[str]:
        """The column that the edges refer to. Its name decides only where they do not."""
        columns, free = self.nodes.columns, self._free("id_column")
        named = [name for name in free if names.sounds_like_id(name)] if self.nodes.has_header else free[:1]
        ends = [self.edges.columns[end] for role in EDGE_ROLES[:2] if self.edges and (end := self.columns[role])]
        if ends:
            mentioned = pa.concat_arrays(ends).unique()
            # An id column with a repeat is still the id column, and the repeat is reported later.
            keys = [name for name in named if len(columns[name].unique()) > len(self.nodes) / 2]
            if not names.among(keys, {"id", "nodeid"}):
                keys += [name for name in free[:20] if name not in keys and all_differ(columns[name])]
            shares = {name: _share(mentioned, columns[name]) for name in keys}
            if (best := max(shares.values(), default=0)) > 0:
                winners = [name for name in shares if shares[name] == best]
                first, *tied = [name for name in winners if name in named] or winners
                rivals = [name for name in tied if not columns[name].equals(columns[first])]
                return [first, *rivals] if rivals else (names.among([first, *tied], {"id"}) or [first])[:1]
        return names.among(free, {"id", "nodeid"}) or named or [name for name in free[:1] if all_differ(columns[name])]

    def _splits(self) -> list[str]:
        free = self._free("split_column")
        named = [name for name in names.among(free, names.SPLIT) if is_filled(self.nodes.columns[name]).any()]
        return named or [name for name in free if holds_split(self.nodes.columns[name])]

    def _labels(self) -> list[str]:
        free = [name for name in self._free("label_column") if name not in names.among([name], names.SPLIT)]
        coordinates = {"y"} if names.among(free, {"x"}) else set()
        named, likely = names.among(free, names.LABEL - coordinates), names.among(free, names.LIKELY_LABEL)
        # Gephi's Label is each node's caption. Only in a tiny graph does every node have a class of its own.
        for pool in (named, likely):
            if classes := [name for name in pool if not all_differ(self.nodes.columns[name])]:
                return classes
        if len(self.nodes) <= 10 and named + likely:
            return named or likely
        rest = [name for name in free if name not in named]
        return rest if len(rest) == 1 and not all_differ(self.nodes.columns[rest[0]]) else []


def find_column(name: str, option: str, *tables: Table | None) -> str:
    columns = [column for table in tables if table is not None for column in table.columns]
    alike = [column for column in columns if column.casefold() == str(name).strip().casefold()]
    if name not in columns and len(set(alike)) != 1:
        raise InputError(
            f"{option} names {quoted(name)}, which is not among the columns: {listed(columns, 20) or 'none'}."
        )
    return name if name in columns else alike[0]


def holds_split(cells: Cells) -> bool:
    words = set.union({""}, *names.SPLIT_VALUES)
    return all(is_among(part, words).all() for part in (cells[:20], cells)) and bool(
        is_among(cells, names.SPLIT_VALUES[0]).any()
    )


def _share(mentioned: Cells, ids: Cells) -> float:
    return pc.mean(pc.is_in(mentioned, ids)).as_py() or 0.0
