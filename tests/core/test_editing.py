"""A student changes the model's code, and training, gradients, maps and traces all follow."""

import inspect

import numpy as np
import pytest
import torch
import torch.nn.functional as F

import gcn_core as gcn
from app.teaching.narration import Narrator
from app.teaching.update import closing_lines
from gcn_lab.inspection import backward_pass, probabilities_over, training_nodes_reached
from gcn_lab.inspection.what_if import Isolate, Silence, what_if
from gcn_lab.replay.probe import quickest_input
from tests.reference import close, dense_adjacency, dense_features, training_loss, with_gradients


def with_own_term(self, input, adj):
    support = input @ self.weight
    return adj @ support + support + self.bias


def two_hops(self, input, adj):
    return torch.spmm(adj, torch.spmm(adj, torch.mm(input, self.weight))) + self.bias


def neighbours_first(self, input, adj):
    return torch.mm(torch.mm(adj, input), self.weight) + self.bias


def centred(self, input, adj):
    output = adj @ (input @ self.weight)
    return output - output.mean(dim=0) + self.bias


def with_a_hidden_mean(self, input, adj):
    output = adj @ (input @ self.weight)
    return output + 0 * output.mean(dim=0)  # as a weight that starts at zero would hide it


def doubled_in_place(self, input, adj):
    output = torch.spmm(adj, torch.mm(input, self.weight))
    output += self.bias
    return output.mul_(2)


# Each edit, and the same layer written with plain matrices.
EDITS = {
    with_own_term: lambda a, h, w, b: a @ h @ w + h @ w + b,
    two_hops: lambda a, h, w, b: a @ a @ h @ w + b,
    neighbours_first: lambda a, h, w, b: a @ h @ w + b,
    centred: lambda a, h, w, b: a @ h @ w - (a @ h @ w).mean(0) + b,
    doubled_in_place: lambda a, h, w, b: 2 * (a @ h @ w + b),
}


@pytest.mark.parametrize("forward", EDITS, ids=lambda forward: forward.__name__)
def test_an_edited_layer_is_what_trains_and_what_is_opened(forward, monkeypatch):
    monkeypatch.setattr(gcn.GraphConvolution, "forward", forward)
    graph, config = gcn.generate(gcn.Synthetic(nodes=120, degree=2)), gcn.Config(epochs=14)
    run, node = gcn.train(graph, config), graph.node_ids[7]
    a = torch.tensor(dense_adjacency(graph.adjacency.toarray(), config))
    x = torch.tensor(dense_features(graph.features.toarray().astype(float), config))

    def dense(weights, mask=1):
        first, second = ([weights[f"layers.{depth}.{name}"] for name in ("weight", "bias")] for depth in (0, 1))
        hidden = EDITS[forward](a, x, *first).relu()
        return hidden, EDITS[forward](a, hidden * mask, *second)

    hidden, logits = (values.detach() for values in dense(with_gradients(run.weights())))
    close(run.activations().hidden, hidden)
    close(run.activations().logits, logits)
    close(run.trace(node).logits, logits[7])
    close(next(probabilities_over(run, node, [14])), logits[7].softmax(0))
    assert not np.allclose(what_if(run, [Isolate(node)]).logits[7], logits[7])

    traces = [run.trace(other, training=True) for other in graph.node_ids]
    masks = np.array([step.mask for trace in traces for step in trace.steps if step.kind == "dropout"])
    weights = with_gradients(run.weights(13))
    (loss := training_loss(graph, dense(weights, torch.tensor(masks))[1])).backward()
    close(run.scores.train_loss[-1], loss.item())
    for name, update in backward_pass(run).parameters.items():
        close(update.gradient, weights[name].grad)

    own_lines = {step.code for step in traces[7].steps if step.module == "layers.0"}
    assert own_lines == {line.strip() for line in inspect.getsource(forward).splitlines()[1:]}
    for line in Narrator(run, traces[7]).lines() + closing_lines(run, traces[7]):
        assert line.telling.working(line.telling.result, 0)[0]


def test_an_edited_model_with_a_new_layer_trains_replays_and_is_saved(monkeypatch, tmp_path):
    original = gcn.GCN.__init__

    def with_norm(self, nfeat, nhid, *others, **options):
        original(self, nfeat, nhid, *others, **options)
        self.mix, self.norm = torch.nn.Linear(nhid, nhid), torch.nn.BatchNorm1d(nhid)

    def forward(self, x, adj):
        h = F.elu(self.norm(self.mix(self.layers[0](x, adj))))
        return F.log_softmax(self.layers[1](F.dropout(h, 0.2, self.training), adj) / 2, dim=1)

    monkeypatch.setattr(gcn.GCN, "__init__", with_norm)
    monkeypatch.setattr(gcn.GCN, "forward", forward)
    graph = gcn.load("karate")
    run, short = (gcn.train(graph, gcn.Config(epochs=epochs)) for epochs in (25, 17))
    run.save(tmp_path / "a.gcnrun")
    assert np.array_equal(gcn.load_run(tmp_path / "a.gcnrun").activations(17).logits, short.activations().logits)
    assert not np.array_equal(run.weights()["mix.weight"], run.weights(0)["mix.weight"])
    x, adj = (torch.tensor(matrix.toarray()) for matrix in (run.task.features, run.task.adjacency))
    close(run.activations().probabilities, run.model()(x, adj).detach().exp())
    assert [step.function for step in run.trace("3").steps][3:6] == ["linear", "batch_norm", "elu"]
    with pytest.raises(gcn.InputError, match="do not add up"):
        run.explain("3")


