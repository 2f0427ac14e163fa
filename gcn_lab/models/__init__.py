"""A user's own model: reading it from a file, and telling them what is wrong with it."""

from .mistakes import ModelError
from .model import OwnModel, load_model, split_place

__all__ = ["ModelError", "OwnModel", "load_model", "split_place"]
