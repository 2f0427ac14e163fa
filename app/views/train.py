"""The Train page."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import Any

import numpy as np
import streamlit as st

from gcn_core.maps import mapped_nodes
from gcn_core.runs import Summary, accuracy, summarise

from ..chart import chart, update
from ..figures.curves import curves_figure
from ..figures.maps import COLOURINGS, groups_of, maps_figure
from ..figures.style import Figure
from ..session import current
from ..state.visitor import Highlight, Visitor
from ..text import percent
from ..widgets import choice, inspect_node, live, segments, wait_briefly
from ..work.mapping import LAYERS, MapJob, Picture
from ..work.playback import Playback
from . import diagnosis, results, transport
from .panels import panel

SMALL = 5000  # nodes


@dataclass(frozen=True)
class MapOptions:
    colouring: str
    unit: int
    mark_training: bool
    left: str  # the layer beside the output layer
    method: str
    perplexity: int
    height: int


def show() -> None:
    visitor = current()
    experiment, playback = visitor.experiment, visitor.experiment.playback
    wait_briefly(lambda: not playback.hurrying, 0.15)
    moving = playback.busy

    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="transport"):
        transport.buttons(visitor)
        timeline = st.container(key="timeline")
        if not moving:
            with timeline:
                transport.epoch_slider(playback)
        transport.shortcuts(playback)
        scores = st.container(width=225, key="scores")
    with st.container():
        transport.notices(visitor)
        diagnosed = diagnosis.show(visitor)
    # Notices take their room from the maps.
    height = 295 if diagnosed else 337 if visitor.mismatch or playback.run.note else 385
    maps_slot = st.container()
    options = _map_options(visitor, height)
    curves_slot = st.container()

    has_left = options.left != "hidden" or playback.run.task.hidden_width
    jobs = experiment.watch([options.left, "logits"] if has_left else ["logits"], options.method, options.perplexity)

    if not moving and experiment.graph.num_nodes <= SMALL:  # its maps take a few hundredths of a second
        wait_briefly(lambda: all(job.shows_moment for job in jobs.values()), 0.12)

    def curves() -> Figure:
        moment = playback.moment
        return curves_figure(moment.run, moment.epoch, playback.trainer.config.epochs)

    def phase() -> str:
        return "moving" if playback.busy else "mapping" if any(job.busy for job in jobs.values()) else ""

    sent: list[Picture | None] = []

    def refresh(first: bool) -> None:
        if moving:
            with timeline:
                transport.progress(playback)
            with scores:
                _scores(playback)
        if not first:
            if moving:
                update("curves", curves())
            pictures = [job.picture for job in jobs.values()]
            if pictures != sent:
                sent[:] = pictures
                update("maps", _maps_figure(visitor, jobs, options))

    if not moving:
        with scores:
            _scores(playback)
    began_in = "moving" if moving else phase()
    with maps_slot:
        description = f"Two maps: {experiment.layers()[options.left]}, and the output layer"
        react = partial(_react, visitor, options)
        chart("maps", _maps_figure(visitor, jobs, options), description, react, updated=bool(began_in))
    with curves_slot:
        chart(
            "curves",
            curves(),
            "Loss and accuracy by epoch, for training and validation nodes",
            updated=moving,
        )
    calls = count()
    live(lambda: refresh(first=next(calls) == 0), phase, min(0.5, experiment.graph.num_nodes / 100_000), began_in)
    if not moving:
        # The tables are below the fold. Sent at once, they would keep the browser from the maps.
        wait_briefly(lambda: not began_in or experiment.untouched, 0.1)
        results.show(visitor, jobs)


def _scores(playback: Playback) -> None:
    moment, graph = playback.moment, playback.run.graph
    if playback.moving and graph.num_nodes > SMALL:  # the test score would cost a whole pass in every update
        val, test = moment.run.scores.val_accuracy[moment.epoch - 1] if moment.epoch else np.nan, Summary(*[np.nan] * 3)
    else:
        val = accuracy(graph, moment.activations.predictions, graph.split.val)
        test = summarise(graph, moment.activations.predictions, graph.split.test)
    hint = (
        "Accuracy on the validation and the test nodes at this epoch. Below, for the test nodes: the mean F1 of "
        "the classes, and the accuracy of always guessing the commonest class."
    )
    st.html(
        f'<p class="gcn-scores" title="{hint}">val <b>{percent(val)}</b> &nbsp;test <b>{percent(test.accuracy)}</b>'
        f"<small>macro-F1 {percent(test.macro_f1)} · majority {percent(test.majority_accuracy)}</small></p>"
    )


def _map_options(visitor: Visitor, height: int) -> MapOptions:
    width, layers = visitor.experiment.playback.run.task.hidden_width, visitor.experiment.layers()
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.markdown("Colour by", width="content")
        offered = {key: title for key, title in COLOURINGS.items() if key != "unit" or width}
        colouring, unit = segments("Colour by", "colour", offered, label_visibility="collapsed"), 0
        if colouring == "unit":
            limits = {"min_value": 0, "max_value": width - 1}
            unit = choice(st.number_input, "Unit", "unit", 0, **limits, label_visibility="collapsed", width=125)
        with st.popover("Map options", help="The method, the perplexity, and what the left map shows."):
            mark = choice(
                st.toggle,
                "Mark the training nodes",
                "mark",
                False,
                help="Ring the nodes whose labels are used.",
            )
            help = "Map the raw input features for a before-and-after."
            if len(layers) > 2:
                help = "Any step of your model. The hidden layer is taken to be its last activation."
                left = choice(
                    st.selectbox,
                    "Left map",
                    "left",
                    "hidden",
                    options=list(layers),
                    format_func=layers.get,
                    help=help,
                    width=420,
                )
            else:
                left = segments("Left map", "left", layers, help=help)
            help = "t-SNE keeps neighbours together. PCA is instant, and keeps the largest directions."
            method = segments("Method", "method", ("t-SNE", "PCA"), help=help)
            help = "About how many neighbours t-SNE tries to keep beside each node."
            perplexity = choice(st.slider, "Perplexity", "perplexity", 30, min_value=2, max_value=100, help=help)
        if visitor.highlight:
            label = f"Clear {len(visitor.highlight.rows):,} highlighted"
            st.button(
                label,
                on_click=setattr,
                args=(visitor, "highlight", None),
                help="They are listed below the scores.",
            )
        elif colouring != "unit":
            st.caption(
                "Click a point to inspect it. In t-SNE, distances between clusters mean little.",
                width="stretch",
            )
    return MapOptions(colouring, unit, mark, left, method, perplexity, height)


def _maps_figure(visitor: Visitor, jobs: dict[str, MapJob], options: MapOptions) -> Figure:
    graph = visitor.experiment.graph
    rows = mapped_nodes(graph.num_nodes)
    run, pictures = visitor.experiment.playback.run, {layer: job.picture for layer, job in jobs.items()}
    return maps_figure(
        graph,
        rows,
        [
            panel((LAYERS | visitor.experiment.layers())[layer], run, layer, pictures.get(layer))
            for layer in (options.left, "logits")
        ],
        colouring=options.colouring,
        unit=options.unit,
        mark_training=options.mark_training,
        highlight=visitor.highlight.rows if visitor.highlight else None,
        revision=f"{visitor.experiment.serial} {options.method}",
        height=options.height,
    )


def _react(visitor: Visitor, options: MapOptions, event: dict[str, Any]) -> None:
    graph = visitor.experiment.graph
    if event["kind"] == "click" and event.get("value") in range(graph.num_nodes):
        inspect_node(event["value"])
    elif event["kind"] == "select":
        chosen = np.intersect1d(event["values"], np.arange(graph.num_nodes)).astype(int)
        visitor.highlight = Highlight(chosen, "in the lasso") if len(chosen) else None
    elif event["kind"] == "legend":
        moment = visitor.experiment.playback.moment
        groups, members = groups_of(options.colouring, graph, moment.activations)
        chosen, title = graph.split.train, "that train"
        if event["value"] in range(len(groups)):
            chosen = np.flatnonzero(members == event["value"])
            title = f"with {COLOURINGS[options.colouring].lower()}: {groups[event['value']].name}"
            if options.colouring in ("prediction", "errors"):
                title += f", at epoch {moment.epoch}"
        again = visitor.highlight and visitor.highlight.title == title
        visitor.highlight = None if again else Highlight(chosen, title)
