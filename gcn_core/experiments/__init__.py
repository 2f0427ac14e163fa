"""Many runs at once: set-ups, the trials made from them, and sweeps of trials."""

from . import processes
from .setup import DRAWN, SETTINGS, SYNTHETIC, Setup, parse_values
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
    "parse_values",
    "processes",
    "trial_memory",
]
