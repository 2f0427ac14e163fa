"""Graphs that are made up or drawn, and facts about any graph."""

from .columns import beside, categories
from .drawn import Drawing
from .statistics import Statistics, drawable_nodes, fingerprint, statistics

__all__ = ["Drawing", "Statistics", "beside", "categories", "drawable_nodes", "fingerprint", "statistics"]
