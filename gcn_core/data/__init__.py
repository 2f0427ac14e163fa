"""Graphs: the built-in ones, readers for users' own, and splits.

`formats` picks one of the `readers`. What it finds, by way of `tables` if it has columns, goes to `assemble`.
"""

from .builtin import BUILT_IN
from .files import File
from .loading import load, survey
from .options import Survey

__all__ = ["BUILT_IN", "File", "Survey", "load", "survey"]
