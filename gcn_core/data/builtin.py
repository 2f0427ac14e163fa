"""The graphs that come with the package."""

from __future__ import annotations

from dataclasses import replace
from functools import cache
from pathlib import Path

from ..errors import require_one_of
from .graph import Graph
from .storage import read_graph

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the assets inside the package; a checkout keeps them beside it.
ASSETS = _PACKAGE / "assets" if (_PACKAGE / "assets").is_dir() else _PACKAGE.parent / "assets"

BUILT_IN: dict[str, str] = {
    "cora": "Cora",
    "computing": "Computing terms",
    "citeseer": "CiteSeer",
    "pubmed": "PubMed",
    "karate": "Karate club",
    "toy": "Toy",
}


@cache
def built_in(name: str) -> Graph:
    """The graph under a key of BUILT_IN, read once a process."""
    require_one_of("The graph", name, BUILT_IN)
    return replace(read_graph(ASSETS / "graphs" / f"{name}.npz"), textbook=True)
