"""Many runs at once: set-ups, the trials made from them, and sweeps of trials."""

from . import helpers as processes
from .effects import no_effect, require_effect, why_idle
from .setup import DRAWN, SETTINGS, SYNTHETIC, Setup, parse_values, shared_values
from .sweep import MAX_TRIALS, Sweep, trial_memory
from .trial import FILTERS, METHODS, NETWORKS, SLICE_SECONDS, Trial, epoch_cost

__all__ = [
    "DRAWN",
    "FILTERS",
    "MAX_TRIALS",
    "METHODS",
    "NETWORKS",
    "SETTINGS",
    "SLICE_SECONDS",
    "SYNTHETIC",
    "Setup",
    "Sweep",
    "Trial",
    "epoch_cost",
    "no_effect",
    "parse_values",
    "processes",
    "require_effect",
    "shared_values",
    "trial_memory",
    "why_idle",
]
