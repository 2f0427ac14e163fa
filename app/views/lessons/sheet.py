"""A student's answers and runs, as one sheet to hand in."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from urllib.parse import urlencode

import pandas as pd
import streamlit as st

from gcn_lab.experiments import SETTINGS

from ...chart import text_box
from ...exports import to_workbook
from ...state import link
from ...state.registry import REGISTRY
from ...state.saved import SavedRun
from ...state.visitor import Visitor
from ...state.workbook import Page, Workbook
from ...teaching.lesson import Lesson
from ...text import percent, recipe_in_words, scores_in_words
from ...widgets import settings_in_words
from .. import downloads

Row = tuple[str, str, str, str, str, str]
COLUMNS = {
    "What": 30,
    "Question or settings": 50,
    "Answer": 24,
    "Right?": 9,
    "Result": 70,
    "Notes or link": 45,
}  # widths


def _bare(markdown: str) -> str:
    return " ".join(markdown.replace("**", "").split())


def _lesson_row(lesson: Lesson, page: Page) -> Row:
    job, result, right = page.experiment, "Not run.", ""
    if job and job.sweep.done and not job.sweep.cancelled:
        result = _bare(lesson.explanation(job.sweep, dict(lesson.examples(job.sweep))))
    if job and page.choice and lesson.answer:
        right = "yes" if page.choice == lesson.answer else "no"
    return lesson.title, _bare(lesson.predict), page.choice, right, result, page.note


def _run_row(number: int, saved: SavedRun) -> Row:
    run, values = saved.run, saved.setup.values()
    unusual = {name: value for name, value in values.items() if value != SETTINGS[name].default}
    settings = settings_in_words({name: unusual[name] for name in unusual if name not in ("graph", "drawing")})
    scores = f"After {run.epochs} epochs: validation {percent(run.summary('val').accuracy)}, "
    scores += f"test {scores_in_words(run.summary())}. In effect: {recipe_in_words(run.recipe)}."
    address = ""
    if isinstance(saved.setup.source, str):
        address = f"?{urlencode(link.of_setup(saved.setup) | {'epoch': run.epochs})}"
    return f"Run {number}", f"{run.graph.name}: {settings or 'the defaults'}", "", "", scores, address


def _tabs(visitor: Visitor) -> list[Visitor]:
    """All those of this visitor's browser."""
    tabs = [guest for guest in REGISTRY.guests() if isinstance(guest, Visitor) and guest.workbook is visitor.workbook]
    return list(dict.fromkeys([*tabs, visitor]))


def _runs(visitor: Visitor) -> list[SavedRun]:
    return [saved for tab in _tabs(visitor) for saved in tab.saved.runs if not saved.is_untrained]


def table(workbook: Workbook, runs: Sequence[SavedRun], lessons: Mapping[str, Lesson]) -> pd.DataFrame:
    rows: list[Row] = [("Name", workbook.owner, "", "", "", "")]
    for name, lesson in lessons.items():
        if name in workbook.pages:
            rows.append(_lesson_row(lesson, workbook.page(name, lesson.version)))
    different = [saved for at, saved in enumerate(runs) if not any(map(saved.repeats, runs[:at]))]
    rows += [_run_row(number, saved) for number, saved in enumerate(different, 1)]
    return pd.DataFrame(rows, columns=list(COLUMNS))


def offer(visitor: Visitor, lessons: Mapping[str, Lesson]) -> None:
    workbook = visitor.workbook
    as_it_is, runs = replace(workbook), _runs(visitor)

    def make() -> bytes:
        return to_workbook(table(as_it_is, runs, lessons), "answers", list(COLUMNS.values()))

    with st.popover("Hand in", help="Your answers, notes and runs, as one sheet."):
        text_box("owner", "Your name", workbook.owner, partial(setattr, workbook, "owner"), longest=100)
        downloads.button("Download my sheet", "gcn-explorer-answers.xlsx", make, "A workbook with one sheet.")
        st.caption("It has the answers and the runs of all of this browser's tabs.")
        st.menu_button(
            "Not your sheet?",
            ["Clear its name, answers and notes"],
            key="clear-sheet",
            on_click=partial(start_new_sheet, visitor),
            help="For a computer that someone else has just used.",
        )


def start_new_sheet(visitor: Visitor) -> None:
    """The runs of tabs that have been closed are no longer on it."""
    visitor.workbook.clear()
    for tab in _tabs(visitor):
        if tab.away:
            tab.workbook = Workbook()
