"""The node over the epochs, and the backward pass of one epoch."""

from __future__ import annotations

import numpy as np
import streamlit as st

from gcn_lab.inspection import Backward, backward_pass, probabilities_over, training_nodes_reached

from ...chart import chart
from ...figures.bars import largest_figure
from ...figures.curves import probabilities_figure
from ...figures.grids import matrix_figure
from ...state.visitor import Visitor
from ...teaching.narration import Narrator
from ...teaching.sums import number
from ...teaching.update import NOT_MADE
from ...text import class_titles, plain
from ...widgets import choice, live, wait_briefly
from ...work.playback import Moment

MAX_ROWS = 12


def show(visitor: Visitor, moment: Moment, node_id: str) -> None:
    if not moment.run.epochs:
        st.info("Nothing has been learnt yet. Press Train, above.")
        return
    left, right = st.columns([3, 2], gap="medium")
    with left:
        _over_epochs(visitor, moment, node_id)
    if moment.epoch == 0:
        right.info(
            "Epoch 0 is the untrained model, which no update made. Move the epoch slider to see a backward pass."
        )
        return
    backward = backward_pass(moment.run, moment.epoch)
    with right:
        _at_logits(moment, node_id, backward)
    _parameters(moment, node_id, backward)


def _over_epochs(visitor: Visitor, moment: Moment, node_id: str) -> None:
    """The checkpoints' epochs show at once, and the replay of every epoch takes their place as it goes."""
    run, question = moment.run, (visitor.experiment.serial, moment.run.epochs, node_id, moment.run.edits)
    job = visitor.jobs.ask(
        "probabilities",
        question,
        lambda: probabilities_over(run, node_id, range(run.epochs + 1)),
        visitor.experiment.playback.large,
    )
    wait_briefly(lambda: not job.busy, 0.03)
    ahead = [kept.epoch for kept in run.checkpoints if kept.epoch >= len(job.items)]
    sketch = dict(zip(ahead, probabilities_over(run, node_id, ahead), strict=True))

    def draw() -> None:
        known = dict(sorted((sketch | dict(enumerate(job.items[:]))).items()))
        figure = probabilities_figure(run.graph, np.array(list(known)), np.array(list(known.values())), moment.epoch)
        chart("probabilities", figure, "The node's class probabilities at each epoch")

    live(draw, lambda: job.busy, slowest=0.3)


def _at_logits(moment: Moment, node_id: str, backward: Backward) -> None:
    graph = moment.run.graph
    node, train = graph.row(node_id), graph.split.train
    if graph.set_of[node] == 0:
        place = np.searchsorted(train, node)
        gradient, weight = backward.at_logits[place], moment.run.task.class_weights(train)[graph.labels[node]]
        balanced = f"All are multiplied by {weight:.3g} to balance the classes. " if moment.run.config.balance else ""
        chance = moment.run.trace(node_id, moment.epoch, training=True).probabilities[graph.labels[node]]
        chart(
            "at-logits",
            largest_figure("Gradient at its logits", class_titles(graph), gradient),
            "The gradient at the logits",
        )
        st.markdown(
            f"In this epoch's training pass, with dropout, the true class got {chance:.1%}, so its gradient is "
            f"({chance:.3f} − 1) ÷ {len(train):,} training nodes. Each other is its probability ÷ {len(train):,}. "
            f"{balanced}Descent raises the logits whose gradient is negative."
        )
        return
    st.markdown("**This node is not in the training set, so it adds no loss**, and the gradient at its logits is zero.")
    if (others := training_nodes_reached(moment.run, node_id)) is None:
        return
    reached = len(others)
    st.markdown(
        f"It still shapes the weights: its features flow along the edges into the predictions of {reached:,} training "
        f"{'node' if reached == 1 else 'nodes'}, and the gradient flows back the same way."
        if reached
        else "Nor do its features reach any training node's prediction. It can shape the weights only by adding to "
        "the degree of a node that does; mostly it just uses the weights that others have taught."
    )


def _parameters(moment: Moment, node_id: str, backward: Backward) -> None:
    updates, narrator = backward.parameters, Narrator(moment.run, moment.run.trace(node_id, moment.epoch))
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"#### The update of epoch {moment.epoch}", width="content")
        name = choice(
            st.selectbox,
            "Parameter",
            "parameter",
            next(iter(updates)),
            options=list(updates),
            label_visibility="collapsed",
            width=190,
        )
    chosen = updates[name]
    flat = chosen.as_matrices()
    gradient, update = flat.gradient, flat.update
    shown = np.sort(np.argsort(-np.abs(gradient).sum(axis=1), kind="stable")[:MAX_ROWS])
    rows, columns = [f"row {row}" for row in shown], [f"column {column}" for column in range(gradient.shape[1])]
    for step in narrator.steps:  # the step that uses a parameter knows what its rows and columns stand for
        if step.parameter_name == name and getattr(step.parameter, "shape", ()) == chosen.before.shape:
            columns, reads = list(narrator.columns(step)), narrator.columns(step.operands[0])
            rows = [reads[row] for row in shown] if chosen.before.ndim == 2 else ["bias"]
    top = np.unravel_index(np.abs(gradient).argmax(), gradient.shape)
    before, slope, change = (float(values[top]) for values in (flat.before, gradient, update))
    moved, unmade = ("would move", f" {NOT_MADE}") if moment.run.edits else ("moved", "")
    st.markdown(
        f"{plain(name)} is {'×'.join(map(str, chosen.before.shape)) or 'one number'}"
        + (f"; the {len(shown)} rows with the largest gradients are shown" if len(shown) < len(gradient) else "")
        + f". Its largest gradient is {number(slope)}, and Adam {moved} that value from {number(before)} to "
        f"{number(before + change)}.{unmade} Adam adds the weight decay, averages over recent epochs and divides by "
        "each gradient's usual size, so its steps are more even than the gradients."
    )
    for column, title, values in zip(
        st.columns(2), ("Gradient of the loss", "Adam's update"), (gradient, update), strict=True
    ):
        with column:
            chart(
                title[:4].lower(),
                matrix_figure(values[shown], rows, columns, title=title, room=7),
                f"{title} for {name}",
            )
