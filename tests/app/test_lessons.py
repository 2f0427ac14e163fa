"""Each lesson's experiment is run, and must show what its text claims."""

from dataclasses import replace

import numpy as np
import pytest

import gcn_core as gcn
from app.teaching.lesson import lesson_files, read_lesson

pytestmark = pytest.mark.slow


def taught(number, *own):
    lesson = read_lesson(lesson_files()[number - 1])
    experiment = lesson.experiment(*own).finish()
    examples = dict(lesson.examples(experiment))
    text = lesson.explanation(experiment, examples)
    assert "{{" not in text and "nan" not in text
    return experiment.summary.set_index(experiment.varied), examples, text


def test_a_counts_for_more_than_d():
    _, examples, text = taught(1)
    assert "0.35 for A" in text and "0.25 for D" in text
    assert f"= {examples['Untrained'].trace('C').layers[0].aggregate[0]:.4f}".replace("-", "−") in text


def test_links_beat_words_and_both_beat_either():
    table, _, text = taught(2)
    score = table["test_accuracy"]
    assert score["Features only"] + 0.1 < min(score["Graph only"], score["Label propagation"])
    assert score.drop("Both").max() + 0.05 < score["Both"]
    assert f"reaches {score['Both']:.1%}" in text


def test_an_untrained_gcn_groups_the_club_and_two_labels_separate_it():
    table = taught(3)[0]
    assert abs(table["grouping"]["Untrained, no graph"] - 0.5) < 0.06
    assert 0.85 < table["grouping"]["Untrained"] < table["grouping"]["Trained"]
    assert table["test_accuracy"]["Trained"] > 0.9


def test_self_loops_and_normalisation_each_help(cora):
    table = taught(4)[0]
    assert table["test_accuracy"].drop("Both").max() + 0.02 < table["test_accuracy"]["Both"]
    assert table["val_loss"]["No normalisation"] > table["val_loss"]["Both"] + 0.1
    on_cora = gcn.sweep(cora, seeds=5, normalisation=["symmetric", "none"]).summary.set_index("normalisation")
    assert on_cora["test_accuracy"]["none"] > on_cora["test_accuracy"]["symmetric"] - 0.01
    assert on_cora["val_loss"]["none"] > on_cora["val_loss"]["symmetric"] + 0.2


def test_without_regularisation_validation_loss_turns_and_weight_decay_helps_most():
    table, examples, _ = taught(5)
    score = table["test_accuracy"]
    narrow, wide = (examples[name].history["val_loss"] for name in ("Neither", "Neither, 64 units"))
    assert table["train_accuracy"]["Neither"] == 1 and narrow.iloc[-1] > narrow.min() + 0.05
    assert wide.idxmin() < narrow.idxmin() and abs(score["Neither, 64 units"] - score["Neither"]) < 0.01
    assert score["Neither"] < score["Dropout"] < score["Weight decay"] and score["Both"] > score["Neither"] + 0.02


def test_depth_smooths_and_starves_the_gradient_and_residuals_help():
    table = taught(6)[0]
    plain, residual = table.loc["Plain"], table.loc["Residual"]
    assert plain["test_accuracy"][16] < plain["test_accuracy"][2] - 0.3
    assert plain["similarity"][8] > 0.97 > plain["similarity"][2]
    assert plain["first_gradient"][16] < 1e-4 * plain["first_gradient"][2] < residual["first_gradient"][16]
    assert residual["test_accuracy"][16] > 0.7 and residual["similarity"][16] < 0.8


def test_five_labels_a_class_get_seven_in_ten_and_the_split_is_the_larger_luck():
    table = taught(7)[0]
    score = table.loc["A new split each time"]["test_accuracy"].sort_index()
    assert score.is_monotonic_increasing and abs(score[5] - 0.7) < 0.03 and score[50] - score[20] < 0.06
    assert table["test_accuracy_sd"]["A new split each time", 5] > 1.5 * table["test_accuracy_sd"]["One split", 5]


def test_the_mlp_wins_by_a_homophily_of_four_tenths():
    score = taught(8)[0]["test_accuracy"]
    assert score["GCN", 0.85] > score["MLP", 0.85] + 0.15
    assert score["GCN", 0.25] < score["GCN", 0.4] < score["MLP", 0.4] - 0.05


def test_the_papers_table_is_reproduced_and_planetoid_cora_joins_when_loaded(cora):
    like_planetoid = replace(cora, split=replace(cora.split, val=np.arange(1500, 2000)))
    table, _, text = taught(9, like_planetoid)
    for arm, published in {"CiteSeer": 0.703, "PubMed": 0.790, "Cora, random splits": 0.801}.items():
        assert abs(table["test_accuracy"][arm] - published) < 0.012
    assert "published: 81.5%" in text
    lesson = read_lesson(lesson_files()[8])
    without = replace(lesson, repeats=2).experiment(cora).finish()
    assert "81.5" not in lesson.explanation(without, {})


LESSON = '+++\ntitle = "Mine"\n{}\n[setup]\ngraph = "toy"\n+++\n'
LESSON += "## Predict\nHm?\n## Explain\n{{{{test_accuracy | GCN}}}}\n## Try\nThis.\n"


def test_a_teacher_adds_a_lesson_with_a_file_alone(tmp_path, monkeypatch):
    (tmp_path / "mine.md").write_bytes(LESSON.format("").replace("\n", "\r\n").encode("utf-8-sig"))
    monkeypatch.setenv("GCN_EXPLORER_LESSONS", str(tmp_path))
    assert taught(10)[2] == "100.0%"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('figure = "pie"', "figure must be"),
        ("repeets = 3", "repeets"),
        ("[arms.A]\nhidden = 0", "hidden must be"),
        ("= 3", "could not be read"),
    ],
)
def test_a_mistake_in_a_lesson_names_the_file_and_the_cause(tmp_path, line, message):
    (path := tmp_path / "mine.md").write_text(LESSON.format(line))
    with pytest.raises(gcn.InputError, match=f"mine.md.*{message}"):
        read_lesson(path)
