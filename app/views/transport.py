"""The controls that train a run and move through its epochs."""

from __future__ import annotations

import streamlit as st

from gcn_lab.experiments import SETTINGS

from ..state.visitor import Visitor
from ..text import plain
from ..widgets import bound, choice, guarded, is_second_click, settings_in_words, starting
from ..work.playback import SPEEDS, Playback
from ..work.pool import POOL
from .notices import failure

FURTHER = 100  # epochs that "Train more" adds


def _at_end(playback: Playback) -> bool:
    return playback.complete and playback.moment.epoch == playback.run.epochs


def _can_go_further(playback: Playback) -> bool:
    return not playback.run.stop and playback.run.epochs + FURTHER <= SETTINGS["epochs"].high


def _train(visitor: Visitor) -> None:
    playback = visitor.experiment.playback
    if playback.journey and playback.moving:  # a double click
        return
    if visitor.mismatch or playback.error or (_at_end(playback) and not _can_go_further(playback)):
        visitor.restart(visitor.setup)
    elif _at_end(playback):
        visitor.change({"epochs": playback.run.epochs + FURTHER})
    visitor.experiment.playback.play(visitor.setup.config.epochs)


def _pause(visitor: Visitor) -> None:
    playback = visitor.experiment.playback
    if not (playback.journey and is_second_click(playback.journey.since)):
        playback.pause()


def _step(visitor: Visitor) -> None:
    if visitor.mismatch:
        visitor.restart(visitor.setup)
    playback = visitor.experiment.playback
    if _at_end(playback):
        visitor.change({"epochs": playback.run.epochs + 1})
    playback.step()


def train_button(visitor: Visitor) -> None:
    playback = visitor.experiment.playback
    label, icon, action, help = "Train", "play_arrow", starting(_train), "Train with the settings on the left."
    if playback.moving:
        label, icon, action, help = (
            "Pause",
            "pause",
            guarded(_pause),
            "Stop here. You can go on later.",
        )
    elif playback.moment.epoch < playback.run.epochs and not visitor.mismatch:
        label, help = "Play", "Go on from this epoch."
    elif playback.complete and not visitor.mismatch:
        label, help = "Train again", "Start this run afresh."
        if _can_go_further(playback):
            label, help = "Train more", f"Train this run for {FURTHER} more epochs."
    st.button(
        label,
        f"run--{label}",
        help,
        action,
        (visitor,),
        type="primary",
        icon=f":material/{icon}:",
        width=126,
    )


def buttons(visitor: Visitor) -> None:
    playback = visitor.experiment.playback
    train_button(visitor)
    stuck = bool(playback.run.stop) and playback.moment.epoch == playback.run.epochs and not visitor.mismatch
    st.button("Step", on_click=starting(_step), args=(visitor,), disabled=stuck, help="Go forward one epoch.")
    st.button(
        "Reset",
        on_click=guarded(lambda: visitor.restart(visitor.setup)),
        help="Go back to the untrained network.",
    )
    speed = choice(
        st.selectbox,
        "Speed",
        "speed",
        "Class",
        options=list(SPEEDS),
        format_func=lambda name: f"{name}, {SPEEDS[name]:g} s" if SPEEDS[name] else "Max speed",
        label_visibility="collapsed",
        filter_mode=None,
        width=128,
    )
    if speed != playback.speed:
        playback.set_speed(speed)


def epoch_slider(playback: Playback) -> None:
    run = playback.run
    bound(
        st.slider,
        "Epoch",
        "epoch",
        playback.moment.epoch,
        playback.seek,
        min_value=0,
        max_value=max(run.epochs, 1),
        format="epoch %d",
        disabled=not run.epochs,
        label_visibility="collapsed",
    )


def shortcuts(playback: Playback) -> None:
    run = playback.run

    def replay() -> None:
        playback.seek(0)
        playback.play(run.epochs)

    best, idle = run.best_epoch, playback.moving or not run.epochs
    help = "Jump to the epoch with the best validation accuracy."
    st.button("Best", on_click=playback.seek, args=(best,), disabled=idle or best is None, help=help)
    st.button("Replay", on_click=replay, disabled=idle, help="Play the run again from epoch 0.")


def progress(playback: Playback) -> None:
    epoch, last = playback.moment.epoch, playback.trainer.config.epochs
    st.progress(min(epoch / last, 1.0), f"epoch {epoch} of {last}")


def notices(visitor: Visitor) -> None:
    """Call it inside a container below the buttons, so that nothing moves from under the pointer."""
    if POOL.crowded and any(job.busy for job in visitor.active_jobs()):
        st.caption(f"The server is busy, so you are waiting your turn: {POOL.active} visitors share it just now.")
    experiment = visitor.experiment
    if errors := {job.error for job in experiment.jobs()} - {""}:
        failure(errors)
    if visitor.mismatch:
        shown = experiment.setup.values()
        differences = plain(settings_in_words({name: shown[name] for name in visitor.mismatch}))
        st.warning(f"The settings no longer match the run on screen, which has {differences}. Train starts a new run.")
    elif note := experiment.playback.run.note:
        (st.error if experiment.playback.run.diverged else st.info)(note)
