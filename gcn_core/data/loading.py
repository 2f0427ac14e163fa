from __future__ import annotations

from .builtin import built_in
from .graph import Graph


def load(name: str) -> Graph:
    return built_in(name.lower())
