"""The lines of `train_step` that follow the model's: the loss, the backward pass and the update."""

from __future__ import annotations

import inspect
from functools import partial

import numpy as np

from gcn_core import Run, train_step
from gcn_lab.inspection import Backward, Trace, backward_pass

from .explanation import Line, StepExplanation
from .narration import printed
from .sums import number

NOT_MADE = "With your edits no such update is made: a typed weight stays, and the others are those of the run."


def closing_lines(run: Run, trace: Trace) -> list[Line]:
    """Only a training pass goes on past its loss."""
    backward = backward_pass(run, trace.epoch) if trace.training else None
    lines = [] if trace.loss is None else [_loss(run, trace, trace.loss, backward)]
    if backward:
        lines += [_backward(run, trace, backward), _update(run, trace, backward)]
    return lines


def _source(words: str) -> str:
    lines = inspect.getsource(train_step).splitlines()
    return next((line.partition("  # ")[0].strip() for line in lines if words in line), words)


def _loss(run: Run, trace: Trace, loss: float, backward: Backward | None) -> Line:
    graph, chance = run.graph, trace.probabilities[trace.label]
    sentence = "The loss is high where the true class gets a low probability. "
    if trace.node not in graph.split.train:
        sentence += "This node is not in the training set, so its loss changes no weight."
    else:
        balanced = ", with each class weighing the same" if run.config.balance else ""
        mean = f", which is {number(backward.loss)}" if backward else ""
        sentence += f"The training loss is its mean over the {len(graph.split.train):,} training nodes{balanced}{mean}."
    telling = StepExplanation(
        sentence,
        r"\ell_i = -\log p_{i,y_i}",
        ("loss",),
        (graph.class_names[trace.label],),
        np.array([[loss]]),
        0,
        lambda row, column: [f"−ln({number(chance)}) = {number(loss)}"],
    )
    shown = partial(printed, f"-output[{trace.node}, {trace.label}]", loss)
    return Line("loss", "loss", "train_step", _source("nll_loss"), "a number", shown, telling)


def _backward(run: Run, trace: Trace, backward: Backward) -> Line:
    graph, train = run.graph, run.graph.split.train
    trains = trace.node in train
    truth = (np.arange(graph.num_classes) == trace.label).astype(float)
    gradient = backward.at_logits[np.searchsorted(train, trace.node)] if trains else np.zeros(graph.num_classes)

    def working(row: int, column: int) -> list[str]:
        if not trains:
            return [f"{number(trace.probabilities[column])} × 0 = 0", "The loss leaves this node's row out."]
        weight = f" × {number(run.task.class_weights(train)[trace.label])}" if run.config.balance else ""
        difference = f"({number(trace.probabilities[column])} − {truth[column]:g})"
        note = f"That is (probability − truth) ÷ training nodes{', times the weight of its class' if weight else ''}."
        return [f"{difference} ÷ {len(train)}{weight} = {number(gradient[column])}", note]

    sentence = "Autograd goes back through the lines above, and finds how the loss changes with each value and weight. "
    sentence += "It starts at the logits." if trains else "This node is not in the training set, so none starts at it."
    formula = r"\partial L / \partial z_{ic} = (p_{ic} - y_{ic}) / n"
    values = np.array([trace.probabilities, truth, gradient])
    telling = StepExplanation(sentence, formula, ("p", "truth", "gradient"), graph.class_names, values, 2, working)
    shape, shown = f"{graph.num_nodes} × {graph.num_classes}", partial(printed, f"logits.grad[{trace.node}]", gradient)
    return Line("backward", "backward", "train_step", _source(".backward("), shape, shown, telling)


def _update(run: Run, trace: Trace, backward: Backward) -> Line:
    """Of the last weight matrix, the row with the largest gradient."""
    matrices = [name for name, update in backward.parameters.items() if update.before.ndim == 2]
    used = [step.parameter_name for step in trace.steps if step.shape[1] == run.graph.num_classes]
    name = [*backward.parameters, *matrices, *(name for name in used if name in matrices)][-1]
    weight = backward.parameters[name].as_matrices()
    at = int(np.abs(weight.gradient).sum(axis=1).argmax())
    values = np.array([weight.before[at], weight.gradient[at], weight.update[at], weight.after[at]])

    def working(row: int, column: int) -> list[str]:
        before, gradient, _, after = values[:, column]
        mean, size = number(weight.mean[at, column], bracket=True), number(weight.size[at, column] + 1e-8)
        decay = f", plus {weight.decay:g} × the weight as decay" if weight.decay else ""
        return [
            f"{number(before)} − {run.config.lr:g} × {mean} ÷ {size} = {number(after)}",
            f"That is the learning rate × the gradient's running mean ÷ its usual size. This epoch's gradient, "
            f"{number(gradient)}{decay}, went into both.",
        ]

    sentence = f"Adam moves every weight against its gradient. This is row {at} of {name}, which all nodes share."
    if run.edits:
        sentence = f"This is how Adam would move row {at} of {name}. {NOT_MADE}"
    classes = run.graph.class_names
    columns = classes if len(classes) == values.shape[1] else [f"column {column}" for column in range(values.shape[1])]
    formula = r"w \leftarrow w - \eta\, \hat m / \sqrt{\hat v}"
    telling = StepExplanation(sentence, formula, ("before", "gradient", "update", "after"), columns, values, 2, working)
    shape, shown = (
        "{} × {}".format(*weight.before.shape),
        partial(printed, f'model.state_dict()["{name}"][{at}]', weight.after[at]),
    )
    return Line("update", "update", "train_step", _source(".step("), shape, shown, telling)
