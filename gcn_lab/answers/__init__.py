"""For a graph of one's own: which settings, how good they are, which labels to doubt, and the rest's classes."""

from .checking import BASELINES, MOST_FOLDS, Check, CrossValidation, Scores, cross_validate
from .labelling import Refit, label_changes, predict, refit_setup, relabel
from .tuning import ROUNDS, Tuning, tune

__all__ = [
    "BASELINES",
    "MOST_FOLDS",
    "ROUNDS",
    "Check",
    "CrossValidation",
    "Refit",
    "Scores",
    "Tuning",
    "cross_validate",
    "label_changes",
    "predict",
    "refit_setup",
    "relabel",
    "tune",
]
