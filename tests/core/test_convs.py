"""GraphSAGE and GAT, against PyG and against their own plain PyTorch."""

import tracemalloc

import numpy as np
import pytest
import scipy.sparse as sp
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st
from torch_geometric.nn import GATConv, SAGEConv

import gcn_core as gcn
from gcn_lab.experiments import Setup
from gcn_lab.fast.dropout import SeededDropout
from gcn_lab.fast.receptive_fields import plain_field
from gcn_lab.importing import File
from gcn_lab.inspection import Kind, attention, backward_pass, training_nodes_reached
from gcn_lab.inspection.what_if import Isolate, SetFeature, edited, what_if
from tests.reference import CONVS, close, configs, graphs

OTHERS = CONVS | {"conv": st.sampled_from(["sage", "gat"])}


def pyg_layer(config, weights, heads):
    """PyG's layer with these weights, and where it keeps each of them."""
    inputs, outputs = weights["weight"].shape
    if config.conv == "sage":
        layer = SAGEConv(inputs, outputs, config.aggregate)
        places = {"weight": layer.lin_l.weight, "own_weight": layer.lin_r.weight, "bias": layer.lin_l.bias}
    else:
        layer = GATConv(inputs, outputs // heads, heads)
        places = {"weight": layer.lin.weight, "a_source": layer.att_src, "a_target": layer.att_dst, "bias": layer.bias}
    for name, parameter in places.items():
        parameter.data = torch.tensor(weights[name].T.copy()).reshape(parameter.shape)
    return layer, places


@pytest.mark.parametrize(
    "settings", [*({"conv": "sage", "aggregate": name} for name in ("mean", "sum", "max")), {"conv": "gat", "heads": 4}]
)
def test_logits_and_gradients_match_pyg_with_isolated_nodes(cora, settings):
    graph = edited(cora, [Isolate(cora.node_ids[row]) for row in (0, 1, 900)])
    run = gcn.train(graph, gcn.Config(**settings, dropout=0, epochs=6))
    data, weights, gradients = gcn.to_pyg(graph), run.weights(5), backward_pass(run, 6).parameters
    layers = [
        pyg_layer(run.config, {name[9:]: weights[name] for name in weights if name[7] == str(depth)}, heads)
        for depth, heads in enumerate((4, 1))
    ]
    logits = layers[1][0](layers[0][0](data.x, data.edge_index).relu(), data.edge_index)
    F.cross_entropy(logits[data.train_mask], data.y[data.train_mask]).backward()
    assert run.task._input == "receptive field"
    close(run.activations(5).logits, logits.detach())
    for depth, (_, places) in enumerate(layers):
        for name, parameter in places.items():
            ours = gradients[f"layers.{depth}.{name}"].gradient.T.reshape(parameter.shape)
            np.testing.assert_allclose(ours, parameter.grad, atol=1e-5 * parameter.grad.abs().max() + 1e-9)


@given(graphs(), configs(**OTHERS))
def test_the_quick_arguments_give_the_loss_and_gradients_of_plain_tensors_under_the_same_dropout(graph, config):
    run = gcn.train(graph, config)
    if not run.epochs:
        return
    field, model = plain_field(run.task.features, run.task.adjacency), run.model(run.epochs - 1).train()
    with SeededDropout(config.seed, run.epochs, field):
        output = model(*field.arguments())
    loss = F.nll_loss(output[graph.split.train.tolist()], torch.tensor(graph.labels[graph.split.train]))
    loss.backward()
    close(loss.item(), run.scores.train_loss[-1], 1e-4)
    for name, update in backward_pass(run).parameters.items():
        close(update.gradient, model.get_parameter(name).grad, 2e-4)


def test_the_maximum_of_sparse_features_counts_the_zeros_that_are_not_stored():
    features = sp.csr_matrix(np.array([[0, 0, 0], [-1, -2, 3], [0, -1, 0], [0, 0, 0]] + [[0] * 3] * 8, np.float32))
    graph = gcn.load(edges=[(0, 1), (0, 2)], features=features, labels=np.arange(12) % 2)
    run = gcn.train(graph, gcn.Config(conv="sage", aggregate="max", scaling="none", epochs=1))
    largest = [next(step.value for step in run.trace(node).steps if step.kind == Kind.MAX).tolist() for node in "03"]
    assert largest == [[0, -1, 3], [0, 0, 0]]


@given(graphs(), configs(**OTHERS | {"activation": st.sampled_from(["relu", "elu"])}, layers=st.integers(1, 3)))
def test_a_trace_a_breakdown_and_a_saved_run_agree_with_the_whole_graphs_pass(graph, config):
    run, node = gcn.train(graph, config), graph.node_ids[1]
    logits, why = run.activations().logits[1], run.explain(node)
    close(run.trace(node).logits, logits, 1e-4)
    close([why.logit, why.by_node.sum() + why.bias, why.by_feature.sum() + why.bias], [logits.max()] * 3, 1e-4)
    assert ("attention" in why.held_fixed) == (config.conv == "gat")
    assert np.array_equal(gcn.load_run(File("a.gcnrun", run.to_bytes())).activations().logits[1], logits)


def test_attention_is_pygs_and_is_what_a_trace_shows(cora):
    run = gcn.train(cora, gcn.Config(conv="gat", epochs=30))
    data, first = gcn.to_pyg(cora), attention(run)[0]
    layer, _ = pyg_layer(run.config, {name[9:]: each for name, each in run.weights().items() if name[7] == "0"}, 4)
    _, ((source, target), theirs) = layer(data.x, data.edge_index, return_attention_weights=True)
    close(np.ravel(first.matrix(2)[target.tolist(), source.tolist()]), theirs[:, 2].detach())
    trace = run.trace("31336")
    step = next(step for step in trace.steps if step.kind == Kind.ATTENTION)
    close(step.rows.mean(axis=1), first.matrix()[0].toarray()[0, trace.sources])


@pytest.mark.parametrize("conv", ["sage", "gat"])
def test_the_training_nodes_that_a_node_reaches_are_those_that_its_features_move(conv):
    graph = gcn.load("karate")
    run = gcn.train(graph, gcn.Config(conv=conv, epochs=3, activation="tanh"))
    for row in (4, 8, 14, 16):
        moved = (what_if(run, [SetFeature(graph.node_ids[row], 0, 5.0)]).logits != run.activations().logits).any(axis=1)
        assert training_nodes_reached(run, graph.node_ids[row]).tolist() == [n for n in graph.split.train if moved[n]]


def test_a_setting_that_a_model_has_no_use_for_is_left_out_and_refused():
    sage = Setup().changed({"heads": 3, "conv": "sage", "aggregate": "max"})
    assert sage.link() == {"conv": "sage", "aggregate": "max"}
    with pytest.raises(gcn.InputError, match="heads has no effect"):
        gcn.sweep(gcn.load("toy"), heads=[1, 2])
    assert len(gcn.sweep(gcn.load("toy"), gcn.Config(epochs=2), seeds=1, conv=["gcn", "gat"], heads=[1, 2]).runs) == 4
    assert Setup().changed({"hidden": 5}).changed({"preset": "paper"}).config.hidden == 5


@pytest.mark.parametrize("filled", [0.15, 1.0])
def test_under_the_maximum_the_contributions_are_autograds_gradient_times_input(filled):
    rng = np.random.default_rng(0)
    features = rng.normal(size=(30, 8)) * (rng.random((30, 8)) < filled)
    graph = gcn.load(edges=rng.integers(30, size=(50, 2)), features=features, labels=np.arange(30) % 3)
    run = gcn.train(graph, gcn.Config(conv="sage", aggregate="max", scaling="none", epochs=5))
    x = torch.tensor(run.task.features.toarray(), requires_grad=True)
    output = run.model()(x, torch.tensor(run.task.adjacency.toarray()))
    (output[4, 0] - output[4, 1]).backward()
    shares, found = (x * x.grad).detach().numpy(), run.explain("4", target="0", against="1")
    close(found.by_node, shares.sum(axis=1))
    close(found.by_feature, shares.sum(axis=0))
    close(found.own_features, shares[4])


def test_a_breakdown_under_the_maximum_never_makes_the_features_dense():
    nodes = 4000
    graph = gcn.load(edges=[(0, leaf) for leaf in range(1, nodes)], labels=np.arange(nodes) % 2)
    run = gcn.train(graph, gcn.Config(conv="sage", aggregate="max", layers=3, hidden=4, epochs=1))
    run.explain("0")  # compiles
    tracemalloc.start()
    run.explain("0")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < nodes * nodes  # a quarter of the dense matrix in float32
