"""A graph convolutional network that can be trained, mapped and opened up.

Read `adjacency`, `layers`, `model` and `training`, in that order. `config`, `trainer` and `run` are how they are used.
The folders can be skipped.
"""

import os
import sys
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .adjacency import normalise as normalise
    from .answers import Tuning as Tuning
    from .answers import cross_validate as cross_validate
    from .answers import label_changes as label_changes
    from .answers import predict as predict
    from .answers import relabel as relabel
    from .answers import tune as tune
    from .config import PRESETS as PRESETS
    from .config import Config as Config
    from .convs.gat import GraphAttention as GraphAttention
    from .convs.sage import GraphSAGE as GraphSAGE
    from .data import load as load
    from .data.graph import Graph as Graph
    from .data.splits import SplitRule as SplitRule
    from .data.splits import resplit as resplit
    from .data.synthetic import Synthetic as Synthetic
    from .data.synthetic import generate as generate
    from .errors import InputError as InputError
    from .experiments.baselines import label_propagation as label_propagation
    from .experiments.sweep import sweep as sweep
    from .fast.machine import total_memory as total_memory
    from .fast.threads import CORES as CORES
    from .fast.threads import paced as paced
    from .layers import GraphConvolution as GraphConvolution
    from .maps.tsne import tsne as tsne
    from .model import GCN as GCN
    from .own import ModelError as ModelError
    from .own import load_model as load_model
    from .run import Run as Run
    from .run import load_run as load_run
    from .runs import PoorResultWarning as PoorResultWarning
    from .runs.tensors import to_pyg as to_pyg
    from .runs.tensors import to_torch as to_torch
    from .trainer import Trainer as Trainer
    from .trainer import train as train
    from .training import train_step as train_step

if sys.platform == "darwin":  # Apple's BLAS takes no limit from threadpoolctl, and its sums must keep their order too
    os.environ.setdefault("VECLIB_MAXIMUM_THREADS", "1")

# A name is imported when it is first used: torch takes over a second, and reading a graph does not need it.
_MODULES = {
    "CORES": "fast.threads",
    "Config": "config",
    "GCN": "model",
    "Graph": "data.graph",
    "GraphAttention": "convs.gat",
    "GraphConvolution": "layers",
    "GraphSAGE": "convs.sage",
    "InputError": "errors",
    "ModelError": "own",
    "PRESETS": "config",
    "PoorResultWarning": "runs",
    "Run": "run",
    "SplitRule": "data.splits",
    "Synthetic": "data.synthetic",
    "Trainer": "trainer",
    "Tuning": "answers",
    "cross_validate": "answers",
    "generate": "data.synthetic",
    "label_changes": "answers",
    "label_propagation": "experiments.baselines",
    "load": "data",
    "load_model": "own",
    "load_run": "run",
    "normalise": "adjacency",
    "paced": "fast.threads",
    "predict": "answers",
    "relabel": "answers",
    "resplit": "data.splits",
    "sweep": "experiments.sweep",
    "to_pyg": "runs.tensors",
    "to_torch": "runs.tensors",
    "total_memory": "fast.machine",
    "train": "trainer",
    "train_step": "training",
    "tsne": "maps.tsne",
    "tune": "answers",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return getattr(import_module(f".{_MODULES[name]}", __name__), name)
    if name.isidentifier() and find_spec(f".{name}", __name__):
        return import_module(f".{name}", __name__)
    raise AttributeError(f"module 'gcn_core' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
