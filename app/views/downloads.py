"""Taking a run away. Each file is made only when it is asked for."""

from __future__ import annotations

from collections.abc import Callable

import safetensors.numpy
import streamlit as st

from gcn_core.maps import mapped_nodes
from gcn_core.runs import SUFFIX

from .. import exports, scripts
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
        return exports.to_csv(exports.embeddings(graph, moment.activations, mapped_nodes(graph.num_nodes), places))

    st.markdown("#### Take it away")
    with st.container(horizontal=True, gap="xsmall"):
        help = "The graph, split, settings, history and weights. Open it later on the Data page."
        button("Run file", f"run{SUFFIX}", run.to_bytes, help)
        help = "Each node's class probabilities at this epoch, as CSV."
        button(
            "Predictions",
            f"predictions-epoch-{epoch}.csv",
            lambda: exports.to_csv(exports.predictions(graph, moment.activations)),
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
        help = "A plain PyTorch program with this run's settings, its data and this epoch's weights."
        button("Python script", "gcn-run.zip", lambda: scripts.standalone(run, epoch), help)
        help = "A few lines that repeat this very run with gcn_core."
        button("gcn_core script", "reproduce.py", lambda: scripts.script(setup, run.recipe), help)
    st.caption(
        "Unzip the Python script and run `python train.py`; it needs only torch, NumPy and SciPy. Run the other with "
        "`python run.py reproduce.py` in a checkout. For a picture of any chart, point at it and press its "
        "camera button."
    )
