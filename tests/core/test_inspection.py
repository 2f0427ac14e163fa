from dataclasses import replace
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import gcn_core as gcn
from gcn_lab.inspection.explanation import unit_profile
from gcn_lab.inspection.learning import backward_pass, probabilities_over, training_nodes_reached
from gcn_lab.inspection.neighbourhood import neighbourhood
from gcn_lab.inspection.suggestions import suggest
from gcn_lab.inspection.what_if import Isolate, SetEdge, SetFeature, Silence, what_if
from gcn_lab.replay.learner import Checkpoint
from tests.reference import (
    close,
    configs,
    dense_pass,
    graphs,
    masks_of,
    training_loss,
    with_counts,
    with_gradients,
)


def test_the_worked_example():
    logits = [-0.1928, 0.1723, 0.1689, -0.0516, 0.0387, -0.0276, -0.1027]
    graph = with_counts(gcn.load(adjacency=np.zeros((30, 30)), labels=np.arange(30) % 7), np.ones((30, 1), np.float32))
    run = gcn.train(graph, gcn.Config(hidden=1, epochs=1))
    state = np.zeros((3, 16), np.float32)
    state[0] = [0.0272, 0.2170, *[0] * 7, *logits]
    run = replace(run, checkpoints=(Checkpoint(0, state), Checkpoint(1, state)))
    first = run.trace("0").layers[0]
    close([first.aggregate[0], first.biased[0], first.output[0]], [0.0272, 0.2442, 0.2442])
    dropped = [run.trace(node, training=True).layers[1].dropped[0, 0] for node in graph.node_ids]
    close(np.unique(dropped), [0, 0.4884])
    close(
        run.trace("0").log_probabilities,
        [-2.1474, -1.7823, -1.7856, -2.0062, -1.9158, -1.9822, -2.0573],
        1e-4,
    )


@given(graphs(), configs(), st.booleans())
def test_a_trace_matches_the_dense_network(graph, config, training):
    run = gcn.train(graph, config)
    masks = masks_of(run, run.epochs) if training else None
    logits, hidden = dense_pass(graph, config, run.weights(run.epochs - training), masks=masks)
    for row, node in enumerate(graph.node_ids[:4]):
        trace = run.trace(node, training=training)
        close(trace.logits, logits[row], 1e-4)
        if config.layers > 1:
            close(trace.layers[-2].output, hidden[row], 1e-4)
        for layer in trace.layers:
            close(layer.support, layer.dropped @ layer.weight)
            close(layer.aggregate, layer.messages.sum(0), 1e-4)


@pytest.mark.parametrize("preset", ["tutorial", "paper"])
def test_the_training_nodes_losses_average_to_the_historys(cora, preset):
    run = gcn.train(cora, gcn.Config.preset(preset, epochs=40))
    losses = [run.trace(cora.node_ids[row], 33, training=True).loss for row in cora.split.train]
    close(np.mean(losses), run.history.set_index("epoch")["train_loss"][33])


def test_the_steps_are_the_models_own_lines_with_their_shapes_and_the_nodes_rows(cora_run):
    trace, model = cora_run.trace("35"), cora_run.model()
    layer = ["product", "neighbours", "bias"]
    assert [step.kind for step in trace.steps] == [*layer, "elementwise", "dropout", *layer, "log-softmax"]
    assert [step.shape for step in trace.steps] == [(2708, 16)] * 5 + [(2708, 7)] * 4
    assert trace.steps[0].code == "support = torch.mm(input, self.weight)"
    assert all(step.code in Path(step.file).read_text("utf-8").splitlines()[step.line - 1] for step in trace.steps)
    x, adj = (torch.tensor(matrix.toarray()) for matrix in (cora_run.task.features, cora_run.task.adjacency))
    close(trace.steps[0].value, (x @ model.layers[0].weight).detach()[trace.node])
    close(trace.steps[-1].value, model(x, adj).detach()[trace.node])


@given(graphs(), configs(activation=st.sampled_from(["relu", "none"])), st.sampled_from([None, "0", "2"]))
def test_contributions_add_up_to_the_logit(graph, config, against):
    run = gcn.train(graph, config)
    logits = dense_pass(graph, config, run.weights())[0][1]
    found = run.explain(graph.node_ids[1], against=against)
    close(found.logit, logits.max() - (logits[int(against)] if against else 0), 1e-4)
    sums = [found.by_node.sum() + found.bias, found.by_feature.sum() + found.bias]
    for total in sums + [found.by_unit.sum() + found.output_bias] * (config.layers > 1):
        assert abs(total - found.logit) < 1e-4


def test_contributions_are_autograds_gradient_times_input(cora_run):
    x = torch.tensor(cora_run.task.features.toarray(), requires_grad=True)
    adj, (first, second) = torch.tensor(cora_run.task.adjacency.toarray()), cora_run.model().layers
    second(first(x, adj).relu(), adj)[0].max().backward()
    found, shares = cora_run.explain("31336"), (x * x.grad).detach()
    close(found.by_node, shares.sum(1))
    close(found.by_feature, shares.sum(0))


def test_what_cannot_be_inspected_says_why(cora, cora_run):
    with pytest.raises(gcn.InputError, match="no node with the id 'nope'"):
        cora_run.trace("nope")
    with pytest.raises(gcn.InputError, match="untrained"):
        cora_run.trace("35", 0, training=True)
    with pytest.raises(gcn.InputError, match="tanh"):
        gcn.train(cora, gcn.Config(activation="tanh", epochs=1)).explain("35")


