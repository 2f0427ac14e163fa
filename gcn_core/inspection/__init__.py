"""A run opened up, in numbers: the steps of a pass, the sources of a logit, edits, and the backward pass."""

from ..runs.recorder import Kind
from . import what_if
from .attention import Attention, attention
from .explanation import Explanation, explain, unit_profile
from .learning import Backward, ParameterUpdate, backward_pass, probabilities_over, training_nodes_reached
from .neighbourhood import Neighbourhood, neighbourhood
from .steps import Step
from .suggestions import suggest
from .trace import Trace, step_values, trace

__all__ = [
    "Attention",
    "Backward",
    "Explanation",
    "Kind",
    "Neighbourhood",
    "ParameterUpdate",
    "Step",
    "Trace",
    "attention",
    "backward_pass",
    "explain",
    "neighbourhood",
    "probabilities_over",
    "step_values",
    "suggest",
    "trace",
    "training_nodes_reached",
    "unit_profile",
    "what_if",
]
