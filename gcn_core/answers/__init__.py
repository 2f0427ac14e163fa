"""For a graph of one's own: which settings, how good they are, which labels to doubt, and the rest's classes."""

from .checking import BASELINES, Check, CrossValidation, Scores, cross_validate
from .labelling import Refit, label_changes, neighbours_in_words, predict, refit_setup, relabel
from .tuning import Tuning, tune

__all__ = [
    "BASELINES",
    "Check",
    "CrossValidation",
    "Refit",
    "Scores",
    "Tuning",
    "cross_validate",
    "label_changes",
    "neighbours_in_words",
    "predict",
    "refit_setup",
    "relabel",
    "tune",
]
