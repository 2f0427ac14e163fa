"""A run as a program: one that stands alone on PyTorch, and one that calls `gcn_core`."""

from __future__ import annotations

import io
import zipfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

import gcn_core as gcn
from gcn_core.data.columns import NodeColumns
from gcn_core.data.storage import graph_to_arrays
from gcn_lab.experiments import Setup
from gcn_lab.models import split_place
from gcn_lab.runs import MODEL_SETTINGS, SUFFIX, Recipe, layer_makers

HOW_TO_RUN = """# In a checkout of GCN Explorer: python run.py reproduce.py
# Or anywhere after `pip install .` there: python reproduce.py
# Any files that it names must be in the folder that you run it from."""
CORE = Path(gcn.__file__).parent
ABOUT_THE_PROGRAM = '''"""One run of GCN Explorer. Its network and training loop are in gcn_core, beside this file.

pip install torch numpy scipy
python train.py              trains from the run's initial weights. Its dropout is torch's own, so it ends a little off.
python train.py --weights    takes the run's weights of epoch {epoch}, and saves their logits as logits.npy.
"""'''


def standalone(run: gcn.Run, epoch: int) -> bytes:
    """A zip of gcn_core's own files, with train.py for the run's settings, and its graph and weights."""
    arrays = {
        "graph.npz": graph_to_arrays(replace(run.graph, columns=NodeColumns(), notes=())),
        "initial_weights.npz": run.weights(0),
        "weights.npz": run.weights(epoch),
    }
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("gcn-run/train.py", _program(run, epoch))
        for path in sorted(CORE.rglob("*.py")):
            archive.writestr(f"gcn-run/gcn_core/{path.relative_to(CORE).as_posix()}", path.read_bytes())
        for name, contents in arrays.items():
            np.savez(data := io.BytesIO(), allow_pickle=False, **contents)
            archive.writestr(f"gcn-run/{name}", data.getvalue())
    return packed.getvalue()


def _program(run: gcn.Run, epoch: int) -> str:
    config, recipe, makers = run.config, run.recipe, layer_makers(run.config)
    normalisation, self_loops = config.neighbour_rule
    layers = {f"from {maker.func.__module__} import {maker.func.__name__}\n" for maker in makers.values()}
    arguments = [f"{name}={getattr(config, name)!r}" for name in ("dropout", *MODEL_SETTINGS)]
    for name, maker in makers.items():
        arguments.append(f"{name}=partial({maker.func.__name__}, {_keywords(maker.keywords)})")
    of_adjacency = {"normalisation": normalisation, "self_loops": self_loops, "unit": recipe.weight_unit}
    of_training = {"epochs": config.epochs, "patience": config.patience, "balance": config.balance}
    model_arguments = "".join(f"    {argument},\n" for argument in arguments)
    return f"""{ABOUT_THE_PROGRAM.format(epoch=epoch)}

import sys
from functools import partial
from pathlib import Path

import numpy as np
import torch

{"".join(layers)}from gcn_core.data.storage import read_graph
from gcn_core.inputs import adjacency_matrix, feature_matrix, to_tensors
from gcn_core.model import GCN
from gcn_core.printing import print_epochs, print_test_scores
from gcn_core.training import adam, fit

HERE = Path(__file__).parent
torch.manual_seed({config.seed})
graph = read_graph(HERE / "graph.npz")  # row i of every matrix is graph.node_ids[i]
features = feature_matrix(graph, scaling={recipe.scaling!r}, inputs={config.inputs!r})
adjacency = adjacency_matrix(graph, {_keywords(of_adjacency)}, inputs={config.inputs!r})
x, adj = to_tensors(features, adjacency)
model = GCN(
    nfeat=x.shape[1],
    nhid={config.hidden},
    nclass=graph.num_classes,
{model_arguments})

# Leave these three lines out to start from weights of torch's choosing, as you must if you change a size.
weights = np.load(HERE / ("weights.npz" if "--weights" in sys.argv else "initial_weights.npz"))
tensors = {{name: torch.tensor(values) for name, values in weights.items()}}
model.load_state_dict(tensors)

if "--weights" in sys.argv:
    model.layers[-1].register_forward_hook(lambda layer, given, logits: np.save(HERE / "logits.npy", logits))
else:
    optimizer = adam(model, lr={config.lr!r}, decay={recipe.weight_decay!r}, decay_on={config.decay_on!r})
    print_epochs(fit(model, optimizer, x, adj, graph, {_keywords(of_training)}))
print_test_scores(model, x, adj, graph)
"""


def _keywords(values: Mapping[str, object]) -> str:
    return ", ".join(f"{name}={value!r}" for name, value in values.items())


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
