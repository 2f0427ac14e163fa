"""The commands that run without the app."""

from __future__ import annotations

import argparse
import atexit
import gc
import json
import math
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tqdm import tqdm

import gcn_core as gcn
from gcn_core.data import Survey, statistics, survey
from gcn_core.experiments import DRAWN, SETTINGS, SYNTHETIC, Setup, Sweep, parse_values, processes

from . import reading_flags
from .reading_flags import flag, in_flag_terms
from .text import percent, recipe_in_words, scores_in_words

FLAGS = {name: declared for name, declared in SETTINGS.items() if name != "graph"}


def run(parser: argparse.ArgumentParser, arguments: Sequence[str]) -> None:
    commands = parser.add_subparsers(dest="command", required=True)
    for action in (train, info, sweep):
        command = commands.add_parser(action.__name__, help=action.__doc__, description=action.__doc__)
        command.set_defaults(action=action, survey=Survey())
        command.add_argument(
            "data",
            nargs="+",
            metavar="DATA",
            help="a built-in name, synthetic, drawn, files, a folder, an archive or a run file",
        )
        command.add_argument("--json", action="store_true", help="print one JSON object")
        if action is not info:
            help = "a PyTorch model of your own. The file is run."
            command.add_argument("--model", metavar="FILE[:CLASS]", default=argparse.SUPPRESS, help=help)
        if action is train:
            command.add_argument("--save", metavar="FILE", help="write a run file")
        if action is sweep:
            command.add_argument(
                "--vary",
                action="append",
                required=True,
                metavar="NAME=VALUES",
                help="such as hidden=4,16,64; once or twice",
            )
            command.add_argument("--seeds", type=int, default=10, help="runs for each value (default: 10)")
            command.add_argument("--csv", metavar="FILE", help="write a row for each run")
        reading_flags.declare(command.add_argument_group("reading files"))
        settings = command.add_argument_group("settings")
        for name, declared in FLAGS.items():
            help = f"{declared.help} {declared.allowed.capitalize()}; default {declared.default}.".replace("%", "%%")
            switch: dict[str, Any] = {"nargs": "?", "const": "true"} if isinstance(declared.default, bool) else {}
            settings.add_argument(flag(name), metavar="X", help=help, **switch)
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    options = parser.parse_args(arguments)
    try:
        setup = _setup(options)
        if options.model and not setup.config.model:
            raise gcn.InputError("--model takes the place of ours, so it goes with no other --conv, nor --preset gat.")
        if options.action is not sweep:  # a sweep's own values may give them one
            setup.require_effect(name for name in FLAGS if vars(options)[name] is not None)
        options.action(setup, options)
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
    with _bar(options, 1, delay=0.5, bar_format="{desc} {bar}") as bar:

        def report(fraction: float, stage: str) -> None:
            bar.set_description_str(stage, refresh=False)
            bar.update(fraction - bar.n)

        options.survey = found = survey(*options.data, **reading_flags.keywords(options), progress=report)
    if found.graph is None:
        raise gcn.InputError(in_flag_terms(found.problem))
    return Setup(found.graph, gcn.Config().with_model(model)).changed(changes)


def _bar(options: argparse.Namespace, total: int, **more: Any) -> tqdm[Any]:
    return tqdm(total=total, disable=options.json, **more)


def _print_json(report: dict[str, Any]) -> None:
    def valid(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: valid(item) for key, item in value.items()}
        if isinstance(value, list):
            return [valid(item) for item in value]
        return None if isinstance(value, float) and not math.isfinite(value) else value

    print(json.dumps(valid(report), indent=2))


def _print_graph(graph: gcn.Graph) -> None:
    print(
        f"{graph.name}: {graph.num_nodes:,} nodes, {graph.num_edges:,} edges, "
        f"{graph.num_features:,} features, {graph.num_classes:,} classes"
    )
    print(f"Split: {len(graph.split.train):,} train, {len(graph.split.val):,} validate, {len(graph.split.test):,} test")
    for note in graph.notes:
        print(f"Note: {in_flag_terms(note)}")


