"""The graph and the settings, on every page."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import streamlit as st

from gcn_core import PRESETS, Config
from gcn_core.wording import counted
from gcn_lab.experiments import SETTINGS
from gcn_lab.runs import Recipe

from ..state import own_model
from ..state.visitor import Visitor
from ..text import recipe_in_words, short, shortened
from ..widgets import CHOICE_NAMES, GRAPH_NAMES, bound, preset_title, setting

RATES = (0.0001, 0.0003, 0.001, 0.003, 0.005, 0.01, 0.02, 0.03, 0.05, 0.1, 0.3, 1.0)


def show(visitor: Visitor) -> None:
    _graph(visitor)
    _model(visitor)
    for name in ("aggregate", "heads", "layers", "hidden"):
        setting(name)
    setting("dropout", slider=True, step=0.05)
    setting("lr", options=RATES)
    setting("epochs", step=50)
    setting("inputs")
    recipe = Recipe.of(visitor.experiment.graph, visitor.setup.config)
    st.caption(
        f"In effect: {recipe_in_words(replace(recipe, scaling=visitor.setup.in_effect(recipe)['scaling']))}",
        help="These follow the graph and its split, unless you set them under More.",
    )
    _section(visitor, "More", _more)


def _section(visitor: Visitor, title: str, fill: Callable[[Visitor], None]) -> None:
    """One that is filled only while it is open."""
    key = title.lower().replace(" ", "-")

    def remember() -> None:
        visitor.view.choose(key, st.session_state[key])

    section = st.expander(title, bool(visitor.view.unlinked(key)), key=key, on_change=remember)
    if section.open:
        with section:
            fill(visitor)


def _graph(visitor: Visitor) -> None:
    source, graph = visitor.setup.source, visitor.experiment.graph
    own = {each.graph.key: each for each in sorted(visitor.saved.graphs, key=lambda each: each.graph.name)}
    titles = shortened([*GRAPH_NAMES.values(), *(each.graph.name for each in own.values())], 20)
    names = dict(zip([*GRAPH_NAMES, *own], titles, strict=True))

    def choose(key: str) -> None:
        if key in own:
            visitor.adopt(visitor.on_graph(own[key].graph, own[key].origin))
        else:
            visitor.change({"graph": key})

    value = source if isinstance(source, str) else source.key
    help = "The graph to learn on. Load your own on the Data page."
    bound(st.selectbox, "Graph", "graph", value, choose, options=list(names), format_func=names.get, help=help)
    redrawn = "" if visitor.setup.rule.split == "given" else " (a split of your choosing)"
    st.caption(
        f"{counted(graph.num_nodes, 'node')}, {counted(graph.num_edges, 'edge')}, "
        f"{graph.num_classes} {'class' if graph.num_classes == 1 else 'classes'}; "
        f"{counted(len(graph.split.train), 'label')} to learn from{redrawn}"
    )


def _model(visitor: Visitor) -> None:
    config, found = visitor.setup.config, own_model.reading()
    own = {f"own {model.version}": model for model in (config.model, found and found.latest) if model}
    names = {key: CHOICE_NAMES[key] for key in SETTINGS["conv"].choices if key != "own"}
    names |= {key: f"Yours: {short(model.title, 22)}" for key, model in own.items()}

    def choose(key: str) -> None:
        if key in own:
            visitor.adopt(replace(visitor.setup, config=visitor.setup.config.with_model(own[key])))
        else:
            visitor.change({"conv": key})

    value, help = f"own {config.model.version}" if config.model else config.conv, SETTINGS["conv"].help
    bound(st.selectbox, "Model", "conv", value, choose, options=list(names), format_func=names.get, help=help)


def _more(visitor: Visitor) -> None:
    def choose(name: str | None) -> None:
        if name:
            visitor.change(Config.preset(name, seed=visitor.setup.config.seed).values())

    bound(
        st.selectbox,
        "Preset",
        "preset",
        visitor.setup.preset,
        choose,
        options=list(PRESETS),
        format_func=preset_title,
        placeholder="your own mix",
        help=f"{SETTINGS['preset'].help} It sets every setting but the seed.",
    )
    for name in ("weight_decay", "scaling", "normalisation", "self_loops", "balance", "seed"):
        setting(name)
    _section(visitor, "Rarely needed", _rare)


def _rare(visitor: Visitor) -> None:
    for name in ("activation", "bias", "residual", "input_dropout", "attention_dropout", "init", "decay_on"):
        setting(name)
    setting("edge_weights")
    setting("patience", step=10)
