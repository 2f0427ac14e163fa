"""A lesson's question, its choices, and the class's tally."""

from __future__ import annotations

import html
from dataclasses import replace
from time import monotonic
from typing import Any

import streamlit as st

from gcn_core.wording import counted

from ... import hosting
from ...state.registry import REGISTRY
from ...state.visitor import Visitor
from ...state.workbook import tally
from ...teaching.lesson import Lesson
from ...text import plain
from ...widgets import bound, choice, watch


def show(visitor: Visitor, name: str, lesson: Lesson) -> None:
    page = visitor.workbook.page(name, lesson.version)

    def choose(text: str | None) -> None:
        if not (latest := visitor.workbook.page(name, lesson.version)).experiment:
            visitor.workbook.write(name, replace(latest, choice=text or "", chosen_at=monotonic()))

    with st.container(key="large-predict"):
        st.markdown(f":blue-badge[Predict] {lesson.predict}")
        if lesson.choices and not page.experiment:
            options: dict[str, Any] = {"options": lesson.choices, "format_func": plain, "wrap": True}
            options |= {"label_visibility": "collapsed", "in_link": False, "required": True}
            bound(st.pills, "Your prediction", f"prediction {name}", page.choice or None, choose, **options)
        elif lesson.choices and (page.choice or lesson.answer):
            mark = "" if not lesson.answer else " ✓" if page.choice == lesson.answer else " ✗"
            said = f"You said: {plain(page.choice)}{mark} " if page.choice else ""
            told = f"The answer: **{plain(lesson.answer)}**" if lesson.answer not in ("", page.choice) else ""
            st.markdown(" &emsp; ".join(filter(None, [said, told])))
    with st.container():
        if lesson.choices and hosting.join_code():
            help = "For whoever is at the projector. The answers are anonymous."
            if (
                page.choice
                or page.experiment
                or choice(st.toggle, "Show how the class has answered", "tally", False, help=help)
            ):
                watch(lambda: _tally(name, lesson), lambda: True, 1.5, True)
        if not page.experiment and not page.choice:
            st.caption(f"{'Choose one' if lesson.choices else 'Take a guess'}, and then run the experiment.")


def _tally(name: str, lesson: Lesson) -> None:
    votes = tally((guest.workbook for guest in REGISTRY.guests() if isinstance(guest, Visitor)), name, lesson.version)
    shares = {text: votes[text] / max(votes.total(), 1) for text in lesson.choices}
    bars = "".join(
        f'<span style="--share:{shares[text]:.0%}">{html.escape(text)} <b>{votes[text]}</b></span>' for text in shares
    )
    st.html(f'<p class="gcn-tally">{counted(votes.total(), "answer")} {bars}</p>')
