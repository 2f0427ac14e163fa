"""What is said of a pass must be true."""

import re

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import gcn_core as gcn
from app.teaching.blackboard import blackboard
from app.teaching.narration import Narrator
from app.teaching.update import closing_lines
from app.teaching.walk import stops
from tests.reference import CONVS, close, configs, graphs


def elu(z, alpha=1):
    return z if z > 0 else alpha * np.expm1(z)


def evaluate(text):
    text = re.sub(r" from [\d,]+ more terms?", "", text.replace("√", "sqrt")).translate(str.maketrans("−×÷", "-*/"))
    return eval(
        text,
        {"exp": np.exp, "ln": np.log, "tanh": np.tanh, "asinh": np.arcsinh, "elu": elu, "sqrt": np.sqrt, "nothing": 0},
    )


def lines_of(run, node, training=False):
    trace = run.trace(node, training=training)
    return Narrator(run, trace).lines() + closing_lines(run, trace)


@settings(max_examples=80)
@given(
    graphs(),
    configs(normalisation=st.sampled_from(["symmetric", "row"]), balance=st.booleans(), **CONVS),
    st.booleans(),
)
def test_every_written_sum_is_true_and_gives_its_cell(graph, config, training):
    run = gcn.train(graph, config)
    for node in (graph.split.train[0], graph.split.test[0]):
        lines = lines_of(run, graph.node_ids[node], training)
        assert len({line.key for line in lines}) == len(lines)
        for line in lines:
            telling = line.telling
            for column in range(min(2, len(telling.columns))):
                left, right = telling.working(telling.result, column)[0].split(" = ")
                close(evaluate(left), evaluate(right), 5e-3)
                close(evaluate(right), telling.values[-1 if line.kind == "update" else telling.result, column], 2e-4)


def test_a_measurement_with_an_outlier_is_written_out_truly():
    run = gcn.train(gcn.load(edges=[], features=[*range(20), 999_999], labels=np.arange(21) % 2), gcn.Config(epochs=1))
    left, right = lines_of(run, "20")[0].telling.working(1, 0)[0].split(" = ")
    assert left.startswith("asinh(")
    close(evaluate(left), float(right), 1e-4)


def test_a_hubs_sum_has_a_remainder_and_shows_where_its_coefficients_come_from(cora_run):
    telling = next(line.telling for line in lines_of(cora_run, "35") if line.kind == "neighbours")
    written, *origins = telling.working(telling.result, 0)
    assert "from 163 more terms" in written and "1 ÷ √(169 × " in origins[0]
    close(evaluate(written.split(" = ")[0]), telling.values[-1, 0], 5e-4)
    close(telling.values[:-1].sum(0), telling.values[-1])


def test_a_printed_row_is_what_python_prints_for_the_models_own_output(cora_run):
    x, adj = (torch.tensor(matrix.toarray()) for matrix in (cora_run.task.features, cora_run.task.adjacency))
    line = next(line for line in lines_of(cora_run, "31336") if line.kind == "log-softmax")
    assert line.printed() == f">>> output[0]\n{cora_run.model()(x, adj).detach()[0]!r}"


@pytest.mark.parametrize("preset", ["tutorial", "paper"])
def test_the_walk_has_ten_stops_in_the_order_of_the_pass(preset):
    lines = lines_of(gcn.train(gcn.load("toy"), gcn.Config.preset(preset, epochs=2)), "A", training=True)
    route = [stop.line for stop in stops(lines)]
    assert route == sorted(set(route), key=lines.index) and len(route) == 10
    assert [line.code for line in route[-2:]] == ["loss.backward()", "optimizer.step()"]


def test_the_blackboard_multiplies_out():
    board = {matrix.name: matrix.values for matrix in blackboard(gcn.train(gcn.load("toy")))}
    root = np.linalg.inv(board["D"]) ** 0.5
    close(board["Â"], root @ (board["A"] + np.eye(6)) @ root)
    close(board["H₁"], np.maximum(board["Â"] @ board["X"] @ board["W₁"] + board["b₁"], 0))
    odds = np.exp(board["Â"] @ board["H₁"] @ board["W₂"] + board["b₂"])
    close(board["Probabilities"], odds / odds.sum(1, keepdims=True))