def info(setup: Setup, options: argparse.Namespace) -> None:
    """Describe a graph."""
    graph = setup.graph()
    facts = statistics(graph)
    files = {file.name: ": ".join(filter(None, [file.role, file.reason])) for file in options.survey.files}
    columns = {name: options.survey.uses[name] for name in options.survey.node_columns}
    if not options.json:
        _print_graph(graph)
        print(f"Homophily: {percent(facts.homophily)}; components: {facts.components:,}")
        for kind, uses in (("File", files), ("Column", columns)):
            for name, use in list(uses.items())[:50]:
                print(f"{kind} {name}: {use}")
        return
    report = {
        name: getattr(graph, name)
        for name in ("name", "num_nodes", "num_edges", "num_features", "num_classes", "class_names")
    }
    split = {part: len(nodes) for part, nodes in vars(graph.split).items()}
    report |= {"notes": list(map(in_flag_terms, graph.notes)), "files": files, "columns": columns}
    _print_json(report | {"split": split, "homophily": facts.homophily, "components": facts.components})


def train(setup: Setup, options: argparse.Namespace) -> None:
    """Train one network and score it."""
    graph = setup.graph()
    with _bar(options, setup.config.epochs, desc="Training", unit=" epochs") as bar:
        trainer = gcn.Trainer(graph, setup.config)
        while not trainer.finished:
            trainer.step()
            bar.update(trainer.epoch - bar.n)
    run = trainer.run
    if options.save:
        run.save(options.save)
    scores = {f"{part}_accuracy": run.summary(part).accuracy for part in vars(graph.split)}
    notes = [*filter(None, [run.note]), *run.diagnosis.notes(_as_flags)]
    if options.json:
        scores |= {"macro_f1": run.macro_f1, "majority_accuracy": run.majority_accuracy}
        ending = {"epochs": run.epochs, "best_epoch": run.best_epoch, "diverged": run.diverged}
        rest = {
            "notes": [*map(in_flag_terms, graph.notes), *notes],
            "config": run.config.values() | run.recipe.settings(),
        }
        _print_json({"graph": graph.name} | scores | ending | rest)
        return
    _print_graph(graph)
    print(f"In effect: {recipe_in_words(run.recipe)}")
    print(
        f"Accuracy after {run.epochs} epochs: training {percent(scores['train_accuracy'])}, "
        f"validation {percent(scores['val_accuracy'])}, test {scores_in_words(run.summary())}"
    )
    if notes:
        print(*notes)


def _as_flags(changes: dict[str, Any]) -> str:
    return " ".join(flag(name) if value is True else f"{flag(name)} {value}" for name, value in changes.items())


def sweep(setup: Setup, options: argparse.Namespace) -> None:
    """Train with each value of one setting or two, over several seeds."""
    pairs = [(name.strip().replace("-", "_"), text) for name, _, text in (item.partition("=") for item in options.vary)]
    if len(dict(pairs)) < len(pairs):
        raise gcn.InputError("Give each setting's values in one --vary, such as hidden=4,16,64.")
    result = Sweep.grid(setup, {name: parse_values(name, text) for name, text in pairs}, options.seeds)
    with _bar(options, len(result.trials), desc="Sweeping", unit=" runs") as bar:
        result.finish(lambda completed: bar.update(completed - bar.n))
    if options.json:
        _print_json({"summary": result.summary.to_dict("records"), "runs": result.runs.to_dict("records")})
    else:
        columns = ["runs", "val_accuracy", "val_accuracy_sd", "test_accuracy", "test_accuracy_sd"]
        columns += ["macro_f1", "majority_accuracy"]
        print("Best validation accuracy first:")
        print(
            result.summary[result.varied + columns].to_string(
                index=False, formatters=dict.fromkeys(columns[1:], percent)
            )
        )
    if options.csv:
        from .exports import to_csv  # imports pandas, which `info` does not need

        Path(options.csv).write_bytes(to_csv(result.runs))
