"""From the columns of a node table to named features."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow.compute as pc
import scipy.sparse as sp

from gcn_core.cached import cached_property
from gcn_core.data.graph import UNLABELLED
from gcn_core.errors import InputError
from gcn_core.wording import counted, listed, quoted

from ..parts import limits
from ..parts.features import Features
from ..parts.labels import Classes
from ..parts.options import Survey
from ..parts.scalings import Kind, choose_scalings
from ..parts.words import length_in_words, word_counts
from . import names
from .leaks import drawing_columns, follows_from_label
from .roles import holds_split
from .table import Table, is_among, matches, where
from .values import MISSING, NO, YES, read_categories, read_dates, read_numbers, refuse_dynamic
from .vectors import holds_vectors, read_vectors

MAX_CATEGORIES = 1_000

NO_FEATURE = "not a feature"  # begins a column's use, until it is known whether the graph keeps it
# Some of the reasons for which a column gives no features.
ID_LIKE, LONE_WORDS, SHOWN = "looks like an id", "text with no shared words", "shown only"
DRAWN, SPLIT = "for drawing, which may show the class", "a split"
_USES = {
    "yes or no": "yes or no, as 1 or 0",
    "category": "category, one-hot",
    "text": "text, word counts",
    "word count": "word count",
}


@dataclass
class _Block:
    """The features that one column gives, or why it gives none."""

    type: str = ""
    matrix: sp.spmatrix | None = None
    names: list[str] = field(default_factory=list)
    kind: Kind = Kind.UNKNOWN
    left_out: str = ""


def encode(
    table: Table,
    types: Mapping[str, str | None],
    matrices: Mapping[str, sp.csr_matrix],
    classes: Classes | None,
    drawn: bool,
    account: Survey,
    notes: list[str],
) -> Features | None:
    """`types` has the columns to use, each with its type if the user chose one."""
    blocks, doubts, stored, drawing = {}, [], 0, drawing_columns(table, drawn)
    for name, chosen in types.items():
        column = _Column(table, name, chosen, notes)
        try:
            reason = "" if chosen else DRAWN if name in drawing else column.obstacle(classes)
            blocks[name] = block = _Block(left_out=reason) if reason else column.block()
        except InputError as error:
            account.uses[name] = "cannot be read"
            doubts.append(error)
            continue
        stored += 0 if block.matrix is None else block.matrix.nnz
        limits.check_count(table.name, stored, limits.MAX_FEATURE_VALUES, "or more feature values")
    for reason in dict.fromkeys(block.left_out for block in blocks.values() if block.left_out):
        dropped = [name for name, block in blocks.items() if block.left_out == reason]
        account.uses |= dict.fromkeys(dropped, f"{NO_FEATURE}: {reason}")
        notes.append(f"Kept out of the features ({reason}): {listed(dropped)}.")
    used = {name: block for name, block in blocks.items() if not block.left_out}
    whole = [
        _Block("", matrix, [f"{name} {index}" for index in range(matrix.shape[1])]) for name, matrix in matrices.items()
    ]
    features = _combined([*used.values(), *whole])
    _describe(used, features, account)
    if doubts:
        raise doubts[0]
    return features


def _combined(blocks: list[_Block]) -> Features | None:
    if not blocks:
        return None
    parts: list[Any] = [block.matrix for block in blocks]
    for block in blocks:
        block.matrix = None  # so that each copy is freed as the next is made
    matrix = parts.pop() if len(parts) == 1 else sp.hstack([part.tocsc() for part in parts], "csc")
    parts.clear()
    matrix = sp.csr_matrix(matrix, dtype=np.result_type(matrix.dtype, np.float32))
    # Numbers are judged together, as only the company they keep tells words from measurements.
    kinds = np.repeat([block.kind for block in blocks], [len(block.names) for block in blocks])
    return Features(matrix, [name for block in blocks for name in block.names], choose_scalings(matrix, kinds))


def _describe(blocks: dict[str, _Block], features: Features | None, account: Survey) -> None:
    start = 0
    for name, block in blocks.items():
        assert features and features.scalings
        scaling, own = features.scalings["length"], slice(start, start := start + len(block.names))
        account.types[name] = "word count" if block.type == "number" and scaling.by_row[own].all() else block.type
        if block.type in ("vector", "indices"):
            account.uses[name] = f"{block.type}, {counted(len(block.names), 'feature')}"
        elif scaling.compressed[own].any():
            account.uses[name] = f"{block.type}, outliers drawn in"
        else:
            changed = scaling.centre[own].any() or (scaling.spread[own] != 1).any()
            account.uses[name] = _USES.get(
                account.types[name], f"{block.type}, {'standardised' if changed else 'as it is'}"
            )


class _Column:
    """Each way of reading it gives None if the column is not of that type, unless the user chose the type."""

    def __init__(self, table: Table, name: str, chosen: str | None, notes: list[str]) -> None:
        self.table, self.name, self.chosen, self.notes = table, name, chosen, notes
        self.cells = table.columns[name]
        self.given = ~is_among(self.cells, MISSING)
        self.count = int(self.given.sum())
        self.sample = self.cells.take(np.flatnonzero(self.given)[:500])

    @cached_property
    def variety(self) -> int:
        return len(where(self.cells, self.given).unique())

    def obstacle(self, classes: Classes | None) -> str:
        if holds_split(self.cells) or names.plain(self.name) in names.SPLIT.union(*names.MASKS):
            return SPLIT
        if self.count and classes is not None and follows_from_label(self.name, self.cells, classes):
            return "repeats the label"
        return ""

    def block(self) -> _Block:
        if not self.count:
            return _Block(left_out="empty")
        if self.chosen == SHOWN:
            return _Block(left_out=SHOWN)
        refuse_dynamic(self.table, self.name)
        ways = {
            "yes or no": self._yes_or_no,
            "number": self._numbers,
            "vector": self._vectors,
            "date": self._dates,
            "text": self._text,
            "category": self._categories,
        }
        if self.chosen:
            block = ways[{"word count": "number", "indices": "vector"}.get(self.chosen, self.chosen)]()
            if block is None:
                raise InputError(
                    f"{quoted(self.name)} of {self.table.name} cannot be read as the type {self.chosen}: it holds "
                    f"values such as {listed(self.sample.unique().to_pylist(), 3)}."
                )
            return block
        if names.sounds_like_id(self.name) and self.variety > self.count / 2:
            return _Block(left_out=ID_LIKE)
        return next(block for way in ways.values() if (block := way()))

    def _single(self, type: str, values: np.ndarray, kind: Kind, suffix: str = "") -> _Block:
        rows = np.flatnonzero(values).astype(np.int32)
        matrix = sp.csc_matrix((values[rows], rows, [0, len(rows)]), (len(values), 1))
        return _Block(type, matrix, [self.name + suffix], kind)

    def _yes_or_no(self) -> _Block | None:
        yes, no = (YES | {"1", "y"}, NO | {"0", "n"}) if self.chosen else (YES, NO)
        if not (is_among(self.sample, yes | no).all() and is_among(self.cells, yes | no)[self.given].all()):
            return None
        return self._single("yes or no", np.where(self.given, is_among(self.cells, yes), np.nan), Kind.MEASUREMENT)

    def _numbers(self) -> _Block | None:
        # The number of a department is no quantity.
        if not self.chosen and (names.sounds_like_id(self.name) or pc.mean(pc.utf8_length(self.sample)).as_py() > 40):
            return None
        lists = matches(self.sample, r"\d+(,\d+){2,}") & ~matches(self.sample, r"\d{1,3}(,\d\d)*(,\d{3})+")
        if not self.chosen and lists.any() and holds_vectors(self.sample):
            return None
        numbers = read_numbers(self.table, self.name)
        stray = np.flatnonzero(self.given & np.isnan(numbers))
        if self.chosen:
            if stray.size == self.count or (self.chosen == "word count" and (numbers < 0).any()):
                return None
        elif stray.size and (
            stray.size > self.count / 4 or self.variety <= min(10, self.count / 2) or holds_vectors(self.sample)
        ):
            return None
        elif len(numbers) >= 20 and numbers.min() in (0, 1) and (np.diff(np.sort(numbers)) == 1).all():
            return _Block(left_out=ID_LIKE)  # 0, 1, 2, … in any order, and too long a run to be chance
        if stray.size:
            self.notes.append(
                f"{self.table.place(stray[0])} has {quoted(self.cells[stray[0]])} among the numbers under "
                f"{quoted(self.name)}. Took {counted(stray.size, 'such cell')} as missing."
            )
        kinds = {None: Kind.UNKNOWN, "number": Kind.MEASUREMENT, "word count": Kind.WORD}
        return self._single("number", numbers, kinds[self.chosen])

    def _vectors(self) -> _Block | None:
        return (
            _Block(*read_vectors(self.table, self.name, self.given, self.chosen))
            if self.chosen or holds_vectors(self.sample)
            else None
        )

    def _dates(self) -> _Block | None:
        days = read_dates(self.table, self.name)
        return None if days is None else self._single("date", days, Kind.MEASUREMENT, " (days since 1970)")

    def _text(self) -> _Block | None:
        length = np.mean([length_in_words(text) for text in self.sample.to_pylist()])
        if not (self.chosen or length >= 4 or (length >= 1.5 and self.variety > min(self.count / 2, MAX_CATEGORIES))):
            return None
        if (found := word_counts(self.cells)) is None:
            return _Block(left_out=LONE_WORDS)
        return _Block("text", found[0], [f"{self.name}: {word}" for word in found[1]], Kind.WORD)

    def _categories(self) -> _Block:
        if self.chosen:
            limits.check_count(quoted(self.name), self.variety, limits.MAX_COLUMNS, "categories")
        elif (
            self.variety > (0.75 * self.count if self.count >= 8 else max(self.count - 1, 1))
            or (self.variety > self.count / 2 and names.plain(self.name) in ("label", "caption"))
            or matches(self.sample, r"https?://\S+|\S+@\S+").all()
        ):
            return _Block(left_out=ID_LIKE)
        elif self.variety > MAX_CATEGORIES:
            return _Block(left_out=f"more than {MAX_CATEGORIES:,} categories")
        categories = read_categories(self.table, self.name, self.notes)
        rows = np.flatnonzero(categories.labels != UNLABELLED)
        shape = (len(categories.labels), len(categories.names))
        if missing := shape[0] - len(rows):
            self.notes.append(
                f"Filled {counted(missing, 'missing value')} in {quoted(self.name)} with 0 for every category."
            )
        matrix = sp.csc_matrix((np.ones(len(rows)), (rows, categories.labels[rows])), shape)
        return _Block("category", matrix, [f"{self.name} = {name}" for name in categories.names], Kind.MEASUREMENT)
