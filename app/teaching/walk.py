"""The guided walk: one training pass in ten stops, each at a line of the code."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from gcn_lab.inspection import Kind

from .explanation import Line


class Stop(NamedTuple):
    title: str
    question: str  # for the class, which the written sum answers
    line: Line


def stops(lines: Sequence[Line]) -> list[Stop]:
    """A network that lacks a kind of step, as one layer lacks an activation, has fewer. Attention adds one."""

    def of(kind: str) -> list[Line]:
        return [line for line in lines if line.kind == kind]

    products, sums = of(Kind.PRODUCT), of(Kind.NEIGHBOURS) or of(Kind.MAX) or of(Kind.LAYER)
    hidden_dropouts = [line for line in of(Kind.DROPOUT) if products and lines.index(line) > lines.index(products[0])]
    plan = [
        ("The input", "What does the network know of this node?", of(Kind.INPUT)),
        ("Multiply by the weights", "Has any neighbour had a say yet?", products),
        ("Share out the attention", "Who gets more than a GCN would give?", of(Kind.ATTENTION)),
        ("Add up the neighbours", "Who counts most, and why?", sums),
        ("Add the bias, and bend", "Which units stay silent?", of(Kind.ELEMENTWISE)),
        ("Drop some units", "Why are the others made larger?", hidden_dropouts or of(Kind.DROPOUT)),
        ("The last layer does it again", "How many hops has it heard by now?", sums[1:][-1:]),
        ("Turn logits into probabilities", "Which class wins?", of(Kind.LOG_SOFTMAX)),
        ("Measure the loss", "What would a perfect answer cost?", of("loss")),
        ("Go backwards", "Which logit should rise?", of("backward")),
        ("Update the weights", "Which way does a weight move?", of("update")),
    ]
    return [Stop(title, question, found[0]) for title, question, found in plan if found]
