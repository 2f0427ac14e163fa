"""The commands that run without the app."""

from __future__ import annotations

import argparse
import atexit
import gc
import sys
from collections.abc import Sequence
from typing import Any

import gcn_core as gcn
from gcn_lab.experiments import (
    DRAWN,
    SETTINGS,
    SYNTHETIC,
    Setup,
    Sweep,
    no_effect,
    parse_values,
    why_idle,
)
from gcn_lab.experiments import helpers as processes
from gcn_lab.graphs import fingerprint, statistics
from gcn_lab.importing import Survey, survey
from gcn_lab.system import check_writable

from . import reading_flags
from .answer_commands import cross_validate, predict, tune
from .printing import as_flags, finish, print_graph, print_json, progress_bar, write_csv
from .reading_flags import flag, in_flag_terms
from .text import percent, recipe_in_words, scores_in_words

FLAGS = {name: declared for name, declared in SETTINGS.items() if name != "graph"}
SAVE = {"--save": {"metavar": "FILE", "help": "write a run file"}}
OWN_FLAGS: dict[str, dict[str, Any]] = {
    "train": SAVE,
    "sweep": {
        "--vary": {
            "action": "append",
            "required": True,
            "metavar": "NAME=VALUES",
            "help": "such as hidden=4,16,64; once or twice",
        },
        "--seeds": {"type": int, "default": 10, "help": "runs for each value (default: 10)"},
        "--vary-split": {"action": "store_true", "help": "draw the split anew for each seed"},
        "--csv": {"metavar": "FILE", "help": "write a row for each run"},
    },
    "tune": {"--csv": {"metavar": "FILE", "help": "write a row for each change that was tried"}},
    "cross_validate": {
        "--folds": {"type": int, "default": 5, "help": "default: 5"},
        "--confidence": {
            "type": float,
            "default": 0.8,
            "help": "from 0 to 1; say what is right above it (default: 0.8)",
        },
        "--csv": {"metavar": "FILE", "help": "write every labelled node, the likeliest mistake first"},
    },
    "predict": SAVE | {"--csv": {"metavar": "FILE", "help": "write every unlabelled node, the surest first"}},
}


def run(parser: argparse.ArgumentParser, arguments: Sequence[str]) -> None:
    commands = parser.add_subparsers(dest="command", required=True)
    for action in (train, info, sweep, tune, cross_validate, predict):
        command = commands.add_parser(
            action.__name__.replace("_", "-"), help=action.__doc__, description=action.__doc__
        )
        command.set_defaults(action=action, survey=Survey())
        command.add_argument(
            "data",
            nargs="+",
            metavar="DATA",
            help="a built-in name, synthetic, drawn, files, a folder, an archive or a run file",
        )
        command.add_argument("--json", action="store_true", help="print one JSON object")
        help = "correct or add a label; an empty one takes it away. Give it once for each."
        command.add_argument("--relabel", action="append", default=[], metavar="ID=LABEL", help=help)
        command.add_argument("--changes", metavar="FILE", help="write what --relabel changed, as CSV")
        if action is not info:
            help = "a PyTorch model of your own. The file is run."
            command.add_argument("--model", metavar="FILE[:CLASS]", default=argparse.SUPPRESS, help=help)
        for name, declared in OWN_FLAGS.get(action.__name__, {}).items():
            command.add_argument(name, **declared)
        reading_flags.declare(command.add_argument_group("reading files"))
        settings = command.add_argument_group("settings")
        for name, declared in FLAGS.items():
            help = f"{declared.help} {declared.allowed.capitalize()}; default {declared.default}.".replace("%", "%%")
            switch: dict[str, Any] = {"nargs": "?", "const": "true"} if isinstance(declared.default, bool) else {}
            settings.add_argument(flag(name), metavar="X", help=help, **switch)
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    options = parser.parse_args(arguments)
    try:
        for output in ("save", "csv", "changes"):
            if path := vars(options).get(output):
                check_writable(path)
        setup = _setup(options)
        if options.model and not setup.config.model:
            raise gcn.InputError("--model takes the place of ours, so it goes with no other --conv, nor --preset gat.")
        if options.action is not sweep:  # a sweep's own values may give them one
            _check_flags(setup, [name for name in FLAGS if vars(options)[name] is not None])
        options.action(_relabelled(setup, options), options)
    except (gcn.InputError, OSError) as error:
        parser.exit(2, f"gcn-explorer: {error}\n")
    except KeyboardInterrupt:
        parser.exit(130)
    finally:  # taking torch apart object by object, here and in each worker, would add a second to every command
        processes.stop()
        atexit.register(gc.freeze)


def _setup(options: argparse.Namespace) -> Setup:
    given = vars(options)
    changes = {name: declared.parse(given[name]) for name, declared in FLAGS.items() if given[name] is not None}
    model = gcn.load_model(options.model) if options.model else None
    if options.data in ([SYNTHETIC], [DRAWN]):
        return Setup(options.data[0], gcn.Config().with_model(model)).changed(changes)
    if len(options.data) == 1 and options.data[0].lower().endswith(".gcnrun"):
        saved = gcn.load_run(options.data[0])
        return Setup(saved.graph, saved.config.with_model(model)).changed(changes)
    with progress_bar(options, 1, delay=0.5, bar_format="{desc} {bar}") as bar:

        def report(fraction: float, stage: str) -> None:
            bar.set_description_str(stage, refresh=False)
            bar.update(fraction - bar.n)

        options.survey = found = survey(*options.data, **reading_flags.keywords(options), progress=report)
    if found.graph is None:
        raise gcn.InputError(in_flag_terms(found.problem))
    return Setup(found.graph, gcn.Config().with_model(model)).changed(changes)


