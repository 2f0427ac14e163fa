"""Taking a run away. Each file is made only when it is asked for."""

from __future__ import annotations

from collections.abc import Callable

import safetensors.numpy
import streamlit as st

from gcn_core import exports, runfile
from gcn_core.maps.following import mapped_nodes

from ..visitor import Visitor
from ..work.mapping import MapJob


def button(label: str, name: str, make: Callable[[], bytes | str], help: str) -> None:
    st.download_button(label, make, name, help=help, on_click="ignore", icon=":material/download:")


def show(visitor: Visitor, maps: dict[str, MapJob]) -> None:
    moment = visitor.experiment.playback.moment
    run, graph, epoch = moment.run, moment.run.graph, moment.epoch
    setup = visitor.experiment.setup.changed({"epochs": max(run.epochs, 1)})

    def embeddings() -> bytes:
        frames = {layer: job.picture.frame for layer, job in maps.items() if job.picture}
        places = {layer: frame.positions for layer, frame in frames.items() if layer == "input" or frame.epoch == epoch}
        return exports.to_csv(exports.embeddings(graph, moment.seen, mapped_nodes(graph.num_nodes), places))

    st.markdown("#### Take it away")
    with st.container(horizontal=True, gap="xsmall"):
        help = "The graph, split, settings, history and weights. Open it later on the Data page."
        button("Run file", f"run{runfile.SUFFIX}", lambda: runfile.run_to_bytes(run), help)
        help = "Each node's class probabilities at this epoch, as CSV."
        button(
            "Predictions",
            f"predictions-epoch-{epoch}.csv",
            lambda: exports.to_csv(exports.predictions(graph, moment.seen)),
            help,
        )
        button(
            "Embeddings",
            f"embeddings-epoch-{epoch}.csv",
            embeddings,
            "Both layers and the maps' coordinates, as CSV.",
        )
        button(
            "History",
            "history.csv",
            lambda: exports.to_csv(run.history),
            "Loss and accuracy by epoch, as CSV.",
        )
        help = "This epoch's weights as safetensors, which gcn.GCN can load."
        button(
            "Weights",
            f"weights-epoch-{epoch}.safetensors",
            lambda: safetensors.numpy.save(run.weights(epoch)),
            help,
        )
        button(
            "Python script",
            "reproduce.py",
            lambda: exports.script(setup, run.recipe),
            "A short program that repeats this run.",
        )
    st.caption("For a picture of any chart, point at it and press its camera button.")
