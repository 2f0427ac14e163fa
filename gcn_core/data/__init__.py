"""The graph, its splits and scaling, and the built-in graphs. Reading a user's own files is `gcn_lab`'s work."""

from typing import TYPE_CHECKING

from ..lazy import on_first_use
from .builtin import ASSETS, BUILT_IN, built_in
from .settings import AUTO, Setting, SettingError

if TYPE_CHECKING:
    from gcn_lab.graphs import Drawing as Drawing
    from gcn_lab.importing import File as File
    from gcn_lab.importing import load as load
    from gcn_lab.importing import survey as survey

__all__ = ["ASSETS", "AUTO", "BUILT_IN", "Setting", "SettingError", "built_in"]
_OF_THE_LAB = {
    "Drawing": "gcn_lab.graphs",
    "File": "gcn_lab.importing",
    "load": "gcn_lab.importing",
    "survey": "gcn_lab.importing",
}
__getattr__ = on_first_use(__name__, _OF_THE_LAB)
