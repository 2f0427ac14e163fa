"""Two-dimensional pictures of nodes: t-SNE, principal components, and layouts that follow a run."""

from .drawing import draw_graph
from .following import Frame, MapSeries, mapped_nodes

__all__ = ["Frame", "MapSeries", "draw_graph", "mapped_nodes"]
