"""Messages, smoothed features, a layer's values and edited runs, each against dense arithmetic."""

import numpy as np
import pytest

import gcn_core as gcn
from gcn_lab.inspection import layer_values, messages, nearest, smoothed
from gcn_lab.inspection.what_if import SetEdge, SetWeights, Silence, edited_run, what_if
from tests.reference import close, dense_adjacency

GRAPH = gcn.generate(gcn.Synthetic(nodes=60, degree=3))
A_HAT = dense_adjacency(GRAPH.adjacency.toarray(), gcn.Config())


@pytest.mark.parametrize("training", [False, True])
@pytest.mark.parametrize(
    "settings", [{}, {"layers": 3}, {"conv": "sage"}, {"conv": "gat"}, {"conv": "sage", "aggregate": "max"}]
)
def test_the_messages_into_a_node_make_its_step(settings, training):
    run, node = gcn.train(GRAPH, gcn.Config(epochs=5, **settings)), GRAPH.node_ids[int(GRAPH.degrees.argmax())]
    gathered = messages(run, trace := run.trace(node, training=training))
    assert len(gathered) == run.config.layers
    for each in gathered:
        step = trace.steps[each.step]
        column = int(np.abs(step.value).argmax())
        senders = trace.sources[1:] if step.kind == "max" else trace.sources
        values = each.values(np.full(len(senders), trace.node), senders, column)
        close(values.max() if step.kind == "max" else values.sum(), step.value[column])


def test_smoothing_is_powers_of_a_hat():
    task = gcn.Trainer(GRAPH, gcn.Config(conv="sage", inputs="features")).run.task
    close(smoothed(task, 3), np.linalg.matrix_power(A_HAT, 3) @ task.features.toarray())


def test_each_layer_of_a_deep_network_has_its_values():
    run = gcn.train(GRAPH, gcn.Config(layers=4, epochs=5))
    values, weights = run.task.features.toarray(), run.weights(3)
    for layer in range(3):
        values = np.maximum(A_HAT @ values @ weights[f"layers.{layer}.weight"] + weights[f"layers.{layer}.bias"], 0)
        close(layer_values(run, layer + 1, 3), values)


def test_the_nearest_rows_leave_out_the_node_even_among_its_twins():
    rows, distances = nearest(np.array([[0.0, 0], [0, 0], [3, 4], [0, 0], [1, 0]]), 3, 4)
    assert (rows.tolist(), distances.tolist()) == ([0, 1, 4, 2], [0, 0, 1, 5])


@pytest.mark.parametrize("epoch", [0, 7, 20])
def test_typed_weights_and_a_cut_edge_are_in_every_epoch_of_the_copy_alone(epoch):
    run, other = gcn.train(GRAPH, gcn.Config(epochs=20)), int(GRAPH.neighbours(0)[0])
    before, weights, edges = run.activations(epoch).logits, run.weights(epoch), GRAPH.adjacency.toarray()
    edits = [SetWeights("layers.1.weight", ((2, 1, 3.0),)), SetWeights("layers.0.bias", ((0, 2, 0.5),))]
    copy = edited_run(run, [*edits, SetEdge(GRAPH.node_ids[0], GRAPH.node_ids[other], 0)])
    weights["layers.1.weight"][2, 1], weights["layers.0.bias"][2], edges[0, other], edges[other, 0] = 3, 0.5, 0, 0
    a = dense_adjacency(edges, run.config)
    hidden = np.maximum(a @ run.task.features @ weights["layers.0.weight"] + weights["layers.0.bias"], 0)
    logits = a @ hidden @ weights["layers.1.weight"] + weights["layers.1.bias"]
    close(copy.activations(epoch).logits, logits)
    close(copy.trace(GRAPH.node_ids[0], epoch).logits, logits[0])
    assert np.array_equal(run.activations(epoch).logits, before)


@pytest.mark.parametrize("conv", ["gcn", "sage", "gat"])
def test_a_silenced_unit_gives_the_same_logits_in_the_copy(conv):
    run = gcn.train(GRAPH, gcn.Config(conv=conv, epochs=10))
    unit = int(run.activations().hidden.sum(axis=0).argmax())
    close(edited_run(run, [Silence(unit)]).activations().logits, what_if(run, [Silence(unit)]).logits)
    assert not np.allclose(what_if(run, [Silence(unit)]).logits, run.activations().logits)


@pytest.mark.parametrize(
    ("parameter", "cell", "message"),
    [
        ("w", (0, 0, 1), "no parameter"),
        ("layers.0.bias", (1, 0, 1), "no row 1"),
        ("layers.0.bias", (0, 0, np.nan), "±"),
    ],
)
def test_a_weight_that_cannot_be_is_refused(parameter, cell, message):
    with pytest.raises(gcn.InputError, match=message):
        edited_run(gcn.Trainer(GRAPH).run, [SetWeights(parameter, (cell,))])


@pytest.mark.parametrize("conv", ["gcn", "sage", "gat"])
def test_a_nodes_own_features_add_up_to_its_own_share(conv):
    found = gcn.train(GRAPH, gcn.Config(conv=conv, epochs=10)).explain(GRAPH.node_ids[5])
    close(found.own_features.sum(), found.by_node[5])
    assert set(np.flatnonzero(found.own_features)) <= set(GRAPH.features[5].indices)
