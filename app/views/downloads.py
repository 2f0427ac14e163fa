"""Taking a run away. Each file is made only when it is asked for."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import safetensors.numpy
import streamlit as st

from gcn_core import Graph, InputError, Run
from gcn_lab.embedding import mapped_nodes
from gcn_lab.runs import SUFFIX

from .. import exports, scripts
from ..session import current
from ..state.registry import REGISTRY
from ..state.sizes import graph_holdings
from ..state.visitor import Visitor
from ..text import listed, plain, short
from ..work.mapping import MapJob
from ..work.subprocesses import apart

if TYPE_CHECKING:
    import pandas as pd

QUICK_CELLS = 100_000  # so many are written in a tenth of a second
WORKBOOK_CELLS = 1_000_000
CELL_BYTES = 100  # while a table is being written


def button(label: str, name: str, make: Callable[[], bytes | str], help: str) -> None:
    """`make` is called later, and must give what the page shows now."""
    key = "download-" + re.sub(r"\W+", "-", label)  # by which the browser finds its newest address
    st.link_button(label, current().offers.add(name, make), key=key, help=help, icon=":material/download:")


def columns_held(graph: Graph, holder: str) -> str:
    """For beside a download, so that nobody passes on a column unawares. `holder` is such as "It holds"."""
    names = [f"“{short(name, 40)}”" for name in graph.columns.cells]
    if not names:
        return f"{holder} the nodes' ids and labels."
    return plain(
        f"{holder} the nodes' ids and labels, and the {'column' if len(names) == 1 else 'columns'} {listed(names)}."
    )


def packed(visitor: Visitor, run: Run, make: Callable[[], bytes]) -> bytes:
    """A file that holds a whole run, made within the memory budget."""
    size = sum(graph_holdings(run.graph).values()) + 2 * sum(kept.state.nbytes for kept in run.checkpoints)
    with REGISTRY.reserving(visitor, size, "This download"):
        return make()


def show(visitor: Visitor, maps: dict[str, MapJob]) -> None:
    moment = visitor.experiment.playback.moment
    run, graph, epoch = moment.run, moment.run.graph, moment.epoch
    setup = visitor.experiment.setup.changed({"epochs": max(run.epochs, 1)})
    predicted = graph.num_nodes * (graph.num_classes + 5 + len(graph.columns.cells))

    def watch(*news: object) -> None:
        if visitor.away:
            raise InputError("The download was given up while the tab was away.")

    def written(write: Callable[[pd.DataFrame], bytes], table: Callable[[], pd.DataFrame], cells: int) -> bytes:
        with REGISTRY.reserving(visitor, cells * CELL_BYTES + 4 * graph.columns.nbytes, "This download"):
            return write(table()) if cells < QUICK_CELLS else apart(write, table(), watch=watch)

    def predictions() -> pd.DataFrame:
        return exports.predictions(graph, moment.activations)

    def embeddings() -> pd.DataFrame:
        places = {layer: job.settled(moment).positions for layer, job in maps.items()}
        return exports.embeddings(graph, moment.activations, mapped_nodes(graph.num_nodes), places)

    st.markdown("#### Take it away")
    with st.container(horizontal=True, gap="xsmall"):
        help = "The graph, split, settings, history and weights. Open it later on the Data page."
        button("Run file", f"run{SUFFIX}", partial(packed, visitor, run, run.to_bytes), help)
        help = "Each node's class probabilities at this epoch, as CSV."
        name = f"predictions-epoch-{epoch}"
        button("Predictions", f"{name}.csv", partial(written, exports.to_csv, predictions, predicted), help)
        write: Callable[[pd.DataFrame], bytes]
        kind, suffix, write = "workbook", "xlsx", exports.to_workbook
        if predicted > WORKBOOK_CELLS:
            kind, suffix, write = "Parquet", "parquet", exports.to_parquet
        help = "The same with every id exactly as you gave it. In a CSV, one such as @user needs an apostrophe."
        button(f"Predictions ({kind})", f"{name}.{suffix}", partial(written, write, predictions, predicted), help)
        make = partial(written, exports.to_csv, embeddings, predicted + graph.num_nodes * run.task.hidden_width)
        button("Embeddings", f"embeddings-epoch-{epoch}.csv", make, "Both layers and the maps' coordinates, as CSV.")
        button(
            "History",
            "history.csv",
            lambda: exports.to_csv(run.history),
            "Loss and accuracy by epoch, as CSV.",
        )
        help = "This epoch's weights as safetensors, which the model's load_state_dict takes."
        button(
            "Weights",
            f"weights-epoch-{epoch}.safetensors",
            lambda: safetensors.numpy.save(run.weights(epoch)),
            help,
        )
        if not run.config.model:
            help = "A plain PyTorch program with this run's settings, its data and this epoch's weights."
            button(
                "Python script",
                "gcn-run.zip",
                partial(packed, visitor, run, lambda: scripts.standalone(run, epoch)),
                help,
            )
        help = "A few lines that repeat this very run with gcn_core."
        button("gcn_core script", "reproduce.py", lambda: scripts.script(setup, run.recipe), help)
    features = "The run file holds their features too."
    if not run.config.model:
        features = "The run file and the Python script hold their features too, and the script their ids and labels."
    st.caption(f"{columns_held(graph, 'The run file, the predictions and the embeddings hold')} {features}")
    if visitor.editor.made:
        st.caption("These are without your edits. A run file with them is on the Inspect page, under What if.")
    standalone = "Unzip the Python script and run `python train.py`; it needs only torch, NumPy and SciPy."
    st.caption(
        f"{'' if run.config.model else standalone} Run the gcn_core script with `python run.py reproduce.py` in a "
        "checkout. For an SVG or PNG of any panel, point at it and press its camera button."
    )
