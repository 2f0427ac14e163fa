"""The one place where a pass is told: each step by its kind, as a sentence, a formula and written sums."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import torch

from gcn_core import Run
from gcn_core.adjacency import with_self_loops
from gcn_lab.inspection import Kind, Step, Trace

from ..text import short, shortened, without_common_start
from .edge_steps import Sources, head_names, tell_edges, tell_maximum
from .explanation import Line, StepExplanation
from .sums import Sum, number

MAX_SOURCES = 10  # rows shown for a node's neighbours
MAX_FEATURES = 300
WITH_WEIGHTS = (Kind.PRODUCT, Kind.LAYER)
UNREAD = "Nothing reads this result, so the line has no effect on the output. Is an assignment missing?"
ELEMENTWISE = {
    "relu": (
        "Negative values become 0. Without this bend, the layers would add up to one.",
        r"\max(0, z_i)",
        "max(0, {})",
    ),
    "elu": (
        "Positive values stay, and negative ones are bent softly towards −1.",
        r"\operatorname{elu} z_i",
        "elu({})",
    ),
    "tanh": ("Each value is squeezed into the range from −1 to 1.", r"\tanh z_i", "tanh({})"),
}


def subscript(number: int) -> str:
    return str(number).translate(str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉"))


def _units(count: int) -> list[str]:
    return [f"unit {unit}" for unit in range(count)]


def _dense(rows: Any) -> np.ndarray:
    return rows if isinstance(rows, np.ndarray) else rows.toarray()


def printed(expression: str, values: np.ndarray | float) -> str:
    return f">>> {expression}\n{torch.tensor(values, dtype=torch.float32)!r}"


class Narrator:
    def __init__(self, run: Run, trace: Trace) -> None:
        self.run, self.trace = run, trace
        self.steps = [trace.input, *trace.steps]
        modules = list(dict.fromkeys(step.module for step in trace.steps if step.kind in WITH_WEIGHTS))
        self._last_module = modules[-1] if modules else None
        self._layers: dict[Step, int] = {}
        self._symbols: dict[Step, str] = {}
        for step in self.steps:  # a step outside any layer counts with the layer before it
            before = max(self._layers.values(), default=0)
            self._layers[step] = modules.index(step.module) + 1 if step.module and step.module in modules else before

    def layer(self, step: Step) -> int:
        """From 1; 0 before the first."""
        return self._layers[step]

    def columns(self, step: Step) -> Sequence[str]:
        width = step.shape[1]
        if step.kind == Kind.INPUT:
            return self.run.task.feature_names
        if step.on_edges or self._scores_edges(step):
            return head_names(width)
        if step.kind in WITH_WEIGHTS or step.operands[0].shape[1] != width:
            is_last = step.module == self._last_module or step in (self.steps[-1], *self.steps[-1].operands)
            is_output = is_last and width == self.run.graph.num_classes
            return self.run.graph.class_names if is_output else _units(width)
        return self.columns(step.operands[0])

    def _scores_edges(self, step: Step) -> bool:
        return any(later.kind == Kind.SCORES and step in later.operands for later in self.steps)

    def symbol(self, step: Step) -> str:
        """Its result as one would write it on a blackboard."""
        if step not in self._symbols:
            written = self._symbol(step)
            self._symbols[step] = written if len(written) <= 60 else f"step {self.steps.index(step)}"
        return self._symbols[step]

    def _symbol(self, step: Step) -> str:
        n = subscript(self.layer(step))
        if step.on_edges:
            return f"α{n}"
        if step.kind in (Kind.INPUT, Kind.ELEMENTWISE, Kind.LOG_SOFTMAX):
            return {Kind.INPUT: "X", Kind.ELEMENTWISE: f"H{n}"}.get(step.kind, "log p")
        if step.kind == Kind.SUM and step.operands[0].kind == Kind.ELEMENTWISE:
            return f"H{n}′"
        terms = [self.symbol(operand) for operand in step.operands]
        factor = f"({terms[0]})" if " + " in terms[0] else terms[0]
        if step.kind == Kind.DROPOUT:
            return f"dropout({terms[0]})" if self.trace.training and step.rate else terms[0]
        written = {
            Kind.PRODUCT: f"{factor} {self.weight_symbol(step)}" + ("" if step.bias is None else f" + b{n}"),
            Kind.NEIGHBOURS: f"{terms[-1] if step.operands[-1].on_edges else 'Â'} {factor}",
            Kind.MAX: f"max({terms[0]})",
            Kind.BIAS: f"{terms[0]} + b{n}",
            Kind.SUM: " + ".join(terms),
        }
        return written.get(step.kind, f"{step.function}({', '.join(terms)})")

    def weight_symbol(self, step: Step) -> str:
        name = step.parameter_name.removeprefix(f"{step.module}.")
        letter, which = ("a", name[2:]) if name.startswith("a_") else ("W", name.removesuffix("weight").rstrip("._"))
        return f"{letter}{subscript(self.layer(step))}{f'({which})' if which else ''}"

    def _shares_its_line(self, step: Step) -> bool:
        at = self.steps.index(step)
        places = [(other.file, other.line, other.module) for other in self.steps[max(at - 1, 0) : at + 2]]
        return places.count((step.file, step.line, step.module)) > 1

    def lines(self) -> list[Line]:
        lines: list[Line] = []
        read = {self.trace.input, self.steps[-1]}
        for step in reversed(self.steps):
            read.update(step.operands if step in read else ())
        for step in self.steps:
            key = f"{self.layer(step)} {step.function}"
            repeats = sum(line.key.startswith(f"{key} ") for line in lines)
            code = re.sub(r": Tensor| -> Tensor", "", step.code) if step.kind == Kind.INPUT else step.code
            name = (
                "x"
                if step.kind == Kind.INPUT
                else found[1]
                if (found := re.match(r"(\w+) [-+*]?=", code))
                else "output"
            )
            if self._shares_its_line(step):
                code += f"  # {step.function if step.kind in (Kind.ELEMENTWISE, Kind.OTHER) else step.kind}"
            shown = partial(printed, f"{name}[{self.trace.node}]", step.value)
            if step.on_edges:
                shown = partial(printed, f"{name}[ends(adj)[0] == {self.trace.node}]", step.rows[self._in_edge_order()])
            lines.append(
                Line(
                    f"{key} {repeats}",
                    "edges" if step.on_edges and step.kind != Kind.ATTENTION else step.kind,
                    step.module,
                    code,
                    "{} × {}".format(*step.shape),
                    shown,
                    self.tell(step) if step in read else replace(self.tell(step), sentence=UNREAD),
                )
            )
        return lines

    def _sources(self) -> Sources:
        rows, graph = self.trace.sources, self.run.graph
        linked = self.run.task.adjacency[self.trace.node].toarray()[0, rows] != 0
        return Sources(self._source_names(np.arange(len(rows))), linked, graph.degrees[rows] + 1.0)

    def _in_edge_order(self) -> np.ndarray:
        order = np.argsort(self.trace.sources)
        return order[self._sources().linked[order]]

    def _maximum(self, step: Step) -> StepExplanation:
        kept = np.arange(step.shape[1]) if step.shape[1] <= MAX_FEATURES else np.flatnonzero(step.value)[:MAX_FEATURES]
        kept, names = kept if len(kept) else np.arange(1), self.columns(step)
        return tell_maximum(
            self._sources(), _dense(step.operands[0].rows[:, kept]), step.value[kept], [names[at] for at in kept]
        )

    def tell(self, step: Step) -> StepExplanation:
        if step.on_edges:
            return tell_edges(step, self._sources(), self.trace.training)
        ways = {
            Kind.MAX: self._maximum,
            Kind.INPUT: self._input,
            Kind.PRODUCT: self._product,
            Kind.NEIGHBOURS: self._neighbours,
            Kind.BIAS: self._bias,
            Kind.SUM: self._sum,
            Kind.ELEMENTWISE: self._elementwise,
            Kind.DROPOUT: self._dropout,
            Kind.LOG_SOFTMAX: self._log_softmax,
        }
        return ways.get(step.kind, self._other)(step)

    def _worth_showing(self, step: Step) -> np.ndarray:
        """Of many features, those that the node has."""
        values = self.trace.input.value
        if self.columns(step) is not self.run.task.feature_names:
            return np.arange(min(step.shape[1], 1024))
        return (np.arange(len(values)) if len(values) <= 16 or not values.any() else np.flatnonzero(values))[
            :MAX_FEATURES
        ]

    def _by_cell(
        self, step: Step, sentence: str, formula: str, rows: dict[str, np.ndarray], template: str
    ) -> StepExplanation:
        """For a step in which each column is worked out on its own, from the rows above the last."""
        shown, names = self._worth_showing(step), self.columns(step)
        values = np.array(list(rows.values()))[:, shown]

        def working(row: int, column: int) -> list[str]:
            *before, last = values[:, column]
            terms = [number(term, bracket=place > 0) for place, term in enumerate(before)]
            return [f"{template.format(*terms)} = {number(last)}" if template else number(last)]

        return StepExplanation(
            sentence, formula, list(rows), [names[at] for at in shown], values, len(rows) - 1, working
        )

    def _input(self, step: Step) -> StepExplanation:
        run, scaled, one_hot = self.run, step.value, self.run.config.inputs == "graph"
        row = run.graph.features[self.trace.node]
        given, shown, scaling = scaled if one_hot else row.toarray()[0], self._worth_showing(step), run.task.scaling
        by_sum = scaling.row_size == "sum"

        def working(_: int, column: int) -> list[str]:
            f = shown[column]
            if one_hot:
                note = "Without features, a node has 1 in its own column and 0 elsewhere."
                return [f"{number(scaled[f])} × 1 = {number(scaled[f])}", note]
            if scaling.by_row[f]:
                size = scaling.row_sizes(row)[0]
                note = (
                    "counts add up to {}." if by_sum else "counts have the length {}: the root of their squares' sum."
                )
                note = (
                    "This node's " + note.format(number(size)) if given[scaling.by_row].any() else "It has no counts."
                )
                return [f"{number(given[f])} ÷ {number(size)} = {number(scaled[f])}", note]
            if not scaling.centre[f] and scaling.spread[f] == 1 and not scaling.compressed[f]:
                return [f"{number(given[f])} × 1 = {number(scaled[f])}", "This column is used as it is."]
            standard = f"({number(given[f])} − {number(scaling.centre[f], bracket=True)}) ÷ {number(scaling.spread[f])}"
            if scaling.compressed[f]:
                note = "The column's median and spread. It has outliers, which asinh draws in."
                return [f"asinh({standard}) = {number(scaled[f])}", note]
            return [f"{standard} = {number(scaled[f])}", "The column's centre and spread."]

        if one_hot or run.recipe.scaling == "none":
            sentence, formula = "The features are used as they are.", r"x_{if} = c_{if}"
        elif scaling.by_row.all():
            sentence = (
                f"Counts are divided by their {scaling.row_size}, so that long and short documents weigh the same."
            )
            formula = r"x_{if} = c_{if} \,/ " + (r"\textstyle\sum_g c_{ig}" if by_sum else r"\lVert c_i \rVert")
        else:
            sentence = (
                f"Each measurement is put on a common scale, and any words are divided by their {scaling.row_size}."
            )
            formula = r"x_{if} = (c_{if} - \mu_f) / \sigma_f"
        if len(shown) < len(scaled):
            sentence += f" {np.count_nonzero(scaled):,} of the {len(scaled):,} features are not zero here"
            sentence += "." if len(shown) < MAX_FEATURES else f"; the first {len(shown)} are shown."
        names = [run.task.feature_names[f] for f in shown]
        return StepExplanation(
            sentence, formula, ("as given", "scaled"), names, np.array([given[shown], scaled[shown]]), 1, working
        )

    def _dropout(self, step: Step) -> StepExplanation:
        assert step.mask is not None
        sentence = "In evaluation, dropout does nothing. Switch to the training pass to see its mask."
        if self.trace.training or (step.mask != 1).any():
            sentence = (
                f"Each value is dropped with chance {step.rate:g}. The rest are multiplied by "
                f"1/(1 − {step.rate:g}) = {number(1 / (1 - step.rate))}, which keeps the mean the same."
            )
            sentence += "" if self.trace.training else " It is on in evaluation too: pass it training=self.training."
        formula = r"\tilde h_i = h_i \odot m_i, \quad m_{ik} \in \{0, \tfrac{1}{1-p}\}"
        rows = {"before": step.operands[0].value, "mask": step.mask, "after": step.value}
        return self._by_cell(step, sentence, formula, rows, "{} × {}")

    def _strongest_sources(self, step: Step) -> np.ndarray:
        """Of a step's rows, the node's own and then those whose messages are largest."""
        later = self.steps[self.steps.index(step) :]
        sums = (s for s in later if step in s.operands and s.kind in (Kind.NEIGHBOURS, Kind.SCORES))
        coefficients = np.ones(1)  # unless it is sent along the edges, only the node's own row plays a part
        if (reader := next(sums, None)) and (reader.kind == Kind.NEIGHBOURS or step is reader.operands[1]):
            given = np.ones(len(self.trace.sources)) if reader.coefficients is None else reader.coefficients
            coefficients = np.abs(given).reshape(len(given), -1).mean(axis=1)
        count = min(len(coefficients), step.rows.shape[0])
        sizes = (coefficients[:count] * np.ravel(abs(step.rows[:count]).sum(axis=1)))[1:]
        return np.concatenate([[0], 1 + np.sort(np.argsort(-sizes, kind="stable")[: MAX_SOURCES - 1])])

    def _source_names(self, sources: np.ndarray) -> list[str]:
        ids = shortened(without_common_start(self.run.graph.names(self.trace.sources[sources])), 26)
        return [f"{node_id} (self)" if source == 0 else node_id for node_id, source in zip(ids, sources, strict=True)]

    def _product(self, step: Step) -> StepExplanation:
        (operand,), shown, weight = step.operands, self._strongest_sources(step), step.parameter
        reads = self.columns(operand)
        is_score = self._scores_edges(step)
        assert weight is not None

        def working(row: int, column: int) -> list[str]:
            values, weights = operand.row(shown[row]), weight[:, column]
            values = values * (weights != 0) if is_score else values  # a head reads only its own units
            if step.bias is not None:
                values, weights = np.append(values, 1), np.append(weights, step.bias[column])
            total = Sum.of(values, weights)
            names = ", ".join(reads[index] if index < len(reads) else "1 × the bias" for index in total.indices)
            return [total.written(), f"Each term is a value × its weight: {names}." if names else "Every input is 0."]

        sentence = "Every node multiplies its values by the same {} × {} weights. The graph plays no part yet.".format(
            *weight.shape
        )
        if is_score:
            sentence = "Each head turns its own units into one number for each node, to score the edges with."
        if 1 < len(shown) < len(step.rows):
            sentence += f" {len(shown) - 1} of the {len(step.rows) - 1:,} neighbours are shown."
        which = re.sub(r"\W+|_", " ", "".join(re.findall(r"\((.*)\)", self.weight_symbol(step))), flags=re.ASCII)
        letter = "m" if operand.kind == Kind.MAX else "x" if reads is self.run.task.feature_names else "h"
        formula = f"s_j = {letter}_j W_{{{self.layer(step)}}}" + (rf"^{{\text{{{which}}}}}" if which else "")
        formula = rf"s_j \cdot a^{{\text{{{which}}}}}" if is_score else formula + ("" if step.bias is None else " + b")
        return StepExplanation(
            sentence, formula, self._source_names(shown), self.columns(step), step.rows[shown], 0, working
        )

    def _neighbours(self, step: Step) -> StepExplanation:
        operand, attention, config = step.operands[0], step.operands[-1], self.run.config
        assert step.coefficients is not None
        kept, shown = self._worth_showing(step), self._strongest_sources(operand)
        sent = _dense(operand.rows[:, kept])
        weights = step.coefficients[:, kept] if attention.on_edges else step.coefficients[:, None].repeat(len(kept), 1)
        messages = weights * sent
        rows, values = self._source_names(shown), list(messages[shown])
        if others := len(weights) - len(shown):
            rows.append(f"{others:,} more")
            values.append(np.delete(messages, shown, axis=0).sum(axis=0))

        def working(row: int, column: int) -> list[str]:
            coefficients = weights[:, column]
            total = Sum.of(coefficients, sent[:, column], limit=6)
            picked = total.indices if row >= len(shown) else shown[row : row + 1]
            lines = [total.written()]
            if attention.on_edges:
                head = kept[column] * attention.shape[1] // step.shape[1]
                lines.append(
                    f"The weights are head {head}'s attention to {', '.join(self._source_names(picked)) or 'nobody'}."
                )
            else:
                lines += self._coefficient_origins(picked, coefficients)
            if row < len(shown):
                lines.append(f"Its term is {Sum.of(coefficients[picked], sent[picked, column]).written()}.")
            return lines

        sentence = "The node adds up its neighbours' rows and its own, each weighted by Â."
        if config.inputs == "features":
            sentence = "This network ignores the graph: Â is the identity, so the node keeps its own row."
        elif attention.on_edges:
            sentence = "The node adds up the rows that come in, each unit weighted by its own head's attention."
        elif not config.neighbour_rule[1]:
            sentence = (
                "The node adds up its neighbours' rows, each weighted by Â. Without a self-loop, its own counts for 0."
            )
        letter, names = r"\alpha" if attention.on_edges else r"\hat A", self.columns(step)
        formula = rf"a_i = \textstyle\sum_j {letter}_{{ij}}\, s_j"
        table = np.array([*values, step.value[kept]])
        return StepExplanation(sentence, formula, [*rows, "sum"], [names[at] for at in kept], table, len(rows), working)

    def _coefficient_origins(self, sources: np.ndarray, coefficients: np.ndarray) -> Iterator[str]:
        run, node, config = self.run, self.trace.node, self.run.config
        if config.inputs == "features":
            return
        normalisation, self_loops = config.neighbour_rule
        looped, degrees = with_self_loops(run.task.edges, self_loops)
        for source, name in zip(sources, self._source_names(sources), strict=True):
            other = self.trace.sources[source]
            edge, own, theirs = map(number, (looped[node, other], degrees[node], degrees[other]))
            rule = {"symmetric": f"{edge} ÷ √({own} × {theirs})", "row": f"{edge} ÷ {own}", "none": "the edge's weight"}
            origin = rule[normalisation] if looped[node, other] else "no self-loop"
            yield f"{number(coefficients[source])} for {name} is {origin}."
        if run.recipe.weight_unit != 1:
            yield f"Edge weights are divided by their median, {number(run.recipe.weight_unit)}."
        if normalisation != "none":
            counted = "edge weights" if (run.graph.adjacency.data != 1).any() else "neighbours"
            loop = " and its self-loop" if self_loops else ""
            name, degree = short(run.graph.names([node])[0]), number(degrees[node])
            yield f"Those are degrees: {name} has {degree}, counting its {counted}{loop}."

    def _bias(self, step: Step) -> StepExplanation:
        assert step.parameter is not None
        are_logits = step in self.steps[-1].operands
        sentence = "A learnt constant is added to each column." + (" The results are the logits." if are_logits else "")
        rows = {"sum": step.operands[0].value, "bias": step.parameter, "logits" if are_logits else "result": step.value}
        return self._by_cell(step, sentence, f"z_i = a_i + b_{{{self.layer(step)}}}", rows, "{} + {}")

    def _sum(self, step: Step) -> StepExplanation:
        first, second = step.operands
        sentence = "An earlier result is added back, so that signals and gradients can pass the steps between."
        if first.kind != Kind.ELEMENTWISE:
            sentence = "Two results for the same node are added, column by column."
        rows = {
            short(self.symbol(first)): first.value,
            f"+ {short(self.symbol(second))}": second.value,
            "result": step.value,
        }
        return self._by_cell(step, sentence, r"h_i \leftarrow h_i + h_i'", rows, "{} + {}")

    def _elementwise(self, step: Step) -> StepExplanation:
        name = step.function
        usual = (
            f"{name} is applied to each value on its own.",
            rf"\operatorname{{{name.replace('_', '-')}}}(z_i)",
            f"{name}({{}})",
        )
        sentence, formula, template = usual if step.constants else ELEMENTWISE.get(name, usual)
        template = template[:-1] + "".join(f", {constant:g}" for constant in step.constants) + ")"
        return self._by_cell(
            step, sentence, f"h_i = {formula}", {"before": step.operands[0].value, "after": step.value}, template
        )

    def _other(self, step: Step) -> StepExplanation:
        sentence = f"This is what {step.function} gave for the node. A step of its kind has no written sum."
        if step.kind == Kind.LAYER:
            sentence = f"This is what {step.function} gave for the node. A library's layer is taken whole."
        return self._by_cell(step, sentence, "", {"result": step.value}, "")

    def _log_softmax(self, step: Step) -> StepExplanation:
        logits, logs = step.operands[0].value, step.value

        def working(row: int, column: int) -> list[str]:
            if row == 2:
                return [f"exp({number(logs[column])}) = {number(np.exp(logs[column]))}"]
            terms = [f"exp({number(z)})" for z in logits[:8]] + (["…"] if len(logits) > 8 else [])
            normaliser = logits[column] - logs[column]
            return [
                f"{number(logits[column])} − {number(normaliser, bracket=True)} = {number(logs[column])}",
                f"{number(normaliser)} is ln({' + '.join(terms)}). The probability is {np.exp(logs[column]):.1%}.",
            ]

        sentence = "One number is taken from every logit, so that their exponentials add up to 1. The largest wins."
        formula = r"\log p_{ic} = z_{ic} - \ln \textstyle\sum_k e^{z_{ik}}"
        values = np.array([logits, logs, np.exp(logs)])
        return StepExplanation(sentence, formula, ("logits", "log p", "p"), self.columns(step), values, 1, working)
