from collections.abc import Callable
from typing import Any

import pytest

from gcn_core.data.graph import Graph
from gcn_lab.importing import File, load


@pytest.fixture(scope="session")
def tables() -> Callable[..., Graph]:
    """Load a node table and an edge table from their text."""

    def load_text(nodes: str, edges: str = "source,target\n", **options: Any) -> Graph:
        return load(File("first.csv", nodes.encode()), File("second.csv", edges.encode()), **options)

    return load_text
