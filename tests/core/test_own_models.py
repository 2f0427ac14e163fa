import itertools
import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
import torch.nn.functional as F

import gcn_core as gcn
from gcn_core.data import ASSETS
from gcn_lab.fast.dropout import SeededDropout
from gcn_lab.importing import File
from gcn_lab.inspection import Kind, step_values
from gcn_lab.inspection.what_if import Isolate, edited, what_if
from gcn_lab.models import mistakes
from tests import models
from tests.app.test_narration import evaluate, lines_of
from tests.reference import close

STARTER = (ASSETS / "examples" / "my_gcn.py").read_text("utf-8")
KARATE, BRIEF = gcn.load("karate"), gcn.Config(epochs=25)


@pytest.fixture
def written(tmp_path):
    def write(old="", new=""):
        assert old in STARTER
        (tmp_path / "mine.py").write_text(STARTER.replace(old, new), "utf-8")
        return gcn.load_model(tmp_path / "mine.py")

    return write


def dropout_of(epoch):
    """Stands in for F.dropout in one pass. Only the coins are the run's."""
    coins, sites = SeededDropout(BRIEF.seed, epoch, None), itertools.count(1)

    def dropout(x, p, training):
        if not training:
            return x
        kept = coins.mask(next(sites), p, np.arange(len(x)), x.shape[1]) > 0
        return x * torch.from_numpy(kept) / (1 - p)

    return dropout


@pytest.mark.parametrize("model", [models.OfPyG, models.OneLayer])
def test_it_trains_as_a_plain_loop_does(model, monkeypatch):
    run, tensors = gcn.train(KARATE, BRIEF, model=model), gcn.to_torch(KARATE)
    net, graph = model(34, 16, 2, 0.5), gcn.to_pyg(KARATE).edge_index if model is models.OfPyG else tensors.adj
    net.load_state_dict(run.model(0).state_dict())
    optimizer = torch.optim.Adam(net.parameters(), 0.01, weight_decay=5e-4)
    logits = run.activations().logits
    for epoch in range(1, 26):
        monkeypatch.setattr(F, "dropout", dropout_of(epoch))
        optimizer.zero_grad()
        F.cross_entropy(net(tensors.features, graph)[tensors.idx_train], tensors.labels[tensors.idx_train]).backward()
        optimizer.step()
    close(logits, net.eval()(tensors.features, graph).detach(), 1e-3)


def test_a_walkthroughs_two_files_work_unchanged_and_give_the_nine_steps(tmp_path, cora):
    layers, _, model = STARTER.partition("class MyGCN")
    (package := tmp_path / "pygcn").mkdir()
    (package / "layers.py").write_text(layers)
    (package / "models.py").write_text(
        f"from pygcn.layers import *\n\nclass GCN{model}\nif __name__ == '__main__':\n  1/0"
    )
    run = gcn.train(cora, gcn.Config(epochs=100), model=gcn.load_model(package / "models.py"))
    steps = run.trace("31336", training=True).steps
    assert run.test_accuracy > 0.75
    assert [step.kind for step in steps] == [step.kind for step in gcn.train(KARATE, BRIEF).trace("0").steps]
    assert (steps[0].module, steps[0].code) == ("gc1", "support = torch.mm(input, self.weight)")
    assert np.array_equal(run.activations().hidden, step_values(run, 3))
    why = run.explain("31336")
    close([why.remainder, why.by_unit.sum() + why.output_bias], [0, why.logit], 1e-4)


def test_a_librarys_layer_is_one_step_and_what_is_curved_is_left_as_a_remainder():
    run = gcn.train(KARATE, BRIEF, model=models.OfPyG)
    steps, why = run.trace("8").steps, run.explain("8")
    assert [step.function for step in steps] == ["GATConv", "elu", "dropout", "GCNConv", "log_softmax"]
    assert steps[0].code == "x = F.elu(self.conv1(x, edge_index))" and steps[0].kind == Kind.LAYER
    x, data = torch.eye(34, requires_grad=True), gcn.to_pyg(KARATE)
    model = run.model()
    logit = type(model).forward(model, x, data.edge_index)[8].max()
    close(why.by_node, (x * torch.autograd.grad(logit, x)[0]).sum(1).detach())
    assert abs(why.remainder) > 1e-3
    close(why.by_node.sum() + why.bias + why.remainder, logit.item())
    alone = gcn.to_pyg(edited(KARATE, [Isolate("8")])).edge_index
    close(what_if(run, [Isolate("8")]).logits, type(model).forward(model, data.x, alone).detach())


