"""A graph convolutional network, as a whole PyTorch project. It needs torch, NumPy and SciPy, and nothing else.

Read `adjacency`, `layers`, `model`, `training` and `__main__`, in that order, and run `python -m gcn_core`.

This file is no part of that. It makes `import gcn_core as gcn` the one import that a user needs, by handing out the
names of `gcn_lab` too, where that is installed. Each is imported when first used, since torch takes a second.
"""

import os
import sys
from typing import TYPE_CHECKING

from .lazy import on_first_use

if TYPE_CHECKING:
    from gcn_lab.answers import Tuning as Tuning
    from gcn_lab.answers import cross_validate as cross_validate
    from gcn_lab.answers import label_changes as label_changes
    from gcn_lab.answers import predict as predict
    from gcn_lab.answers import relabel as relabel
    from gcn_lab.answers import tune as tune
    from gcn_lab.embedding.tsne import tsne as tsne
    from gcn_lab.experiments.baselines import label_propagation as label_propagation
    from gcn_lab.experiments.sweep import sweep as sweep
    from gcn_lab.graphs.synthetic import Synthetic as Synthetic
    from gcn_lab.graphs.synthetic import generate as generate
    from gcn_lab.importing import load as load
    from gcn_lab.models import ModelError as ModelError
    from gcn_lab.models import load_model as load_model
    from gcn_lab.replay.config import PRESETS as PRESETS
    from gcn_lab.replay.config import Config as Config
    from gcn_lab.runs.diagnosis import PoorResultWarning as PoorResultWarning
    from gcn_lab.runs.run import Run as Run
    from gcn_lab.runs.run import load_run as load_run
    from gcn_lab.runs.tensors import to_pyg as to_pyg
    from gcn_lab.runs.tensors import to_torch as to_torch
    from gcn_lab.runs.trainer import Trainer as Trainer
    from gcn_lab.runs.trainer import train as train

    from .adjacency import normalise as normalise
    from .convs.gat import GraphAttention as GraphAttention
    from .convs.sage import GraphSAGE as GraphSAGE
    from .data.graph import Graph as Graph
    from .data.splits import SplitRule as SplitRule
    from .data.splits import resplit as resplit
    from .errors import InputError as InputError
    from .layers import GraphConvolution as GraphConvolution
    from .model import GCN as GCN
    from .training import train_step as train_step

if sys.platform == "darwin":  # Apple's BLAS takes no limit from threadpoolctl, and its sums must keep their order too
    os.environ.setdefault("VECLIB_MAXIMUM_THREADS", "1")

_OURS = {
    "GCN": ".model",
    "Graph": ".data.graph",
    "GraphAttention": ".convs.gat",
    "GraphConvolution": ".layers",
    "GraphSAGE": ".convs.sage",
    "InputError": ".errors",
    "SplitRule": ".data.splits",
    "normalise": ".adjacency",
    "resplit": ".data.splits",
    "train_step": ".training",
}
_OF_THE_LAB = {
    "Config": "gcn_lab.replay.config",
    "PRESETS": "gcn_lab.replay.config",
    "ModelError": "gcn_lab.models",
    "PoorResultWarning": "gcn_lab.runs.diagnosis",
    "Run": "gcn_lab.runs.run",
    "Synthetic": "gcn_lab.graphs.synthetic",
    "Trainer": "gcn_lab.runs.trainer",
    "Tuning": "gcn_lab.answers",
    "cross_validate": "gcn_lab.answers",
    "generate": "gcn_lab.graphs.synthetic",
    "label_changes": "gcn_lab.answers",
    "label_propagation": "gcn_lab.experiments.baselines",
    "load": "gcn_lab.importing",
    "load_model": "gcn_lab.models",
    "load_run": "gcn_lab.runs.run",
    "predict": "gcn_lab.answers",
    "relabel": "gcn_lab.answers",
    "sweep": "gcn_lab.experiments.sweep",
    "to_pyg": "gcn_lab.runs.tensors",
    "to_torch": "gcn_lab.runs.tensors",
    "train": "gcn_lab.runs.trainer",
    "tsne": "gcn_lab.embedding.tsne",
    "tune": "gcn_lab.answers",
}
__all__ = [*_OURS, *_OF_THE_LAB]
__getattr__ = on_first_use(__name__, _OURS | _OF_THE_LAB)


def __dir__() -> list[str]:
    return __all__
