"""A run as a program: one that stands alone on PyTorch, and one that calls `gcn_core`."""

from __future__ import annotations

import inspect
import io
import json
import re
import sys
import zipfile
from collections.abc import Mapping
from functools import partial
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
import scipy.sparse as sp

import gcn_core as gcn
from gcn_core.experiments import Setup
from gcn_core.own import split_place
from gcn_core.runs import MODEL_SETTINGS, SUFFIX, Recipe, layer_makers

HOW_TO_RUN = """# In a checkout of GCN Explorer: python run.py reproduce.py
# Or anywhere after `pip install .` there: python reproduce.py
# Any files that it names must be in the folder that you run it from."""
TEMPLATE = Path(__file__).with_name("standalone.py.txt")


def standalone(run: gcn.Run, epoch: int) -> bytes:
    """A zip of train.py, the graph, and this epoch's weights. The model in it is the source that trained."""
    config, graph, task = run.config, run.graph, run.task
    no_graph = config.inputs == "features"
    settings = {
        "hidden": config.hidden,
        "dropout": config.dropout,
        "lr": config.lr,
        "weight_decay": run.recipe.weight_decay,
        "decay_on": config.decay_on,
        "epochs": config.epochs,
        "patience": config.patience,
        "balance": config.balance,
        "seed": config.seed,
        "normalisation": config.neighbour_rule[0],
        "self_loops": config.neighbour_rule[1] or no_graph,
    }
    makers = layer_makers(config)
    modules = gcn.errors, gcn.adjacency, gcn.layers, *_modules_of(makers), gcn.model
    sources = [inspect.getsource(module) for module in modules]
    arguments = [f"{name!r}: {getattr(config, name)!r}" for name in MODEL_SETTINGS]
    for name, maker in makers.items():
        options = "".join(f", {key}={value!r}" for key, value in maker.keywords.items())
        arguments.append(f"{name!r}: partial({maker.func.__name__}{options})")
    bodies = [source.partition('"""\n')[2] for source in sources]
    imports = r"(?m)^(?:import|from) .*\n"
    fields = {
        "imports": "".join(sorted({line for body in bodies for line in re.findall(imports, body) if " ." not in line})),
        "settings": "\n".join(f"{name.upper()} = {value!r}" for name, value in settings.items()),
        "model_settings": "{\n" + "".join(f"    {argument},\n" for argument in arguments) + "}",
        "model": "\n\n\n".join(re.sub(imports, "", body).strip() for body in bodies),
        "features": "one of its own for each node" if config.inputs == "graph" else f"scaling {run.recipe.scaling}",
        "edges": "none, for the features alone" if no_graph else f"their weights divided by {run.recipe.weight_unit:g}",
        "epoch": str(epoch),
    }
    program = re.sub(r"@(\w+)@", lambda found: fields[found[1]], TEMPLATE.read_text("utf-8"))
    edges = sp.csr_matrix(graph.adjacency.shape) if no_graph else task.edges
    about = {"labels": graph.labels, "class_names": np.array(graph.class_names), **vars(graph.split)}
    files = {
        "features.npz": lambda file: sp.save_npz(file, task.features),
        "edges.npz": lambda file: sp.save_npz(file, edges),
        "labels.npz": lambda file: np.savez(file, **about),
        "weights.npz": lambda file: np.savez(file, allow_pickle=False, **run.weights(epoch)),
    }
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("gcn-run/train.py", program)
        archive.writestr("gcn-run/node_ids.json", json.dumps(graph.node_ids))
        for name, write in files.items():
            write(data := io.BytesIO())
            archive.writestr(f"gcn-run/{name}", data.getvalue())
    return packed.getvalue()


def _modules_of(makers: Mapping[str, partial[Any]]) -> list[ModuleType]:
    """Those that hold these layers, each after the ones beside it that it imports."""
    found = []
    for module in (sys.modules[maker.func.__module__] for maker in makers.values()):
        beside = re.findall(r"(?m)^from (\.\w+) import", inspect.getsource(module))
        found += [*(import_module(name, module.__package__) for name in beside), module]
    return list(dict.fromkeys(found))


def _call(function: str, *arguments: str, **options: object) -> str:
    return f"gcn.{function}({', '.join([*map(repr, arguments), *(f'{k}={v!r}' for k, v in options.items())])})"


def load_expression(*names: str, **options: object) -> str:
    """Python that reads a user's graph from files in the working folder."""
    return (
        _call("load_run", *names) + ".graph" if names[0].lower().endswith(SUFFIX) else _call("load", *names, **options)
    )


def graph_expression(setup: Setup) -> str:
    """Python that gives this set-up's graph, under its split."""
    if setup.is_synthetic:
        graph = f"gcn.generate({_call('Synthetic', **setup.synthetic.values())})"
    elif setup.drawing:
        graph = f"{_call('data.Drawing.read', setup.drawing.text)}.graph()"
    else:
        graph = _call("load", setup.source) if isinstance(setup.source, str) else setup.origin
    return (
        graph if setup.rule.split == "given" else f"gcn.resplit({graph}, {_call('SplitRule', **setup.rule.changed())})"
    )


def script(setup: Setup, recipe: Recipe) -> str:
    """A program that repeats a run. It spells out what "auto" came to."""
    lines = [HOW_TO_RUN, "", "import gcn_core as gcn", "", f"graph = {graph_expression(setup)}"]
    own, values = setup.config.model, setup.config.in_effect() | recipe.settings()
    if own:
        del values["conv"]
        lines.append(f"# The run was made with {own.title}. The file may have changed since.")
    settings = [f"    {name}={value!r}," for name, value in values.items()]
    model = f", model={_call('load_model', f'{split_place(own.place)[0].name}:{own.name}')}" if own else ""
    lines += ["config = gcn.Config(", *settings, ")", f"run = gcn.train(graph, config{model})"]
    lines += ["print(run.history.tail())", 'print("test accuracy:", run.test_accuracy)']
    lines += [
        'print("macro-F1:", run.macro_f1)',
        'print("always guessing the commonest class:", run.majority_accuracy)',
        "",
    ]
    return "\n".join(lines)
