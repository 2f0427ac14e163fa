"""The notice that a finished run is of no use, with a button for each thing to try."""

from __future__ import annotations

from typing import Any

import streamlit as st

from gcn_lab.experiments import SETTINGS
from gcn_lab.runs import diagnose

from ..state.visitor import Visitor
from ..text import plain
from ..widgets import starting, value_in_words


def show(visitor: Visitor) -> bool:
    """Returns whether there was anything to say."""
    playback = visitor.experiment.playback
    moment, run = playback.moment, playback.run
    if (
        playback.busy
        or visitor.mismatch
        or run.diverged
        or not playback.complete
        or moment.epoch not in (run.epochs, run.best_epoch)
    ):
        return False
    found = diagnose(run.task, run.epochs, moment.activations.predictions)
    if not found.findings:
        return False
    st.warning(plain(" ".join(found.findings if found.remedies else found.notes())))
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        if found.remedies:
            st.markdown("Train again with", width="content")
        for remedy in found.remedies:
            label = ", ".join(f"{SETTINGS[name].label}: {value_in_words(new)}" for name, new in remedy.changes.items())
            st.button(label, on_click=starting(_try), args=(visitor, remedy.changes), help=f"Try it, {remedy.purpose}.")
    return True


def _try(visitor: Visitor, changes: dict[str, Any]) -> None:
    visitor.restart(visitor.setup.changed(changes))
    visitor.experiment.playback.play(visitor.setup.config.epochs)
