"""The graphs that come with the package."""

from __future__ import annotations

from dataclasses import replace
from functools import cache
from pathlib import Path

from .files import Source
from .graph import Graph
from .readers.stored import read_npz
from .storage import graph_from_arrays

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
    path = ASSETS / "graphs" / f"{name}.npz"
    return replace(graph_from_arrays(read_npz(Source.of(path))), textbook=True)
