"""The Lessons page: predict, run, see, explain, try."""

from __future__ import annotations

from collections.abc import Iterable

import streamlit as st

from gcn_core import Graph, InputError
from gcn_core.experiments import Sweep

from ..chart import chart
from ..figures.curves import overlay_figure
from ..figures.maps import cast, maps_figure
from ..figures.summaries import summary_figure
from ..session import current
from ..state.visitor import Visitor
from ..teaching.blackboard import blackboard
from ..teaching.lesson import Lesson, lesson_files, read_lesson
from ..text import percent, plain
from ..widgets import choice, guarded, live, open_page
from ..work.jobs import SweepJob
from ..work.layout import lay_out
from .compare.sweeps import progress
from .inspect import matrices
from .panels import graph_panel, side_by_side


def show() -> None:
    visitor, lessons = current(), {}
    for path in lesson_files():
        try:
            lessons[path.stem] = read_lesson(path)
        except InputError as error:
            st.warning(plain(str(error)))
    titles = {name: f"{number}. {lesson.title}" for number, (name, lesson) in enumerate(lessons.items(), 1)}

    def start() -> None:
        experiment = lesson.experiment(*(own.graph for own in visitor.shelf.graphs))
        graphs = {trial.setup.source: trial.setup for _, trial in experiment.first_seed}
        largest = max((setup.graph() for setup in graphs.values()), key=lambda graph: graph.num_nodes)
        visitor.sweep("lesson", experiment, name, largest)

    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        options = {
            "options": list(titles),
            "format_func": titles.get,
            "label_visibility": "collapsed",
            "width": 340,
        }
        name = choice(st.selectbox, "Lesson", "lesson", next(iter(titles)), **options)
        lesson, job = lessons[name], visitor.errands.get("lesson")
        job = job if isinstance(job, SweepJob) and job.title == name else None
        help = "Run the real experiment now. It has its own settings, and leaves yours alone."
        st.button(
            "Run the experiment",
            on_click=guarded(start),
            type="primary",
            disabled=bool(job and job.busy),
            help=help,
        )
    with st.container(key="prose-predict"):
        st.markdown(f":blue-badge[Predict] {lesson.predict}")
    if job is None:
        if lesson.figure == "convolution":
            _small_graph(lesson.setup.graph())
        st.caption("Take a guess, or a show of hands. Then run the experiment.")
    else:
        _outcome(visitor, lesson, job)


def _small_graph(graph: Graph) -> None:
    panels = [graph_panel(graph, next(lay_out(graph)))]
    with st.container(width=560):
        chart("lesson-graph", maps_figure(graph, panels, height=300), "The lesson's graph", cast=cast(graph, panels))


def _outcome(visitor: Visitor, lesson: Lesson, job: SweepJob) -> None:
    experiment, running = job.sweep, job.busy
    examples = visitor.ask("examples", job, lambda: lesson.examples(experiment))
    running = running or examples.busy

    def draw() -> None:
        with st.container():
            progress(job)
        if lesson.figure in ("bars", "lines"):
            _averages(lesson, experiment)

    live(draw, lambda: job.busy or examples.busy, 0.4, running)
    if running or job.error or examples.error:
        return
    runs = dict(examples.items)
    if lesson.figure == "curves":
        chart("lesson", overlay_figure(runs), "The curves of each variant's first run")
    elif lesson.figure == "maps":
        side_by_side(visitor, runs, "hidden", "PCA", mark_training=True, height=300)
    elif lesson.figure == "convolution":
        board = blackboard(next(iter(runs.values())))
        named = {matrix.name: matrix for matrix in board}
        matrices.draw([named[name] for name in ("X", "W₁", "X W₁", "Â", "Â X W₁") if name in named])
    if lesson.figure != "convolution" and any(measure.endswith("accuracy") for measure in lesson.measures):
        _beside_accuracy(lesson, experiment)
    with st.container(key="prose-explain"):
        st.markdown(lesson.explanation(experiment, runs))
        st.markdown(f":green-badge[Try] {lesson.try_this}")

    def open_setup() -> None:
        visitor.start(lesson.try_setup)
        visitor.node = lesson.node if lesson.node in visitor.experiment.graph.node_ids else None
        open_page("train")

    help = "Load these settings into the sidebar."
    st.button(
        "Open this set-up on the Train page",
        on_click=guarded(open_setup),
        icon=":material/arrow_forward:",
        help=help,
    )


def _beside_accuracy(lesson: Lesson, experiment: Sweep) -> None:
    """Each arm's macro-F1 and the majority guess, as a range where a setting varies."""

    def span(values: Iterable[float]) -> str:
        return " to ".join(dict.fromkeys(percent(bound(values)) for bound in (min, max)))

    table = experiment.summary
    arms = {arm.name: table[table["arm"] == arm.name]["macro_f1"] for arm in lesson.arms}
    scores = "; ".join(f"{plain(name)} {span(values)}" for name, values in arms.items() if len(values))
    st.caption(
        f"Test macro-F1: {scores}. Always guessing the commonest class scores {span(table['majority_accuracy'])}."
    )


def _averages(lesson: Lesson, experiment: Sweep) -> None:
    published = {arm.name: arm.published for arm in lesson.arms if arm.published}
    if lesson.vary:
        (across,) = lesson.vary
        figure = summary_figure(experiment, lesson.measures, across, "arm", title=across.replace("_", " "), height=300)
    else:
        figure = summary_figure(experiment, lesson.measures, "arm", published=published, height=280)
    chart("lesson", figure, f"The results of the lesson {lesson.title}")
    st.caption(f"Means of {lesson.repeats} seeds, ± one standard deviation.")
