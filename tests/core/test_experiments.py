import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gcn_core as gcn
from gcn_core.data.splits import draw_split
from gcn_lab.experiments import parse_values
from gcn_lab.experiments import sweep as sweep_module
from gcn_lab.experiments import trial as trial_module
from gcn_lab.experiments.setup import SETTINGS, Setup
from gcn_lab.experiments.sweep import Sweep
from gcn_lab.graphs.statistics import statistics
from tests.reference import close, configs


@pytest.mark.parametrize("in_slices", [False, True])
@pytest.mark.slow
def test_a_sweep_gives_each_run_as_it_is_alone_and_ranks_by_validation(cora, monkeypatch, in_slices):
    if in_slices:
        monkeypatch.setattr(sweep_module, "SHORT_TRIAL", 0)
        monkeypatch.setattr(trial_module, "SLICE_SECONDS", 0)
    result = gcn.sweep(cora, gcn.Config(epochs=40), seeds=5, hidden=[2, 32], lr=[0.01, 0.1])
    assert len(result.runs) == 20
    for row in result.runs.itertuples():
        alone = gcn.train(cora, gcn.Config(epochs=40, hidden=row.hidden, lr=row.lr, seed=row.seed))
        assert (row.test_accuracy, row.val_accuracy) == (alone.test_accuracy, alone.scores.val_accuracy[-1])
    best = result.summary.iloc[0]
    scores = result.runs.query("hidden == @best.hidden and lr == @best.lr")["val_accuracy"].to_numpy()
    close([best.val_accuracy, best.val_accuracy_sd], [scores.mean(), scores.std(ddof=1)])
    assert result.summary["val_accuracy"].is_monotonic_decreasing


def test_a_cancelled_sweep_keeps_what_it_has():
    sweep = Sweep.grid(Setup("toy"), {"hidden": [2, 4]}, 3)
    while not sweep.completed:
        sweep.work()
    sweep.cancel()
    sweep.work()
    assert sweep.done and len(sweep.runs) == 1


@pytest.mark.parametrize(
    ("vary", "message"),
    [
        ({"hiden": [1]}, "no setting called"),
        ({"hidden": [0]}, "1 to 1024"),
        ({}, "one setting or two"),
        ({"homophily": [0.1]}, "no effect"),
        ({"hidden": range(1, 500)}, "2,000 runs"),
    ],
)
def test_a_bad_sweep_is_refused_before_it_starts(cora, vary, message):
    with pytest.raises(gcn.InputError, match=message):
        gcn.sweep(cora, **vary)


def test_label_propagation_matches_the_harmonic_solution():
    graph = gcn.load("karate")
    laplacian, free = (
        nx.laplacian_matrix(nx.from_scipy_sparse_array(graph.adjacency)).toarray(),
        np.arange(1, 33),
    )
    share = np.linalg.solve(laplacian[np.ix_(free, free)], -laplacian[free, 33])
    assert np.array_equal(gcn.label_propagation(graph)[free], share > 0.5)


@given(
    configs(),
    st.sampled_from([{}, {"labels_per_class": 3}, {"graph": "synthetic", "noise": 0.25, "train_percent": 5}]),
)
def test_a_link_brings_back_its_setup(config, changes):
    setup = Setup(config=config).changed(changes)
    assert Setup().with_link(setup.link()) == (setup, [])


@given(
    st.dictionaries(
        st.sampled_from(list(SETTINGS)),
        st.text(max_size=6) | st.sampled_from(["1", "99", "nan", "1e999", "9" * 500]),
    )
)
def test_any_link_gives_a_valid_setup_and_reports_the_values_it_replaced(link):
    setup, problems = Setup().with_link(link)
    assert Setup().changed(setup.values()).values() == setup.values()
    for name, text in link.items():
        if text in ("nan", "1e999"):
            assert any(problem.startswith(name) for problem in problems)


@given(
    st.lists(st.integers(-1, 4), min_size=1, max_size=80).filter(lambda labels: max(labels) >= 0),
    st.integers(1, 9),
    st.booleans(),
)
def test_splits_are_disjoint_cover_the_labelled_nodes_and_train_every_class(labels, size, per_class):
    labels = np.array(labels)
    rule = gcn.SplitRule("per_class" if per_class else "percent", labels_per_class=size, train_percent=8 * size)
    split = draw_split(labels, rule)
    assert sorted([*split.train, *split.val, *split.test]) == np.flatnonzero(labels >= 0).tolist()
    assert set(labels[split.train]) == set(labels[labels >= 0])


def test_chosen_splits_have_the_chosen_sizes(cora):
    few = gcn.resplit(cora, gcn.SplitRule("per_class", labels_per_class=5)).split
    assert np.bincount(cora.labels[few.train]).tolist() == [5] * 7
    shares = gcn.resplit(cora, gcn.SplitRule("percent", train_percent=10, val_percent=30)).split
    close([len(part) / 2708 for part in vars(shares).values()], [0.1, 0.3, 0.6], 0.003)


@pytest.mark.parametrize("homophily", [0, 0.3, 0.9])
def test_a_synthetic_graph_has_the_homophily_asked_for(homophily):
    graph = gcn.generate(gcn.Synthetic(nodes=3000, homophily=homophily))
    network = nx.from_scipy_sparse_array(graph.adjacency)
    share = np.mean([graph.labels[a] == graph.labels[b] for a, b in network.edges])
    close(share, homophily, 0.02)
    close(statistics(graph).homophily, share)
    assert statistics(graph).components == nx.number_connected_components(network)
    assert nx.number_of_selfloops(network) == 0


def test_a_diverging_trial_ends_where_the_run_alone_does(cora):
    config = gcn.Config(layers=14, normalisation="none", lr=30)
    (row,), alone = gcn.sweep(cora, config, seeds=1, lr=[30]).runs.itertuples(), gcn.train(cora, config)
    assert (row.diverged, row.last_epoch, row.test_accuracy) == (True, alone.epochs, alone.test_accuracy)


@pytest.mark.parametrize(
    ("name", "text", "values"),
    [
        ("lr", "0,001; 0,01", [0.001, 0.01]),
        ("dropout", "0;0,5;0.7", [0, 0.5, 0.7]),
        ("dropout", "0,0.1,0.3", [0, 0.1, 0.3]),
        ("hidden", "4,8; 16", [4, 8, 16]),
    ],
)
def test_values_are_read_as_people_type_them(name, text, values):
    assert parse_values(name, text) == values


@pytest.mark.parametrize(("name", "text"), [("weight_decay", "0,001, 0,01"), ("epochs", "100, 1,000")])
def test_a_comma_inside_a_number_is_not_taken_for_a_separator(name, text):
    with pytest.raises(gcn.InputError, match="could be one value or two"):
        parse_values(name, text)
