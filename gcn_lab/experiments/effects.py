"""When a setting does nothing. A comparison of its values would teach that it does not matter."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from gcn_core.data.builtin import BUILT_IN
from gcn_core.data.graph import Graph
from gcn_core.data.settings import SettingError
from gcn_core.data.splits import SplitRule

from ..importing.loading import load
from ..replay.config import Config
from .setup import DRAWN, Setup
from .trial import FILTERS, Trial

OF_TRAINING = {"lr", "epochs", "weight_decay", "decay_on", "patience", "balance"}
OF_DROPOUT = {"dropout", "input_dropout", "attention_dropout"}


class Rule(NamedTuple):
    settings: set[str]
    holds: Callable[[Setup], bool]
    reason: str


def _has_one_layer(setup: Setup) -> bool:
    return setup.config.layers == 1


def _drops_nothing(setup: Setup) -> bool:
    config = setup.config
    drops_attention = config.conv == "gat" and config.attention_dropout
    return config.layers == 1 and not config.input_dropout and not drops_attention


def _is_never_scaled(setup: Setup) -> bool:
    graph = load(setup.source) if setup.source in BUILT_IN else setup.source
    return graph == DRAWN or (isinstance(graph, Graph) and not graph.has_features)


def _has_unit_weights(setup: Setup) -> bool:
    return not isinstance(setup.source, Graph) or setup.source.median_weight == 1


def _takes_the_maximum(setup: Setup) -> bool:
    return setup.config.conv == "sage" and setup.config.aggregate == "max"


def _is_balanced_already(setup: Setup) -> bool:
    """Early stopping reads the validation loss, which is balanced too."""
    graph = setup.graph()
    sizes = set(np.bincount(graph.labels[graph.split.train])) - {0}
    return len(sizes) == 1 and not setup.config.patience


RULES = (
    Rule({"residual"}, lambda setup: setup.config.layers < 3, "it needs three layers or more"),
    Rule({"hidden", "activation", "heads"}, _has_one_layer, "a network of one layer has no hidden layer"),
    Rule({"dropout"}, _drops_nothing, "a network of one layer has no hidden layer to drop from"),
    Rule({"decay_on"}, _has_one_layer, "the first layer is the only one"),
    Rule({"decay_on"}, lambda setup: setup.config.weight_decay == 0, "the weight decay is 0"),
    Rule({"input_dropout", "attention_dropout"}, lambda setup: setup.config.dropout == 0, "the dropout rate is 0"),
    Rule(
        {"normalisation", "self_loops", "edge_weights", "aggregate"},
        lambda setup: setup.config.inputs == "features",
        "this network ignores the graph",
    ),
    Rule({"scaling"}, lambda setup: setup.config.inputs == "graph", "this network ignores the features"),
    Rule({"scaling"}, _is_never_scaled, "this graph's features are used as they are"),
    Rule({"edge_weights"}, _has_unit_weights, "this graph's median edge weight is 1"),
    Rule({"edge_weights"}, _takes_the_maximum, "a maximum ignores edge weights"),
    Rule({"balance"}, _is_balanced_already, "every class has as many training nodes"),
)


def why_idle(name: str, setup: Setup, method: str = "trained") -> str:
    """Why this setting does nothing under this set-up and method, or "" if it does something."""
    if name == "preset":
        return ""
    if name not in setup.values():
        return _why_absent(name, setup)
    if name in _ignored_by(method):
        return f"the method {method} does not use it"
    return next((rule.reason for rule in RULES if name in rule.settings and rule.holds(setup)), "")


def _why_absent(name: str, setup: Setup) -> str:
    if name in Config.declared():
        return "this model has no such setting"
    if name in SplitRule.declared():
        return "the split is the graph's own" if setup.rule.split == "given" else "this kind of split does not use it"
    return "it is for the graph called drawn" if name == "drawing" else "it is for the graph called synthetic"


def _ignored_by(method: str) -> set[str]:
    if method == "label_propagation":
        return {*Config.declared()}
    if method in FILTERS:
        used = {"inputs", "scaling"} if method == "unfiltered" else {"inputs", "scaling", "layers"}
        return Config.declared().keys() - used
    return OF_TRAINING | OF_DROPOUT if method == "untrained" else set()


def require_effect(names: Iterable[str], trials: Sequence[Trial]) -> None:
    """Each of these settings must do something in at least one of these trials."""
    for name in names:
        if all(why_idle(name, trial.setup, trial.method) for trial in trials):
            raise no_effect(name, trials[0].setup, trials[0].method)


def no_effect(name: str, setup: Setup, method: str = "trained") -> SettingError:
    return SettingError(name, f"has no effect here: {why_idle(name, setup, method)}.")