def test_whatever_it_draws_at_random_a_run_is_the_same_in_any_thread_and_any_epoch_replays():
    before = torch.get_rng_state()
    with ThreadPoolExecutor(3) as threads:
        first, *others = threads.map(lambda _: gcn.train(KARATE, BRIEF, model=models.Unusual), range(3))
    assert all(np.array_equal(first.scores, other.scores) for other in others)
    assert first.learner(17).validate().loss == first.scores.val_loss[16]
    close(first.trace("3").logits, first.activations().logits[3])
    assert torch.equal(before, torch.get_rng_state())


def test_a_run_keeps_the_code_that_made_it_when_the_file_changes(written):
    old = gcn.train(KARATE, BRIEF, model=written())
    new = gcn.train(KARATE, BRIEF, model=written("h = F.relu(h)", "h = torch.tanh(h)"))
    assert [run.trace("0").steps[3].code for run in (old, new)] == ["h = F.relu(h)", "h = torch.tanh(h)"]
    assert old.activations(13).hidden.min() == 0 > new.activations(13).hidden.min() and old.config != new.config


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "mm(input, self.weight)",
            "mm(self.weight, input)",
            r"line 16: Run.*\n.*mm\(self.*\n  self.weight is 34 × 16\n  input is 34 × 34",
        ),
        ("self.gc2(h, adj)", "self.gc3(h, adj)", "line 32: AttributeError.*gc3"),
        ("F.relu(h)", "F.relu(h))", "mine.py, line 30: unmatched"),
        ("import torch\n", "import torhc\n", "line 3: ModuleNotFoundError"),
        ("self.dropout = dropout", "raise SystemExit", "line 26: SystemExit"),
        ("(nhid, nclass)", "(nhid, nhid)", "returned 34 × 16. It must return 34 × 2"),
        ("return F.log_softmax", "F.log_softmax", "returned nothing"),
        ("F.log_softmax", "F.softmax", "returns probabilities"),
        ("F.relu(h)", "torch.log(h)", "NaN or infinity for 34 of 34 nodes"),
        (
            "out_features).uniform_(-bound, bound))\n        self.bias",
            "out_features))\n        self.bias",
            "weight is given no first",
        ),
        (
            "torch.empty(in_features, out_features).uniform_(-bound, bound)",
            "torch.FloatTensor(in_features, out_features)",
            "no first",
        ),
        ("self.gc2(h, adj)", "nn.Linear(2, 2)(self.gc2(h, adj))", "not among its parameters"),
        ("dim=1", "dim=0", "softmax over the nodes"),
        ("nn.Parameter(", "(", "has no parameters"),
        ("(logits, dim", "(logits.detach(), dim", "does not depend on its parameters"),
        ("self.gc1(x, adj)", "self.gc1(x.mul_(2), adj)", "changes its input in place"),
        ("F.relu(h)", "F.relu(h).add_(1)", "MyGCN failed.*inplace operation"),
        ("h = F.relu(h)", "while True:\n            pass", "line 3[01]: TimeoutError.*never ends"),
        ("nclass: int, dropout: float", "nclass: int", "has no class .* that takes"),
    ],
)
def test_a_mistake_is_named_with_its_line_and_shapes(written, monkeypatch, old, new, message):
    monkeypatch.setattr(mistakes, "PATIENCE", 0.3 if "while" in new else 60)
    with pytest.raises(gcn.ModelError, match=message):
        gcn.train(KARATE, BRIEF, model=written(old, new))


