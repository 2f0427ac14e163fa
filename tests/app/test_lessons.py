"""Each lesson's experiment is run, and must show what its text claims."""

from dataclasses import replace

import numpy as np
import pytest

import gcn_core as gcn
from app.teaching.blackboard import aggregates
from app.teaching.lesson_files import course
from tests.reference import dense_adjacency

pytestmark = pytest.mark.slow


def taught(number, *own):
    lesson = list(course().lessons.values())[number - 1]
    experiment = lesson.experiment(*own).finish()
    examples = dict(lesson.examples(experiment))
    text = lesson.explanation(experiment, examples)
    assert "{{" not in text and "nan" not in text and "not measured" not in text
    return experiment.summary.set_index(experiment.varied), examples or lesson.curves(experiment), text


def test_a_counts_for_more_than_d():
    _, examples, text = taught(1)
    assert "0.35 for A" in text and "0.25 for D" in text
    assert f"= {examples['Untrained'].trace('C').layers[0].aggregate[0]:.4f}".replace("-", "−") in text


def test_links_beat_words_on_cora_but_not_on_citeseer_and_both_beat_either():
    table, _, text = taught(2)
    cora, citeseer = (table["test_accuracy"].xs(name, level="graph") for name in ("cora", "citeseer"))
    assert cora["Features only"] + 0.1 < min(cora["Graph only"], cora["Label propagation"])
    assert citeseer["Features only"] > max(citeseer["Graph only"], citeseer["Label propagation"]) + 0.03
    assert all(score.drop("Both").max() + 0.05 < score["Both"] for score in (cora, citeseer))
    assert f"with {cora['Both']:.1%} and {citeseer['Both']:.1%}" in text


def test_an_untrained_gcn_groups_the_club_and_two_labels_separate_it():
    table = taught(3)[0]
    assert abs(table["grouping"]["Untrained, no graph"] - 0.5) < 0.06
    assert 0.85 < table["grouping"]["Untrained"] < table["grouping"]["Trained"]
    assert table["test_accuracy"]["Trained"] > 0.9


def test_self_loops_and_normalisation_each_help(cora):
    table = taught(4)[0]
    assert table["test_accuracy"].drop("Both").max() + 0.02 < table["test_accuracy"]["Both"]
    assert table["val_loss"]["No normalisation"] > table["val_loss"]["Both"] + 0.1
    assert table["val_loss"]["The same, 10 × decay"] < table["val_loss"]["Both"] + 0.07
    on_cora = gcn.sweep(cora, seeds=5, normalisation=["symmetric", "none"]).summary.set_index("normalisation")
    assert on_cora["test_accuracy"]["none"] > on_cora["test_accuracy"]["symmetric"] - 0.01
    assert on_cora["val_loss"]["none"] > on_cora["val_loss"]["symmetric"] + 0.2


def test_without_regularisation_the_mean_validation_loss_turns_and_neither_remedy_clearly_wins():
    table, curves, _ = taught(5)
    score, loss = table["test_accuracy"], curves["Neither"].val_loss
    assert table["train_accuracy"]["Neither"] == 1 and loss[-1] > loss.min() + 0.05
    assert loss[-1] == pytest.approx(table["val_loss"]["Neither"])
    assert score["Neither"] + 0.005 < min(score["Dropout"], score["Weight decay"], score["Both"])
    assert abs(score["Dropout"] - score["Weight decay"]) < table["test_accuracy_sd"]["Dropout"] / 2


def test_depths_fall_is_half_settings_and_not_smoothing_and_residuals_mend_it():
    table = taught(6)[0]
    score, gradient = table["test_accuracy"], table["first_gradient"]
    fall, mended = score["Plain", 2] - score["Plain", 8], score["No decay, Glorot", 8] - score["Plain", 8]
    assert fall > 0.4 and 0.4 < mended / fall < 0.65
    assert all(score["Plain", 8] < score[arm, 8] < score["No decay, Glorot", 8] for arm in ("No decay", "Glorot"))
    assert score["Smoothing alone", 16] > score["Smoothing alone", 2] - 0.01 and score["Residual", 16] > 0.7
    assert gradient["Plain", 16] < 1e-4 * gradient["Plain", 2] < gradient["Residual", 16]


def test_five_labels_a_class_get_seven_in_ten_and_the_split_is_the_larger_luck():
    table = taught(7)[0]
    score = table.loc["A new split each time"]["test_accuracy"].sort_index()
    assert score.is_monotonic_increasing and abs(score[5] - 0.7) < 0.03 and score[50] - score[20] < 0.06
    assert table["test_accuracy_sd"]["A new split each time", 5] > 1.5 * table["test_accuracy_sd"]["One split", 5]


def test_the_mlp_wins_by_a_homophily_of_four_tenths():
    score = taught(8)[0]["test_accuracy"]
    assert score["GCN", 0.85] > score["MLP", 0.85] + 0.15
    assert score["GCN", 0.25] < score["GCN", 0.4] < score["MLP", 0.4] - 0.05
    assert score["GCN", 0.55] > score["MLP", 0.55] - 0.02 and score["GraphSAGE", 0.25] > score["GCN", 0.25] + 0.2


def test_the_papers_table_is_reproduced_and_a_split_of_the_right_sizes_is_not_planetoids(cora):
    like_planetoid = replace(cora, split=replace(cora.split, val=np.arange(1500, 2000)))
    table, _, text = taught(9, like_planetoid)
    for arm, published in {"CiteSeer": 0.703, "PubMed": 0.790, "Cora, random splits": 0.801}.items():
        assert abs(table["test_accuracy"][arm] - published) < 0.012
    assert "81.5" not in text


def test_attention_stays_nearly_even_and_favours_no_class(cora):
    table = taught(10)[0]
    same = [np.mean(cora.labels[cora.neighbours(row)] == cora.labels[row]) for row in range(cora.num_nodes)]
    assert table["own_class_weight"]["Even"] == pytest.approx(np.mean(same)) == pytest.approx(5 / 6, abs=0.01)
    assert np.ptp(table["own_class_weight"]) < 0.005
    assert table["unevenness"]["Even"] < 1e-6 < table["unevenness"]["GAT"] < table["unevenness"]["GAT, no decay"] < 0.1
    assert table["test_accuracy"]["GAT"] < table["test_accuracy"]["Even"] + 0.003


def test_each_aggregate_tells_apart_what_its_arithmetic_allows():
    counts = taught(11)[0]["told_apart"]
    assert [[counts[arm, layers] for arm in ("Sum", "Mean", "Max")] for layers in (1, 2)] == [[3, 2, 2], [4, 3, 2]]
    heard = aggregates(course().lessons["11-sum-mean-and-max"].setup.graph()).values
    np.testing.assert_allclose(heard, [[4, 2, 3], [8, 2, 3], [7, 7 / 3, 3], [4, 2, 2]], rtol=1e-6)


def test_the_low_pass_filter_smooths_and_keeps_the_classes(cora):
    table = taught(12)[0].xs(2, level="layers")
    low, none, high = (table.loc[arm] for arm in ("Low-pass, Â", "No filter", "High-pass, I − Â"))
    assert low["test_accuracy"] - 0.2 > none["test_accuracy"] > high["test_accuracy"] + 0.2
    a = dense_adjacency(cora.adjacency.toarray(), gcn.Config())
    x = a @ a @ cora.scaled_features.toarray()
    assert low["roughness"] == pytest.approx((x * (x - a @ x)).sum() / (x * x).sum(), rel=1e-2)
    assert low["roughness"] < none["roughness"] < high["roughness"]