def _check_flags(setup: Setup, given: list[str]) -> None:
    """A flag that only another flag's value makes idle is no mistake, since a script may loop over that value."""
    for name in given:
        if why_idle(name, setup) and name not in setup.values():
            raise no_effect(name, setup)
        if why_idle(name, setup):
            print(f"gcn-explorer: {no_effect(name, setup)}", file=sys.stderr)


def _relabelled(setup: Setup, options: argparse.Namespace) -> Setup:
    if not options.relabel and not options.changes:
        return setup
    graph, labels = setup.graph(), {}
    ids = set(graph.node_ids)
    for text in options.relabel:  # an id may hold = too, and so may a label
        cuts = [at for at, sign in enumerate(text) if sign == "="]
        if not cuts:
            raise gcn.InputError(f"--relabel takes ID=LABEL, not {text!r:.40}.")
        at = next((at for at in cuts if text[:at] in ids), cuts[0])
        labels[text[:at]] = text[at + 1 :]
    changed = gcn.relabel(graph, labels)
    write_csv(options.changes, lambda: gcn.label_changes(graph, changed))
    return Setup(changed, setup.config)


def info(setup: Setup, options: argparse.Namespace) -> None:
    """Describe a graph."""
    graph = setup.graph()
    facts = statistics(graph)
    files = {file.name: ": ".join(filter(None, [file.role, file.reason])) for file in options.survey.files}
    columns = {name: options.survey.uses[name] for name in options.survey.node_columns}
    if not options.json:
        print_graph(graph)
        print(f"Homophily: {percent(facts.homophily)}; components: {facts.components:,}")
        print(f"Fingerprint: {fingerprint(graph)}")
        for kind, uses in (("File", files), ("Column", columns)):
            for name, use in list(uses.items())[:50]:
                print(f"{kind} {name}: {use}")
        return
    report = {
        name: getattr(graph, name)
        for name in ("name", "num_nodes", "num_edges", "num_features", "num_classes", "class_names")
    }
    split = {part: len(nodes) for part, nodes in vars(graph.split).items()}
    report |= {"fingerprint": fingerprint(graph)}
    report |= {"notes": list(map(in_flag_terms, graph.notes)), "files": files, "columns": columns}
    print_json(report | {"split": split, "homophily": facts.homophily, "components": facts.components})


def train(setup: Setup, options: argparse.Namespace) -> None:
    """Train one network and score it."""
    graph = setup.graph()
    with progress_bar(options, setup.config.epochs, desc="Training", unit=" epochs") as bar:
        trainer = gcn.Trainer(graph, setup.config)
        while not trainer.finished:
            trainer.step()
            bar.update(trainer.epoch - bar.n)
    _print_run(trainer.run, options)  # first, in case the disk is full
    if options.save:
        trainer.run.save(options.save)


def _print_run(run: gcn.Run, options: argparse.Namespace) -> None:
    graph = run.graph
    scores = {f"{part}_accuracy": run.summary(part).accuracy for part in vars(graph.split)}
    notes = [*filter(None, [run.note]), *run.diagnosis.notes(as_flags)]
    if options.json:
        scores |= {"macro_f1": run.macro_f1, "majority_accuracy": run.majority_accuracy}
        ending = {"epochs": run.epochs, "best_epoch": run.best_epoch, "diverged": run.diverged}
        rest = {
            "notes": [*map(in_flag_terms, graph.notes), *notes],
            "config": run.config.values() | run.recipe.settings(),
        }
        print_json({"graph": graph.name} | scores | ending | rest)
        return
    print_graph(graph)
    print(f"In effect: {recipe_in_words(run.recipe)}")
    print(
        f"Accuracy after {run.epochs} epochs: training {percent(scores['train_accuracy'])}, "
        f"validation {percent(scores['val_accuracy'])}, test {scores_in_words(run.summary())}"
    )
    if notes:
        print(*notes)


def sweep(setup: Setup, options: argparse.Namespace) -> None:
    """Train with each value of one setting or two, over several seeds."""
    pairs = [(name.strip().replace("-", "_"), text) for name, _, text in (item.partition("=") for item in options.vary)]
    if len(dict(pairs)) < len(pairs):
        raise gcn.InputError("Give each setting's values in one --vary, such as hidden=4,16,64.")
    result = Sweep.grid(
        setup, {name: parse_values(name, text) for name, text in pairs}, options.seeds, options.vary_split
    )
    finish(result, options, "Sweeping")
    summary = result.summary
    if options.json:
        tables = {"summary": summary.to_dict("records"), "runs": result.runs.to_dict("records")}
        print_json(tables | {"notes": result.followers})
    else:
        scores = ["val_accuracy", "val_accuracy_sd", "test_accuracy", "test_accuracy_sd"]
        scores += ["macro_f1", "majority_accuracy"]
        table = summary[[*result.varied, *result.differing, "runs", *scores]]
        print("Best validation accuracy first:")
        print(table.to_string(index=False, formatters=dict.fromkeys(scores, percent), na_rep="–"))
        print(f"In effect in all: {', '.join(f'{name}={value}' for name, value in result.shared.items())}")
        for sentence in result.followers:
            print(sentence)
    write_csv(options.csv, lambda: result.runs)