@pytest.mark.parametrize(
    ("old", "new", "kinds"),
    [
        ("h = self.gc1(x, adj)", "a = adj.to_dense(); a[a > 0] = 1; h = self.gc1(x, a)", ["product", "other", "bias"]),
        ("h = F.relu(h)", "h[:, 0] = 5; h = F.elu(h, 2.0)", ["product", "neighbours", "bias", "other", "elementwise"]),
        ("h = F.relu(h)", "h[:, :2].mul_(3); h = F.relu(h)", ["product", "neighbours", "bias", "other"]),
        ("self.gc1(x, adj)", "torch.spmm(adj, self.gc1.weight)", ["other", "neighbours", "elementwise"]),
        ("torch.empty(out_features).uniform_(-bound, bound)", "torch.Tensor([0.0] * out_features)", ["product"]),
    ],
)
def test_what_is_written_of_unusual_code_is_true(written, old, new, kinds):
    run = gcn.train(KARATE, BRIEF, model=written(old, new))
    assert [step.kind for step in run.trace("8").steps][: len(kinds)] == kinds and run.task.hidden_width == 16
    close(run.explain("8").logit, run.activations().logits[8].max())
    for line in lines_of(run, "8", True):
        if line.kind not in ("other", "update"):
            left, right = line.telling.working(line.telling.result, 0)[0].split(" = ")
            close([evaluate(left), evaluate(right)], [line.telling.values[line.telling.result, 0]] * 2, 5e-3)


def test_a_result_that_is_thrown_away_is_called_so_and_is_not_the_hidden_layer(written):
    run = gcn.train(KARATE, BRIEF, model=written("h = F.relu(h)", "F.relu(h)"))
    assert [line.code for line in lines_of(run, "8") if "no effect" in line.telling.sentence] == ["F.relu(h)"]
    assert run.activations().hidden.min() < 0


def test_a_run_file_holds_the_source_as_text_and_never_runs_it(written, tmp_path):
    model = written("import torch\n", f"import torch\nopen({str(tmp_path / 'ran')!r}, 'w').close()\n")
    run = gcn.train(KARATE, BRIEF, model=model)
    (tmp_path / "ran").unlink()
    told = gcn.load_run(file := File("a.gcnrun", run.to_bytes()))
    assert told.history.equals(run.history) and told.test_accuracy == run.test_accuracy
    assert "class MyGCN" in told.config.model.source and str(tmp_path / "mine.py") not in told.config.model.source
    assert np.array_equal(told.weights()["gc2.weight"], run.weights()["gc2.weight"])
    assert gcn.load_run(File("b.gcnrun", told.to_bytes())).config == told.config and "MyGCN" in told._repr_html_()
    for use in (told.activations, lambda: gcn.train(told.graph, told.config)):
        with pytest.raises(gcn.ModelError, match="made with the model MyGCN"):
            use()
    assert not (tmp_path / "ran").exists()
    assert np.array_equal(gcn.load_run(file, model=model).activations(13).logits, run.activations(13).logits)
    for other, reason in ((models.OneLayer, "do not fit"), (written("F.relu", "torch.tanh"), "other numbers")):
        with pytest.raises(gcn.ModelError, match=reason):
            gcn.load_run(file, model=other)


def test_it_sweeps_beside_the_built_in_models():
    gin = gcn.load_model(ASSETS / "examples" / "my_gin.py")
    runs = gcn.sweep(KARATE, BRIEF, seeds=1, model=gin, conv=["own", "gcn"]).runs
    close(runs["val_loss"], [gcn.train(KARATE, BRIEF, model=each).scores.val_loss[-1] for each in (gin, None)])


def test_things_print_briefly_and_display_names_as_text():
    run = gcn.train(gcn.load(edges=[(0, 1)], labels=["<b>$x$", "y"]), gcn.Config(conv="gat", epochs=1))
    for thing in (run, run.graph, run.trace("0")):
        assert len(repr(thing)) < 100 and not re.search(r"<b>\$|\$x", thing._repr_html_())
    assert len(repr(gcn.train(KARATE, BRIEF).trace("0").layers)) < 100
