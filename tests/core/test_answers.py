"""Tuning, cross-validation, suspects and refitting."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import beta, bootstrap
from sklearn.metrics import f1_score

import gcn_core as gcn
from benchmarks.answers import with_flipped_labels
from gcn_core.data.graph import Split
from gcn_lab.answers import CrossValidation
from gcn_lab.answers.tuning import changes_from, rotations
from gcn_lab.experiments import Setup, Sweep

SMALL = gcn.generate(gcn.Synthetic(nodes=240, classes=3))
QUICK = gcn.Config(epochs=30)


@pytest.fixture(scope="module")
def folds():
    return CrossValidation(SMALL, QUICK, 4).finish()


def test_each_node_is_predicted_by_a_run_that_did_not_train_on_it(folds):
    check, expected = folds.check, np.full((3, 240), -1.0)
    for fold in folds.folds:
        assert sorted([*fold.train, *fold.test]) == list(range(240))
        assert np.ptp(np.bincount(SMALL.labels[fold.test])) <= 1
        graph = replace(SMALL, split=Split(fold.train, fold.val, fold.val))
        both, alone = (gcn.train(graph, replace(QUICK, inputs=inputs)).activations() for inputs in ("both", "features"))
        of_label = (both.probabilities + alone.probabilities)[fold.test, SMALL.labels[fold.test]] / 2
        expected[:, fold.test] = both.predictions[fold.test], both.confidence[fold.test], of_label
    np.testing.assert_allclose([check.predictions, check.confidence, check.of_label], expected, atol=1e-5)
    assert check.suspects["id"].tolist() == [SMALL.node_ids[row] for row in np.argsort(check.of_label, kind="stable")]


def test_the_scores_and_their_intervals_are_the_libraries(folds):
    check, labels = folds.check, SMALL.labels
    right = int((check.predictions == labels).sum())
    assert (check.accuracy, check.macro_f1) == pytest.approx(
        (right / 240, f1_score(labels, check.predictions, average="macro"))
    )
    assert check.accuracy_interval == pytest.approx(beta(right + 0.5, 240.5 - right).interval(0.95))
    options = {"paired": True, "n_resamples": 300, "method": "percentile", "rng": 0}
    other = bootstrap((labels, check.predictions), lambda a, b: f1_score(a, b, average="macro"), **options)
    assert check.macro_f1_interval == pytest.approx(tuple(other.confidence_interval), abs=0.015)
    assert check.baselines["majority"].accuracy == pytest.approx(1 / 3)
    sure = check.confidence >= 0.6
    assert 0 < sure.mean() < 1 and check.above(0.6) == (sure.mean(), np.mean((check.predictions == labels)[sure]))


def test_labels_that_are_noise_score_as_chance_even_with_early_stopping():
    noise = replace(SMALL, labels=np.random.default_rng(0).permutation(SMALL.labels))
    work = CrossValidation(noise, gcn.Config(patience=20, weight_decay=0))
    assert all(len(fold.val) and not {*fold.val} & {*fold.test, *fold.train} for fold in work.folds)
    check = work.finish().check
    assert all(scores.accuracy < 0.43 for scores in (check, *check.baselines.values()))


@pytest.mark.slow
def test_seven_in_ten_of_coras_flipped_labels_lead_the_list(cora):
    graph, flipped = with_flipped_labels(cora, 0.05, 11)
    assert np.isin(gcn.cross_validate(graph).suspects.index[:135], flipped).mean() >= 0.7


def test_a_class_that_is_seldom_found_is_named(folds):
    labels = np.where((SMALL.labels == 2) & (np.arange(240) > 12), -1, SMALL.labels)
    graph = SMALL.with_labels(labels, np.where(labels < 0, 3, 0))
    assert not folds.check.notes and '"class 2", with 4 labels' in gcn.cross_validate(graph, QUICK).notes[0]


@pytest.mark.parametrize(("count", "message"), [(1, "from 2 to 20"), (2.5, "whole number"), (7, "has 6")])
def test_impossible_folds_are_refused(count, message):
    with pytest.raises(gcn.InputError, match=message):
        gcn.cross_validate(gcn.load("toy"), folds=count)


@given(st.integers(5, 90), st.integers(0, 10), st.integers(0, 99))
def test_tunings_folds_keep_the_splits_sizes_and_stay_out_of_its_test_set(train, val, seed):
    graph = gcn.resplit(SMALL, gcn.SplitRule("percent", train_percent=train, val_percent=val, split_seed=seed))
    turns = rotations(graph)
    for fold in turns:
        assert sorted([*fold.train, *fold.test]) == sorted([*graph.split.train, *graph.split.val])
        if val:
            assert sorted(graph.labels[fold.train]) == sorted(graph.labels[graph.split.train])
    assert not val or np.array_equal(turns[0].train, graph.split.train)
    assert len({tuple(fold.test) for fold in turns}) > 1


@pytest.mark.slow
def test_tuning_leaves_a_misleading_graph_and_is_blind_to_the_test_labels():
    graph = gcn.generate(gcn.Synthetic(nodes=400, homophily=0.25, noise=0.5))
    config, labels = gcn.Config(epochs=50), graph.labels.copy()
    labels[graph.split.test] = 0
    search, other = (gcn.Tuning(each, config).finish() for each in (graph, replace(graph, labels=labels)))
    assert search.table.equals(other.table) and search.best == other.best
    assert {"weight_decay", "scaling", "conv", "inputs"} <= set(search.table["setting"])
    tries_balance = [{"balance": True} in changes_from(each, config) for each in (graph, gcn.load("cora"))]
    assert tries_balance == [False, True]  # this graph's classes are even, and Cora's are not
    assert gcn.train(graph, search.best).test_accuracy > gcn.train(graph, config).test_accuracy + 0.2
    (first,) = search.kept[1].candidate.change.items()
    assert (
        first in {("inputs", "features"), ("conv", "sage")} and f"{first[0]}={first[1]!r} gained" in search.notes()[0]
    )


def test_a_search_that_is_cancelled_keeps_its_start():
    search = gcn.Tuning(SMALL, QUICK)
    search.finish(lambda completed: completed > 12 and search.cancel())
    assert search.best == QUICK and 12 < search.completed < len(search.trials) and search.table["gain"][0] == 0


def test_a_change_that_would_not_fit_is_left_out_and_named():
    search = gcn.Tuning(gcn.load("karate"), gcn.Config(epochs=2), memory=0).finish()
    assert "hidden" not in set(search.table["setting"]) and "hidden=64" in search.notes()[-1]


def test_a_refit_trains_on_every_label_and_ranks_the_rest():
    graph = gcn.relabel(SMALL, dict.fromkeys(SMALL.node_ids[::5]))
    refit = gcn.predict(graph, replace(QUICK, patience=5))
    assert refit.run.graph.split.train.tolist() == [row for row in range(240) if row % 5]
    assert np.isnan(refit.run.test_accuracy)
    table = refit.table
    assert sorted(table.index) == list(range(0, 240, 5)) and table["confidence"].is_monotonic_decreasing
    assert np.mean(table["prediction"] == np.array(SMALL.class_names)[SMALL.labels[table.index]]) > 0.85
    assert refit.to_label(3)["id"].tolist() == table["id"].tolist()[:-4:-1]


def test_a_corrected_node_keeps_its_set_and_a_new_label_trains(cora):
    toy = gcn.load("toy")
    tested, validated = (toy.node_ids[rows[0]] for rows in (toy.split.test, toy.split.val))
    old, other = toy.class_names[toy.labels[toy.row(tested)]], toy.class_names[1 - toy.labels[toy.row(tested)]]
    changed = gcn.relabel(toy, {tested: other, validated: None})
    assert (changed.set_of[toy.row(tested)], changed.set_of[toy.row(validated)]) == (2, 3)
    assert gcn.relabel(changed, {validated: old}).set_of[toy.row(validated)] == 0
    assert gcn.label_changes(toy, changed).set_index("id").loc[tested].tolist() == [old, other]
    assert (
        gcn.relabel(cora, {cora.node_ids[2000]: "Theory", cora.node_ids[2001]: "Case_Based"}).set_of.tolist()
        == cora.set_of.tolist()
    )
    with pytest.raises(gcn.InputError, match="no class"):
        gcn.relabel(toy, {tested: "Art"})


def test_a_sweep_can_draw_a_split_of_the_same_sizes_for_each_seed(cora):
    graphs = [trial.setup.graph() for _, trial in Sweep.grid(Setup(cora), {"hidden": [4, 8]}, 2, True).trials]
    assert [graph.key == graphs[0].key for graph in graphs] == [True, True, False, False]
    for part, rows in vars(cora.split).items():
        assert sorted(cora.labels[getattr(graphs[2].split, part)]) == sorted(cora.labels[rows])
    runs = gcn.sweep(SMALL, QUICK, seeds=2, vary_split=True, hidden=[4]).runs
    alone = gcn.train(gcn.resplit(SMALL, gcn.SplitRule("same_sizes", split_seed=1)), replace(QUICK, hidden=4, seed=1))
    assert runs["test_accuracy"][1] == alone.test_accuracy
