"""The Train page's three pictures: the graph and two maps, and the row of controls below them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import streamlit as st

from gcn_lab.embedding import mapped_nodes

from ..chart import chart, update
from ..figures.colouring import colourings, groups_of, usual_colouring
from ..figures.maps import FEW, Panel, cast, maps_figure
from ..figures.style import Figure
from ..state.view import Highlight
from ..state.visitor import Visitor
from ..widgets import bound, choice, inspect_node, segments, wait_briefly
from ..work.experiment import Experiment
from ..work.layout import lines_among
from ..work.mapping import LAYERS, Picture
from .panels import graph_panel, layout_job, panel

SMALL = 5000  # nodes
MAX_HOPS = 20

_casts: WeakKeyDictionary[Experiment, tuple[object, Figure]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Options:
    colouring: str
    unit: int
    middle: str  # the layer between the graph and the output layer
    hops: int
    edges: bool
    mark_training: bool
    method: str
    perplexity: int


def controls(visitor: Visitor) -> Options:
    experiment = visitor.experiment
    graph, width, layers = experiment.graph, experiment.playback.run.task.hidden_width, experiment.layers()
    quiet: dict[str, Any] = {"label_visibility": "collapsed"}

    def listed(label: str, name: str, default: str, titles: dict[str, str], prefix: str, width: int) -> str:
        options: dict[str, Any] = {"options": list(titles), "format_func": lambda key: prefix + titles[key]}
        return str(choice(st.selectbox, label, name, default, width=width, filter_mode=None, **options, **quiet))

    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        offered, unit, hops = colourings(graph, bool(width)), 0, 0
        colouring = listed("Colour by", "colour", usual_colouring(graph), offered, "Colour by ", 196)
        if colouring == "unit":
            unit = choice(st.number_input, "Unit", "unit", 0, min_value=0, max_value=width - 1, width=122, **quiet)
        titles = layers | {"input": "Input, smoothed"}
        middle = listed("Middle map", "left", "hidden", titles, "Map: ", 300 if experiment.setup.config.model else 196)
        if middle == "input":
            with st.container(key="hops", width=200):
                hops = choice(st.slider, "Hops", "hops", 0, min_value=0, max_value=MAX_HOPS, format="%d hops", **quiet)
        _search(visitor)
        help = "Edges, training nodes, the method and the perplexity."
        with (more := st.popover("Options", help=help, key="options", on_change="rerun")):
            shown: dict[str, Any] = {
                "drawn": bool(more.open)
            }  # each control costs a class of thirty some time on every click
            edges = choice(
                st.toggle, "Edges on the maps", "edges", graph.num_nodes <= FEW, help="Join linked nodes.", **shown
            )
            help = "Ring the nodes whose labels are used, on the maps too."
            mark = choice(st.toggle, "Mark the training nodes", "mark", False, help=help, **shown)
            help = "t-SNE keeps neighbours together. PCA is instant, and keeps the largest directions."
            method = segments("Method", "method", ("t-SNE", "PCA"), help=help, **shown)
            help = "About how many neighbours t-SNE tries to keep beside each node."
            perplexity = choice(
                st.slider, "Perplexity", "perplexity", 30, min_value=2, max_value=100, help=help, **shown
            )
        if visitor.view.highlight:
            label, help = f"Clear {len(visitor.view.highlight.rows):,} highlighted", "They are listed below the curves."
            st.button(label, on_click=setattr, args=(visitor.view, "highlight", None), help=help)
        elif colouring != "unit" and middle != "input":
            st.caption("Click a node to inspect it. In t‑SNE, distances between clusters mean little.", width="stretch")
    return Options(colouring, unit, middle, hops, edges, mark, method, perplexity)


def _search(visitor: Visitor) -> None:
    graph = visitor.experiment.graph

    def search(words: str) -> None:
        visitor.view.highlight = Highlight.of_search(graph, words) if words.strip() else None

    hint = "Find a word" if graph.columns.cells else "Find an id"
    options: dict[str, Any] = {
        "placeholder": hint,
        "icon": ":material/search:",
        "label_visibility": "collapsed",
        "width": 160,
    }
    words = visitor.view.highlight.words if visitor.view.highlight else ""
    bound(st.text_input, "Find nodes", "find", words, search, in_link=visitor.has_public_graph, **options)


class Stage:
    def __init__(self, visitor: Visitor, options: Options, height: int) -> None:
        self._visitor, self._options, self._height = visitor, options, height
        experiment = self._experiment = visitor.experiment
        graph, playback = experiment.graph, experiment.playback
        has_middle = options.middle != "hidden" or playback.run.task.hidden_width
        layers = [options.middle, "logits"] if has_middle else ["logits"]
        self.jobs = experiment.watch(layers, options.method, options.perplexity)
        if "input" in self.jobs:
            self.jobs["input"].hops = options.hops
        self._drawing = layout_job(visitor)
        if not playback.busy and graph.num_nodes <= SMALL:  # its maps take a few hundredths of a second
            wait_briefly(
                lambda: self._drawing.latest is not None and all(job.shows_moment for job in self.jobs.values()), 0.12
            )
        self._layout = self._drawing.latest
        self._lines = lines_among(graph, mapped_nodes(graph.num_nodes)) if options.edges else None
        self._sent: list[Picture | None] = []

    @property
    def busy(self) -> bool:
        return self._layout is None or any(job.busy for job in self.jobs.values())

    @property
    def outdated(self) -> bool:
        """Whether the graph's layout has come since. Only a whole new page brings its edges."""
        return self._layout is None and not self._drawing.busy

    def show(self, updated: bool) -> None:
        panels, middle = self._panels(), self._experiment.layers()[self._options.middle]
        description = f"The graph, and two maps: {middle}, and the output layer"
        chart("maps", self._figure(panels), description, self._react, updated=updated, cast=self._cast(panels))

    def _cast(self, panels: list[Panel]) -> Figure:
        """Most pages have that of the page before."""
        question = self._layout, self._options.colouring, [panel.edges is None for panel in panels]
        if (kept := _casts.get(self._experiment)) is None or kept[0] != question:
            kept = _casts[self._experiment] = question, cast(self._experiment.graph, panels, self._options.colouring)
        return kept[1]

    def refresh(self) -> None:
        if (pictures := [job.picture for job in self.jobs.values()]) != self._sent:
            self._sent = pictures
            update("maps", self._figure(self._panels()))

    def _panels(self) -> list[Panel]:
        run, titles = self._experiment.playback.run, LAYERS | self._experiment.layers()
        pictures = {layer: job.picture for layer, job in self.jobs.items()}
        layers = self._options.middle, "logits"
        maps = [panel(titles[layer], run, layer, pictures.get(layer), self._lines) for layer in layers]
        predicting = self._options.colouring in ("class", "prediction")
        return [*map(self._with_absent, (graph_panel(run.graph, self._layout, pictures["logits"], predicting), *maps))]

    def _with_absent(self, shown: Panel) -> Panel:
        """A sample may lack some of the highlighted nodes."""
        highlight = self._visitor.view.highlight
        absent = np.isin(highlight.rows, shown.rows, invert=True).sum() if highlight and shown.note else 0
        return replace(shown, note=f"{absent:,} highlighted are outside this sample") if absent else shown

    def _figure(self, panels: list[Panel]) -> Figure:
        options, highlight = self._options, self._visitor.view.highlight
        return maps_figure(
            self._experiment.graph,
            panels,
            colouring=options.colouring,
            unit=options.unit,
            mark_training=options.mark_training,
            highlight=highlight.rows if highlight else None,
            revision=f"{self._experiment.serial} {options.method}",
            height=self._height,
            tool="lasso",
        )

    def _react(self, event: dict[str, Any]) -> None:
        visitor, graph = self._visitor, self._experiment.graph
        if self._experiment is not visitor.experiment:
            return
        if event["kind"] == "click" and event.get("value") in range(graph.num_nodes):
            inspect_node(event["value"])
        elif event["kind"] == "select":
            chosen = np.intersect1d(event["values"], np.arange(graph.num_nodes)).astype(int)
            visitor.view.highlight = Highlight(chosen, "in the lasso") if len(chosen) else None
        elif event["kind"] == "legend":
            moment, colouring = self._experiment.playback.moment, self._options.colouring
            groups, members = groups_of(colouring, graph, moment.activations)
            chosen, title, epoch = graph.split.train, "in the training set", None
            if event["value"] in range(len(groups)):
                chosen, title = np.flatnonzero(members == event["value"]), groups[event["value"]].phrase
                if colouring in ("prediction", "errors"):
                    title, epoch = f"{title} at epoch {moment.epoch}", moment.epoch
            again = visitor.view.highlight and visitor.view.highlight.title == title
            visitor.view.highlight = None if again or not len(chosen) else Highlight(chosen, title, epoch=epoch)
