"""From labels as files give them to class numbers and class names."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse as sp

from gcn_core.data.graph import UNLABELLED
from gcn_core.errors import InputError

from . import limits
from .matrices import as_csr, row_numbers, whole_numbers

# "Na" and "None" are not here: sodium and no symptoms are classes.
USUALLY_UNLABELLED = ("unknown", "unlabelled", "unlabeled", "?", "NA", "na", "N/A", "#N/A", "NaN", "null", "未知", "-1")


@dataclass(frozen=True)
class Classes:
    labels: np.ndarray  # (nodes,) index into names, or UNLABELLED
    names: Sequence[str]

    @classmethod
    def from_text(cls, labels: Sequence[str]) -> Classes:
        """Classes in sorted order. An empty label means unlabelled."""
        names = sorted_names(set(labels) - {""})
        number = {name: index for index, name in enumerate(names)}
        return cls(np.array([number.get(label, UNLABELLED) for label in labels], np.int64), names)

    @classmethod
    def from_array(cls, labels: Any, names: Sequence[str] | None = None) -> Classes:
        """From text, one-hot rows or class numbers. NaN, −1 and a row of zeros mean unlabelled."""
        if len(labels.shape) not in (1, 2):
            raise InputError(f"The labels need one value a node, and have the shape {labels.shape}.")
        limits.check_count("The list of labels", labels.shape[0], limits.MAX_NODES, "nodes")
        if labels.shape[1:] > (1,):
            ones = as_csr(labels, "the labels")
            ones.eliminate_zeros()
            if (ones.data != 1).any() or (np.diff(ones.indptr) > 1).any():
                raise InputError("A matrix of labels must be one-hot, as each node has at most one class.")
            labels = np.full(ones.shape[0], UNLABELLED)
            labels[np.diff(ones.indptr) > 0] = ones.indices
        labels = np.ravel(labels.toarray() if sp.issparse(labels) else labels)
        if labels.dtype.kind in "OSUTb":
            return cls.from_text([as_text(label) for label in labels.tolist()])
        known = labels >= 0
        if names is None and np.isin(labels, (-1, 1)).all():
            known[:] = True  # the two classes of a ±1 problem
        values = whole_numbers(labels[known], "Class numbers")
        if names is None:
            present, values = np.unique(values, return_inverse=True)
            names = [str(value) for value in present]
        numbered = np.full(len(labels), UNLABELLED)
        numbered[known] = values
        return cls(numbered, names)

    def meaning_unlabelled(self, words: Sequence[str] | None) -> list[str]:
        """The classes that these words name, or the usual words if there are none."""
        keys = {plain_spelling(as_text(word)) for word in (USUALLY_UNLABELLED if words is None else words)}
        others = {name for name in self.names if plain_spelling(name) not in keys}
        if words is None and others in ({"1"}, {"+1"}):  # the two classes of a ±1 problem
            keys.discard("-1")
        return [name for name in self.names if plain_spelling(name) in keys]

    def without(self, dropped: Sequence[str]) -> Classes:
        kept = [name for name in self.names if name not in dropped]
        if len(kept) == len(self.names):
            return self
        names = sorted_names(set(kept)) if list(self.names) == sorted_names(set(self.names)) else kept
        number = {name: index for index, name in enumerate(names)}
        row_numbers(self.labels[self.labels != UNLABELLED], len(self.names), "The class numbers")
        return Classes(
            np.array([*(number.get(name, UNLABELLED) for name in self.names), UNLABELLED])[self.labels], names
        )


def plain_spelling(value: str) -> str:
    """The same for Physics, physics and "Physics.", but not for CO and Co."""
    value = unicodedata.normalize("NFKC", value)
    return value if len(value) <= 2 else " ".join(value.casefold().split()).removesuffix(".")


def as_text(value: object) -> str:
    """A value as a person would type it: 3.0 is "3", and a missing one is empty."""
    if isinstance(value, float | np.floating):
        return "" if value != value else str(value).removesuffix(".0")
    if isinstance(value, bytes):
        value = value.decode()
    return "" if value is None else str(value).strip()


def sorted_names(names: set[str]) -> list[str]:
    """Alphabetical, unless all are numbers: then 2 comes before 10."""
    if all(re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", name) for name in names):
        return sorted(names, key=lambda name: (float(name), name))
    return sorted(names)
