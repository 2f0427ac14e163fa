"""One setting or two, over several seeds."""

from __future__ import annotations

import streamlit as st

from gcn_lab.experiments import SETTINGS, Sweep, parse_values

from ...chart import chart
from ...exports import to_csv
from ...figures.summaries import summary_figure
from ...state.visitor import Visitor
from ...text import plain
from ...widgets import choice, latest, live, named_value
from ...work.jobs import SweepJob
from .. import downloads, progress
from .tables import Table, shared_in_words

SUGGESTED = {
    "hidden": "2, 4, 8, 16, 32, 64",
    "dropout": "0, 0.2, 0.4, 0.6, 0.8",
    "lr": "0.001, 0.003, 0.01, 0.03, 0.1",
    "epochs": "10, 25, 50, 100, 200",
    "weight_decay": "0, 0.0001, 0.0005, 0.002, 0.01",
    "heads": "1, 2, 4, 8",
    "layers": "1, 2, 3, 4",
    "patience": "0, 5, 10, 20",
    "labels_per_class": "1, 2, 5, 10, 20",
    "train_percent": "1, 5, 20, 60",
    "homophily": "0.1, 0.3, 0.5, 0.7, 0.9",
    "noise": "0.2, 0.4, 0.6, 0.8, 1",
}
NOTHING = ""


def show(visitor: Visitor) -> None:
    _form(visitor)
    job = visitor.jobs.sweeps().get("sweep")
    if job is None:
        st.caption(
            "Every other setting is taken from the sidebar. Each value is trained with each seed, to show what is luck."
        )
        return
    sweep, now = job.sweep, visitor.setup.values()
    began = sweep.setup.values() if sweep.setup else {}
    changed = {name: value for name, value in began.items() if name not in sweep.varied and value != now.get(name)}
    if changed:
        st.info(plain(f"The settings have changed since this sweep, which had {shared_in_words(changed)}."))
    live(lambda: _results(job), lambda: job.busy, 0.4)
    if sweep.completed and not job.busy:
        help = "A row for each value and seed, with every setting in effect."
        downloads.button("Every run as CSV", "sweep.csv", lambda: to_csv(sweep.runs), help)


def _form(visitor: Visitor) -> None:
    usable = {*visitor.setup.values(), "preset", "labels_per_class", "train_percent"}
    defaults = {
        name: SUGGESTED.get(name) or ", ".join(declared.choices or ("off", "on"))
        for name, declared in SETTINGS.items()
        if name in usable - {"graph", "split"}
        and (name in SUGGESTED or declared.choices or isinstance(declared.default, bool))
    }
    defaults["conv"] = "gcn, sage, gat, own" if visitor.setup.config.model else "gcn, sage, gat"
    typed: dict[str, str] = {}
    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
        for label, key, default, options in (
            ("Vary", "vary", "hidden", [*defaults]),
            ("And also", "vary-also", NOTHING, [NOTHING, *defaults]),
        ):
            name = choice(
                st.selectbox,
                label,
                key,
                default,
                options=[name for name in options if name not in typed],
                format_func=lambda name: SETTINGS[name].label if name else "nothing else",
                width=170,
                help="The setting to sweep.",
            )
            if name:
                help = f"Separated by commas. Each is {SETTINGS[name].allowed}."
                typed[name] = choice(st.text_input, "Values", f"values-{name}", defaults[name], help=help)
        help = "How many times each value is trained."
        seeds = choice(st.number_input, "Seeds", "seeds", 10, min_value=1, max_value=100, width=120, help=help)
        help = "Draw the split anew for each seed, in the same sizes. It is usually the larger luck."
        new_splits = choice(st.checkbox, "New splits", "new-splits", False, help=help)

        def start() -> None:
            vary = {name: parse_values(name, latest(f"values-{name}", text)) for name, text in typed.items()}
            sweep = Sweep.grid(visitor.setup, vary, latest("seeds", seeds), latest("new-splits", new_splits))
            visitor.jobs.start_sweep("sweep", sweep, visitor.experiment.graph.name, visitor.experiment.graph)

        job = visitor.jobs.sweeps().get("sweep")
        progress.start_or_cancel(job, "Run sweep", "sweep", start, "Train every combination.")


def _results(job: SweepJob) -> None:
    sweep, (across, *series) = job.sweep, job.sweep.varied
    with st.container():
        progress.show(job)
        if sweep.done:
            ended = f"{sweep.completed} runs"
            if sweep.cancelled:
                ended = f"{'Failed' if job.error else 'Cancelled'} after {sweep.completed} of {len(sweep.trials)} runs"
            redrawn = len({trial.setup.rule.split_seed for _, trial in sweep.trials}) > 1
            what = f"{job.title}, under a new split for each seed" if redrawn else job.title
            st.caption(f"{ended} on {plain(what)}. Points are means at the last epoch, ± one standard deviation.")
        for sentence in sweep.followers:
            st.info(plain(f"{sentence} To hold it fixed, set it under More."))
    figure = summary_figure(
        sweep,
        ("val_accuracy", "test_accuracy"),
        across,
        *series,
        title=SETTINGS[across].label,
        spell=named_value,
        legend="".join(SETTINGS[name].label for name in series),
        height=290,
    )
    chart("sweep", figure, "Mean accuracy and its spread for each value")
    if sweep.completed:
        _ranking(sweep)


def _ranking(sweep: Sweep) -> None:
    summary, table = sweep.summary, Table()
    for name in (*sweep.varied, *sweep.differing):
        table.add_setting(name, summary[name].tolist())
    table.add_numbers("runs", summary["runs"].tolist())
    for name, title in (("val_accuracy", "validation"), ("test_accuracy", "test"), ("macro_f1", "test macro-F1")):
        table.add_shares(title, summary[name])
        table.add_shares(f"{title} ±", summary[f"{name}_sd"], "%.1f", "One standard deviation, in points.")
    table.add_shares("majority guess", summary["majority_accuracy"])
    if summary["diverged"].any():
        table.add_numbers("diverged", (summary["diverged"] * summary["runs"]).round().tolist())
    if summary["val_accuracy"].notna().any():
        st.caption("Ranked by validation accuracy. The test set never chooses.")
    else:
        st.caption("Unranked: there are no validation nodes.")
    best = summary.iloc[0]
    if sweep.done and best["test_accuracy"] <= best["majority_accuracy"] < 1:
        st.warning("The first row does no better than always guessing the commonest class. Go by macro-F1 instead.")
    table.show()
    st.caption(plain(f"In effect in every run: {shared_in_words(sweep.shared)}."))
