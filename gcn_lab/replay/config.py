"""Every setting of a run."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from gcn_core.data.graph import Graph
from gcn_core.data.settings import AUTO, Settings, setting
from gcn_core.errors import InputError, require_one_of

from ..models import OwnModel

TEXTBOOK_DECAY = 5e-4
TEXTBOOK: dict[str, Any] = {"scaling": "sum", "weight_decay": TEXTBOOK_DECAY, "edge_weights": "given"}
PRESETS: dict[str, dict[str, Any]] = {
    "tutorial": {},
    "pygcn": TEXTBOOK | {"normalisation": "row"},
    "paper": TEXTBOOK | {"init": "glorot", "bias": False, "input_dropout": True, "decay_on": "first"},
    "gat": TEXTBOOK
    | {"conv": "gat", "hidden": 64, "heads": 8, "dropout": 0.6, "lr": 0.005, "epochs": 1000, "patience": 100}
    | {"activation": "elu", "init": "glorot", "input_dropout": True, "attention_dropout": True},
}
OWN = "own"
# The settings that each kind of model has no use for.
IDLE = {
    "gcn": {"aggregate", "heads", "attention_dropout"},
    "sage": {"heads", "attention_dropout", "normalisation", "self_loops"},
    "gat": {"aggregate", "normalisation", "edge_weights"},
    OWN: {"aggregate", "heads", "attention_dropout", "layers", "residual", "activation", "bias", "init"}
    | {"input_dropout", "decay_on"},
}


@dataclass(frozen=True)
class Config(Settings):
    hidden: int = setting(16, "Hidden size", "How many numbers describe a node in each hidden layer.", low=1, high=1024)
    dropout: float = setting(
        0.5,
        "Dropout",
        "The share of hidden values set to zero at random in each training pass.",
        low=0,
        high=0.95,
    )
    lr: float = setting(0.01, "Learning rate", "About how far Adam moves a weight in one update.", low=1e-6, high=100)
    epochs: int = setting(200, "Epochs", "How many updates to make. Each sees every training node.", low=1, high=10_000)
    seed: int = setting(0, "Seed", "Decides the first weights and the dropout masks.", low=0, high=2**32 - 1)
    weight_decay: float | str = setting(
        AUTO,
        "Weight decay",
        "Pulls weights towards zero, against overfitting (an L2 penalty). Auto is 0.0005 up to 140 training "
        "nodes, and less in proportion beyond.",
        low=0,
        high=1,
    )
    normalisation: str = setting(
        "symmetric",
        "Normalisation",
        "How neighbours are weighted: by 1/√(both degrees), by 1/(own degree), or not at all.",
        choices=("symmetric", "row", "none"),
    )
    bias: bool = setting(True, "Bias", "Add a learnt constant to every unit.")
    self_loops: bool = setting(True, "Self-loops", "Count each node among its own neighbours.")
    layers: int = setting(2, "Layers", "Each layer reaches one hop further into the graph.", low=1, high=16)
    residual: bool = setting(
        False,
        "Residual connections",
        "Add each middle layer's input to its output. It needs three layers or more.",
    )
    activation: str = setting(
        "relu",
        "Activation",
        "The function between layers. With none, the network is linear.",
        choices=("relu", "tanh", "none", "elu"),
    )
    inputs: str = setting(
        "both",
        "Learn from",
        "Features alone is the same network without the graph (an MLP). Graph alone gives each node its own "
        "one-hot feature.",
        choices=("both", "features", "graph"),
    )
    input_dropout: bool = setting(False, "Input dropout", "Apply the dropout rate to the input features too.")
    init: str = setting(
        "uniform",
        "First weights",
        "Uniform draws weights and biases within ±1/√out. Glorot draws weights within ±√(6/(in+out)).",
        choices=("uniform", "glorot"),
    )
    decay_on: str = setting(
        "all",
        "Decay applies to",
        "Weight decay on all layers, or on the first alone.",
        choices=("all", "first"),
    )
    patience: int = setting(
        0,
        "Early stopping",
        "Stop when the validation loss has not improved for this many epochs. 0 never stops early.",
        low=0,
        high=10_000,
    )
    balance: bool = setting(False, "Class balance", "Weigh the classes equally in the loss, however uneven.")
    scaling: str = setting(
        AUTO,
        "Feature scaling",
        "Length gives each node's words a length of 1, and draws in the outliers of measurements. Sum is the "
        "textbook's: any counts add up to 1. Auto is sum for a built-in graph with its own split, otherwise length.",
        choices=(AUTO, "length", "sum", "none"),
    )
    edge_weights: str = setting(
        "relative",
        "Edge weights",
        "Relative divides them by their median, so that their unit does not matter. A self-loop weighs 1.",
        choices=("relative", "given"),
    )
    conv: str = setting(
        "gcn",
        "Model",
        "How a node hears its neighbours: by fixed weights (GCN), apart from itself (GraphSAGE), or by learnt "
        "attention (GAT). Own is the model that was given with --model.",
        choices=tuple(IDLE),
    )
    aggregate: str = setting(
        "mean", "Aggregate by", "How GraphSAGE combines a node's neighbours.", choices=("mean", "sum", "max")
    )
    heads: int = setting(
        4, "Heads", "GAT's hidden units are shared among so many heads, each with its own attention.", low=1, high=64
    )
    attention_dropout: bool = setting(False, "Attention dropout", "Apply the dropout rate to GAT's attention too.")
    model: OwnModel | None = None  # the user's own, where conv says so

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.conv != OWN:
            object.__setattr__(self, "model", None)
        elif not isinstance(self.model, OwnModel):
            raise InputError("conv can be own only with a model of your own: --model FILE, or train(…, model=…).")

    def with_model(self, model: object) -> Config:
        """With a class of the user's, or what `load_model` gave, in place of ours."""
        if model is None:
            return self
        usual = {name: self.declared()[name].default for name in IDLE[OWN]}
        return replace(self, **usual, conv=OWN, model=OwnModel.of(model))  # type: ignore[arg-type]

    def in_effect(self) -> dict[str, Any]:
        """The settings that this kind of model has a use for."""
        idle = IDLE[self.conv]
        if self.model and self.model.takes_edge_index:
            idle = idle | {"normalisation", "self_loops", "edge_weights"}
        return {name: value for name, value in self.values().items() if name not in idle}

    @property
    def neighbour_rule(self) -> tuple[str, bool]:
        """The normalisation and the self-loops of the `adj` that the model is given."""
        if self.conv == "sage":
            return "row" if self.aggregate == "mean" else "none", False
        return "none" if self.conv == "gat" else self.normalisation, self.self_loops

    def widths(self, graph: Graph) -> list[int]:
        """How many values a node has at the input, and after each layer."""
        inputs = graph.num_nodes if self.inputs == "graph" else graph.num_features
        return [inputs, *[self.hidden] * (self.layers - 1), graph.num_classes]

    @classmethod
    def preset(cls, name: str, **changes: Any) -> Config:
        """`tutorial` (the defaults), `pygcn`, `paper` (Kipf & Welling 2017) or `gat`, with any changes."""
        require_one_of("preset", name, PRESETS)
        if unknown := sorted(changes.keys() - cls.declared()):
            raise InputError(f"There is no setting called {unknown[0]!r}. They are {', '.join(cls.declared())}.")
        return cls(**PRESETS[name] | changes)
