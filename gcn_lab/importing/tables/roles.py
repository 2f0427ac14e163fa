"""Which columns hold the id, split, source, target and weight. Where two would do, the user is asked."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from gcn_core.errors import InputError
from gcn_core.wording import listed, quoted

from ..parts.options import EDGE_ROLES, Options
from . import names
from .sheet import Sheet
from .table import Cells, Table, all_differ, has_fractions, is_among, is_filled, matches, share_among
from .values import NO, YES


def find_column(name: str, option: str, columns: Iterable[str]) -> str:
    columns = list(columns)
    alike = [column for column in columns if column.casefold() == " ".join(str(name).split()).casefold()]
    if name not in columns and len(set(alike)) != 1:
        raise InputError(
            f"{option} names {quoted(name)}, which is not among the columns: {listed(columns, 20) or 'none'}."
        )
    return name if name in columns else alike[0]


def settle(
    role: str, table: Table, candidates: Sequence[str], notes: list[str], offered: Sequence[str] = ()
) -> str | None:
    """The one candidate. With several, or with none where others are `offered`, it is an error."""
    what = role.removesuffix("_column")
    if len(candidates) > 1 or (offered and not candidates):
        choices = listed(candidates or offered, 20)
        raise InputError(
            f"It is unclear which column of {table.name} holds the {what}. Set {role} to one of {choices}."
        )
    obvious = {"source": names.SOURCE, "target": names.TARGET, "label": names.LABEL, "id": names.ID}.get(what, {what})
    if candidates and names.plain(candidates[0]) not in obvious and (table.has_header or what in ("label", "weight")):
        notes.append(f"Took {quoted(candidates[0])} as the {what}. Set {role} to change that.")
    return candidates[0] if candidates else None


def edge_roles(
    sheet: Sheet,
    nodes: list[Table],
    options: Options,
    roles: dict[str, str | None],
    notes: list[str],
) -> None:
    """Fills in `roles` one by one, so that those before a doubt are known."""
    table = sheet.table
    for role in EDGE_ROLES:
        name = getattr(options, role) or sheet.known.get(role)
        roles[role] = find_column(name, role, table.columns) if name else None
    if len(chosen := [roles[role] for role in EDGE_ROLES if roles[role]]) > len(set(chosen)):
        raise InputError(f"The source, the target and the weight must be different columns of {table.name}.")

    if len(table.columns) > 5 and not (table.has_header or roles["source_column"] or options.of("role", sheet.name)):
        raise InputError(
            f"{table.name} has {len(table.columns):,} columns and no header, so it could list edges, list each node's "
            "neighbours, or be a matrix. Choose its role."
        )

    def free() -> list[str]:
        return [name for name in table.columns if not options.ignores(name) and name not in map(roles.get, EDGE_ROLES)]

    for role, usual in (("source_column", names.SOURCE), ("target_column", names.TARGET)):
        if not roles[role]:
            if not free():
                raise InputError(f"{table.name} needs two columns, for the two ends of each edge. Check its separator.")
            wanted = sum(roles[end] is None for end in EDGE_ROLES[:2])
            # Beside two more columns, a start and an end are likelier to be times.
            usual = usual - {"start", "end"} if len(table.columns) > 3 else usual
            roles[role] = settle(
                role, table, names.among(free(), usual) or _end(table, free(), wanted, nodes), notes, free()
            )
    if options.weight_column is None:
        roles["weight_column"] = settle("weight_column", table, _weights(sheet, free(), nodes), notes)
    if unused := [name for name in free() if not (sheet.network and name == "id")]:
        notes.append(
            f"An edge has only two ends and a weight, so these columns of {table.name} are not used: {listed(unused)}."
        )


def _end(table: Table, free: list[str], wanted: int, nodes: list[Table]) -> list[str]:
    """The first of the columns that hold node ids, if there are as many of those as ends are wanted."""
    if len(free) > wanted and table.has_header:
        free = [name for name in free if name not in names.among(free, names.WEIGHT | names.TIE)]
        free = (
            [name for name in free if names.plain(name) not in ("index", "id", "edgeid")]
            if len(free) > wanted
            else free
        )
        pair = [name for name in names.numbered_pair(list(table.columns)) if name in free]
        free = pair if len(pair) == wanted else free
    if len(free) > wanted and table.has_header:
        keys = [cells for other in nodes for cells in other.leading(20) if all_differ(cells)]
        free = [name for name in free if any(share_among(table.columns[name], ids) > 0.5 for ids in keys)]
    return free[:1] if len(free) == wanted or not table.has_header else []


def _weights(sheet: Sheet, free: list[str], nodes: list[Table]) -> list[str]:
    table = sheet.table
    if not table.has_header:
        return free if len(free) == 1 else []
    yes_or_no = [name for name in free if len(table) and is_among(table.columns[name], {"0", "1", *YES, *NO}).all()]
    usual = (
        names.among(free, names.WEIGHT) or names.among(yes_or_no, names.TIE) or names.among(free, names.LIKELY_WEIGHT)
    )
    count = max(map(len, nodes), default=0)
    every_pair = (sheet.grid.length if sheet.grid else sheet.length) >= count * (count - 1) / 2 > 1
    suspects = [] if usual else yes_or_no if every_pair else names.among(yes_or_no, names.LABEL)
    doubtful = [
        name for name in suspects if any(is_among(piece.columns[name], {"0", *NO}).any() for piece in sheet.pieces())
    ]
    if doubtful:
        raise InputError(
            f"{quoted(doubtful[0])} of {table.name} may say whether each pair is linked at all. Set weight_column to "
            f"{quoted(doubtful[0])} if 0 means no edge, or to {quoted('')} if every row is an edge."
        )
    return usual


def id_candidates(table: Table, free: list[str], mentioned: Cells) -> list[str]:
    """The column that the edges refer to. Its name decides only where they do not. None means the row numbers."""
    columns = table.columns
    named = [name for name in free if names.sounds_like_id(name)] if table.has_header else []
    free = [
        name for name in free if name in named or not (has_fractions(columns[name]) or names.plain(name) in names.LABEL)
    ]
    if len(columns) == 1 and not named:  # a list of the ids, or one of labels
        return [name for name in free if all_differ(columns[name]) and share_among(mentioned, columns[name]) > 0.5]
    # An id column with a repeat is still the id column, and the repeat is reported later.
    first = [name for name in free[:1] if name == next(iter(columns))]
    keys = [name for name in dict.fromkeys(named + first) if len(columns[name].unique()) > len(table) / 2]
    likely = list(keys)
    if names.among(keys, {"id", "nodeid"}):
        keys = [name for name in keys if name in named]
    elif table.has_header:
        keys += [name for name in free[:20] if name not in keys and all_differ(columns[name])]
    shares = {name: share_among(mentioned, columns[name]) for name in keys}
    shares = {name: share for name, share in shares.items() if share > (0 if name in likely else 0.5)}
    if shares:
        winners = [name for name in shares if shares[name] == max(shares.values())]
        best, *tied = [name for name in winners if name in named] or winners
        rivals = [name for name in tied if not columns[name].equals(columns[best])]
        return [best, *rivals] if rivals else (names.among([best, *tied], {"id"}) or [best])[:1]
    by_number = len(mentioned) and matches(mentioned, r"\d+").all()
    texts = [name for name in named or likely if not matches(columns[name], r"\d+").all()]
    return names.among(free, {"id", "nodeid"}) or [
        name for name in named or likely if not by_number or (name in named and name not in texts)
    ]


def split_candidates(table: Table, free: list[str]) -> list[str]:
    named = [name for name in names.among(free, names.SPLIT) if is_filled(table.columns[name]).any()]
    return named or [name for name in free if holds_split(table.columns[name])]


def holds_split(cells: Cells) -> bool:
    words = set.union({""}, *names.SPLIT_VALUES)
    return all(is_among(part, words).all() for part in (cells[:20], cells)) and bool(
        is_among(cells, names.SPLIT_VALUES[0]).any()
    )
