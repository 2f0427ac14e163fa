"""Graphs: the built-in ones, users' own, and splits.

`loading` has one of the `readers` read the files. What it finds, by way of `tables` if it has columns, goes to
`assemble`.
"""

from .builtin import BUILT_IN
from .files import File
from .loading import load, survey
from .options import FileSurvey, Survey

__all__ = ["BUILT_IN", "File", "FileSurvey", "Survey", "load", "survey"]
