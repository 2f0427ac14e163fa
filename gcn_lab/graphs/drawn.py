"""A graph of a few nodes that is drawn by hand, and written as one line so that a link can carry it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, ClassVar
from urllib.parse import quote_plus

import numpy as np
import scipy.sparse as sp

from gcn_core.data.graph import Graph, Split
from gcn_core.data.scaling import Scaling
from gcn_core.data.settings import Settings, setting
from gcn_core.errors import InputError
from gcn_core.wording import quoted

from ..importing.parts.assemble import Draft, assemble
from ..importing.parts.edge_lists import Edges
from ..importing.parts.features import Features
from ..importing.parts.labels import Classes, as_text

MAX_NODES, MAX_FEATURES, MAX_NAME, MAX_LENGTH = 16, 8, 20, 3000
WIDTH, HEIGHT = 12, 8  # of the grid that the nodes stand on
SETS = ("train", "val", "test")
FIRST = (
    "features,f1,f2;node,A,3,6,cat,train,1,0;node,B,3,2,cat,val,2,1;node,C,6,4,dog,test,1,1;"
    "node,D,10,4,dog,train,0,2;edges,A,B,C;edges,B,C;edges,C,D"
)


@dataclass(frozen=True)
class DrawnNode:
    name: str
    place: tuple[int, int]
    label: str  # "" if it has none
    part: str  # one of SETS
    values: tuple[float, ...]


@dataclass(frozen=True)
class Drawing:
    """Checked when it is made."""

    GRID: ClassVar = WIDTH, HEIGHT
    SETS: ClassVar = SETS
    MAX_FEATURES: ClassVar = MAX_FEATURES
    features: tuple[str, ...]
    nodes: tuple[DrawnNode, ...]
    edges: frozenset[frozenset[str]]

    def __post_init__(self) -> None:
        names = [node.name for node in self.nodes]
        for kind, given, most in (("node", names, MAX_NODES), ("feature", self.features, MAX_FEATURES)):
            if not 1 <= len(given) <= most:
                raise InputError(f"A drawn graph has from 1 to {most} {kind}s.")
            if len(set(given)) < len(given) or not all(given):
                raise InputError(f"Each {kind} needs a name of its own.")
        for name in (*names, *self.features, *(node.label for node in self.nodes)):
            if len(name) > MAX_NAME or {*name} & {*",;"} or not name.isprintable() or name != name.strip():
                raise InputError(f"A name has up to {MAX_NAME} characters, and no comma or semicolon: {quoted(name)}.")
        for node in self.nodes:
            if len(node.values) != len(self.features) or not all(abs(value) <= 1e6 for value in node.values):
                raise InputError(f"{quoted(node.name)} needs a number within ±1,000,000 for each feature.")
            if node.part not in SETS or not (0 <= node.place[0] <= WIDTH and 0 <= node.place[1] <= HEIGHT):
                raise InputError(
                    f"{quoted(node.name)} needs a place from 0,0 to {WIDTH},{HEIGHT}, and train, val or test."
                )
        if not all(len(edge) == 2 and edge <= {*names} for edge in self.edges):
            raise InputError("An edge joins two different nodes of the drawing.")
        if not any(node.label and node.part == "train" for node in self.nodes):
            raise InputError("At least one node must have a label and be in the training set.")
        if len(quote_plus(self.text)) > MAX_LENGTH:
            raise InputError("This drawing is too long for a link. Shorten its names, or take some edges away.")

    @classmethod
    def read(cls, text: str) -> Drawing:
        features: list[str] = []
        nodes, edges = [], set[frozenset[str]]()
        for statement in filter(str.strip, text.split(";")):
            with suppress(ValueError):
                match [part.strip() for part in statement.split(",")]:
                    case ["features", *features]:
                        continue
                    case ["node", name, x, y, label, part, *values]:
                        nodes.append(DrawnNode(name, (int(x), int(y)), label, part, tuple(map(float, values))))
                        continue
                    case ["edges", name, *others]:
                        edges |= {frozenset((name, other)) for other in others}
                        continue
            raise InputError(
                "drawing must be made of features,NAME… and node,NAME,X,Y,LABEL,SET,VALUE… and edges,NODE,NEIGHBOUR…, "
                f"with semicolons between them, not {quoted(statement)}."
            )
        return cls(tuple(features), tuple(nodes), frozenset(edges))

    @property
    def text(self) -> str:
        names, statements = [node.name for node in self.nodes], [["features", *self.features]]
        statements += [
            ["node", n.name, *map(str, n.place), n.label, n.part, *map(as_text, n.values)] for n in self.nodes
        ]
        for row, name in enumerate(names):
            if later := [other for other in names[row:] if {name, other} in self.edges]:
                statements.append(["edges", name, *later])
        return ";".join(map(",".join, statements))

    @property
    def places(self) -> np.ndarray:
        return np.array([node.place for node in self.nodes], float)

    def graph(self) -> Graph:
        """Its features are not scaled, so that round numbers stay round."""
        names = [node.name for node in self.nodes]
        ends = np.array([[*map(names.index, edge)] for edge in self.edges], int).reshape(-1, 2)
        as_typed = {size: Scaling.plain(size, np.zeros(len(self.features), bool)) for size in ("length", "sum")}
        parts = np.array([node.part if node.label else "" for node in self.nodes])
        draft = Draft(
            name="Your drawing",
            edges=Edges.from_ends(ends.T, len(names), directed=False),
            classes=Classes.from_text([node.label for node in self.nodes]),
            node_ids=names,
            features=Features(
                sp.csr_matrix([node.values for node in self.nodes], dtype=float), self.features, as_typed
            ),
            split=Split(*(np.flatnonzero(parts == part) for part in SETS)),
        )
        return replace(assemble(draft), notes=())

    def with_node(self, place: tuple[int, int] | None = None) -> Drawing:
        """An unlabelled one, by default as far as can be from the others."""
        free = next(name for name in map(chr, range(65, 91)) if name not in {node.name for node in self.nodes})
        inside = [(x, y) for x in range(1, WIDTH) for y in range(1, HEIGHT)]
        place = place or max(inside, key=lambda spot: min(math.dist(spot, node.place) for node in self.nodes))
        return replace(self, nodes=(*self.nodes, DrawnNode(free, place, "", "test", (0.0,) * len(self.features))))

    def changed(self, row: int, **changes: Any) -> Drawing:
        return self.with_nodes([replace(node, **changes) if at == row else node for at, node in enumerate(self.nodes)])

    def with_nodes(self, nodes: Sequence[DrawnNode]) -> Drawing:
        """These in place of its own, one for one. The edges follow any new names."""
        renamed = {old.name: new.name for old, new in zip(self.nodes, nodes, strict=True)}
        edges = frozenset(frozenset(renamed[end] for end in edge) for edge in self.edges)
        return Drawing(self.features, tuple(nodes), edges)

    def without(self, row: int) -> Drawing:
        edges = frozenset(edge for edge in self.edges if self.nodes[row].name not in edge)
        return Drawing(self.features, self.nodes[:row] + self.nodes[row + 1 :], edges)

    def toggled(self, first: int, second: int) -> Drawing:
        """With an edge between these two if there was none, and without it if there was."""
        return replace(self, edges=self.edges ^ {frozenset(self.nodes[row].name for row in (first, second))})

    def with_features(self, count: int) -> Drawing:
        spare = (name for number in range(1, 2 * MAX_FEATURES + 2) if (name := f"f{number}") not in self.features)
        nodes = tuple(replace(node, values=(*node.values, *[0.0] * count)[:count]) for node in self.nodes)
        return replace(self, features=(*self.features, *spare)[:count], nodes=nodes)


@dataclass(frozen=True)
class Drawn(Settings):
    drawing: str = setting(FIRST, "Drawing", "The nodes and edges of the graph called drawn.", high=MAX_LENGTH)

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "drawing", Drawing.read(self.drawing).text)
