"""Starting, following and cancelling many runs."""

from __future__ import annotations

from collections.abc import Callable

import streamlit as st

from ..widgets import is_second_click, starting
from ..work.jobs import SweepJob
from ..work.pool import POOL
from .notices import failure


def start_or_cancel(job: SweepJob | None, label: str, key: str, start: Callable[[], None], help: str) -> None:
    if job and not job.sweep.done and not job.error:
        st.button("Cancel", f"{key}--cancel", on_click=_cancel, args=(job,), help="Stop, and keep the results so far.")
    else:
        st.button(label, f"{key}--run", on_click=starting(start), type="primary", help=help)


def _cancel(job: SweepJob) -> None:
    if not is_second_click(job.began):
        job.sweep.cancel()


def show(job: SweepJob, stage: str = "") -> None:
    sweep = job.sweep
    if job.error:
        failure([job.error])
    elif not sweep.done:
        waiting = "; the server is busy, so this is taking turns with others" if POOL.crowded else ""
        completed, count = sweep.completed, len(sweep.trials)
        st.progress(completed / count, f"{stage}{completed} of {count} runs{waiting}")
