"""Seeded, stratified splits into training, validation and test nodes."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..errors import InputError
from .graph import UNLABELLED, Graph, Split
from .settings import Settings, setting


@dataclass(frozen=True)
class SplitRule(Settings):
    split: str = setting(
        "given",
        "Split",
        "Keep the graph's own split, or draw one with a number of labels per class or with percentages.",
        choices=("given", "per_class", "percent"),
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


def draw_split(labels: np.ndarray, rule: SplitRule) -> Split:
    shuffled = np.random.default_rng(rule.split_seed).permutation(np.flatnonzero(labels != UNLABELLED))
    by_class = shuffled[np.argsort(labels[shuffled], kind="stable")]
    part = np.full(len(labels), -1)
    for members in np.split(by_class, np.flatnonzero(np.diff(labels[by_class])) + 1):
        train, val = rule.sizes(len(members))
        part[members] = 2
        part[members[: train + val]] = 1
        part[members[:train]] = 0
    return Split(*(np.flatnonzero(part == index) for index in range(3)))


def resplit(graph: Graph, rule: SplitRule) -> Graph:
    """The same graph under another split."""
    return graph if rule.split == "given" else replace(graph, split=draw_split(graph.labels, rule), textbook=False)
