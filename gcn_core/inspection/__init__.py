"""A run opened up, in numbers: the steps of a pass, the sources of a logit, edits, and the backward pass."""

from . import what_if
from .explanation import Explanation, explain, unit_profile
from .learning import Backward, ParameterUpdate, backward_pass, probabilities_over, training_nodes_reached
from .neighbourhood import Neighbourhood, neighbourhood
from .recorder import Kind
from .steps import Step
from .suggestions import suggest
from .trace import Trace, trace

__all__ = [
    "Backward",
    "Explanation",
    "Kind",
    "Neighbourhood",
    "ParameterUpdate",
    "Step",
    "Trace",
    "backward_pass",
    "explain",
    "neighbourhood",
    "probabilities_over",
    "suggest",
    "trace",
    "training_nodes_reached",
    "unit_profile",
    "what_if",
]
