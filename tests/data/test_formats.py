import io
import pickle
import tarfile
import zipfile
from collections import defaultdict

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp

from gcn_core.errors import InputError
from gcn_lab.importing import File, load

FEATURES = np.array([[1, 0, 2], [0, 3, 0], [1, 1, 0], [0, 0, 12]], np.float32)
LABELS = np.array([0, 1, 1, 0])
EDGES = np.array([[0, 1], [2, 1], [2, 3]])
ADJACENCY = np.array([[0, 1, 0, 0], [1, 0, 1, 0], [0, 1, 0, 1], [0, 0, 1, 0]])
LINQS = {
    "g.content": b"a\t1\t0\t2\tx\nb\t0\t3\t0\ty\nc\t1\t1\t0\ty\nd\t0\t0\t12\tx\n",
    "g.cites": b"a\tb\nc\tb\nc\td\n",
}


def assert_is_the_path(graph):
    np.testing.assert_array_equal(graph.features.toarray(), FEATURES)
    np.testing.assert_array_equal(graph.adjacency.toarray(), ADJACENCY)
    np.testing.assert_array_equal(graph.labels, LABELS)


def npz(**arrays):
    stream = io.BytesIO()
    np.savez(stream, **arrays)
    return File("graph.npz", stream.getvalue())


def test_linqs_loads_loose_in_a_folder_and_in_archives(tmp_path):
    files = {f"outer/inner/{name}": data for name, data in LINQS.items()}
    files |= {"__MACOSX/outer/._g.cites": b"\0", "outer/._g.content": b"\0", "outer/README.txt": b"Hello"}
    with zipfile.ZipFile(tmp_path / "g.zip", "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
            path = tmp_path / "folder" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
    with tarfile.open(tmp_path / "g.tar.gz", "w:gz") as archive:
        archive.add(tmp_path / "folder", ".")
    for source in ("folder", "g.zip", "g.tar.gz"):
        assert_is_the_path(load(tmp_path / source))
    assert_is_the_path(load(*(File(name.upper(), data) for name, data in LINQS.items())))


def test_linqs_errors_name_the_line_or_the_missing_file():
    with pytest.raises(InputError, match=r"\.cites file"):
        load(File("g.content", LINQS["g.content"]))
    with pytest.raises(InputError, match=r"Line 2 of g\.content"):
        load(File("g.content", b"a\t1\t0\tx\nb\t1\ty\n"), File("g.cites", b""))


@pytest.mark.parametrize("protocol", range(6))
def test_planetoid_puts_shuffled_test_nodes_in_their_rows(protocol):
    one_hot, test = np.eye(2, dtype=np.int32)[LABELS], [3, 2]
    pieces = {
        "allx": sp.csr_matrix(FEATURES[:2]),
        "tx": sp.csr_matrix(FEATURES[test]),
        "ally": one_hot[:2],
        "ty": np.asfortranarray(one_hot[test]),
        "y": one_hot[:1],
        "graph": defaultdict(list, {np.int64(node): list(np.flatnonzero(ADJACENCY[node])) for node in range(4)}),
    }
    files = [File(f"ind.g.{piece}", pickle.dumps(value, protocol)) for piece, value in pieces.items()]
    graph = load(*files, File("ind.g.test.index", b"3\n2\n"))
    assert_is_the_path(graph)
    assert [rows.tolist() for rows in vars(graph.split).values()] == [[0], [1], [2, 3]]


@pytest.mark.parametrize("prefixes", [("adj_", "attr_"), ("adj_matrix.", "attr_matrix.")])
def test_npz_of_sparse_matrices(prefixes):
    matrices = zip(prefixes, (sp.csr_matrix(np.triu(ADJACENCY)), sp.csr_matrix(FEATURES)), strict=True)
    parts = ("data", "indices", "indptr", "shape")
    arrays = {prefix + part: getattr(matrix, part) for prefix, matrix in matrices for part in parts}
    names = {"node_names": ["a\n", "b\n", "c\n", "d\n"], "class_names": ["z", "a"], "metadata": np.array({})}
    graph = load(npz(labels=LABELS, **arrays, **names))
    assert_is_the_path(graph)
    assert (graph.node_ids, graph.class_names) == (tuple("abcd"), ("z", "a"))


def test_npz_with_several_splits_uses_the_first():
    masks = {f"{part}_masks": np.eye(4, dtype=bool)[[row, 3]] for row, part in enumerate(("train", "val", "test"))}
    graph = load(npz(node_features=FEATURES, node_labels=LABELS, edges=EDGES, **masks))
    assert_is_the_path(graph)
    assert [rows.tolist() for rows in vars(graph.split).values()] == [[0], [1], [2]]


def test_arrays_load_and_stay_the_callers_own():
    features, labels = sp.csr_matrix(FEATURES), LABELS.copy()
    for edges in ({"edges": EDGES}, {"edges": EDGES.T.tolist()}, {"adjacency": sp.coo_array(ADJACENCY)}):
        assert_is_the_path(load(features=features, labels=labels, **edges))
    assert labels.flags.writeable and features.indices.flags.writeable
    named = load(edges=[("a", "b")], node_ids=["a", "b", "c"], labels=["x", None, "y"])
    assert (named.num_edges, named.labels.tolist()) == (1, [0, -1, 1])


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"edges": [[0, 4]]}, "between 0 and 3"),
        ({"edges": [[0, 1.5]]}, "whole numbers"),
        ({"edges": EDGES, "features": FEATURES[:3]}, "3 rows of features"),
        ({"edges": EDGES, "weights": [1, -1, 1]}, "Edge 1 .*negative"),
        ({"edges": EDGES, "train": [0, 1], "test": [1]}, "overlap"),
        ({"adjacency": np.ones((4, 3))}, "shape"),
        ({"egdes": EDGES}, "no option egdes"),
        ({"edges": EDGES, "label_column": "topic"}, "no columns"),
    ],
)
def test_bad_arrays_are_named(arrays, message):
    with pytest.raises(InputError, match=message):
        load(labels=LABELS, **arrays)


