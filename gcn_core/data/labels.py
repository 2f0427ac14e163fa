"""From labels as files give them to class numbers and class names."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import InputError
from . import limits
from .graph import UNLABELLED
from .matrices import whole_numbers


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
    def from_array(cls, labels: np.ndarray, names: Sequence[str] | None = None) -> Classes:
        """From text, one-hot rows or class numbers. NaN, −1 and a row of zeros mean unlabelled."""
        if labels.ndim == 2 and labels.shape[1] == 1:
            labels = labels[:, 0]
        if labels.ndim not in (1, 2):
            raise InputError(f"The labels need one value a node, and have the shape {labels.shape}.")
        limits.check_count("The list of labels", len(labels), limits.MAX_NODES, "nodes")
        if labels.ndim == 2:
            if not np.isin(labels, (0, 1)).all() or (labels.sum(axis=1) > 1).any():
                raise InputError("A matrix of labels must be one-hot, as each node has at most one class.")
            labels = np.where(labels.any(axis=1), labels.argmax(axis=1), UNLABELLED)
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
