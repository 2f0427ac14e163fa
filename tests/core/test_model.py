import numpy as np
import pytest
import scipy.sparse as sp
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch_geometric.nn import GCNConv

import gcn_core as gcn
from gcn_core.adjacency import normalise
from gcn_lab.fast.dropout import SeededDropout
from gcn_lab.fast.sparse import Dense, Sparse
from gcn_lab.inspection import backward_pass
from tests.reference import close, configs, dense_pass, graphs, masks_of, training_loss, with_gradients

pytestmark = pytest.mark.filterwarnings("ignore:Sparse (CSR|invariant)")


def test_normalised_adjacency_of_a_path_matches_the_hand_calculation():
    path = sp.csr_matrix(np.array([[0, 1, 0], [1, 0, 1], [0, 1, 0]], np.float32))
    side = 6**-0.5
    close(normalise(path).toarray(), [[1 / 2, side, 0], [side, 1 / 3, side], [0, side, 1 / 2]])
    close(normalise(path, "row").toarray(), [[1 / 2, 1 / 2, 0], [1 / 3, 1 / 3, 1 / 3], [0, 1 / 2, 1 / 2]])


@given(
    st.integers(0, 30),
    st.integers(1, 30),
    st.sampled_from([1, 7, 8, 9, 16, 17, 63, 64, 65, 130]),
    st.integers(0, 99),
)
def test_the_sparse_product_and_its_transpose_match_numpy(rows, columns, width, seed):
    rng = np.random.default_rng(seed)
    matrix = (rng.standard_normal((rows, columns)) * (rng.random((rows, columns)) < 0.3)).astype(np.float32)
    sparse, right = Sparse.of(sp.csr_matrix(matrix)), rng.standard_normal((columns, width), np.float32)
    close(sparse.times(right), matrix @ right)
    close(sparse.transposed_times(matrix @ right), matrix.T @ matrix @ right)


@pytest.mark.parametrize("width", [7, 16, 100])
def test_a_product_large_enough_to_be_shared_between_threads_matches_scipy(width):
    matrix = sp.random(3000, 2000, 0.25, format="csr", dtype=np.float32, random_state=0)
    right = np.random.default_rng(0).standard_normal((2000, width), np.float32)
    for constant in (Sparse.of(matrix), Dense(matrix.toarray())):
        close(constant.times(right), matrix @ right)
        close(constant.transposed_times(matrix @ right), matrix.T @ (matrix @ right))


def test_a_product_of_the_wrong_shape_is_refused_before_the_kernel():
    with pytest.raises(ValueError, match="mismatch"):
        Sparse.of(sp.identity(5, format="csr")) @ torch.ones(2, 16)


@given(graphs(), configs())
def test_activations_match_a_dense_numpy_network(graph, config):
    run = gcn.train(graph, config)
    logits, hidden = dense_pass(graph, config, run.weights())
    close(run.activations().logits, logits)
    if config.layers > 1:
        close(run.activations().hidden, hidden)


@given(graphs(), configs())
def test_gradients_on_the_receptive_field_match_autograd_on_the_whole_graph(graph, config):
    run = gcn.train(graph, config)
    weights = with_gradients(run.weights(run.epochs - 1))
    loss = training_loss(graph, dense_pass(graph, config, weights, masks=masks_of(run, run.epochs))[0])
    loss.backward()
    backward = backward_pass(run)
    close(backward.loss, loss.item())
    for name, weight in weights.items():
        close(backward.parameters[name].gradient, weight.grad)


def test_gradients_match_finite_differences_of_the_dense_numpy_network():
    graph, config = gcn.load("toy"), gcn.Config(hidden=3, dropout=0, epochs=5)
    run, train = gcn.train(graph, config), graph.split.train
    weights = {name: values.astype(float) for name, values in run.weights(4).items()}

    def loss():
        logits = dense_pass(graph, config, weights)[0][train]
        return np.mean(np.log(np.exp(logits).sum(1)) - logits[np.arange(len(train)), graph.labels[train]])

    updates = backward_pass(run, 5).parameters
    for name, values in weights.items():
        for index in np.ndindex(values.shape):
            before = loss()
            values[index] += 1e-7
            close(updates[name].gradient[index], (loss() - before) / 1e-7)


