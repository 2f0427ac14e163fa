"""Graphs: the built-in ones, users' own, and splits.

`loading` has one of the `readers` read the files. What it finds, by way of `tables` if it has columns, goes to
`assemble`.
"""

from . import limits
from .apart import end_with, worker
from .builtin import ASSETS, BUILT_IN
from .drawn import Drawing, Drawn
from .files import File
from .loading import load, survey
from .messages import Damaged, counted, quoted, reading
from .options import (
    COLUMN_TYPES,
    EDGE_ROLES,
    FILE_OPTIONS,
    FILE_ROLES,
    KEPT,
    NODE_ROLES,
    SEPARATORS,
    FileSurvey,
    Survey,
)
from .settings import AUTO, Setting, SettingError
from .statistics import Statistics, drawable_nodes, fingerprint, statistics
from .words import pieces_of, words_in
from .writing import check_writable, write_file

__all__ = [
    "ASSETS",
    "AUTO",
    "BUILT_IN",
    "COLUMN_TYPES",
    "EDGE_ROLES",
    "FILE_OPTIONS",
    "FILE_ROLES",
    "KEPT",
    "NODE_ROLES",
    "SEPARATORS",
    "Damaged",
    "Drawing",
    "Drawn",
    "File",
    "FileSurvey",
    "Setting",
    "SettingError",
    "Statistics",
    "Survey",
    "check_writable",
    "counted",
    "drawable_nodes",
    "end_with",
    "fingerprint",
    "limits",
    "load",
    "pieces_of",
    "quoted",
    "reading",
    "statistics",
    "survey",
    "words_in",
    "worker",
    "write_file",
]
