"""What the top of every page may have to say: losses, refusals, and that the model's file has changed."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

import streamlit as st

from ..state import own_model
from ..state.visitor import Visitor
from ..text import plain
from ..widgets import open_page, starting, watch


def failure(messages: Iterable[str]) -> None:
    """Any lines after a message's first are a user's own code."""
    parts = [message.partition("\n") for message in dict.fromkeys(messages)]
    with st.container(gap="xsmall"):
        st.error("  \n".join(plain(sentence) for sentence, _, _ in parts))
        for code in filter(None, (code for _, _, code in parts)):
            st.code(code, None, wrap_lines=True)


def show(visitor: Visitor) -> None:
    found = own_model.reading()
    if found and visitor.view.unlinked("model file") not in (None, found.saved):
        visitor.problems.clear()  # they were those of the file as it was
    if found:
        visitor.view.choose("model file", found.saved)
    if visitor.losses:
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            st.warning("  \n".join(map(plain, visitor.losses)))
            st.button("Dismiss", "dismiss-losses", "Hide this message.", visitor.losses.clear)
    if visitor.problems:
        with st.container(horizontal=True, wrap=False, key="problems"):
            failure(visitor.problems)
            st.button("Dismiss", "dismiss-problems", "Hide this message.", visitor.problems.clear)
    if found:
        _model_file(visitor, found)


def pinned_task(visitor: Visitor) -> None:
    if not (task := visitor.view.task):
        return

    def back() -> None:
        visitor.view.choose("lesson", task.lesson)
        open_page("lessons")

    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", wrap=False, key="task"):
        st.markdown(f":green-badge[Try] {task.text}", width="stretch")
        st.button("Back to the lesson", on_click=back, help=plain(f"{task.title}: write down what you found."))
        st.button("Unpin", on_click=setattr, args=(visitor.view, "task", None), help="Hide this task.")


def _model_file(visitor: Visitor, found: own_model.Reading) -> None:
    def train() -> None:
        visitor.view.model_seen = found.latest
        visitor.restart(replace(visitor.setup, config=visitor.setup.config.with_model(found.latest)))
        visitor.experiment.playback.play(visitor.setup.config.epochs)

    if found.error and found.error not in visitor.problems:
        failure([found.error])
    elif found.latest and found.latest not in (visitor.view.model_seen, visitor.setup.config.model):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            st.info(plain(f"{found.file} has been saved: it now holds {found.latest.title}."))
            help = "The run on screen keeps its own code, and moves to Compare."
            st.button("Train the new version", on_click=starting(train), type="primary", help=help)
            st.button(
                "Not now", on_click=setattr, args=(visitor.view, "model_seen", found.latest), help="Keep this one."
            )
    with st.container(key="unseen-watch"):
        watch(
            lambda: None,
            lambda: (now := own_model.reading()) and (now.latest, now.error),
            0.7,
            (found.latest, found.error),
        )
