"""The usual names of columns, compared without letter case, spaces or punctuation."""

from __future__ import annotations

import re

ID = {
    "id",
    "nodeid",
    "node",
    "nodes",
    "vertex",
    "vertexid",
    "name",
    "nodename",
    "key",
    "index",
    "idx",
    "uuid",
}
LABEL = {"label", "labels", "class", "classes", "classlabel", "nodelabel", "classname", "target", "y"}
LIKELY_LABEL = {"category", "topic", "subject", "group", "community", "cluster", "club", "modularityclass"}
SPLIT = {"split", "splits", "datasplit"}
WEIGHT = {"weight", "weights", "edgeweight"}
LIKELY_WEIGHT = {"w", "value", "strength", "count"}

_ENDS = ("{}", "{}id", "{}node", "{}nodeid", "node{}", "id{}")
_NUMBERED = ("node{}", "id{}", "nodeid{}", "vertex{}")
SOURCE = {form.format(word) for form in _ENDS for word in ("source", "src", "from", "start", "citing")}
SOURCE |= {form.format(1) for form in _NUMBERED}
TARGET = {
    form.format(word) for form in _ENDS for word in ("target", "dst", "dest", "destination", "to", "end", "cited")
}
TARGET |= {form.format(2) for form in _NUMBERED}

SPLIT_VALUES = (
    {"train", "training"},
    {"val", "valid", "validation", "validate", "dev"},
    {"test", "testing"},
)
MASKS = ({"trainmask", "istrain"}, {"valmask", "validmask", "isval"}, {"testmask", "istest"})
_ALL = ID | LABEL | LIKELY_LABEL | SPLIT | WEIGHT | SOURCE | TARGET


def plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def among(columns: list[str], usual: set[str]) -> list[str]:
    return [column for column in columns if plain(column) in usual]


def usual_names(cells: list[str]) -> int:
    """How many of a row's cells read like the name of a column with a role."""
    return sum(len(plain(cell)) > 1 and plain(cell) in _ALL for cell in set(cells))


def sounds_like_id(name: str) -> bool:
    """id, new_id and paperID do; paid does not."""
    return plain(name) in ID or re.search(r"[\W_](?i:id)$|[a-z]I[dD]$", name) is not None
