"""Graphs: the built-in ones, readers for users' own, and splits."""

from .builtin import BUILT_IN
from .files import File
from .loading import load

__all__ = ["BUILT_IN", "File", "load"]
