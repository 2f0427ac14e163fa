import os
import subprocess
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import scipy.sparse as sp
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_info

import gcn_core as gcn
from gcn_core.data.graph import Split
from gcn_core.scores import class_scores
from gcn_lab.fast.dropout import SeededDropout
from gcn_lab.replay.memory import check_memory
from gcn_lab.runs import trainer as trainer_module
from gcn_lab.system import CORES
from gcn_lab.system.threads import side_by_side
from tests.reference import close, configs, dense_pass, graphs, masks_of, mean_loss, with_gradients


def same_weights(first, second):
    return first.keys() == second.keys() and all(np.array_equal(first[name], second[name]) for name in first)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "preset", "expected"),
    [
        ("cora", "tutorial", 81.3),
        ("cora", "pygcn", 83.2),
        ("cora", "paper", 82.4),
        ("citeseer", "pygcn", 69.7),
        ("citeseer", "paper", 70.8),
        ("pubmed", "pygcn", 78.2),
        ("pubmed", "paper", 79.0),
    ],
)
def test_mean_accuracy_over_twenty_seeds_stays_where_it_was_released(name, preset, expected):
    runs = gcn.sweep(gcn.load(name), seeds=20, preset=[preset]).runs
    assert abs(100 * runs["test_accuracy"].mean() - expected) <= 0.7


@pytest.mark.slow
@pytest.mark.parametrize(("name", "preset"), [("cora", "tutorial"), ("citeseer", "pygcn"), ("pubmed", "paper")])
def test_a_whole_run_matches_a_separate_torch_implementation_given_the_same_coins(name, preset):
    graph, config = gcn.load(name), gcn.Config.preset(preset)
    run, nodes = gcn.train(graph, config), np.arange(graph.num_nodes)
    looped = graph.adjacency + sp.identity(graph.num_nodes)
    inverse = sp.diags(1 / np.ravel(looped.sum(1)))
    a = (inverse @ looped if preset == "pygcn" else inverse.sqrt() @ looped @ inverse.sqrt()).tocoo()
    a = torch.sparse_coo_tensor(np.array([a.row, a.col]), a.data, dtype=torch.float32, check_invariants=True).coalesce()
    x = torch.tensor(normalize(graph.features, "l1").toarray())
    weights = {key: torch.tensor(values, requires_grad=True) for key, values in run.weights(0).items()}
    decays = {key: 5e-4 if preset != "paper" or "layers.0" in key else 0 for key in weights}
    optimizer = torch.optim.Adam([{"params": [weights[key]], "weight_decay": decays[key]} for key in weights], lr=0.01)

    def network(coins=None):
        def drop(h, site):
            return h * torch.from_numpy(coins.mask(site, 0.5, nodes, h.shape[1])) if coins else h

        h = a @ ((drop(x, 0) if preset == "paper" else x) @ weights["layers.0.weight"]) + weights.get(
            "layers.0.bias", 0
        )
        return a @ (drop(h.relu(), 1) @ weights["layers.1.weight"]) + weights.get("layers.1.bias", 0)

    for epoch in range(1, 201):
        optimizer.zero_grad()
        mean_loss(graph, network(SeededDropout(0, epoch, None)), graph.split.train).backward()
        optimizer.step()
    close(run.activations().logits, network().detach(), 0.01)


