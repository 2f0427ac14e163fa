"""What happens on graphs unlike Cora when no setting is touched, and what is said when that is of no use."""

import warnings
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.dummy import DummyClassifier
from sklearn.metrics import f1_score
from sklearn.preprocessing import normalize

import gcn_core as gcn
from benchmarks import made_up
from gcn_core.scores import summarise
from gcn_lab.inspection.what_if import SetEdge, what_if
from tests.reference import close, dense_pass, graphs

KINDS = {
    "documents": made_up.documents,
    "embeddings": made_up.embeddings,
    "100 classes": made_up.KINDS["100 classes"],
    "no features": lambda: made_up.featureless(30_000),
    "counts": made_up.activity,
    "an outlier": made_up.outlier,
}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.slow
def test_the_defaults_learn_where_the_textbooks_recipe_does_not(kind):
    graph = KINDS[kind]()
    run = gcn.train(graph)
    assert run.test_accuracy > 0.9 and run.macro_f1 > 0.9 and run.notes == []
    assert gcn.train(graph, gcn.Config(scaling="sum", weight_decay=5e-4)).test_accuracy < 0.8


@pytest.mark.parametrize("name", ["cora", "citeseer", "pubmed", "karate", "toy"])
def test_a_built_in_graph_keeps_the_textbooks_recipe_until_its_split_is_drawn_again(name):
    graph, textbook = gcn.load(name), gcn.Config(epochs=3, scaling="sum", weight_decay=5e-4, edge_weights="given")
    assert np.array_equal(gcn.train(graph, gcn.Config(epochs=3)).scores, gcn.train(graph, textbook).scores)
    assert gcn.Trainer(gcn.resplit(graph, gcn.SplitRule("percent"))).run.recipe.scaling == "length"


@pytest.mark.parametrize("preset", ["pygcn", "paper"])
def test_the_textbook_presets_are_the_same_on_any_graph(preset):
    graph = made_up.activity(500)
    graph = replace(graph, adjacency=graph.adjacency * 3)
    run = gcn.train(graph, gcn.Config.preset(preset, epochs=2))
    assert run.recipe.weight_decay == 5e-4
    close(run.task.features.toarray(), normalize(graph.features.toarray(), "l1"))
    close(run.activations().logits, dense_pass(graph, run.config, run.weights())[0])


def test_the_decay_eases_with_the_labels_unless_it_is_given():
    graph = gcn.generate(gcn.Synthetic(nodes=14_000))
    assert len(graph.split.train) == 1400
    automatic, given = (gcn.train(graph, gcn.Config(epochs=5, weight_decay=decay)) for decay in ("auto", 5e-5))
    assert automatic.recipe.weight_decay == 5e-5 and np.array_equal(automatic.scores, given.scores)
    assert not np.array_equal(gcn.train(graph, gcn.Config(epochs=5, weight_decay=5e-4)).scores, given.scores)


@given(graphs(), st.sampled_from([1e-20, 0.001, 7, 1e20]), st.sampled_from(["symmetric", "row", "none"]))
def test_the_unit_of_edge_weights_does_not_matter_even_to_an_added_edge(graph, unit, normalisation):
    config, added = gcn.Config(epochs=2, normalisation=normalisation), [SetEdge("0", "3")]
    if graph.adjacency[0, 3]:
        added.insert(0, SetEdge("0", "3", 0))
    plain, rescaled = (gcn.train(replace(graph, adjacency=graph.adjacency * factor), config) for factor in (1, unit))
    close(rescaled.activations().logits, plain.activations().logits, 1e-4)
    close(what_if(rescaled, added).logits, what_if(plain, added).logits, 1e-4)


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=1))
def test_macro_f1_and_the_majority_guess_match_scikit_learn(pairs):
    labels, predictions = np.array(pairs).T
    scores = summarise(gcn.load(edges=[], labels=labels, class_names=list("abcde")), predictions, np.arange(len(pairs)))
    close(scores.macro_f1, f1_score(labels, predictions, average="macro"))
    close(scores.majority_accuracy, DummyClassifier().fit(labels, labels).score(labels, labels))


def test_a_run_that_only_guesses_says_so_and_what_to_try():
    ring = [(node, (node + 1) % 25) for node in range(25)]
    graph = gcn.load(edges=ring, features=np.ones(25), labels=["b", "a", "a", "a", "a"] * 5)
    with pytest.warns(gcn.PoorResultWarning, match='Every node got one class, "a".*scores 80.0%.*balance=True'):
        run = gcn.train(graph)
    assert run.test_accuracy == run.majority_accuracy == 0.8 and "no better than always guessing" in run.notes[1]


def test_a_class_that_is_never_predicted_is_named_and_balance_finds_it():
    rng = np.random.default_rng(0)
    labels = rng.choice(3, 9000, p=[0.49, 0.49, 0.02])
    features = np.array([[-2, 0], [2, 0], [2, 1.5]])[labels] + rng.normal(size=(9000, 2))
    graph = gcn.load(edges=[], features=features, labels=labels, class_names=["left", "right", "rare"])
    plain, balanced = (gcn.train(graph, gcn.Config(balance=balance)) for balance in (False, True))
    assert 'almost never predicts the class "rare"' in plain.notes[0] and "balance=True" in plain.notes[1]
    rare = graph.split.test[labels[graph.split.test] == 2]
    assert np.mean(balanced.activations().predictions[rare] == 2) > 0.5 and balanced.notes == []


def test_a_balanced_run_that_finds_the_rare_class_is_not_called_a_guess():
    rng = np.random.default_rng(0)
    labels = rng.choice(2, 4000, p=[0.95, 0.05])
    graph = gcn.load(edges=[], features=(2.0 * labels + rng.normal(size=4000))[:, None], labels=labels)
    run = gcn.train(graph, gcn.Config(balance=True))
    assert run.test_accuracy < run.majority_accuracy and run.notes == []


def test_a_good_run_warns_of_nothing(cora):
    with warnings.catch_warnings(action="error"):
        assert gcn.train(cora).notes == []
