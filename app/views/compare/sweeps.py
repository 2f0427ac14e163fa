"""One setting or two, over several seeds."""

from __future__ import annotations

from typing import Any

import streamlit as st

from gcn_core.experiments import SETTINGS, Sweep, parse_values

from ...chart import chart
from ...exports import to_csv
from ...figures.summaries import summary_figure
from ...state.visitor import Visitor
from ...text import percent, plain
from ...widgets import choice, live, named_value, settings_in_words
from ...work.jobs import SweepJob
from .. import downloads, progress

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
    job = visitor.errands.get("sweep")
    if not isinstance(job, SweepJob):
        st.caption(
            "Every other setting is taken from the sidebar. Each value is trained with each seed, to show what is luck."
        )
        return
    sweep, fixed = job.sweep, _fixed_settings(job.sweep)
    now = visitor.setup.values()
    if differing := [name for name in fixed if fixed[name] not in (now.get(name), "same_sizes")]:
        st.info(plain(f"The settings have changed since this sweep, which had {_in_words(fixed, differing)}."))
    live(lambda: _results(job, fixed), lambda: job.busy, 0.4)
    if sweep.completed and not job.busy:
        splits = {"split_seed": lambda runs: runs["seed"]} if _redraws(sweep) else {}
        help = "A row for each value and seed, with every other setting."
        downloads.button("Every run as CSV", "sweep.csv", lambda: to_csv(sweep.runs.assign(**fixed, **splits)), help)


def _fixed_settings(sweep: Sweep) -> dict[str, Any]:
    """Those that all of its runs share."""
    first, *others = (trial.setup.values() for _, trial in sweep.first_seed)
    shared = [name for name in first if all(other.get(name) == first[name] for other in others)]
    varied = ("seed", *sweep.varied, *["split_seed"] * _redraws(sweep))
    return {name: first[name] for name in shared if name not in varied}


def _in_words(values: dict[str, Any], names: list[str]) -> str:
    return settings_in_words({name: values[name] for name in names})


def _redraws(sweep: Sweep) -> bool:
    """Whether each seed has a split of its own."""
    return len({trial.setup.rule.split_seed for _, trial in sweep.trials}) > 1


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
        for label, default, options in (
            ("Vary", "hidden", [*defaults]),
            ("And also", NOTHING, [NOTHING, *defaults]),
        ):
            name = choice(
                st.selectbox,
                label,
                f"sweep {label}",
                default,
                options=[name for name in options if name not in typed],
                format_func=lambda name: SETTINGS[name].label if name else "nothing else",
                width=170,
                help="The setting to sweep.",
            )
            if name:
                help = f"Separated by commas. Each is {SETTINGS[name].allowed}."
                typed[name] = choice(st.text_input, "Values", f"values {name}", defaults[name], help=help)
        help = "How many times each value is trained."
        seeds = choice(st.number_input, "Seeds", "seeds", 10, min_value=1, max_value=100, width=120, help=help)
        help = "Draw the split anew for each seed, in the same sizes. It is usually the larger luck."
        choice(st.checkbox, "New splits", "vary split", False, help=help)

        def start() -> None:
            # Read afresh: text that was typed just before the click arrives together with it.
            vary = {
                name: parse_values(name, visitor.choices.get(f"values {name}", text)) for name, text in typed.items()
            }
            sweep = Sweep.grid(
                visitor.setup, vary, visitor.choices.get("seeds", seeds), visitor.choices.get("vary split", False)
            )
            visitor.sweep("sweep", sweep, visitor.experiment.graph.name, visitor.experiment.graph)

        progress.start_or_cancel(visitor.errands.get("sweep"), "Run sweep", "sweep", start, "Train every combination.")


def _results(job: SweepJob, fixed: dict[str, Any]) -> None:
    sweep, (across, *series) = job.sweep, job.sweep.varied
    with st.container():
        progress.show(job)
        if sweep.done:
            ended = f"{sweep.completed} runs"
            if sweep.cancelled:
                ended = f"{'Failed' if job.error else 'Cancelled'} after {sweep.completed} of {len(sweep.trials)} runs"
            unusual = [
                name for name in fixed if name != "graph" and fixed[name] not in (SETTINGS[name].default, "same_sizes")
            ]
            what = f"{job.title}, with {_in_words(fixed, unusual)}" if unusual else job.title
            what += ", under a new split for each seed" if _redraws(sweep) else ""
            st.caption(f"{ended} on {plain(what)}. Points are means at the last epoch, ± one standard deviation.")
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
    if (table := sweep.summary).empty:
        return
    ranking = table[[*sweep.varied, "runs"]].copy()
    numbers = [name for name in sweep.varied if table[name].dtype.kind in "if"]  # stay numbers, to sort as such
    for name in set(sweep.varied) - set(numbers):
        ranking[name] = [named_value(name, value) for value in table[name]]
    for column, title in (("val_accuracy", "validation"), ("test_accuracy", "test"), ("macro_f1", "test macro-F1")):
        ranking[title] = [
            f"{mean:.1%} ± {100 * spread:.1f}".replace(" ± nan", "").replace("nan%", "–")
            for mean, spread in zip(table[column], table[f"{column}_sd"], strict=True)
        ]
    ranking["majority guess"] = table["majority_accuracy"].map(percent)
    if table["diverged"].any():
        ranking["diverged"] = (table["diverged"] * table["runs"]).round().astype(int)
    ranked = table["val_accuracy"].notna().any()
    st.caption(
        "Ranked by validation accuracy. The test set never chooses."
        if ranked
        else "Unranked: there are no validation nodes."
    )
    best = table.iloc[0]
    if sweep.done and best["test_accuracy"] <= best["majority_accuracy"] < 1:
        st.warning("The first row does no better than always guessing the commonest class. Go by macro-F1 instead.")
    columns: dict[str, Any] = {name: SETTINGS[name].label for name in sweep.varied}
    columns |= {name: st.column_config.NumberColumn(columns[name], format="%g", alignment="left") for name in numbers}
    st.dataframe(ranking, hide_index=True, column_config=columns | {"runs": st.column_config.Column(alignment="left")})
