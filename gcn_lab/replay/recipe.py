"""What the settings that adapt to a graph come to on one graph."""

from __future__ import annotations

from dataclasses import dataclass

from gcn_core.data.graph import Graph
from gcn_core.data.settings import AUTO

from .config import TEXTBOOK_DECAY, Config

TEXTBOOK_LABELS = 140  # Cora's training nodes, for which the textbook's decay was chosen


@dataclass(frozen=True)
class Recipe:
    scaling: str  # "length", "sum" or "none"
    weight_decay: float
    weight_unit: float  # what edge weights are divided by, and so what a self-loop weighs

    @classmethod
    def of(cls, graph: Graph, config: Config) -> Recipe:
        # The loss is a mean, so a fixed decay would outweigh ten thousand labels as it does a hundred.
        eased = float(f"{TEXTBOOK_DECAY * min(1, TEXTBOOK_LABELS / max(len(graph.split.train), 1)):.3g}")
        return cls(
            graph.default_scaling if config.scaling == AUTO else config.scaling,
            eased if config.weight_decay == AUTO else float(config.weight_decay),
            graph.median_weight if config.edge_weights == "relative" else 1.0,
        )

    def settings(self) -> dict[str, str | float]:
        """The values that stand in for "auto"."""
        return {"scaling": self.scaling, "weight_decay": self.weight_decay}