@pytest.mark.parametrize(
    ("preset", "balance"), [("tutorial", False), ("tutorial", True), ("pygcn", False), ("paper", False)]
)
def test_a_run_follows_torchs_adam_on_the_whole_dense_graph(preset, balance):
    graph = gcn.generate(gcn.Synthetic(nodes=40, degree=2))
    graph = replace(graph, split=Split(np.array([0, 1, 4, 8, 10]), np.array([2, 3, 6, 14]), np.arange(20, 40)))
    config = gcn.Config.preset(preset, epochs=12, balance=balance)
    run = gcn.train(graph, config)
    weights = with_gradients(run.weights(0))
    groups = [
        {"params": [w], "weight_decay": 5e-4 * (preset != "paper" or "layers.0" in name)} for name, w in weights.items()
    ]
    optimizer, val = torch.optim.Adam(groups, lr=0.01), graph.split.val
    for row in run.history.itertuples():
        optimizer.zero_grad()
        dropped = dense_pass(graph, config, weights, masks=masks_of(run, row.epoch))[0]
        loss = mean_loss(graph, dropped, graph.split.train, balance)
        loss.backward()
        optimizer.step()
        logits = dense_pass(graph, config, weights)[0]
        close(row.train_loss, loss.item())
        close(row.val_loss, mean_loss(graph, logits, val, balance).item())
        close(row.val_accuracy, np.mean(logits.argmax(1).numpy()[val] == graph.labels[val]))
    for name, values in run.weights().items():
        close(values, weights[name].detach(), 1e-4)


def test_first_weights_fill_the_presets_ranges(cora):
    tutorial, paper = (gcn.Trainer(cora, gcn.Config.preset(name)).run.weights() for name in ("tutorial", "paper"))
    close(np.abs(tutorial["layers.0.weight"]).max(), 1 / 4, 1e-3)
    close(np.abs(paper["layers.0.weight"]).max(), (6 / 1449) ** 0.5, 1e-3)
    assert "layers.0.bias" not in paper


def test_history_has_a_row_for_each_update(cora_run):
    assert list(cora_run.history) == ["epoch", "train_loss", "train_accuracy", "val_loss", "val_accuracy"]
    assert cora_run.history["epoch"].tolist() == list(range(1, 201))
    assert cora_run.best_epoch == cora_run.history.set_index("epoch")["val_accuracy"].idxmax()


@pytest.mark.slow
def test_a_run_is_the_same_in_other_processes_under_any_hash_seed_and_thread_count(cora):
    code = "import gcn_core as g; run = g.train(g.load('cora'), g.Config(hidden=128, layers=3, epochs=9))"
    code += "; print(run.history.to_numpy().tobytes().hex())"
    here = gcn.train(cora, gcn.Config(hidden=128, layers=3, epochs=9)).history.to_numpy().tobytes().hex()
    for number in "12":
        environment = os.environ | {"PYTHONHASHSEED": number, "OPENBLAS_NUM_THREADS": number, "OMP_NUM_THREADS": number}
        assert subprocess.check_output([sys.executable, "-c", code], env=environment, text=True).strip() == here


def test_runs_in_other_threads_do_not_disturb_each_other(cora):
    def train(seed):
        return gcn.train(
            cora, gcn.Config.preset("paper", seed=seed, hidden=128, layers=3, epochs=10 + 5 * seed)
        ).weights()

    alone, blas = [train(seed) for seed in range(4)], threadpool_info()
    with ThreadPoolExecutor(2) as threads:
        together = list(threads.map(train, range(4)))
    assert all(map(same_weights, together, alone))
    assert threadpool_info() == blas
    assert not same_weights(together[0], together[1])


@given(graphs(), configs(epochs=st.just(25)), st.integers(1, 24))
def test_any_epoch_has_exactly_the_weights_of_a_run_that_ends_there_and_can_go_on(graph, config, epoch):
    whole, short = gcn.train(graph, config), gcn.train(graph, replace(config, epochs=epoch))
    assert same_weights(whole.model(epoch).state_dict(), short.model().state_dict())
    resumed = gcn.Trainer.resume(short)
    resumed.extend(25)
    resumed.step(100)
    assert same_weights(resumed.run.weights(), whole.weights())
    assert np.array_equal(resumed.run.scores, whole.scores)
    assert short.epochs == epoch


def test_checkpoints_stay_within_their_budget_and_still_replay_exactly(cora, cora_run, monkeypatch):
    monkeypatch.setattr(trainer_module, "CHECKPOINT_BYTES", 10**6)
    for run in (gcn.train(cora), cora_run.thinned(10**6)):
        assert sum(kept.state.nbytes for kept in run.checkpoints[:-1]) <= 1.2 * 10**6
        assert same_weights(run.weights(137), cora_run.weights(137))