def test_logits_and_gradients_on_cora_match_pyg(cora):
    run = gcn.train(cora, gcn.Config(dropout=0, epochs=30))
    layers = GCNConv(1433, 16), GCNConv(16, 7)
    for depth, layer in enumerate(layers):
        layer.lin.weight.data = torch.tensor(run.weights(29)[f"layers.{depth}.weight"].T)
        layer.bias.data = torch.tensor(run.weights(29)[f"layers.{depth}.bias"])
    counts, edges = (
        torch.tensor(cora.features.toarray()),
        torch.tensor(np.array(cora.adjacency.nonzero())).long(),
    )
    logits = layers[1](layers[0](counts / counts.sum(1, keepdim=True), edges).relu(), edges)
    training_loss(cora, logits).backward()
    np.testing.assert_allclose(run.activations(29).logits, logits.detach(), rtol=0, atol=1e-5)
    ours = backward_pass(run, 30).parameters
    for depth, theirs in enumerate(layers):
        close(ours[f"layers.{depth}.weight"].gradient, theirs.lin.weight.grad.T, 1e-6)
        close(ours[f"layers.{depth}.bias"].gradient, theirs.bias.grad, 1e-6)


@given(graphs(), configs(), st.sampled_from(["clone", "to_sparse_coo", "to_sparse_csr"]))
def test_the_torch_module_gives_the_runs_log_probabilities_from_any_layout(graph, config, layout):
    run = gcn.train(graph, config)
    x, adj = (getattr(torch.tensor(matrix.toarray()), layout)() for matrix in (run.task.features, run.task.adjacency))
    model, expected = (
        run.model(),
        torch.log_softmax(torch.tensor(dense_pass(graph, config, run.weights())[0]), 1),
    )
    close(model(x, adj).detach(), expected)
    model.train()(x, adj)[0, 0].backward()
    assert all(parameter.grad is not None for parameter in model.parameters())


def test_the_modules_have_the_documented_parameters_hooks_and_dropout():
    torch.manual_seed(0)
    model, seen = gcn.GCN(5, 16, 2, 0.5), []
    shapes = {name: tuple(parameter.shape) for name, parameter in model.named_parameters()}
    assert shapes == {
        "layers.0.weight": (5, 16),
        "layers.0.bias": (16,),
        "layers.1.weight": (16, 2),
        "layers.1.bias": (2,),
    }
    model.layers[0].register_forward_hook(lambda module, inputs, output: seen.append(output.shape))
    x, adj = torch.rand(4, 5), torch.eye(4)
    assert not torch.equal(model(x, adj), model(x, adj))
    assert torch.equal(model.eval()(x, adj), model(x, adj))
    assert seen[0] == (4, 16)
    assert gcn.GraphConvolution(3, 2, bias=False).bias is None
    assert "GraphConvolution(5 -> 16, bias=True)" in str(model) and model.layers[1].in_features == 16


def test_the_unedited_model_trains_on_receptive_fields_and_dense_features_stay_dense(cora_run):
    assert len(cora_run.task.training[0].nodes) < 2000 and isinstance(cora_run.task.training[0].x, Sparse)
    rng = np.random.default_rng(0)
    values = rng.normal(3, 2, (2100, 40))
    graph = gcn.load(
        edges=rng.integers(2100, size=(40_000, 2)), features=values, labels=np.arange(2100) % 3, train=range(30)
    )
    run = gcn.train(graph, gcn.Config(epochs=3, input_dropout=True))
    assert isinstance(run.task.training[0].x, Dense) and "features" not in vars(run.task)
    close(run.task.whole_field.x.values, (values - values.mean(0)) / values.std(0))
    losses = [run.trace(graph.node_ids[row], training=True).loss for row in graph.split.train]
    close(np.mean(losses), run.scores.train_loss[-1])


def test_dropout_masks_have_the_right_rate_and_are_independent():
    nodes = np.arange(2000)
    masks = [SeededDropout(seed, epoch, None).mask(depth, 0.3, nodes, 50) for seed, epoch, depth in np.ndindex(2, 2, 2)]
    masks += [np.roll(masks[0], 1, axis) for axis in (0, 1)]
    close(np.unique(masks), [0, 1 / 0.7])
    close([np.mean(mask == 0) for mask in masks], [0.3] * len(masks), 0.006)
    close(np.corrcoef([mask.ravel() for mask in masks]), np.eye(len(masks)), 0.015)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: normalise(sp.identity(2, format="csr"), "sym"), "symmetric, row, none, not 'sym'"),
        (lambda: gcn.GCN(3, 2, 2, 0.5, activation="gelu"), "relu, tanh, elu, none, not 'gelu'"),
        (lambda: gcn.GCN(3, 2, 2, 0.5, init="xavier"), "glorot, not 'xavier'"),
        (lambda: gcn.GraphAttention(3, 2, init="xavier"), "glorot, not 'xavier'"),
        (lambda: gcn.GraphSAGE(3, 2, aggregate="add"), "mean, sum, max, not 'add'"),
        (lambda: gcn.Trainer(gcn.load("toy")).run.summary("validation"), "train, val, test, not 'validation'"),
    ],
)
def test_an_unknown_name_is_refused_and_never_taken_for_another(make, message):
    with pytest.raises(ValueError, match=message):
        make()
