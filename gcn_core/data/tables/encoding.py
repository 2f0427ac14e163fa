"""From the columns of a node table to named features."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

import numpy as np
import scipy.sparse as sp

from ...errors import InputError
from .. import limits
from ..features import Features
from ..graph import UNLABELLED
from ..labels import Classes
from ..messages import counted, listed, quoted
from ..scaling import Kind, choose_scalings
from . import names
from .roles import holds_split
from .table import Cells, Table, is_among, matches
from .values import MISSING, NO, YES, read_categories, read_dates, read_numbers

MAX_CATEGORIES = 1_000
MAX_WORDS = 5_000

_NUMBER, _DATE, _TEXT = "number", "date", "text, word counts"
_ID_LIKE = "left out: looks like an id"


@dataclass(frozen=True)
class _Block:
    """The features that one column gives."""

    use: str
    matrix: sp.csc_matrix | None = None
    names: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Encoded:
    features: Features | None
    uses: dict[str, str]
    doubts: list[str]  # values that can be read in two ways


def encode(table: Table, columns: list[str], classes: Classes | None, notes: list[str]) -> Encoded:
    blocks, doubts, stored = {}, [], 0
    for column in columns:
        try:
            blocks[column] = block = _encode_column(table, column, classes, notes)
        except InputError as error:
            blocks[column] = block = _Block("unclear: its values can be read in two ways")
            doubts.append(str(error))
        stored += 0 if block.matrix is None else block.matrix.nnz
        limits.check_count(table.name, stored, limits.MAX_FEATURE_VALUES, "feature values")
    uses = {column: block.use for column, block in blocks.items()}
    used = {column: block for column, block in blocks.items() if block.matrix is not None}
    for reason in dict.fromkeys(use for use in uses.values() if use.startswith("left out")):
        dropped = listed(column for column in uses if uses[column] == reason)
        notes.append(f"Kept out of the features ({reason.removeprefix('left out: ')}): {dropped}.")
    if not used:
        return Encoded(None, uses, doubts)

    matrix = sp.hstack([block.matrix for block in used.values()], format="csc", dtype=np.float64).tocsr()
    owners = [column for column, block in used.items() for _ in block.names]
    kinds = np.array([uses[column] for column in owners])
    numeric = np.isin(kinds, (_NUMBER, _DATE))
    scalings = choose_scalings(
        matrix, np.where(kinds == _TEXT, Kind.WORD, np.where(numeric, Kind.UNKNOWN, Kind.MEASUREMENT))
    )
    scaling = scalings["length"]
    for index in np.flatnonzero(numeric):
        if scaling.by_row[index]:
            uses[owners[index]] = "count, scaled by row"
        else:
            changed = scaling.centre[index] != 0 or scaling.spread[index] != 1
            uses[owners[index]] += ", standardised" if changed else ", as it is"
    return Encoded(Features(matrix, [name for block in used.values() for name in block.names], scalings), uses, doubts)


def _encode_column(table: Table, column: str, classes: Classes | None, notes: list[str]) -> _Block:
    cells = table.columns[column]
    given = ~is_among(cells, MISSING)
    if not given.any():
        return _Block("left out: empty")
    if holds_split(cells) or names.plain(column) in names.SPLIT.union(*names.MASKS):
        return _Block("left out: a split")
    if classes is not None and _repeats_label(cells, given, classes):
        return _Block("left out: repeats the label")
    variety = len(cells.filter(given).unique())
    unique = variety == given.sum() > 1
    if names.sounds_like_id(column) and variety > given.sum() / 2:
        return _Block(_ID_LIKE)
    if variety <= 8 and is_among(cells, YES | NO)[given].all():
        return _single("yes or no, as 1 or 0", column, np.where(given, is_among(cells, YES), np.nan))

    if not names.sounds_like_id(column):  # the number of a department is no quantity
        numbers = read_numbers(table, column)
        stray = np.flatnonzero(given & np.isnan(numbers))
        if stray.size == 0 or (stray.size <= given.sum() / 4 and variety > min(10, given.sum() / 2)):
            if unique and _is_serial(numbers):
                return _Block(_ID_LIKE)
            if stray.size:
                notes.append(
                    f"{table.place(stray[0])} has {quoted(cells[stray[0]])} among the numbers under "
                    f"{quoted(column)}. Took {counted(stray.size, 'such cell')} as missing."
                )
            return _single(_NUMBER, column, numbers)
        if (days := read_dates(table, column)) is not None:
            return _single(_DATE, f"{column} (days since 1970)", days)

    sample = cells.filter(given)[:500]
    words = np.mean([len(re.split(r"[\s,;|]+", text)) for text in sample.to_pylist()])
    if words >= 4 or (words >= 1.5 and variety > min(given.sum() / 2, MAX_CATEGORIES)):
        return _word_counts(column, cells)
    if unique or variety > MAX_CATEGORIES or matches(sample, r"https?://\S+|\S+@\S+").all():
        return _Block(_ID_LIKE)
    return _one_hot(column, read_categories(table, column, notes), notes)


def _repeats_label(cells: Cells, given: np.ndarray, classes: Classes) -> bool:
    """Whether the column is the label under other names. In a handful of nodes that happens by chance."""
    labelled = classes.labels != UNLABELLED
    if not 2 <= len(classes.names) <= labelled.sum() / 2 or not given[labelled].all():
        return False
    cells = cells.filter(labelled)
    if len(cells[: 2 * len(classes.names)].unique()) > len(classes.names):
        return False
    encoded = cells.dictionary_encode()
    if len(encoded.dictionary) != len(classes.names):
        return False
    pairs = encoded.indices.to_numpy().astype(np.int64) * len(classes.names) + classes.labels[labelled]
    return len(np.unique(pairs)) == len(classes.names)


def _is_serial(numbers: np.ndarray) -> bool:
    """0, 1, 2, … or 1, 2, 3, … in any order, and too long a run to be chance."""
    return len(numbers) >= 20 and numbers.min() in (0, 1) and bool((np.diff(np.sort(numbers)) == 1).all())


def _single(use: str, name: str, values: np.ndarray) -> _Block:
    rows = np.flatnonzero(values)
    return _Block(use, sp.csc_matrix((values[rows], rows, [0, len(rows)]), (len(values), 1)), [name])


def _one_hot(column: str, categories: Classes, notes: list[str]) -> _Block:
    rows = np.flatnonzero(categories.labels != UNLABELLED)
    shape = (len(categories.labels), len(categories.names))
    if missing := shape[0] - len(rows):
        notes.append(f"Filled {counted(missing, 'missing value')} in {quoted(column)} with 0 for every category.")
    matrix = sp.csc_matrix((np.ones(len(rows)), (rows, categories.labels[rows])), shape)
    return _Block("category, one-hot", matrix, [f"{column} = {name}" for name in categories.names])


def _word_counts(column: str, cells: Cells) -> _Block:
    from sklearn.feature_extraction.text import CountVectorizer  # slow to import, and seldom needed

    # A word that only one node uses says nothing about another, but a small table needs every word it has.
    vectorizer = CountVectorizer(min_df=2 if len(cells) >= 100 else 1, max_features=MAX_WORDS)
    try:
        counts = vectorizer.fit_transform(cells.to_pylist())
    except ValueError:
        return _Block("left out: text with no shared words")
    return _Block(_TEXT, counts.tocsc(), [f"{column}: {word}" for word in vectorizer.get_feature_names_out()])
