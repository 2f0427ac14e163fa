"""Training, the `Run` that it leaves, and run files."""

from ..replay.building import MODEL_SETTINGS, layer_makers
from ..replay.evaluation import Activations
from ..replay.memory import check_memory, memory_needed, size_in_words
from ..replay.recipe import Recipe
from ..replay.replay import Scores
from .diagnosis import diagnose
from .runfile import SUFFIX

__all__ = [
    "MODEL_SETTINGS",
    "SUFFIX",
    "Activations",
    "Recipe",
    "Scores",
    "check_memory",
    "diagnose",
    "layer_makers",
    "memory_needed",
    "size_in_words",
]
