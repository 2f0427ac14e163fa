"""The bookkeeping behind a `Run`: what its model reads, its checkpoints, its scores and its file."""

from ..adjacency import with_self_loops
from .building import MODEL_SETTINGS, layer_makers
from .diagnosis import PoorResultWarning, diagnose
from .evaluation import Activations, Summary, accuracy, class_scores, majority_accuracy, summarise
from .memory import check_memory, memory_needed, size_in_words
from .recipe import Recipe
from .replay import Scores
from .runfile import SUFFIX
from .task import Task

__all__ = [
    "MODEL_SETTINGS",
    "SUFFIX",
    "Activations",
    "PoorResultWarning",
    "Recipe",
    "Scores",
    "Summary",
    "Task",
    "accuracy",
    "check_memory",
    "class_scores",
    "diagnose",
    "layer_makers",
    "majority_accuracy",
    "memory_needed",
    "size_in_words",
    "summarise",
    "with_self_loops",
]
