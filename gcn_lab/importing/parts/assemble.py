"""The one place where what a reader found is validated and becomes a Graph."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import scipy.sparse as sp

from gcn_core.data.columns import NodeColumns
from gcn_core.data.graph import UNLABELLED, Graph, Split
from gcn_core.data.scaling import all_words
from gcn_core.data.splits import DRAWN_NOTE, EMPTY_NOTE, UNLABELLED_NOTE, SplitRule, draw_split
from gcn_core.errors import InputError
from gcn_core.wording import counted, quoted

from . import limits
from .edge_lists import Edges, build_adjacency
from .features import Features, clean_features
from .labels import Classes
from .matrices import row_numbers


@dataclass(frozen=True)
class Draft:
    """A graph as a reader found it, not yet checked."""

    name: str
    edges: Edges
    classes: Classes
    node_ids: Sequence[str] | None = None  # None numbers the nodes from 0
    features: Features | None = None
    split: Split | None = None
    notes: Sequence[str] = ()
    columns: NodeColumns = field(default_factory=NodeColumns)


def assemble(draft: Draft) -> Graph:
    notes = list(draft.notes)
    node_ids = _node_ids(draft)
    labels = _labels(draft, len(node_ids), notes)
    adjacency = build_adjacency(draft.edges, node_ids, notes)
    if adjacency.nnz == 0:
        notes.append("The graph has no edges, so each node is classified from its own features alone.")
    elif isolated := (np.diff(adjacency.indptr) == 0).sum():
        notes.append(f"Kept {counted(isolated, 'isolated node')}.")

    features = draft.features
    if features is None or features.matrix.shape[1] == 0:
        notes.append("There are no features, so each node has one of its own (an identity matrix).")
        features = Features(sp.identity(len(node_ids), np.float32, format="csr"), node_ids, all_words(len(node_ids)))
    matrix, feature_names, scalings = clean_features(features, len(node_ids), notes)

    split = _split(draft.split, labels, node_ids, notes)
    return Graph(
        name=draft.name,
        node_ids=node_ids,
        features=matrix,
        feature_names=feature_names,
        scalings=scalings,
        adjacency=adjacency,
        labels=labels,
        class_names=tuple(draft.classes.names),
        split=split,
        notes=tuple(notes),
        columns=draft.columns,
    )


def _node_ids(draft: Draft) -> tuple[str, ...]:
    count = len(draft.classes.labels if draft.node_ids is None else draft.node_ids)
    limits.check_count(draft.name, count, limits.MAX_NODES, "nodes")
    if count == 0:
        raise InputError(f"{draft.name} has no nodes.")
    node_ids = tuple(map(str, range(count)) if draft.node_ids is None else draft.node_ids)
    if len(set(node_ids)) < count:
        node_id, times = Counter(node_ids).most_common(1)[0]
        raise InputError(f"The node id {quoted(node_id)} is repeated: {times:,} nodes have it. Give each its own.")
    return node_ids


def _labels(draft: Draft, num_nodes: int, notes: list[str]) -> np.ndarray:
    labels, names = draft.classes.labels.astype(np.int64), draft.classes.names
    if labels.shape != (num_nodes,):
        raise InputError(f"{draft.name} has {num_nodes:,} nodes but {labels.size:,} labels.")
    if len(names) > limits.MAX_CLASSES:
        raise InputError(
            f"{draft.name} has {len(names):,} classes, and the limit is {limits.MAX_CLASSES:,}. "
            "Check that the labels are categories, and not ids or measurements."
        )
    if len(set(names)) < len(names):
        raise InputError(f"Two classes of {draft.name} have the same name. Give each its own.")
    known = labels != UNLABELLED
    if not known.any():
        raise InputError("No node has a label. Check which column holds them, and which of them mean unlabelled.")
    row_numbers(labels[known], len(names), "The class numbers")
    if not known.all():
        notes.append(
            f"Found no label for {counted((~known).sum(), 'node')}. "
            "An unlabelled node passes messages and gets a prediction, but counts in no score."
        )
    if len(names) == 1:
        notes.append("There is only one class, so every prediction is right.")
    return labels


def _split(given: Split | None, labels: np.ndarray, node_ids: Sequence[str], notes: list[str]) -> Split:
    if given is None:
        rule = SplitRule(split="percent")
        notes.append(DRAWN_NOTE.format(rule.train_percent, rule.val_percent))
        return draw_split(labels, rule)
    sets = [
        np.unique(row_numbers(rows, len(labels), "The node numbers in the split")).astype(np.int64)
        for rows in (given.train, given.val, given.test)
    ]
    memberships = np.bincount(np.concatenate(sets), minlength=len(labels))
    if memberships.max() > 1:
        raise InputError(
            f"Node {quoted(node_ids[int(memberships.argmax())])} is in more than one of the training, "
            "validation and test sets. They must not overlap."
        )
    if unlabelled := memberships[labels == UNLABELLED].sum():
        notes.append(UNLABELLED_NOTE.format(counted(unlabelled, "unlabelled node")))
    split = Split(*(rows[labels[rows] != UNLABELLED] for rows in sets))
    if split.train.size == 0:
        raise InputError("The split has no labelled training node. Mark some as train, or leave the split out.")
    for rows, purpose in ((split.val, "validation"), (split.test, "test")):
        if rows.size == 0:
            notes.append(EMPTY_NOTE.format(purpose))
    return split
