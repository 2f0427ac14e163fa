import io
import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import safetensors.numpy
import safetensors.torch
from hypothesis import given
from hypothesis import strategies as st

import gcn_core as gcn
from app import exports, scripts
from gcn_core.data import ASSETS
from gcn_lab.experiments.setup import Setup
from gcn_lab.importing import File
from gcn_lab.inspection.what_if import SetEdge, SetFeature, SetWeights, Silence, edited_run
from gcn_lab.replay.learner import Learner
from tests.core.test_alone import run_alone
from tests.reference import close, configs, graphs

VERSION_1 = Path(__file__).parent.parent / "fixtures" / "version-1.gcnrun"
VERSION_2 = VERSION_1.with_name("version-2.gcnrun")
TRICKY = ["@user", "=1+1", "007", "1e5", "1-2", " a ", "<r>a</r>", "_x0041_", "a\rb", "http://127.0.0.1"]
RECIPE = {"scaling": "sum", "weight_decay": 0.0, "weight_unit": 1.0}


@given(graphs(), configs())
def test_a_saved_run_comes_back_whole(graph, config):
    run = gcn.train(graph, config)
    opened = gcn.load_run(File("a.gcnrun", run.to_bytes()))
    assert (opened.config, opened.test_accuracy, opened.graph.node_ids) == (
        config,
        run.test_accuracy,
        graph.node_ids,
    )
    assert opened.history.equals(run.history)
    assert np.array_equal(opened.activations(run.epochs // 2).logits, run.activations(run.epochs // 2).logits)


def test_a_version_1_file_opens_with_its_stored_numbers_and_no_training(monkeypatch):
    monkeypatch.setattr(Learner, "update", None)  # stands for arithmetic that differs
    run, stored = gcn.load_run(VERSION_1), np.load(VERSION_1)
    assert (run.graph.name, run.epochs, run.config.hidden, run.config.seed) == ("Toy", 25, 4, 3)
    assert np.array_equal(np.column_stack(run.scores), stored["history"])
    assert np.array_equal(run.weights()["layers.0.weight"].ravel(), stored["checkpoint_25"][0, :16])
    close(np.mean([run.trace(node).loss for node in "BE"]), stored["history"][-1, 2])


def test_replay_still_reproduces_what_version_1_stored():
    run = gcn.load_run(VERSION_1)
    learner = run.learner(19)
    close(learner.update().loss, run.scores.train_loss[19])
    close(learner.checkpoint().state, run.checkpoints[2].state)


def test_a_version_1_run_on_an_own_graph_keeps_the_recipe_of_its_time():
    """It has weights of 0.001, three counts and 180 training nodes: today's defaults would change all."""
    path = VERSION_1.with_name("version-1-own-graph.gcnrun")
    run, stored = gcn.load_run(path), np.load(path)["history"]
    assert (run.recipe.scaling, run.recipe.weight_decay, run.recipe.weight_unit) == ("sum", 5e-4, 1)
    close(run.learner(15).update().loss, stored[15, 0])
    close(gcn.train(run.graph, run.config).scores, stored.T)


def test_a_version_2_file_opens_replays_and_trains_further():
    run, stored = gcn.load_run(VERSION_2), np.load(VERSION_2)["history"]
    assert (run.config.weight_decay, run.config.balance, run.recipe.scaling) == ("auto", True, "length")
    close([run.recipe.weight_decay, run.recipe.weight_unit], [5e-4 * 140 / 180, 0.001], 1e-6)
    close(run.learner(15).update().loss, stored[15, 0])
    trainer = gcn.Trainer.resume(run)
    trainer.extend(25)
    trainer.step(5)
    close(trainer.run.scores, gcn.train(run.graph, trainer.config).scores)


@pytest.mark.parametrize("name", ["version-3", "version-3-own-model"])
def test_a_version_3_file_opens_and_replays(name):
    path = VERSION_1.with_name(f"{name}.gcnrun")
    run, stored = (
        gcn.load_run(path, model=gcn.load_model(VERSION_1.with_name("own_model.py"))),
        np.load(path)["history"],
    )
    assert (run.config.conv, run.config.attention_dropout) == (("own", False) if "own" in name else ("gat", True))
    close(run.learner(15).update().loss, stored[15, 0])


def test_a_version_4_file_opens_with_its_columns():
    run = gcn.load_run(VERSION_1.with_name("version-4.gcnrun"))
    assert run.graph.names([0, 3]) == ["Stent trial", "Étude 丁"]
    assert run.graph.columns.values("summary", [1]) == ["a drug for the failing heart"]
    np.testing.assert_array_equal(run.graph.columns.numbers["dose"], [1.5, 2.25, np.nan, 10])
    np.testing.assert_allclose(gcn.train(run.graph, run.config).history, run.history, atol=1e-5)


def test_a_version_5_file_opens_with_its_edits_and_the_run_beneath_them():
    path = VERSION_1.with_name("version-5.gcnrun")
    run, stored = gcn.load_run(path), np.load(path)
    assert run.edits == (SetEdge("C", "F", 0.5), SetWeights("layers.0.weight", ((0, 1, 2.5),)), Silence(2))
    assert run.graph.num_edges == run.unedited.graph.num_edges + 1
    assert run.weights(13)["layers.0.weight"][0, 1] == 2.5 and not run.weights(13)["layers.1.weight"][2].any()
    close(run.unedited.learner(15).update().loss, stored["history"][15, 0])


@given(graphs(), configs(layers=st.just(2)), st.floats(-9, 9, width=32))
def test_an_edited_run_is_saved_with_its_edits_at_every_epoch(graph, config, value):
    first = edited_run(gcn.train(graph, config), [SetWeights("layers.1.weight", ((0, 1, value),))])
    edited = edited_run(first, [SetEdge("0", "1", 0.75), SetFeature("2", 1, 9.5)])
    opened = gcn.load_run(File("a.gcnrun", edited.to_bytes()))
    for epoch in (0, config.epochs // 2, config.epochs):
        assert opened.weights(epoch)["layers.1.weight"][0, 1] == value
        assert np.array_equal(opened.activations(epoch).logits, edited.activations(epoch).logits)
    with pytest.raises(gcn.InputError, match="edited copy"):
        gcn.Trainer.resume(opened)


def test_a_version_1_run_trains_further():
    trainer = gcn.Trainer.resume(gcn.load_run(VERSION_1))
    trainer.extend(40)
    trainer.step(15)
    close(trainer.run.scores, gcn.train(gcn.load("toy"), trainer.config).scores)


def altered(**changes):
    arrays = dict(np.load(VERSION_1))
    header = json.loads(arrays["run"].tobytes()) | changes.pop("header", {})
    buffer = io.BytesIO()
    np.savez(buffer, **arrays | {"run": np.frombuffer(json.dumps(header).encode(), np.uint8)} | changes)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (lambda: altered(header={"version": 6}), "version 6.*Upgrade"),
        (lambda: VERSION_1.read_bytes()[:-100], "damaged"),
        (lambda: b"", "damaged"),
        (lambda: altered(header={"edits": ["burn A"]}), "edit must be"),
        (lambda: altered(history=np.zeros((3, 4))), "different epochs"),
        (lambda: altered(header={"test_accuracy": 7}), "accuracy that is not between 0 and 1"),
        (lambda: altered(history=np.full((25, 4), 7.0)), "accuracy that is not between 0 and 1"),
        (lambda: altered(history=np.tile([-1.0, 0.5], (25, 2))), "impossible score"),
        (lambda: altered(checkpoint_10=-np.abs(np.load(VERSION_1)["checkpoint_10"])), "negative second moment"),
        (lambda: altered(header={"version": 2, "recipe": RECIPE | {"weight_unit": 0}}), "impossible"),
        (lambda: altered(header={"version": 2, "recipe": RECIPE | {"weight_decay": -1}}), "weight_decay must be"),
        (lambda: altered(checkpoint_10=np.zeros((3, 5))), "weights do not fit"),
        (lambda: altered(checkpoint_10=np.array([print], object)), "weights of epoch 10"),
        (lambda: (ASSETS / "graphs" / "toy.npz").read_bytes(), "no run in it"),
    ],
)
def test_a_damaged_or_newer_file_gets_a_clear_error(data, message):
    with pytest.raises(gcn.InputError, match=message):
        gcn.load_run(File("a.gcnrun", data()))


@given(st.integers(0, 10**6), st.integers(1, 255))
def test_a_changed_byte_is_refused_or_harmless(place, change):
    data = bytearray(VERSION_1.read_bytes())
    data[place % len(data)] ^= change
    try:
        opened = gcn.load_run(File("a.gcnrun", bytes(data)))
    except gcn.InputError:
        return
    assert np.array_equal(opened.activations().logits, gcn.load_run(VERSION_1).activations().logits)


def test_a_failed_save_leaves_the_earlier_file_and_no_litter(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    (path := tmp_path / "a.gcnrun").write_bytes(b"earlier")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(gcn.InputError, match="No space"):
        gcn.load_run(VERSION_1).save(path)
    assert path.read_bytes() == b"earlier" and list(tmp_path.iterdir()) == [path]


def test_exports_keep_text_as_text():
    ids = ["=1+1", "@x", "-5", "007", "+a", '张,"三']
    graph = gcn.load(edges=np.array([[0, 1]]), labels=np.array([0, 1] * 3), node_ids=ids, class_names=["=A1", "<b>"])
    seen = gcn.train(graph, gcn.Config(epochs=2)).activations()
    table = pd.read_csv(io.BytesIO(exports.to_csv(exports.predictions(graph, seen))), dtype={"id": str})
    assert table["id"].tolist() == ["'=1+1", "'@x", "-5", "007", "'+a", '张,"三']
    assert set(table["true_class"]) == {"'=A1", "<b>"}
    close(table[["p(=A1)", "p(<b>)"]], seen.probabilities)
    places = exports.embeddings(graph, seen, np.array([1, 4]), {"hidden": np.array([[1.0, 2], [3, 4]])})
    assert places["hidden_map_y"].fillna(0).tolist() == [0, 2, 0, 0, 4, 0]


@given(st.lists(st.text(min_size=1) | st.sampled_from(TRICKY), min_size=1, max_size=8))
def test_a_workbook_holds_every_id_exactly_and_as_text(ids):
    table = pd.DataFrame({"id": pd.Series([*ids, *TRICKY], dtype=object), "=p": 0.25})
    with zipfile.ZipFile(io.BytesIO(exports.to_workbook(table))) as book:
        sheet, strings = (
            ElementTree.fromstring(book.read(f"xl/{name}.xml")) for name in ("worksheets/sheet1", "sharedStrings")
        )
    texts = [re.sub("_x([0-9A-Fa-f]{4})_", lambda code: chr(int(code[1], 16)), each[0].text) for each in strings]
    cells = [texts[int(c[0].text)] if c.get("t") == "s" else float(c[0].text) for c in sheet.iterfind(".//{*}c")]
    assert cells == ["id", "=p", *(cell for text in table["id"] for cell in (text, 0.25))]
    assert sheet.find(".//{*}f") is None


def test_exported_weights_load_into_the_torch_module(cora_run):
    model = gcn.GCN(1433, 16, 7, 0.5)
    model.load_state_dict(safetensors.torch.load(safetensors.numpy.save(cora_run.weights())))
    assert np.array_equal(model.layers[1].weight.detach(), cora_run.weights()["layers.1.weight"])


@pytest.mark.slow
@pytest.mark.parametrize(
    "changes",
    [
        {"epochs": 60},
        {"graph": "karate", "preset": "paper", "layers": 3, "residual": True, "activation": "tanh", "inputs": "graph"},
        {"graph": "karate", "conv": "sage", "aggregate": "max"},
        {"graph": "karate", "preset": "gat", "epochs": 60, "patience": 0},
        {"graph": "synthetic", "inputs": "features", "self_loops": False, "balance": True, "patience": 5},
    ],
)
def test_the_downloaded_program_gives_the_runs_logits_and_without_dropout_its_very_losses(changes, tmp_path):
    setup = Setup().changed(changes | {"dropout": 0.0})
    run = gcn.train(setup.graph(), setup.config)
    zipfile.ZipFile(io.BytesIO(scripts.standalone(run, 7))).extractall(tmp_path)
    program = "import runpy; runpy.run_path('train.py'); sys.argv.append('--weights'); runpy.run_path('train.py')"
    output = run_alone(tmp_path / "gcn-run", program)
    close(np.load(tmp_path / "gcn-run" / "logits.npy"), run.activations(7).logits)
    for name, losses in (("loss_train", run.scores.train_loss), ("loss_val", run.scores.val_loss)):
        close(list(map(float, re.findall(rf"{name} (\S+)", output))), losses, 1e-3)
    assert f"test accuracy {run.test_accuracy:.4f}" in output


def test_the_downloaded_program_has_the_runs_dropout_and_none_of_the_nodes_columns():
    run = gcn.train(gcn.load("computing"), gcn.Config.preset("gat", epochs=1, dropout=0.35))
    with zipfile.ZipFile(io.BytesIO(scripts.standalone(run, 1))) as archive:
        assert (
            archive.read("gcn-run/train.py").decode().count("dropout=0.35") == 3
        )  # the model, and both kinds of layer
        assert not [name for name in np.load(archive.open("gcn-run/graph.npz")) if name.startswith("column")]


@pytest.mark.slow
@pytest.mark.parametrize("source", ["cora", "synthetic", "files"])
def test_the_exported_script_reproduces_the_run(source, tmp_path):
    setup = Setup(source)
    if source == "files":
        names = [
            shutil.copy(ASSETS / "examples" / f"{name}.csv", tmp_path / f"it's {name}.csv")
            for name in ("nodes", "edges")
        ]
        setup = Setup(gcn.load(*names), origin=scripts.load_expression(*(path.name for path in names)))
    setup = setup.changed({"init": "glorot", "epochs": 15, "seed": 4, "labels_per_class": 2, "noise": 0.3})
    run = gcn.train(setup.graph(), setup.config)
    (tmp_path / "reproduce.py").write_text(script := scripts.script(setup, run.recipe), "utf-8")
    assert "scaling='length'" in script and "weight_decay=0.0005" in script
    environment = os.environ | {"PYTHONPATH": str(ASSETS.parent)}
    output = subprocess.check_output([sys.executable, "reproduce.py"], cwd=tmp_path, env=environment, text=True)
    assert output.startswith(f"{run.history.tail()}\ntest accuracy: {run.test_accuracy}\nmacro-F1: {run.macro_f1}\n")
