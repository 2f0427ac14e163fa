"""The changes that can be tried on a trained network, and how a link or a run file writes them."""

from __future__ import annotations

import shlex
from dataclasses import dataclass

from gcn_core.errors import InputError


@dataclass(frozen=True)
class SetEdge:
    """Add an edge, of the graph's median weight unless one is given, or cut it with a weight of 0."""

    source: str
    target: str
    weight: float | None = None


@dataclass(frozen=True)
class Isolate:
    node: str


@dataclass(frozen=True)
class SetFeature:
    """Change a feature as it is in the data; scaling follows."""

    node: str
    feature: int
    value: float


@dataclass(frozen=True)
class Silence:
    """Hold one unit of the last hidden layer at zero, in every node."""

    unit: int


@dataclass(frozen=True)
class SetWeights:
    """Put numbers of one's own in a parameter, such as layers.0.weight. A bias has one row."""

    parameter: str
    cells: tuple[tuple[int, int, float], ...]  # row, column and value


Edit = SetEdge | Isolate | SetFeature | Silence | SetWeights


def write_edit(edit: Edit) -> str:
    words: list[object]
    match edit:
        case SetEdge(source, target, 0):
            words = ["cut", source, target]
        case SetEdge(source, target, None):
            words = ["join", source, target]
        case SetEdge(source, target, weight):
            words = ["join", source, target, weight]
        case SetFeature(node, feature, value):
            words = ["set", node, feature, value]
        case Isolate(node):
            words = ["isolate", node]
        case Silence(unit):
            words = ["silence", unit]
        case SetWeights(parameter, cells):
            words = ["weights", parameter, *(str(part).removesuffix(".0") for cell in cells for part in cell)]
    return shlex.join(map(str, words))


def read_edit(text: str) -> Edit:
    try:
        match shlex.split(text):
            case ["cut", source, target]:
                return SetEdge(source, target, 0.0)
            case ["join", source, target]:
                return SetEdge(source, target)
            case ["join", source, target, weight]:
                return SetEdge(source, target, float(weight))
            case ["set", node, feature, value]:
                return SetFeature(node, int(feature), float(value))
            case ["isolate", node]:
                return Isolate(node)
            case ["silence", unit]:
                return Silence(int(unit))
            case ["weights", parameter, *parts]:
                cells = zip(map(int, parts[::3]), map(int, parts[1::3]), map(float, parts[2::3]), strict=True)
                return SetWeights(parameter, tuple(cells))
    except ValueError:
        pass
    raise InputError(
        "edit must be cut A B, join A B, set NODE FEATURE VALUE, isolate NODE, silence UNIT or "
        f"weights PARAMETER ROW COLUMN VALUE…, not {text!r:.40}."
    )
