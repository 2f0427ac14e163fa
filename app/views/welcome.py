"""What the first screen says: the product's name, the task, the network, and what to press."""

from __future__ import annotations

import html

import streamlit as st

from gcn_core import Run
from gcn_core.wording import counted

from ..state.visitor import Visitor
from ..text import short
from ..widgets import guarded, value_in_words
from ..work.experiment import Experiment

# What is guessed, and from what: the features, and the graph. Then what the nodes are.
PAPERS = "each paper's topic", "words", "citations", "papers"
TASKS = {
    "cora": PAPERS,
    "citeseer": PAPERS,
    "pubmed": ("which kind of diabetes each paper is about", *PAPERS[1:]),
    "computing": ("each dictionary entry's subject", "words", "cross-references", "entries"),
    "karate": ("the side that each member took in the club's split,", "", "friendships", "members"),
}


def headline(experiment: Experiment) -> None:
    graph, source, inputs = experiment.graph, experiment.setup.source, experiment.setup.config.inputs
    aim, features, links, nodes = TASKS.get(
        source if isinstance(source, str) else "", ("each node's class", "features", "neighbours", "nodes")
    )
    clues = {"both": (features, links), "features": (features,), "graph": (links,)}[inputs]
    using = (
        f" from {'their' if source == 'karate' else 'its'} {' and '.join(filter(None, clues))}" if any(clues) else ""
    )
    alone = " alone" if using and inputs != "both" else ""
    given = f"given the labels of {len(graph.split.train):,} of {graph.num_nodes:,} {nodes}"
    st.html(f'<p class="gcn-headline"><b>GCN Explorer</b> Guess {aim}{using}{alone}, {given}.</p>')


def introduction(visitor: Visitor) -> None:
    st.html(_diagram(visitor.experiment.playback.run))
    with st.container(horizontal=True, vertical_alignment="center", key="prose-first"):
        st.markdown(
            "Press **Train**, and watch the labels spread through the graph and the classes draw apart.",
            width="content",
        )
        if visitor.setup.source == "cora":
            st.button(
                "Try a graph with real words",
                on_click=guarded(lambda: visitor.change({"graph": "computing"})),
                help="Computing terms: dictionary entries such as Unix, Ethernet and Haskell.",
                icon=":material/arrow_forward:",
            )


def _diagram(run: Run) -> str:
    graph, config, inputs = run.graph, run.config, len(run.task.feature_names)

    def box(name: str, columns: int, meaning: str) -> str:
        return f"<div><b>{name}</b>{graph.num_nodes:,} × {columns:,}<small>nodes × {meaning}</small></div>"

    def arrow(above: str, below: str) -> str:
        return f"<span>{html.escape(above)}<small>{below}</small></span>"

    first, last = box("Input", inputs, "features"), box("Output layer", graph.num_classes, "classes")
    hidden = box(
        "Hidden layer" if config.layers < 3 else f"{config.layers - 1} hidden layers", run.task.hidden_width, "units"
    )
    weights = run.weights(0)
    if config.model:
        parts = [
            first,
            arrow(short(config.model.title, 30), counted(sum(each.size for each in weights.values()), "weight")),
            last,
        ]
    else:
        layer = "Dense" if config.inputs == "features" else value_in_words(config.conv)
        ending = sum(each.size for name, each in weights.items() if name.startswith(f"layers.{config.layers - 1}."))
        before = sum(each.size for each in weights.values()) - ending
        activation = "" if config.activation == "none" else f", {value_in_words(config.activation)}"
        layers = f"{layer} layer" if config.layers < 3 else f"{config.layers - 1} {layer} layers"
        middle = [arrow(f"{layers}{activation}", counted(before, "weight")), hidden] if config.layers > 1 else []
        parts = [first, *middle, arrow(f"{layer} layer", counted(ending, "weight")), last]
    return f'<div class="gcn-diagram" role="group" aria-label="The network">{"".join(parts)}</div>'
