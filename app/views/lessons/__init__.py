"""The Lessons page: predict, run, see, explain, try."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any
from urllib.parse import urlencode
from weakref import WeakValueDictionary

import streamlit as st

from gcn_core.wording import counted

from ... import hosting
from ...chart import text_box
from ...session import current
from ...state import link
from ...state.view import Control, PinnedTask
from ...state.visitor import Visitor
from ...teaching.lesson import Lesson
from ...teaching.lesson_files import course
from ...text import plain
from ...widgets import choice, guarded, live, open_page
from ...work.jobs import SweepJob
from .. import progress
from . import figures, question, sheet

# By version. A lesson's runs come out the same for everyone, so on a shared server they are made once.
_shared: WeakValueDictionary[str, SweepJob] = WeakValueDictionary()


def show() -> None:
    visitor, found = current(), course()
    lessons = found.lessons
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        name = _chosen(visitor, lessons)
        lesson = lessons[name]
        page = visitor.workbook.page(name, lesson.version)
        if job := page.experiment:  # another tab may have begun it
            visitor.jobs.assign(f"lesson {name}", job)
        help = "Run the real experiment now. It has its own settings, and leaves yours alone."
        is_next = not job and bool(page.choice or not lesson.choices)
        start, running = partial(guarded(_start), visitor, name, lesson), bool(job and job.busy)
        st.button(
            "Run the experiment",
            "lesson-run",
            help,
            start,
            type="primary" if is_next else "secondary",
            disabled=running,
        )
        st.space("stretch")
        with st.popover("Link", help="An address that opens this lesson, and changes nothing else."):
            code = {"code": hosting.join_code()} if hosting.join_code() else {}
            st.code(
                f"{st.context.url or 'lessons'}?{urlencode(code | {'lesson': name.lower()})}", None, wrap_lines=True
            )
        sheet.offer(visitor, lessons)
    with st.container():
        if found.mistakes:  # for the teacher, and so out of a class's way
            with st.expander(f"{counted(len(found.mistakes), 'lesson')} could not be read", not hosting.is_shared()):
                for mistake in found.mistakes:
                    st.warning(plain(mistake))
    question.show(visitor, name, lesson)
    if job is None:
        with st.container(width=760):
            figures.before(lesson)
    else:
        _outcome(visitor, name, lesson, job)


def _chosen(visitor: Visitor, lessons: Mapping[str, Lesson]) -> str:
    """It has no default, so that the address names even the first."""
    control = Control("lesson", None, list(lessons))
    if visitor.view.value(control) is None:
        visitor.view.choose(control.name, next(iter(lessons)))
    options: dict[str, Any] = {"options": control.options, "format_func": lambda name: lessons[name].title}
    return str(choice(st.selectbox, "Lesson", control.name, None, width=360, label_visibility="collapsed", **options))


def _start(visitor: Visitor, name: str, lesson: Lesson) -> None:
    experiment, kind = lesson.experiment(*(own.graph for own in visitor.saved.graphs)), f"lesson {name}"
    sources = {trial.setup.source: trial.setup for _, trial in experiment.first_seed}
    is_common = hosting.is_shared() and all(isinstance(source, str) for source in sources)
    if is_common and (job := _shared.get(lesson.version)) and not job.error:
        visitor.jobs.assign(kind, job)
    else:
        largest = max((setup.graph() for setup in sources.values()), key=lambda graph: graph.num_nodes)
        job = visitor.jobs.start_sweep(kind, experiment, lesson.version, largest)
        if is_common:
            _shared[lesson.version] = job
    visitor.workbook.write(name, replace(visitor.workbook.page(name, lesson.version), experiment=job))


def _outcome(visitor: Visitor, name: str, lesson: Lesson, job: SweepJob) -> None:
    experiment, running = job.sweep, job.busy
    examples = visitor.jobs.ask("examples", job, lambda: lesson.examples(experiment))
    running = running or examples.busy
    ready = not (running or job.error)
    left, right = st.columns([3, 2], gap="medium")
    with left:
        above, below = st.container(), st.container()

    def draw() -> None:
        with st.container():
            progress.show(job)
        figures.averages(lesson, experiment, finished=ready)

    with below:
        live(draw, lambda: job.busy or examples.busy, 0.4, running)
    with above:
        figures.illustration(visitor, lesson, experiment if ready else None, dict(examples.items))
    if not ready:
        return

    def open_setup() -> None:
        address = link.of_setup(lesson.try_setup)
        if lesson.node in lesson.try_setup.graph().node_ids:
            address["node"] = lesson.node
        link.follow(visitor, list(address.items()))
        visitor.view.choose("lesson", name)
        visitor.view.task = PinnedTask(name, lesson.title, lesson.try_this)
        open_page(lesson.try_page)

    def write(note: str) -> None:
        visitor.workbook.write(name, replace(visitor.workbook.page(name, lesson.version), note=note))

    with right:
        with st.container(key="large-explain"):
            st.markdown(lesson.explanation(experiment, dict(examples.items)))
            st.markdown(f":green-badge[Try] {lesson.try_this}")
        label = f"Open this set-up on the {lesson.try_page.title()} page"
        help = "Load these settings, and pin the task above them."
        st.button(label, on_click=guarded(open_setup), icon=":material/arrow_forward:", help=help)
        note = visitor.workbook.page(name, lesson.version).note
        text_box(f"note {name}", "What did you find? It goes on your sheet.", note, write, longest=2000, lines=4)