def test_a_diverging_run_stops_says_so_and_keeps_its_good_epochs(cora):
    config = gcn.Config(layers=10, normalisation="none", lr=10, activation="none")
    run = gcn.train(cora, config)
    assert run.diverged and "diverged" in run.note and 0 < run.epochs < 200
    assert np.isfinite(run.scores).all()
    assert same_weights(run.weights(), gcn.train(cora, replace(config, epochs=run.epochs)).weights())


def test_early_stopping_ends_patience_epochs_after_the_lowest_validation_loss(cora):
    run = gcn.train(cora, gcn.Config(lr=0.1, weight_decay=0, patience=7))
    assert run.stop == "early" and run.epochs == run.history["val_loss"].argmin() + 1 + 7


@pytest.mark.parametrize(
    ("name", "value", "allowed"),
    [
        ("hidden", 0, "1 to 1024"),
        ("hidden", 2.5, "whole"),
        ("hidden", True, "whole"),
        ("dropout", 1.0, "0 to 0.95"),
        ("lr", float("nan"), "0.000001 to 100"),
        ("epochs", 10**400, "1 to 10000"),
        ("layers", 17, "1 to 16"),
        ("seed", -1, "0 to 4294967295"),
        ("bias", "yes", "true or false"),
        ("normalisation", "column", "symmetric, row, none"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_setting_out_of_range_is_named_with_its_range(name, value, allowed):
    with pytest.raises(gcn.InputError, match=f"{name} must be .*{allowed}"):
        gcn.Config(**{name: value})


def test_an_unknown_epoch_or_preset_is_refused(cora_run):
    with pytest.raises(gcn.InputError, match="0 to 200"):
        cora_run.model(201)
    with pytest.raises(gcn.InputError, match="tutorial, pygcn, paper"):
        gcn.Config.preset("best")


def test_a_run_that_would_not_fit_is_refused_with_what_to_lower(cora):
    check_memory(cora, gcn.Config(), 2**28)
    with pytest.raises(gcn.InputError, match="Lower the hidden size"):
        check_memory(cora, gcn.Config(hidden=1024, layers=16), 2**28)


def test_class_scores_match_scikit_learn(cora, cora_run):
    predictions, test = cora_run.activations().predictions, cora.split.test
    scores = class_scores(cora, predictions, test)
    assert np.array_equal(scores.confusion, confusion_matrix(cora.labels[test], predictions[test]))
    close(
        [scores.precision, scores.recall, scores.f1],
        precision_recall_fscore_support(cora.labels[test], predictions[test])[:3],
    )


@pytest.mark.slow
def test_a_thread_goes_on_training_after_the_main_script_has_ended():
    code = """
import threading, gcn_core as gcn
graph, config = gcn.load("pubmed"), gcn.Config(hidden=256, epochs=3)
expected = gcn.train(graph, config).test_accuracy
def later():
    threading.main_thread().join()
    print(gcn.train(graph, config).test_accuracy == expected)
threading.Thread(target=later).start()"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "True"


def test_work_that_finds_every_helper_busy_is_not_kept_in_their_queue():
    class Product:
        def __call__(self):
            done.append(True)

    def multiply_meanwhile():
        everyone.wait(30)
        for _ in range(5):
            product = Product()
            side_by_side([lambda: None, product])
            alive.add(product)
        del product
        kept.append(len(alive))
        everyone.wait(30)

    def keep_busy():
        everyone.wait(30)
        everyone.wait(30)

    helpers = max(CORES - 1, 1)
    everyone, alive, done, kept = threading.Barrier(helpers + 1), weakref.WeakSet(), [], []
    side_by_side([multiply_meanwhile, *[keep_busy] * helpers])
    assert (len(done), kept) == (5, [0])