def test_a_pyg_data_object():
    import torch
    from torch_geometric.data import Data

    x, mask = torch.tensor(FEATURES, requires_grad=True), torch.tensor([True, True, False, False])
    for features in (x, x.to_sparse()):
        graph = load(Data(features, torch.tensor(EDGES.T), y=torch.tensor(LABELS), train_mask=mask, test_mask=~mask))
        assert_is_the_path(graph)
        assert graph.split.test.tolist() == [2, 3]


def test_networkx_vectors_become_features():
    network = nx.DiGraph()
    network.add_nodes_from((node, {"x": FEATURES[node], "y": LABELS[node]}) for node in range(4))
    network.add_edges_from(EDGES.tolist())
    assert_is_the_path(load(network))


@pytest.mark.parametrize("suffix", ["graphml", "gexf", "gml"])
def test_network_files_agree_with_networkx(tmp_path, suffix):
    club = nx.relabel_nodes(nx.karate_club_graph(), "nº{}".format)
    nx.set_node_attributes(club, dict(club.degree), "friends")
    getattr(nx, f"write_{suffix}")(club, tmp_path / f"club.{suffix}")
    graph = load(tmp_path / f"club.{suffix}")
    assert (graph.node_ids, graph.class_names, graph.feature_names) == (
        tuple(club),
        ("Mr. Hi", "Officer"),
        ("friends",),
    )
    np.testing.assert_array_equal(graph.adjacency.toarray(), nx.to_numpy_array(club))
    assert load(tmp_path / f"club.{suffix}", label_column="friends").num_classes == len({d for _, d in club.degree})


def test_gml_may_repeat_edges_and_hold_accents():
    text = """Creator "x" graph [ node [ id 1 label "Zoë" value 0 ] node [ id 2 label "B" value 0 ]
    edge [ source 1 target 2 ] edge [ source 2 target 1 ] ]"""
    graph = load(File("g.gml", text.encode()))
    assert (graph.node_ids, graph.num_edges) == (("Zoë", "B"), 1)


def test_graphml_neither_invents_nor_merges_nodes():
    def graphml(*nodes):
        text = '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">'
        text += '<key id="k" for="node" attr.name="class" attr.type="string"><default>x</default></key><graph>'
        text += "".join(f'<node id="{node}"/>' for node in nodes)
        return File(
            "g.graphml",
            f'{text}<edge source="a" target="b"/><edge source="a" target="z"/></graph></graphml>'.encode(),
        )

    assert load(graphml("a", "b")).node_ids == ("a", "b")
    with pytest.raises(InputError, match='"a" is repeated'):
        load(graphml("a", "b", "a"))
