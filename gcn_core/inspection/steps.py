"""A trace told as a sequence of steps, each of which can write out any one of its cells."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..sparse import with_self_loops
from ..training.run import Run
from ..training.task import widths
from .blackboard import column_names, subscript
from .sums import Sum, number
from .trace import Trace

MAX_SOURCES = 10  # rows shown for a node's neighbours
MAX_FEATURES = 300
ACTIVATION_NAMES = {"relu": "ReLU", "tanh": "tanh", "none": "no activation"}


@dataclass(frozen=True, eq=False)
class Step:
    name: str
    depth: int  # its layer; the steps after the last layer have depth = layers
    sentence: str
    formula: str  # LaTeX, for node i
    shapes: str  # of the whole graph's matrices
    rows: Sequence[str]
    columns: Sequence[str]
    values: np.ndarray  # rows × columns
    result: int  # the row that is passed on to the next step
    working: Callable[[int, int], list[str]]  # (row, column) → the cell's arithmetic, then where its terms come from


def steps(run: Run, trace: Trace) -> list[Step]:
    found = [_features(run, trace)]
    for depth, layer in enumerate(trace.layers):
        if depth or layer.dropout:
            found.append(_dropout(run, trace, depth))
        found += [
            _support(run, trace, depth),
            _aggregate(run, trace, depth),
            *_finish_layer(run, trace, depth),
        ]
    return found + list(_outputs(run, trace))


def _shape(run: Run, depth: int) -> str:
    return f"{run.graph.num_nodes}×{widths(run.graph, run.config)[depth]}"


def _present(values: np.ndarray) -> np.ndarray:
    """The features worth showing: all of a few, otherwise those that are not zero."""
    return np.arange(len(values)) if len(values) <= 16 or not values.any() else np.flatnonzero(values)


def _features(run: Run, trace: Trace) -> Step:
    graph, scaled, one_hot = run.graph, trace.layers[0].input, run.config.inputs == "graph"
    given = scaled if one_hot else graph.features[trace.node].toarray()[0]
    present = _present(scaled)
    shown, scaling = present[:MAX_FEATURES], run.task.scaling

    def working(row: int, column: int) -> list[str]:
        f = shown[column]
        if one_hot:
            return [
                f"{number(scaled[f])} × 1 = {number(scaled[f])}",
                "Without features, a node has 1 in its own column and 0 elsewhere.",
            ]
        if scaling.by_row[f]:
            size = scaling.row_sizes(graph.features[trace.node])[0]
            note = "counts add up to {}." if by_sum else "counts have the length {}: the root of their squares' sum."
            note = "This node's " + note.format(number(size)) if given[scaling.by_row].any() else "It has no counts."
            return [f"{number(given[f])} ÷ {number(size)} = {number(scaled[f])}", note]
        standard = f"({number(given[f])} − {number(scaling.centre[f], bracket=True)}) ÷ {number(scaling.spread[f])}"
        if scaling.compressed[f]:
            note = "The column's median and spread. It has outliers, which asinh draws in."
            return [f"asinh({standard}) = {number(scaled[f])}", note]
        return [f"{standard} = {number(scaled[f])}", "The column's centre and spread."]

    by_sum = scaling.row_size == "sum"
    if one_hot or run.recipe.scaling == "none":
        sentence, formula = "The features are used as they are.", r"x_{if} = c_{if}"
    elif scaling.by_row.all():
        sentence = f"Counts are divided by their {scaling.row_size}, so that long and short documents weigh the same."
        formula = r"x_{if} = c_{if} \,/ " + (r"\textstyle\sum_g c_{ig}" if by_sum else r"\lVert c_i \rVert")
    else:
        sentence = f"Each measurement is put on a common scale, and any words are divided by their {scaling.row_size}."
        formula = r"x_{if} = (c_{if} - \mu_f) / \sigma_f"
    if len(shown) < len(scaled):
        sentence += f" {np.count_nonzero(scaled):,} of the {len(scaled):,} features are not zero here"
        sentence += "." if len(shown) == len(present) else f"; the first {len(shown)} are shown."
    names, values = [run.task.feature_names[f] for f in shown], np.array([given[shown], scaled[shown]])
    return Step("x", 0, sentence, formula, _shape(run, 0), ("as given", "scaled"), names, values, 1, working)


def _dropout(run: Run, trace: Trace, depth: int) -> Step:
    layer, names = trace.layers[depth], column_names(run, depth)
    shown = np.arange(len(names)) if depth else _present(layer.input)[:MAX_FEATURES]
    values = np.array([layer.input, layer.mask, layer.dropped[0].toarray()[0]])[:, shown]
    sentence = "In evaluation, dropout does nothing. Switch to the training pass to see its mask."
    if trace.training:
        sentence = (
            f"Each value is dropped with chance {layer.dropout:g}. The rest are multiplied by "
            f"1/(1 − {layer.dropout:g}) = {number(1 / (1 - layer.dropout))}, which keeps the mean the same."
        )

    def working(row: int, column: int) -> list[str]:
        before, mask, after = values[:, column]
        return [f"{number(before)} × {number(mask)} = {number(after)}"]

    name = "dropout" + (subscript(depth + 1) if run.config.layers > 2 or run.config.input_dropout else "")
    formula = r"\tilde h_i = h_i \odot m_i, \quad m_{ik} \in \{0, \tfrac{1}{1-p}\}"
    rows, columns = ("before", "mask", "after"), [names[column] for column in shown]
    return Step(name, depth, sentence, formula, _shape(run, depth), rows, columns, values, 2, working)


def _strongest_sources(trace: Trace, depth: int) -> np.ndarray:
    """The node itself, then the neighbours whose messages are largest."""
    sizes = np.abs(trace.layers[depth].messages[1:]).sum(axis=1)
    return np.concatenate([[0], 1 + np.sort(np.argsort(-sizes, kind="stable")[: MAX_SOURCES - 1])])


def _source_names(run: Run, trace: Trace, sources: np.ndarray) -> list[str]:
    return [run.graph.node_ids[trace.layers[0].sources[s]] + " (self)" * (s == 0) for s in sources.tolist()]


def _support(run: Run, trace: Trace, depth: int) -> Step:
    layer, shown, reads = trace.layers[depth], _strongest_sources(trace, depth), column_names(run, depth)

    def working(row: int, column: int) -> list[str]:
        total = Sum.of(layer.dropped[shown[row]].toarray()[0], layer.weight[:, column])
        names = ", ".join(("unit " if depth else "") + reads[index] for index in total.indices)
        return [
            total.written(),
            f"Each term is a value × its weight: {names}." if names else "Every input is 0.",
        ]

    h, n = "h" if depth else "x", depth + 1
    sentence = "Every node multiplies its values by the same weights. The graph plays no part yet."
    if len(shown) < len(layer.sources):
        sentence += f" {len(shown) - 1} of the {len(layer.sources) - 1:,} neighbours are shown."
    shapes = f"{_shape(run, depth)} · {'×'.join(map(str, layer.weight.shape))} → {_shape(run, n)}"
    rows, columns = _source_names(run, trace, shown), column_names(run, n)
    formula = f"s_j = {h}_j W_{{{n}}}"
    return Step(
        f"{h}W{subscript(n)}",
        depth,
        sentence,
        formula,
        shapes,
        rows,
        columns,
        layer.support[shown],
        0,
        working,
    )


def _aggregate(run: Run, trace: Trace, depth: int) -> Step:
    layer, shown, n = trace.layers[depth], _strongest_sources(trace, depth), run.graph.num_nodes
    rows, values = _source_names(run, trace, shown), list(layer.messages[shown])
    if hidden := len(layer.sources) - len(shown):
        rows.append(f"{hidden:,} more")
        values.append(np.delete(layer.messages, shown, axis=0).sum(axis=0))

    def working(row: int, column: int) -> list[str]:
        total = Sum.of(layer.coefficients, layer.support[:, column], limit=6)
        picked = total.indices if row >= len(shown) else shown[row : row + 1]
        lines = [total.written(), *_coefficient_origins(run, trace, picked)]
        if row < len(shown):
            lines.append(f"Its term is {Sum.of(layer.coefficients[picked], layer.support[picked, column]).written()}.")
        return lines

    sentence = "The node adds up its neighbours' rows and its own, each weighted by Â."
    if run.config.inputs == "features":
        sentence = "This network ignores the graph: Â is the identity, so the node keeps its own row."
    elif not run.config.self_loops:
        sentence = (
            "The node adds up its neighbours' rows, each weighted by Â. Without a self-loop, its own counts for 0."
        )
    return Step(
        f"Σ Â·s{subscript(depth + 1)}",
        depth,
        sentence,
        r"a_i = \textstyle\sum_j \hat A_{ij}\, s_j",
        f"{n}×{n} · {_shape(run, depth + 1)} → {_shape(run, depth + 1)}",
        [*rows, "sum"],
        column_names(run, depth + 1),
        np.array([*values, layer.aggregate]),
        len(rows),
        working,
    )


def _coefficient_origins(run: Run, trace: Trace, sources: np.ndarray) -> Iterator[str]:
    config, layer, ids = run.config, trace.layers[0], run.graph.node_ids
    if config.inputs == "features":
        return
    looped, degrees = with_self_loops(run.task.edges, config.self_loops)
    for source, name in zip(sources, _source_names(run, trace, sources), strict=True):
        other = layer.sources[source]
        edge, own, theirs = map(number, (looped[trace.node, other], degrees[trace.node], degrees[other]))
        rule = {
            "symmetric": f"{edge} ÷ √({own} × {theirs})",
            "row": f"{edge} ÷ {own}",
            "none": "the edge's weight",
        }
        origin = rule[config.normalisation] if looped[trace.node, other] else "no self-loop"
        yield f"{number(layer.coefficients[source])} for {name} is {origin}."
    if run.recipe.weight_unit != 1:
        yield f"Edge weights are divided by their median, {number(run.recipe.weight_unit)}."
    if config.normalisation != "none":
        weighted = "edge weights" if (run.graph.adjacency.data != 1).any() else "neighbours"
        yield (
            f"Those are degrees: {ids[trace.node]} has {number(degrees[trace.node])}, counting its {weighted}"
            + (" and its self-loop." if config.self_loops else ".")
        )


def _finish_layer(run: Run, trace: Trace, depth: int) -> Iterator[Step]:
    layer, n, activation = trace.layers[depth], depth + 1, run.config.activation

    def step(name: str, sentence: str, formula: str, rows: dict[str, np.ndarray], template: str) -> Step:
        values = np.array(list(rows.values()))

        def working(row: int, column: int) -> list[str]:
            first, *middle, last = values[:, column]
            return [template.format(number(first), *(number(term, bracket=True) for term in middle), number(last))]

        columns = column_names(run, n)
        return Step(
            name,
            depth,
            sentence,
            formula,
            _shape(run, n),
            list(rows),
            columns,
            values,
            len(rows) - 1,
            working,
        )

    suffix, is_last = subscript(n) * (run.config.layers > 2), n == run.config.layers
    if run.config.bias:
        sentence = "A learnt constant is added to each column." + " The results are the logits." * is_last
        rows = {"sum": layer.aggregate, "bias": layer.bias, "logits" if is_last else "result": layer.biased}
        yield step(f"+b{subscript(n)}", sentence, f"z_i = a_i + b_{{{n}}}", rows, "{} + {} = {}")
    if not is_last and activation != "none":
        sentence, formula, template = {
            "relu": (
                "Negative values become 0. Without this bend, the layers would add up to one.",
                r"\max(0, z_i)",
                "max(0, {}) = {}",
            ),
            "tanh": ("Each value is squeezed into the range from −1 to 1.", r"\tanh z_i", "tanh({}) = {}"),
        }[activation]
        rows = {"before": layer.biased, "after": layer.activated}
        yield step(ACTIVATION_NAMES[activation] + suffix, sentence, f"h_i = {formula}", rows, template)
    if layer.residual:
        rows = {"this layer": layer.activated, "its input": layer.input, "result": layer.output}
        sentence = "The layer's input is added back, so that signals and gradients can pass it by."
        yield step(f"+h{subscript(depth)}", sentence, r"h_i \leftarrow h_i + h_i^{\text{in}}", rows, "{} + {} = {}")


def _outputs(run: Run, trace: Trace) -> Iterator[Step]:
    depth, classes, label = run.config.layers, run.graph.class_names, run.graph.labels[trace.node]
    logits, logs, shape = trace.logits, trace.log_probabilities, _shape(run, depth)

    def log_working(row: int, column: int) -> list[str]:
        terms = " + ".join(f"exp({number(z)})" for z in logits[:8]) + " + …" * (len(logits) > 8)
        normaliser = logits[column] - logs[column]
        return [
            f"{number(logits[column])} − {number(normaliser, bracket=True)} = {number(logs[column])}",
            f"{number(normaliser)} is ln({terms}).",
        ]

    yield Step(
        "log-softmax",
        depth,
        "One number is taken from every logit, so that their exponentials add up to 1.",
        r"\log p_{ic} = z_{ic} - \ln \textstyle\sum_k e^{z_{ik}}",
        shape,
        ("logits", "log p"),
        classes,
        np.array([logits, logs]),
        1,
        log_working,
    )
    yield Step(
        "probabilities",
        depth,
        "The class with the highest probability is the prediction.",
        r"p_{ic} = e^{\log p_{ic}}",
        shape,
        ("log p", "p"),
        classes,
        np.array([logs, trace.probabilities]),
        1,
        lambda row, column: [f"exp({number(logs[column])}) = {number(trace.probabilities[column])}"],
    )
    if trace.loss is not None:
        loss, trains = trace.loss, run.graph.parts[trace.node] == 0
        balanced = ", with each class weighing the same" if run.config.balance else ""
        sentence = "The loss is high where the true class gets a low probability. " + (
            f"The training loss is the mean of this over the {len(run.graph.split.train):,} training nodes{balanced}."
            if trains
            else "This node is not in the training set, so its loss changes no weight."
        )
        yield Step(
            "loss",
            depth,
            sentence,
            r"\ell_i = -\log p_{i,y_i}",
            "one number",
            ("loss",),
            (classes[label],),
            np.array([[loss]]),
            0,
            lambda row, column: [f"−ln({number(trace.probabilities[label])}) = {number(loss)}"],
        )
