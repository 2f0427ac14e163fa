"""The ind.NAME.* files of Yang et al. (2016).

allx and ally hold the first nodes; tx and ty hold the test nodes, whose rows are listed in test.index. The
first len(y) nodes train, and by convention the next 500 validate.
"""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
import scipy.sparse as sp

from gcn_core.data.graph import UNLABELLED, Split
from gcn_core.errors import InputError

from ..parts import limits
from ..parts.assemble import Draft
from ..parts.damage import reading
from ..parts.edge_lists import Edges
from ..parts.features import Features
from ..parts.files import Source
from ..parts.labels import Classes
from ..parts.matrices import as_csr, row_numbers
from .pickles import build_int, read_pickle

PIECES = ("allx", "ally", "tx", "ty", "y", "graph", "test.index")  # x only repeats the start of allx
_VALIDATION_NODES = 500


def read_planetoid(name: str, files: Mapping[str, Source]) -> Draft:
    if missing := [f"ind.{name}.{piece}" for piece in PIECES if piece not in files]:
        raise InputError(f"The Planetoid files are incomplete. Add {', '.join(missing)}.")
    allx, tx = (as_csr(read_pickle(files[piece]), files[piece].name) for piece in ("allx", "tx"))
    ally, ty, y = (_one_hot(files[piece]) for piece in ("ally", "ty", "y"))
    with reading(files["test.index"].name, "a list of node numbers"):
        test = np.array([int(row) for row in files["test.index"].read().split()], np.int64)
    if not (len(y) <= len(ally) == allx.shape[0] and len(test) == len(ty) == tx.shape[0]):
        raise InputError(f"The ind.{name} files disagree on the number of nodes. Check that they belong together.")

    # CiteSeer's test index has gaps: nodes with edges, but neither features nor a label.
    rows = np.concatenate([np.arange(len(ally)), test])
    num_nodes = int(rows.max(initial=-1)) + 1
    limits.check_count(name, num_nodes, limits.MAX_NODES, "nodes")
    if len(np.unique(row_numbers(rows, num_nodes, "The test index"))) < len(rows):
        raise InputError(f"{files['test.index'].name} repeats a node, or names one that is in allx.")
    to_rows = sp.csr_matrix((np.ones(len(rows)), (rows, np.arange(len(rows)))), (num_nodes, len(rows)))
    matrix = to_rows @ sp.vstack([allx, tx], format="csr")
    classes = Classes.from_array(np.vstack([ally, ty]), [str(index) for index in range(ally.shape[1])])
    labels = np.full(num_nodes, UNLABELLED)
    labels[rows] = classes.labels

    return Draft(
        name=name,
        edges=_edges(files["graph"], num_nodes),
        classes=Classes(labels, classes.names),
        features=Features(matrix, [f"word {index}" for index in range(matrix.shape[1])]),
        split=Split(np.arange(len(y)), np.arange(len(y), min(len(y) + _VALIDATION_NODES, len(ally))), test),
    )


def _one_hot(file: Source) -> np.ndarray:
    labels = read_pickle(file)
    if not isinstance(labels, np.ndarray) or labels.ndim != 2 or labels.shape[1] < 2:
        raise InputError(f"{file.name} should hold a one-hot array with a row a node.")
    limits.check_count(file.name, labels.shape[1], limits.MAX_CLASSES, "classes")
    return labels


def _edges(file: Source, num_nodes: int) -> Edges:
    neighbours = read_pickle(file)
    with reading(file.name, "a dictionary of each node's neighbours"):
        degrees = [len(targets) for targets in neighbours.values()]
        limits.check_count(file.name, sum(degrees), limits.MAX_EDGE_ROWS, "listed edges")
        sources = np.array([build_int(node, file.name) for node in neighbours], np.int64)
        targets = np.fromiter((build_int(node, file.name) for row in neighbours.values() for node in row), np.int64)
    return Edges.from_ends(np.stack([np.repeat(sources, degrees), targets]), num_nodes)
