"""Users' files as a `Graph`.

`loading` has one of the `readers` read the files. What it finds, by way of `tables` if it has columns, goes to
`parts.assemble`.
"""

from .loading import load, survey
from .parts import limits
from .parts.damage import reading
from .parts.files import File
from .parts.options import (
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
from .parts.words import pieces_of, words_in

__all__ = [
    "COLUMN_TYPES",
    "EDGE_ROLES",
    "FILE_OPTIONS",
    "FILE_ROLES",
    "KEPT",
    "NODE_ROLES",
    "SEPARATORS",
    "File",
    "FileSurvey",
    "Survey",
    "limits",
    "load",
    "pieces_of",
    "reading",
    "survey",
    "words_in",
]