def test_edited_first_weights_are_the_runs(monkeypatch):
    def reset_parameters(self):
        torch.nn.init.normal_(self.weight, 5, 0.1)
        torch.nn.init.zeros_(self.bias)

    monkeypatch.setattr(gcn.GraphConvolution, "reset_parameters", reset_parameters)
    state = torch.get_rng_state()
    first, second = (gcn.Trainer(gcn.load("karate")).run.weights()["layers.0.weight"] for _ in range(2))
    assert abs(first.mean() - 5) < 0.05 and np.array_equal(first, second) and torch.equal(state, torch.get_rng_state())


@pytest.mark.parametrize(
    ("forward", "settings", "expected"),
    [
        (gcn.GraphConvolution.forward, {"layers": 4, "input_dropout": True}, "receptive field"),
        (gcn.GraphConvolution.forward, {"layers": 4, "residual": True}, "whole graph"),
        (with_own_term, {}, "whole graph"),
        (centred, {}, "whole graph"),
        (centred, {"layers": 12}, "whole graph"),
        (with_a_hidden_mean, {}, "whole graph"),
        (neighbours_first, {}, "plain tensors"),
    ],
)
def test_a_model_gets_the_quickest_arguments_that_it_can_read(forward, settings, expected, monkeypatch):
    monkeypatch.setattr(gcn.GraphConvolution, "forward", forward)
    assert quickest_input(gcn.Config(**settings)) == expected


def plain_output(run):
    x, adj = (torch.tensor(matrix.toarray()) for matrix in (run.task.features, run.task.adjacency))
    return run.model()(x, adj).detach()


def dropout_first(self, x, adj):
    x = F.dropout(x, self.dropout, self.training)
    return F.log_softmax(self.layers[1](F.relu(self.layers[0](x, adj), inplace=True), adj), dim=1)


def with_a_bypass(self, x, adj):
    h = F.relu(self.layers[0](x, adj))
    return F.log_softmax(self.layers[1](h, adj) + h @ self.layers[1].weight, dim=1)


def spread_further(self, x, adj):
    logits = self.layers[1](F.relu(self.layers[0](x, adj)), adj)
    return F.log_softmax(adj @ (adj @ logits), dim=1)


@pytest.mark.parametrize("forward", [dropout_first, with_a_bypass, spread_further])
def test_an_edited_network_is_validated_silenced_and_followed_as_it_is(forward, monkeypatch):
    monkeypatch.setattr(gcn.GCN, "forward", forward)
    graph = gcn.generate(gcn.Synthetic(nodes=200, degree=3))
    run, row = gcn.train(graph, gcn.Config(epochs=20)), graph.split.test[0]
    val, train, node = graph.split.val, graph.split.train, graph.node_ids[row]
    close(run.scores.val_loss[-1], F.nll_loss(plain_output(run)[val.tolist()], torch.tensor(graph.labels[val])))

    adjacency, bias = run.task.adjacency.toarray(), np.tile(run.weights()["layers.1.bias"], (graph.num_nodes, 1))
    silent = what_if(run, [Silence(unit) for unit in range(16)]).logits
    close(silent, adjacency @ adjacency @ bias if forward is spread_further else bias)

    within_reach = np.linalg.matrix_power(adjacency, 4 if forward is spread_further else 2)[row] > 0
    assert training_nodes_reached(run, node).tolist() == train[within_reach[train]].tolist()


def test_a_logit_is_split_only_where_the_parts_add_up(monkeypatch):
    monkeypatch.setattr(gcn.GCN, "forward", dropout_first)
    why = gcn.train(gcn.load("karate")).explain("3")
    close([why.by_node.sum() + why.bias, why.by_unit.sum() + why.output_bias], [why.logit] * 2)

    def jumping(self, x, adj):
        first = F.relu(self.layers[0](x, adj))
        logits = self.layers[2](F.relu(self.layers[1](first, adj)), adj)
        return F.log_softmax(logits + first @ self.layers[2].weight, dim=1)

    monkeypatch.setattr(gcn.GCN, "forward", jumping)
    with pytest.raises(gcn.InputError, match="do not add up"):
        gcn.train(gcn.load("karate"), gcn.Config(layers=3)).explain("3")


def test_dropout_in_place_drops_the_same_values(monkeypatch):
    def forward(self, x, adj):
        h = F.relu(self.layers[0](x, adj)).clone()
        F.dropout(h, self.dropout, self.training, inplace=True)
        return F.log_softmax(self.layers[1](h, adj), dim=1)

    usual = gcn.train(gcn.load("karate"), gcn.Config(epochs=20))
    monkeypatch.setattr(gcn.GCN, "forward", forward)
    close(gcn.train(usual.graph, usual.config).scores.train_loss, usual.scores.train_loss)


def test_a_network_that_returns_logits_is_refused_with_the_cause(monkeypatch):
    monkeypatch.setattr(gcn.GCN, "forward", lambda self, x, adj: self.layers[1](self.layers[0](x, adj), adj))
    with pytest.raises(gcn.InputError, match="must return log-probabilities"):
        gcn.train(gcn.load("karate"))


def test_steps_that_share_a_line_are_told_apart(monkeypatch):
    monkeypatch.setattr(gcn.GraphConvolution, "forward", two_hops)
    run = gcn.train(gcn.load("toy"))
    lines = Narrator(run, run.trace("C")).lines()
    assert [line.code.partition("  # ")[2] for line in lines[1:6]] == [
        "product",
        "neighbours",
        "neighbours",
        "bias",
        "",
    ]
