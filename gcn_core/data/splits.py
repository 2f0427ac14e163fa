"""Seeded, stratified splits into training, validation and test nodes."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

import numpy as np

from ..errors import InputError
from .graph import UNLABELLED, Graph, Split
from .settings import Settings, setting

# What loading may say of a graph's own split.
DRAWN_NOTE = (
    "The data has no split, so one was drawn from each class: {}% for training, {}% for validation and the rest for "
    "testing."
)
UNLABELLED_NOTE = "Left {} out of the split."
EMPTY_NOTE = "The split in the data has no {} nodes."
_ABOUT_THE_SPLIT = re.compile("|".join(note.format(".*", ".*") for note in (DRAWN_NOTE, UNLABELLED_NOTE, EMPTY_NOTE)))


@dataclass(frozen=True)
class SplitRule(Settings):
    split: str = setting(
        "given",
        "Split",
        "Keep the graph's own split, or draw one by labels per class, by percentages, or in the same sizes.",
        choices=("given", "per_class", "percent", "same_sizes"),
    )
    labels_per_class: int = setting(
        20,
        "Labels per class",
        "Training nodes in each class. Of the rest, a third validate and two thirds test.",
        low=1,
        high=100_000,
    )
    train_percent: int = setting(60, "Training %", "The share of each class that trains.", low=1, high=100)
    val_percent: int = setting(
        20, "Validation %", "The share of each class that validates. The rest is for testing.", low=0, high=99
    )
    split_seed: int = setting(0, "Split seed", "Decides which nodes are drawn.", low=0, high=2**32 - 1)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.train_percent + self.val_percent > 100:
            raise InputError("train_percent and val_percent must add up to 100 or less.")

    def sizes(self, members: int) -> tuple[int, int]:
        """How many nodes of a class train and validate. A small class trains first, then tests."""
        if self.split == "per_class":
            train = min(self.labels_per_class, max(1, members - 2))
            return train, (members - train + 1) // 3
        wants_test, wants_val = self.train_percent + self.val_percent < 100, self.val_percent > 0
        train = max(1, min(round(members * self.train_percent / 100), members - wants_test - wants_val))
        if not wants_test:
            return train, members - train
        val = max(wants_val, round(members * self.val_percent / 100))
        return train, max(0, min(val, members - train - 1))


def by_class(rows: np.ndarray, labels: np.ndarray) -> list[np.ndarray]:
    """Each class's rows, in the order that they came in."""
    ordered = rows[np.argsort(labels[rows], kind="stable")]
    return np.split(ordered, np.flatnonzero(np.diff(labels[ordered])) + 1)


def draw_split(labels: np.ndarray, rule: SplitRule) -> Split:
    shuffled = np.random.default_rng(rule.split_seed).permutation(np.flatnonzero(labels != UNLABELLED))
    part = np.full(len(labels), -1)
    for members in by_class(shuffled, labels):
        train, val = rule.sizes(len(members))
        part[members] = 2
        part[members[: train + val]] = 1
        part[members[:train]] = 0
    return Split.of(part)


def _same_sizes(graph: Graph, seed: int) -> Split:
    """Within each class, the nodes trade their places in the sets."""
    part, rng = graph.set_of.copy(), np.random.default_rng(seed)
    for members in by_class(np.flatnonzero(graph.labels != UNLABELLED), graph.labels):
        part[members] = rng.permutation(part[members])
    return Split.of(part)


def resplit(graph: Graph, rule: SplitRule) -> Graph:
    """The same graph under another split."""
    if rule.split == "given":
        return graph
    split = _same_sizes(graph, rule.split_seed) if rule.split == "same_sizes" else draw_split(graph.labels, rule)
    notes = tuple(note for note in graph.notes if not _ABOUT_THE_SPLIT.fullmatch(note))
    return replace(graph, split=split, textbook=False, notes=notes)
