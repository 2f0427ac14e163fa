"""A sparse graph convolutional network that can be trained, mapped and opened up. Start reading at `model`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .data import load as load
    from .data.graph import Graph as Graph
    from .data.splits import SplitRule as SplitRule
    from .data.splits import resplit as resplit
    from .data.synthetic import Synthetic as Synthetic
    from .data.synthetic import generate as generate
    from .errors import InputError as InputError
    from .experiments.baselines import label_propagation as label_propagation
    from .experiments.sweep import sweep as sweep
    from .maps.tsne import tsne as tsne
    from .modules import GCN as GCN
    from .modules import GraphConvolution as GraphConvolution
    from .runfile import load_run as load_run
    from .training.config import Config as Config
    from .training.diagnosis import PoorResultWarning as PoorResultWarning
    from .training.run import Run as Run
    from .training.trainer import Trainer as Trainer
    from .training.trainer import train as train

# A name is imported when it is first used: torch alone takes longer to import than a dozen runs take to train.
_MODULES = {
    "Config": "training.config",
    "GCN": "modules",
    "Graph": "data.graph",
    "GraphConvolution": "modules",
    "InputError": "errors",
    "PoorResultWarning": "training.diagnosis",
    "Run": "training.run",
    "SplitRule": "data.splits",
    "Synthetic": "data.synthetic",
    "Trainer": "training.trainer",
    "generate": "data.synthetic",
    "label_propagation": "experiments.baselines",
    "load": "data",
    "load_run": "runfile",
    "resplit": "data.splits",
    "sweep": "experiments.sweep",
    "train": "training.trainer",
    "tsne": "maps.tsne",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'gcn_core' has no attribute {name!r}")
    return getattr(import_module(f".{_MODULES[name]}", __name__), name)


def __dir__() -> list[str]:
    return __all__
