import io
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

from gcn_core.data import ASSETS, BUILT_IN
from gcn_core.data.storage import graph_to_arrays
from gcn_core.errors import InputError
from gcn_lab.importing import File, load
from gcn_lab.importing.parts.stored_graph import graph_from_arrays


@pytest.mark.parametrize(
    ("name", "sizes", "split"),
    [
        ("Cora", (2708, 5278, 1433, 7), (140, 300, 1000)),
        ("CITESEER", (3327, 4552, 3703, 6), (120, 500, 1000)),
        ("pubmed", (19717, 44324, 500, 3), (60, 500, 1000)),
        ("computing", (1566, 3309, 2790, 7), (140, 475, 951)),
        ("karate", (34, 78, 34, 2), (2, 16, 16)),
        ("toy", (6, 5, 4, 2), (2, 2, 2)),
    ],
)
def test_built_in_graphs_have_their_published_sizes(name, sizes, split):
    graph = load(name)
    assert (graph.num_nodes, graph.num_edges, graph.num_features, graph.num_classes) == sizes
    assert tuple(map(len, vars(graph.split).values())) == split
    assert graph.name == BUILT_IN[name.lower()]
    assert graph is load(name.upper())
    totals = np.ravel(graph.scaled_features.sum(axis=1))
    np.testing.assert_allclose(totals[graph.labels >= 0], 1, rtol=1e-5)


def test_computing_is_in_words_and_its_subject_tags_are_not_among_them():
    graph = load("computing")
    row, texts = graph.row("Ethernet"), graph.columns.values("definition", range(graph.num_nodes))
    assert graph.class_names[graph.labels[row]] == "networking" and "local area network" in texts[row]
    assert {"local", "area", "network"} <= {graph.feature_names[at] for at in graph.features[row].indices}
    assert not [text for text in texts for name in graph.class_names if f"<{name}" in text]
    assert np.bincount(graph.labels[graph.split.train]).tolist() == [20] * 7


def test_cora_keeps_its_ids_and_citeseer_its_unlabelled_nodes():
    cora = load("cora")
    assert (cora.node_ids[0], cora.class_names[cora.labels[0]]) == ("31336", "Neural_Networks")
    assert (load("citeseer").labels == -1).sum() == 15


@pytest.mark.parametrize("name", ["adjacency", "features", "scaled_features"])
@pytest.mark.filterwarnings("ignore::scipy.sparse.SparseEfficiencyWarning")
def test_nothing_done_to_a_graphs_matrix_reaches_a_later_load(name):
    before = getattr(load("cora"), name).copy()
    for change in (
        lambda matrix: matrix.setdiag(1),
        lambda matrix: matrix.resize(3000, 3000),
        lambda matrix: setattr(matrix, "data", matrix.data * 2),
        lambda matrix: matrix.data.fill(2),
        lambda matrix: matrix.__setitem__((0, 1), 5),
    ):
        with suppress(ValueError):  # its arrays are read-only
            change(getattr(load("cora"), name))
        after = getattr(load("cora"), name)
        assert after.shape == before.shape and (after != before).nnz == 0


def test_karate_is_the_unweighted_club():
    expected = nx.to_numpy_array(nx.karate_club_graph(), weight=None)
    np.testing.assert_array_equal(load("karate").adjacency.toarray(), expected)


def test_a_built_in_graph_needs_no_heavy_import():
    code = (
        "import sys; from gcn_core.data import load; load('cora');"
        "print({'pandas', 'pyarrow', 'sklearn', 'networkx', 'torch'} & set(sys.modules))"
    )
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, cwd=Path(__file__).parents[2])
    assert run.stdout.strip() == "set()", run.stderr


def test_a_stored_graph_comes_back_whole():
    graph, stream = load(ASSETS / "examples"), io.BytesIO()
    np.savez(stream, **graph_to_arrays(graph))
    again = load(File("graph.npz", stream.getvalue()))
    for field in ("name", "node_ids", "feature_names", "class_names", "notes"):
        assert getattr(again, field) == getattr(graph, field)
    for field in ("features", "scaled_features", "adjacency"):
        assert (getattr(again, field) != getattr(graph, field)).nnz == 0
    np.testing.assert_equal((again.labels, vars(again.split)), (graph.labels, vars(graph.split)))


@pytest.mark.parametrize("key", graph_to_arrays(load("toy")))
@pytest.mark.parametrize("damage", ["missing", "nan", "negative", "folded"])
def test_a_damaged_stored_graph_is_refused(key, damage):
    arrays = graph_to_arrays(load("toy"))
    array = arrays.pop(key)
    if damage != "missing":
        arrays[key] = {
            "nan": np.full(array.shape, np.nan),
            "negative": np.full(array.shape, -7),
            "folded": np.stack([array, array]),
        }[damage]
    if (key, damage) != ("features_data", "negative"):
        with pytest.raises(InputError):
            graph_from_arrays(arrays)
