"""A comparison changes only what it names, and says what each run had."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gcn_core as gcn
from gcn_lab.experiments import SETTINGS, Setup, why_idle
from tests.reference import CONVS, configs, graphs

SHORT = gcn.Config(hidden=4, dropout=0.6, epochs=20)


def test_new_splits_keep_the_scaling_that_the_graphs_own_split_has(cora):
    result = gcn.sweep(cora, SHORT, seeds=2, vary_split=True, hidden=[4])
    for row in result.runs.itertuples():
        redrawn = gcn.resplit(cora, gcn.SplitRule("same_sizes", split_seed=row.seed))
        alone = gcn.train(redrawn, replace(SHORT, scaling="sum", seed=row.seed))
        assert (row.scaling, row.split_seed, row.val_loss) == ("sum", row.seed, alone.scores.val_loss[-1])
    assert result.followers == []


def test_an_automatic_decay_follows_a_varied_number_of_labels_and_says_so(cora):
    result = gcn.sweep(cora, SHORT, seeds=1, labels_per_class=[20, 40])
    assert result.runs[["scaling", "weight_decay"]].values.tolist() == [["sum", 0.0005], ["sum", 0.00025]]
    assert result.differing == ["weight_decay"] and "from 0.00025 to 0.0005" in result.followers[0]
    assert gcn.sweep(cora, replace(SHORT, weight_decay=0.001), seeds=1, labels_per_class=[20, 40]).followers == []


def test_cross_validation_and_a_refit_keep_the_scaling_and_say_what_the_decay_follows(cora):
    check = gcn.cross_validate(cora, SHORT, folds=2)
    assert check.recipe.scaling == "sum" and "for a fold's 1,354, and 0.0005 for the split's 140" in check.followers[0]
    spelt_out = gcn.cross_validate(cora, replace(SHORT, **check.recipe.settings()), folds=2)
    assert np.array_equal(check.confidence, spelt_out.confidence) and spelt_out.followers == ()
    assert gcn.predict(gcn.load("citeseer"), SHORT).run.recipe.scaling == "sum"


def test_every_row_of_a_sweep_has_the_settings_that_train_it_again():
    karate = gcn.load("karate")
    result = gcn.sweep(karate, SHORT, seeds=1, preset=["paper", "gat"], weight_decay=["auto", 0.01])
    assert {"heads", "init", "bias", "weight_decay_in_effect"} <= set(result.runs)
    for row in result.runs.to_dict("records"):
        row["weight_decay"] = row["weight_decay_in_effect"]
        config = gcn.Config(
            **{name: row[name] for name in gcn.Config.declared() if row.get(name, np.nan) == row.get(name)}
        )
        assert gcn.train(karate, config).scores.val_loss[-1] == row["val_loss"]


@pytest.mark.parametrize("before", list(gcn.PRESETS))
@pytest.mark.parametrize("after", list(gcn.PRESETS))
def test_a_preset_keeps_nothing_of_the_one_before(before, after):
    setup = Setup().changed({"preset": before}).changed({"preset": after})
    assert setup.config.in_effect() == gcn.Config.preset(after).in_effect() and setup.preset == after


def test_a_preset_leaves_what_the_user_set_but_then_no_longer_names_the_run():
    setup = Setup().changed({"preset": "gat", "hidden": 32}).changed({"preset": "paper"})
    assert setup.config == gcn.Config.preset("paper", hidden=32) and setup.preset is None
    through_sage = Setup().changed({"preset": "gat"}).changed({"conv": "sage"}).changed({"preset": "paper"})
    assert through_sage.preset == "paper"
    assert Setup().changed({"preset": "paper", "conv": "gat"}).preset is None


def another(name, value):
    declared = SETTINGS[name]
    if declared.choices:
        return next(choice for choice in reversed(declared.choices) if choice != value)
    return not value if isinstance(value, bool) else 0.25 if declared.kind is float else value + 1


@settings(max_examples=25)
@given(graphs(), configs(**CONVS, epochs=st.just(2), weight_decay=st.sampled_from([0.0, 0.01])))
def test_a_setting_that_is_called_idle_changes_no_number(graph, config):
    logits = gcn.train(graph, config).activations().logits
    for name, value in config.values().items():
        if why_idle(name, Setup(graph, config)):
            other = gcn.train(graph, replace(config, **{name: another(name, value)}))
            np.testing.assert_allclose(other.activations().logits, logits, 1e-4, 1e-5, err_msg=name)


@pytest.mark.parametrize(
    ("config", "vary", "reason"),
    [
        ({}, {"residual": [False, True]}, "three layers or more"),
        ({"layers": 1}, {"hidden": [2, 4]}, "no hidden layer"),
        ({"inputs": "features"}, {"self_loops": [False, True]}, "ignores the graph"),
        ({}, {"balance": [False, True]}, "as many training nodes"),
        ({}, {"split_seed": [0, 1]}, "the graph's own"),
    ],
)
def test_a_sweep_of_an_idle_setting_is_refused_with_the_reason(config, vary, reason):
    with pytest.raises(gcn.InputError, match=reason):
        gcn.sweep(gcn.load("toy"), gcn.Config(**config), **vary)


def test_a_setting_may_be_swept_together_with_the_one_that_gives_it_an_effect():
    assert len(gcn.sweep(gcn.load("toy"), SHORT, seeds=1, layers=[2, 3], residual=[False, True]).runs) == 4


def test_the_notes_about_a_split_go_when_it_is_drawn_again():
    graph = gcn.load(edges=[(0, 1), (1, 1)], labels=[0, 1] * 5)
    about_the_split = [note for note in graph.notes if "60%" in note]
    redrawn = gcn.resplit(graph, gcn.SplitRule("percent", train_percent=20))
    assert about_the_split and list(redrawn.notes) == [note for note in graph.notes if note not in about_the_split]