def test_a_unit_profile_matches_the_weights_and_activations(cora, cora_run):
    hidden = cora_run.activations().hidden
    profile = unit_profile(cora_run, 3)
    close(profile.feature_weights, cora_run.weights()["layers.0.weight"][:, 3])
    close(profile.class_means, [hidden[cora.labels == c, 3].mean() for c in range(7)])
    dead = [unit_profile(cora_run, unit, 0).dead for unit in range(16)]
    assert dead == (cora_run.activations(0).hidden.max(0) == 0).tolist() and any(dead) and not all(dead)


@given(graphs(), configs(layers=st.integers(2, 3)), st.lists(st.tuples(*[st.integers(0, 3)] * 3), max_size=6))
def test_stacked_edits_equal_a_full_pass_on_the_edited_graph_and_change_nothing(graph, config, moves):
    run, ids = gcn.train(graph, config), graph.node_ids
    before, adjacency, counts = run.activations().logits, graph.adjacency.toarray(), graph.features.toarray()
    weights, edits = run.weights(), []
    for kind, a, b in moves:
        if kind == 0 and a != b:
            adjacency[a, b] = adjacency[b, a] = weight = float(adjacency[a, b] == 0)
            edits.append(SetEdge(ids[a], ids[b], weight))
        elif kind == 1 and adjacency[a].any():
            adjacency[a], adjacency[:, a] = 0, 0
            edits.append(Isolate(ids[a]))
        elif kind == 2 and counts[a, b] != a:
            counts[a, b] = a
            edits.append(SetFeature(ids[a], b, a))
        elif kind == 3 and a < config.hidden and Silence(a) not in edits:
            weights[f"layers.{config.layers - 1}.weight"][a] = 0
            edits.append(Silence(a))
    close(what_if(run, edits).logits, dense_pass(graph, config, weights, adjacency=adjacency, counts=counts)[0])
    assert np.array_equal(what_if(run, []).logits, before)


def test_a_silenced_unit_is_silent_in_the_hidden_layer_too(cora_run):
    before, after = cora_run.activations().hidden, what_if(cora_run, [Silence(15)]).hidden
    assert before[:, 15].any() and not after[:, 15].any() and np.array_equal(before[:, :15], after[:, :15])


def test_the_backward_view_matches_autograd_and_the_next_weights():
    graph = gcn.load("karate")
    run = gcn.train(graph, gcn.Config(epochs=20))
    weights = with_gradients(run.weights(12))
    logits, _ = dense_pass(graph, run.config, weights, masks=masks_of(run, 13))
    logits.retain_grad()
    training_loss(graph, logits).backward()
    backward = backward_pass(run, 13)
    close(backward.at_logits, logits.grad[graph.split.train.tolist()])
    assert len(backward.parameters) == 4
    for name, update in backward.parameters.items():
        close(update.gradient, weights[name].grad)
        close(update.before + update.update, run.weights(13)[name], 1e-7)


def test_probabilities_over_epochs_match_each_epochs_activations(cora_run):
    epochs = [0, 1, 2, 37, 200]
    close(
        list(probabilities_over(cora_run, "31336", epochs)),
        [cora_run.activations(e).probabilities[0] for e in epochs],
    )


def test_reach_and_suggestions_agree_with_networkx(cora, cora_run):
    network, train, seen = nx.from_scipy_sparse_array(cora.adjacency), set(range(140)), cora_run.activations()
    within_two = set(nx.single_source_shortest_path_length(network, 600, 2))
    assert set(training_nodes_reached(cora_run, cora.node_ids[600]).tolist()) == within_two & train
    hops = nx.multi_source_dijkstra_path_length(network, train)
    assert hops[suggest(cora_run, "far")] == max(hops.values())
    assert network.degree[suggest(cora_run, "hub")] == 168
    assert seen.confidence[suggest(cora_run, "unsure")] == seen.confidence.min()
    assert seen.confidence[suggest(cora_run, "wrong")] == seen.confidence[seen.predictions != cora.labels].max()
    for kind, outcome in {
        "rescued": (False, True),
        "misled": (True, False),
    }.items():
        row = suggest(cora_run, kind)
        alone = what_if(cora_run, [Isolate(cora.node_ids[row])]).predictions[row]
        assert (alone == cora.labels[row], seen.predictions[row] == cora.labels[row]) == outcome


def test_a_hub_of_ten_thousand_is_cut_down_and_what_is_left_out_is_counted():
    edges = [(0, leaf) for leaf in range(1, 10_001)] + [(leaf, leaf + 10_000) for leaf in range(1, 101)]
    run = gcn.train(gcn.load(edges=np.array(edges), labels=np.arange(10_101) % 2), gcn.Config(epochs=1))
    around = neighbourhood(run.task, 0, 2)
    assert len(around.nodes) < 50
    assert (np.bincount(around.hops, minlength=3)[1:] + around.omitted).tolist() == [10_000, 100]


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        ([SetEdge("A", "F", 0)], "A and F are not joined"),
        ([SetEdge("A", "C")], "A and C are already joined"),
        ([Isolate("C"), Isolate("A")], "A has no edges to cut"),
        ([SetFeature("A", 0, 0.1), SetFeature("A", 0, 0.1)], "gene of A is already 0.1"),
        ([Silence(1), Isolate("C"), Silence(1)], "Unit 1 is already silenced"),
    ],
)
def test_an_edit_that_changes_nothing_is_refused(edits, message):
    run = gcn.train(gcn.load("toy"))
    what_if(run, edits[:-1])
    with pytest.raises(gcn.InputError, match=message):
        what_if(run, edits)
