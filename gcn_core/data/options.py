"""What a user may say about the columns of their tables, and what is recognised when they say nothing."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

NODE_ROLES = ("id_column", "label_column", "split_column")
EDGE_ROLES = ("source_column", "target_column", "weight_column")


@dataclass(frozen=True)
class Options:
    """None means "recognise it". An empty split_column or weight_column means that there is none."""

    id_column: str | None = None
    label_column: str | None = None
    split_column: str | None = None
    source_column: str | None = None
    target_column: str | None = None
    weight_column: str | None = None
    ignore_columns: Sequence[str] = ()
    encoding: str | None = None

    def __post_init__(self) -> None:
        if isinstance(self.ignore_columns, str):  # one name, not a list of letters
            object.__setattr__(self, "ignore_columns", [self.ignore_columns])

    def named(self, roles: Sequence[str]) -> list[str]:
        """The columns that the user chose for any of these roles."""
        return [str(column) for role in roles if (column := getattr(self, role))]


@dataclass(frozen=True)
class Survey:
    node_columns: tuple[str, ...]
    edge_columns: tuple[str, ...]
    roles: dict[str, str | None]  # by option name; None where absent or ambiguous
    uses: dict[str, str]  # what becomes of each node column, in a few words
