"""StepExplanation the steps that have a value for each neighbour: attention, and the maximum."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gcn_lab.inspection import Kind, Step

from .explanation import StepExplanation
from .sums import number

MAX_TERMS = 6


@dataclass(frozen=True, eq=False)
class Sources:
    """The traced node, and then its neighbours."""

    names: Sequence[str]
    linked: np.ndarray  # whether each has an edge into the node
    degrees: np.ndarray  # as a GCN would count them, with the self-loop

    def shown(self, sizes: np.ndarray, most: int = 10) -> np.ndarray:
        """Of those with an edge, the node itself and then the largest."""
        places = np.flatnonzero(self.linked)
        return np.sort(places[np.argsort(-np.where(places == 0, np.inf, sizes[places]), kind="stable")[:most]])


def head_names(count: int) -> list[str]:
    return [f"head {head}" for head in range(count)]


def tell_edges(step: Step, sources: Sources, training: bool) -> StepExplanation:
    """A row for each edge into the node, and a column for each head."""
    shown, before = sources.shown(step.rows.mean(axis=1)), step.operands[0]
    names, values, heads = [sources.names[place] for place in shown], step.rows[shown], head_names(step.shape[1])
    if not len(shown):
        sentence = "No edge comes into this node, so it has no row here."
        return StepExplanation(
            sentence, "", ["no edges"], heads, np.zeros((1, len(heads))), 0, lambda *_: ["nothing = 0"]
        )

    def working(row: int, head: int) -> list[str]:
        if step.kind == Kind.ATTENTION:
            return _softmax(step, sources, shown[row], head)
        place, result = shown[row], number(values[row, head])
        if step.kind == Kind.SCORES:
            terms = number(before.value[head]), number(step.operands[1].row(place)[head], bracket=True)
            return [f"{' + '.join(terms)} = {result}", f"That is this node as a target, and {names[row]} as a source."]
        given = number(before.rows[place, head])
        if step.mask is not None:
            return [f"{given} × {number(step.mask[place, head])} = {result}", f"That is the edge from {names[row]}."]
        factor = step.rows[place, head] / before.rows[place, head] if before.rows[place, head] else 1.0
        return [f"{given} × {number(factor)} = {result}", f"That is the edge from {names[row]}."]

    if step.kind == Kind.SCORES:
        sentence = "Each edge into the node gets a score in each head, from what its two ends hold."
        formula = r"e_{ij} = a \cdot s_i + a' \cdot s_j"
    elif step.kind == Kind.ATTENTION:
        sentence = "A softmax turns the scores into shares that add up to 1. The last column is a GCN's fixed weights."
        formula = r"\alpha_{ij} = e^{e_{ij}} / \textstyle\sum_k e^{e_{ik}}"
        fixed = 1 / np.sqrt(sources.degrees[0] * sources.degrees[shown])
        heads, values = [*heads, "GCN"], np.column_stack([values, fixed])
    elif step.kind == Kind.DROPOUT:
        sentence = "In evaluation, dropout does nothing. Switch to the training pass to see its mask."
        if training:
            sentence = f"Each head forgets each edge with chance {step.rate:g}, and makes the others larger to match."
        formula = r"\tilde\alpha_{ij} = \alpha_{ij}\, m_{ij}"
    else:
        sentence = f"{step.function} bends the scores, so that the target's part does not simply cancel in the softmax."
        formula = rf"e_{{ij}} \leftarrow \operatorname{{{step.function.replace('_', '-')}}}(e_{{ij}})"
    if len(shown) < sources.linked.sum():
        sentence += f" {len(shown)} of the {sources.linked.sum():,} edges are shown."

    def with_gcn(row: int, column: int) -> list[str]:
        if column < step.shape[1]:
            return working(row, column)
        return [
            _fixed_weight(sources, shown[row]),
            f"That is what a GCN would give {names[row]}, from the degrees alone.",
        ]

    return StepExplanation(sentence, formula, names, heads, values, 0, with_gcn)


def _fixed_weight(sources: Sources, place: int) -> str:
    own, theirs = sources.degrees[0], sources.degrees[place]
    return f"1 ÷ √({number(own)} × {number(theirs)}) = {number(1 / np.sqrt(own * theirs))}"


def _softmax(step: Step, sources: Sources, place: int, head: int) -> list[str]:
    scores = step.operands[0].rows[:, head].astype(float)
    shift = top if abs(top := scores[sources.linked].max()) > 10 else 0.0
    listed, odds = sources.shown(scores, MAX_TERMS), np.exp(np.where(sources.linked, scores - shift, -np.inf))
    terms = [f"exp({number(scores[each] - shift)})" for each in listed]
    if others := sources.linked.sum() - len(listed):
        terms.append(f"{number(odds.sum() - odds[listed].sum())} from {others:,} more terms")
    shifted = f" {number(shift)} is taken from every score first, which changes nothing." if shift else ""
    return [
        f"exp({number(scores[place] - shift)}) ÷ ({' + '.join(terms)}) = {number(step.rows[place, head])}",
        f"That is the share of {sources.names[place]}. A GCN would give it {_fixed_weight(sources, place)}.{shifted}",
    ]


def tell_maximum(sources: Sources, sent: np.ndarray, result: np.ndarray, columns: Sequence[str]) -> StepExplanation:
    """`sent` is sources × columns, and `result` the node's own."""
    wins = (sent == result).sum(axis=1, where=result != 0)
    shown = sources.shown(wins)

    def working(row: int, column: int) -> list[str]:
        if not len(shown):
            return ["nothing = 0", "It has no neighbours."]
        listed = sources.shown(sent[:, column], MAX_TERMS + 2)
        winner = listed[sent[listed, column].argmax()]
        more = f" The other {others:,} have no more." if (others := sources.linked.sum() - len(listed)) else ""
        terms = ", ".join(number(value) for value in sent[listed, column])
        return [f"max([{terms}]) = {number(result[column])}", f"It comes from {sources.names[winner]}.{more}"]

    sentence = "In each column, the node takes the largest value that any neighbour has. How many have it is lost."
    rows = [*(sources.names[place] for place in shown), "max"]
    values = np.array([*sent[shown], result])
    return StepExplanation(sentence, r"m_{ik} = \max_j h_{jk}", rows, columns, values, len(shown), working)
