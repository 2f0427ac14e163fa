"""How often predictions are right."""

from dataclasses import dataclass

import numpy as np

from .data.graph import Graph


@dataclass(frozen=True, eq=False)
class ClassScores:
    """Each array has a value per class, NaN where it would be 0 / 0."""

    confusion: np.ndarray  # true class × predicted class
    precision: np.ndarray
    recall: np.ndarray
    f1: np.ndarray


@dataclass(frozen=True)
class Summary:
    """An accuracy, and what it takes to judge it. All are NaN for no nodes."""

    accuracy: float
    macro_f1: float  # the mean F1 of the classes that these nodes have or are given
    majority_accuracy: float  # of always guessing their commonest class


def accuracy(graph: Graph, predictions: np.ndarray, nodes: np.ndarray) -> float:
    return float(np.mean(predictions[nodes] == graph.labels[nodes])) if len(nodes) else np.nan


def majority_accuracy(graph: Graph, nodes: np.ndarray) -> float:
    return float(np.bincount(graph.labels[nodes]).max() / len(nodes)) if len(nodes) else np.nan


def summarise(graph: Graph, predictions: np.ndarray, nodes: np.ndarray) -> Summary:
    """A prediction of −1 is wrong, and is no class."""
    if not len(nodes):
        return Summary(np.nan, np.nan, np.nan)
    labels, guesses = graph.labels[nodes], predictions[nodes]
    actual, predicted, right = (
        np.bincount(values, minlength=graph.num_classes)
        for values in (labels, guesses[guesses >= 0], labels[labels == guesses])
    )
    seen = actual + predicted > 0
    f1 = 2 * right[seen] / (actual + predicted)[seen]
    return Summary(accuracy(graph, predictions, nodes), float(f1.mean()), majority_accuracy(graph, nodes))


def class_scores(graph: Graph, predictions: np.ndarray, nodes: np.ndarray) -> ClassScores:
    confusion = np.zeros((graph.num_classes, graph.num_classes), np.int64)
    np.add.at(confusion, (graph.labels[nodes], predictions[nodes]), 1)
    right, predicted, actual = confusion.diagonal(), confusion.sum(axis=0), confusion.sum(axis=1)
    with np.errstate(invalid="ignore"):
        return ClassScores(confusion, right / predicted, right / actual, 2 * right / (predicted + actual))
