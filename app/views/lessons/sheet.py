"""A student's answers and runs, as one sheet to hand in."""

from __future__ import annotations

from collections.abc import Mapping
from urllib.parse import urlencode

import pandas as pd
import streamlit as st

from gcn_core.experiments import SETTINGS

from ...exports import to_workbook
from ...state.visitor import Visitor
from ...teaching.lesson import Lesson
from ...text import percent, scores_in_words
from ...widgets import bound, settings_in_words
from ...work.jobs import SweepJob
from .. import downloads

COLUMNS = {
    "What": 30,
    "Question or settings": 50,
    "Answer": 24,
    "Right?": 9,
    "Result": 70,
    "Notes or link": 45,
}  # widths


def job_of(visitor: Visitor, name: str, lesson: Lesson) -> SweepJob | None:
    """None if the lesson has been edited since."""
    job = visitor.errands.get(f"lesson {name}")
    return job if isinstance(job, SweepJob) and job.title == lesson.version else None


def table(visitor: Visitor, lessons: Mapping[str, Lesson]) -> pd.DataFrame:
    def bare(markdown: str) -> str:
        return " ".join(markdown.replace("**", "").split())

    rows = [("Name", visitor.workbook.owner, "", "", "", "")]
    for name, lesson in lessons.items():
        if name in visitor.workbook.pages:
            page, job, result = visitor.workbook.page(name, lesson.version), job_of(visitor, name, lesson), "Not run."
            if job and job.sweep.done and not job.sweep.cancelled:
                result = bare(lesson.explanation(job.sweep, dict(lesson.examples(job.sweep))))
            right = (
                ("yes" if page.choice == lesson.answer else "no") if page.choice and lesson.answer and page.seen else ""
            )
            rows.append((lesson.title, bare(lesson.predict), page.choice, right, result, page.note))
    for kept in visitor.shelf.runs:
        run, values = kept.run, kept.setup.values()
        unusual = {
            name: value
            for name, value in values.items()
            if name not in ("graph", "drawing") and value != SETTINGS[name].default
        }
        scores = f"After {run.epochs} epochs: validation {percent(run.summary('val').accuracy)}, "
        scores += f"test {scores_in_words(run.summary())}."
        link = f"?{urlencode(kept.setup.link() | {'epoch': run.epochs})}" if isinstance(kept.setup.source, str) else ""
        rows.append(
            (
                f"Run {kept.number}",
                f"{run.graph.name}: {settings_in_words(unusual) or 'the defaults'}",
                "",
                "",
                scores,
                link,
            )
        )
    return pd.DataFrame(rows, columns=list(COLUMNS))


def offer(visitor: Visitor, lessons: Mapping[str, Lesson]) -> None:
    def make() -> bytes:
        return to_workbook(table(visitor, lessons), "answers", list(COLUMNS.values()))

    with st.popover("Hand in", help="Your answers, notes and runs, as one sheet."):
        book = visitor.workbook
        bound(st.text_input, "Your name", "owner", book.owner, lambda name: setattr(book, "owner", name), max_chars=100)
        downloads.button("Download my sheet", "gcn-explorer-answers.xlsx", make, "A workbook with one sheet.")
