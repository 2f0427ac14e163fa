"""A run opened up, in numbers: the steps of a pass, the sources of a logit, edits, and the backward pass."""

from ..replay.recorder import Kind
from . import what_if
from .attention import Attention, attention
from .embeddings import layer_values, nearest, smoothed
from .explanation import Explanation, explain, unit_profile
from .learning import Backward, ParameterUpdate, backward_pass, probabilities_over, training_nodes_reached
from .messages import Messages, messages
from .neighbourhood import Neighbourhood, neighbourhood
from .steps import Step
from .suggestions import suggest
from .trace import Trace, step_values, trace

__all__ = [
    "Attention",
    "Backward",
    "Explanation",
    "Kind",
    "Messages",
    "Neighbourhood",
    "ParameterUpdate",
    "Step",
    "Trace",
    "attention",
    "backward_pass",
    "explain",
    "layer_values",
    "messages",
    "nearest",
    "neighbourhood",
    "probabilities_over",
    "smoothed",
    "step_values",
    "suggest",
    "trace",
    "training_nodes_reached",
    "unit_profile",
    "what_if",
]
