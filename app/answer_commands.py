"""The commands for a graph of one's own: tune, cross-validate and predict."""

from __future__ import annotations

import argparse
import warnings
from dataclasses import fields
from typing import TYPE_CHECKING, Any

import gcn_core as gcn
from gcn_lab.experiments import Setup

from .printing import as_flags, finish, print_json, progress_bar, write_csv
from .text import RIVALS, check_in_words, percent, recipe_in_words, sureness_in_words

if TYPE_CHECKING:
    import pandas as pd

SHOWN = 10  # nodes


def _print_nodes(title: str, table: pd.DataFrame, graph: gcn.Graph) -> None:
    shown = table.iloc[:, : table.shape[1] - len(graph.columns.cells) + bool(graph.columns.name)]
    print(title, shown.to_string(index=False, float_format=percent, max_colwidth=40), sep="\n")


def tune(setup: Setup, options: argparse.Namespace) -> None:
    """Find good settings, without a look at the test labels."""
    search = gcn.Tuning(setup.graph(), setup.config)
    finish(search, options, "Searching")
    if options.json:
        report = {"config": search.best.values(), "changes": search.changes, "val_accuracy": search.kept[-1].accuracy}
        print_json(report | {"notes": search.notes(as_flags), "tried": search.table.to_dict("records")})
    else:
        print(*search.notes(as_flags), sep="\n")
        print(f"Add these flags: {as_flags(search.changes)}" if search.changes else "Keep the settings as they are.")
    write_csv(options.csv, lambda: search.table)


def cross_validate(setup: Setup, options: argparse.Namespace) -> None:
    """Score out of fold beside simple rivals, and rank the labels that look wrong."""
    from gcn_lab.answers import CrossValidation, Scores

    def numbers(scores: Scores) -> dict[str, Any]:
        return {field.name: getattr(scores, field.name) for field in fields(Scores)}

    if not 0 <= options.confidence <= 1:
        raise gcn.InputError(f"--confidence must be from 0 to 1, not {options.confidence:g}.")
    work = CrossValidation(setup.graph(), setup.config, options.folds)
    finish(work, options, "Cross-validating")
    check = work.check
    if options.json:
        above = dict(
            zip(
                ("confidence", "share", "accuracy"), (options.confidence, *check.above(options.confidence)), strict=True
            )
        )
        rivals = {way: numbers(scores) for way, scores in check.baselines.items()}
        suspects = check.suspects_up_to(SHOWN).to_dict("records")
        report = {"above": above, "baselines": rivals, "suspects": suspects, "notes": [*check.notes, *check.followers]}
        print_json(numbers(check) | report | {"config": setup.config.values() | check.recipe.settings()})
    else:
        print(f"In effect in the folds: {recipe_in_words(check.recipe)}.", *check.followers)
        print(check_in_words(check))
        for way, scores in check.baselines.items():
            print(f"{RIVALS[way]}: {percent(scores.accuracy)}, macro-F1 {percent(scores.macro_f1)}")
        print(sureness_in_words(check, options.confidence), *check.notes, sep="\n")
        _print_nodes("The labels that look most wrong:", check.suspects_up_to(SHOWN), check.graph)
    write_csv(options.csv, lambda: check.suspects)


def predict(setup: Setup, options: argparse.Namespace) -> None:
    """Train on every label, and rank the nodes that have none."""
    if (setup.graph().labels >= 0).all():
        raise gcn.InputError("Every node of this graph has a label, so there is nothing left to predict.")
    quietly = warnings.catch_warnings(action="ignore", category=gcn.PoorResultWarning)  # it is among the notes
    with progress_bar(options, setup.config.epochs, desc="Training", unit=" epochs") as bar, quietly:
        refit = gcn.predict(setup.graph(), setup.config, lambda epoch: bar.update(epoch - bar.n))
    run = refit.run
    notes = [*filter(None, [run.note]), *run.diagnosis.notes(as_flags)]
    if options.json:
        to_label = refit.to_label(SHOWN)["id"].tolist()
        print_json({"predictions": refit.table.to_dict("records"), "to_label": to_label, "notes": notes})
    else:
        print(f"Trained on all {len(run.graph.split.train):,} labels, so there is no test score.", *notes, sep="\n")
        print(f"In effect: {recipe_in_words(run.recipe)}")
        _print_nodes(f"The surest of {len(refit.ranking):,}:", refit.table_of(refit.ranking[:SHOWN]), run.graph)
        _print_nodes("The least sure, to label next:", refit.to_label(SHOWN), run.graph)
    write_csv(options.csv, lambda: refit.table)
    if options.save:
        run.save(options.save)
