"""Small made-up inputs after the layouts of public files, each with its right result."""

from pathlib import Path

import pytest
import scipy.sparse as sp

from gcn_core.errors import InputError
from gcn_lab.importing import load, survey

CASES = Path(__file__).parent / "cases"
PATH = {("0", "1"), ("1", "2"), ("2", "3")}
AB = list("aabb")

# The edges, each node's label, and the features: their names, their rows, or None for none.
LOADED = {
    "adjacency-list-short-rows": (PATH | {("0", "2"), ("0", "3")}, AB, None),
    "caption-taken-as-class": (PATH, list("0011"), None),
    "chinese-headers": (PATH, list("甲甲乙乙"), [[31], [45], [27], [52]]),
    "chinese-text-taken-as-id": (PATH, AB, {"title: 细胞", "title: 量子", "title: 光"}),
    "colour-leaks-class": (2, list("001122"), None),
    "cytoscape-edge-table": ({("p", "q")}, list("ab"), None),
    "edge-file-named-citations": (PATH, AB, None),
    "edge-header-twice": (PATH, AB, None),
    "gexf-1.3-namespace": ({("0", "1")}, list("ab"), None),
    "gml-weight-with-exponent": ({("0", "1"), ("1", "2")}, AB, None),
    "headerless-feature-table": (PATH, AB, [[0.1, 0.5], [0.2, 0.4], [0.9, 0.1], [0.8, 0.3]]),
    "json-features": (PATH, AB, [[1, 0, 0], [1, 1, 0], [0, 0, 1], [0, 1, 1]]),
    "label-under-other-names": (59, ["news", "sport", "tech"] * 20, ("noise",)),
    "labels-by-row-number": (PATH, list("0011"), [[0.1, 0.5], [0.2, 0.4], [0.9, 0.1], [0.8, 0.3]]),
    "mat": ({("0", "1")}, list("01"), None),
    "matrix-read-as-edge-list": (PATH, AB, None),
    "matrix-with-headers": ({("p", "q"), ("q", "r"), ("r", "s")}, AB, None),
    "mixed-encodings": (PATH, AB, None),
    "mtx": ({("1", "2"), ("2", "3"), ("3", "4")}, AB, None),
    "multi-line-text": (PATH, AB, {"text: dear", "text: late", "text: regards"}),
    "near-unique-id-as-feature": (PATH, list("aaaaaabbbbbb"), None),
    "nfd-text": (PATH, AB, {"title: café"}),
    "no-id-column": (PATH, AB, [[30], [30], [41], [52]]),
    "node-link-json": ({("p", "q")}, list("12"), None),
    "node-table-with-start-and-end": ({("g1", "g2"), ("g2", "g3"), ("g3", "g4")}, AB, ("start", "end")),
    "one-class-predicted": (25, list("baaaa") * 5, ("size",)),
    "one-node-file-per-class": (PATH, AB, None),
    "parquet": (PATH, AB, None),
    "ragged-rows-parser-error": (113, ["a"] * 55 + ["b"] * 55, None),
    "unknown-is-a-class": (PATH, ["1", None, None, "2"], None),
    "utf16-with-bom": (PATH, AB, None),
    "vector-in-a-cell": (PATH, AB, [[1, 0, 0, 1], [1, 1, 0, 0], [0, 0, 1, 1], [0, 1, 1, 0]]),
    "vector-of-decimals-in-a-cell": (
        PATH,
        AB,
        [[0.12, -0.53, 0.77, 0.31], [0.15, -0.49, 0.71, 0.28], [-0.12, 0.53, -0.77, 0.05], [-0.18, 0.61, -0.66, 0.09]],
    ),
    "zero-one-tie-column": (PATH, AB, None),
}
REFUSED = {
    "caption-offered-as-class": r"no class column\. .*a name for each node.* Add a column named label",
    "edges-only-no-header": r"mail\.txt holds only edges\. Add a node table",
    "empty-edge-file": r"edges\.csv was skipped: it is empty",
    "gbk-advice": r"nodes\.csv is not UTF-8.*cp1252.*gbk",
    "measurement-taken-as-class": "11 different values among 12 nodes, so it is a measurement",
    "pajek": "Pajek.*export it as GraphML",
}


def edges_of(graph):
    return {(graph.node_ids[a], graph.node_ids[b]) for a, b in zip(*sp.triu(graph.adjacency).nonzero(), strict=True)}


def labels_of(graph):
    return [graph.class_names[label] if label >= 0 else None for label in graph.labels]


def test_every_case_has_its_result():
    assert {path.name for path in CASES.iterdir()} == LOADED.keys() | REFUSED.keys()


@pytest.mark.parametrize("case", LOADED)
def test_it_loads_right(case):
    graph, (edges, labels, features) = load(CASES / case), LOADED[case]
    assert (graph.num_edges if isinstance(edges, int) else edges_of(graph)) == edges
    assert labels_of(graph) == labels
    if isinstance(features, list):
        assert graph.features.toarray().astype(float).round(5).tolist() == features
    elif isinstance(features, set):
        assert features <= set(graph.feature_names)
    else:
        assert graph.feature_names == (features or graph.node_ids)


@pytest.mark.parametrize("case", REFUSED)
def test_it_is_refused_by_its_cause(case):
    with pytest.raises(InputError, match=REFUSED[case]):
        load(CASES / case)


def test_what_the_refusals_advise_works():
    assert load(CASES / "measurement-taken-as-class", label_column="Weight").num_classes == 11
    assert load(CASES / "gbk-advice", encoding={"nodes.csv": "gbk"}).class_names == ("红", "蓝")
    assert load(CASES / "empty-edge-file", role={"edges.csv": "skip"}).num_edges == 0
    assert survey(CASES / "gbk-advice").files[1].rows[1] == ["0,\ufffd\ufffd"]


def test_values_that_were_once_misread():
    assert load(CASES / "gml-weight-with-exponent").adjacency[1].data.tolist() == [pytest.approx(1e-5), 2]
    graph = load(CASES / "nfd-text")
    assert graph.features[:, graph.feature_names.index("title: café")].toarray().ravel().tolist() == [1, 1, 0, 0]
    assert 'Took "unknown" to mean unlabelled' in " ".join(load(CASES / "unknown-is-a-class").notes)
