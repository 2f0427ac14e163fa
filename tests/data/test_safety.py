import gzip
import io
import json
import os
import pickle
import re
import tracemalloc
import zipfile

import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import scipy.io
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st

from gcn_core.errors import InputError
from gcn_lab.importing import File, limits, load
from gcn_lab.importing.parts.files import Source
from gcn_lab.importing.readers.pickles import read_pickle
from gcn_lab.importing.readers.stored import read_npz

QUICK = settings(max_examples=100, deadline=None, derandomize=True, database=None)
NODES, EDGES = b"id,label,size\na,x,1\nb,y,2.5\nc,x,4\n", b"source,target\na,b\nb,c\n"


class MakesFolder:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.mkdir, (self.path,)


def zipped(files, name="g.zip"):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for member, data in files.items():
            archive.writestr(zipfile.ZipInfo(member), data, zipfile.ZIP_DEFLATED)
    return File(name, stream.getvalue())


def npy(array):
    stream = io.BytesIO()
    np.save(stream, array)
    return stream.getvalue()


def test_no_pickle_runs(tmp_path):
    payload = MakesFolder(tmp_path / "ran")
    with pytest.raises(InputError, match="not allowed"):
        read_pickle(Source.of(File("ind.g.x", pickle.dumps(payload))))
    assert read_npz(Source.of(zipped({"labels.npy": npy(np.array([payload]))}))) == {"labels": None}
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(("part", "value"), [("indices", 10**6), ("indices", -1), ("indptr", 10**6)])
def test_sparse_indices_are_checked(part, value):
    matrix = sp.identity(3, format="csr")
    getattr(matrix, part)[1] = value
    with pytest.raises(InputError):
        read_pickle(Source.of(File("ind.g.x", pickle.dumps(matrix))))
    with pytest.raises(InputError):
        load(adjacency=matrix, labels=[0, 1, 0])


def test_an_array_cannot_declare_more_than_it_holds():
    stream = io.BytesIO()
    np.lib.format.write_array_header_1_0(stream, {"descr": "<f8", "fortran_order": False, "shape": (10**12,)})
    with pytest.raises(InputError, match="declares more"):
        load(zipped({"x.npy": stream.getvalue()}, "g.npz"))


def test_an_archive_writes_nothing(tmp_path):
    assert load(zipped({f"{tmp_path}/nodes.csv": NODES, f"{tmp_path}/a/../edges.csv": EDGES})).num_edges == 2
    assert not list(tmp_path.iterdir())


def test_xml_entities_are_refused():
    with pytest.raises(InputError, match="XML entities"):
        load(File("g.graphml", b'<!DOCTYPE g [<!ENTITY a "text">]><graphml>&a;</graphml>'))


@pytest.mark.parametrize(
    "limit",
    ["NODES", "EDGES", "EDGE_ROWS", "CLASSES", "COLUMNS", "CELLS", "FEATURE_VALUES", "FILES", "UPLOAD_BYTES"],
)
def test_each_limit_is_enforced(monkeypatch, limit):
    monkeypatch.setattr(limits, f"MAX_{limit}", 1)
    with pytest.raises(InputError, match="limit"):
        load(zipped({"nodes.csv": NODES, "edges.csv": EDGES}))


def test_archives_stop_at_the_unpacked_limit(monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", limits.MEGABYTE)
    zeros = bytes(2 * limits.MEGABYTE)
    packed = [zipped({"a.npy": zeros}, f"g.{suffix}") for suffix in ("zip", "npz", "xlsx")]
    for file in (*packed, File("g.tgz", gzip.compress(zeros))):
        with pytest.raises(InputError, match="1 MB unpacked"):
            load(file)


@pytest.mark.slow
def test_a_file_that_crashes_its_parser_is_only_refused():
    stream = io.BytesIO()
    scipy.io.savemat(stream, {"network": np.eye(2), "group": np.eye(2)})
    whole = stream.getvalue()
    values_type = whole.index(b"network") + 8
    with pytest.raises(InputError, match="damaged"):
        load(File("g.mat", whole[:values_type] + b"\xf0\xf0" + whole[values_type + 2 :]))
    assert load(File("g.mat", whole)).num_nodes == 2


def peak_of_loading(*files):
    """The most that Python, NumPy and Arrow held at any time, in MB, and the graph or the error."""
    load(File("nodes.csv", NODES), File("edges.csv", EDGES))  # the imports
    usual = pa.default_memory_pool()
    POOLS.append(pool := pa.proxy_memory_pool(usual))
    pa.set_memory_pool(pool)
    tracemalloc.start()
    try:
        outcome = load(*files)
    except InputError as error:
        outcome = str(error)
    finally:
        peak = tracemalloc.get_traced_memory()[1] + pool.max_memory()
        tracemalloc.stop()
        pa.set_memory_pool(usual)
    return peak / limits.MEGABYTE, outcome


POOLS = []  # a pool must outlive what it allocated


@pytest.mark.slow
def test_memory_does_not_grow_with_the_repeats_of_an_edge(monkeypatch):
    monkeypatch.setattr(limits, "BATCH", 10_000)
    (few, _), (many, graph) = (
        peak_of_loading(File("nodes.csv", NODES), File("e.csv.gz", gzip.compress(EDGES + b"a,c\n" * rows, 1)))
        for rows in (1_200_000, 6_000_000)
    )
    assert graph.num_edges == 3 and many < 1.2 * few


@pytest.mark.slow
def test_the_zeros_of_a_wide_table_are_not_kept():
    header = "id,label," + ",".join(f"w{column}" for column in range(200)) + "\n"
    rows = [f"{row},{row % 7},{'0,' * (row % 200)}3{',0' * (199 - row % 200)}\n" for row in range(60_000)]
    (few, _), (many, graph) = (
        peak_of_loading(File("n.csv", "".join([header, *rows[:n]]).encode())) for n in (15_000, 60_000)
    )
    assert graph.features.indices.tolist() == list(range(200)) * 300 and many - few < 9_000_000 * 2 / limits.MEGABYTE


@pytest.mark.parametrize(
    "file",
    [
        lambda: File("g.gml.gz", gzip.compress(b"graph [" + b"node [ id 1 ]" * 5_000_000, 1)),
        lambda: File("g.graphml.gz", gzip.compress(b"<graphml><graph>" + b'<node id="1"/>' * 5_000_000, 1)),
        lambda: File("n.csv.gz", gzip.compress(b"id,label\n" + b"node number 1,x\n" * 5_000_000, 1)),
        lambda: zipped({"labels.npy": npy(np.zeros(8000)), "adj.npy": npy(np.ones((8000, 8000), bool))}, "g.npz"),
        lambda: zipped({"labels.npy": npy(np.zeros(6 * 10**7, bool)), "edges.npy": npy(np.zeros((1, 2)))}, "g.npz"),
    ],
)
@pytest.mark.slow
def test_a_file_past_a_limit_is_refused_without_being_held(file):
    peak, message = peak_of_loading(file())
    assert "the limit is" in message and peak < 30


def samples():
    club = nx.karate_club_graph().subgraph([0, 1, 31, 33])
    return [
        [File("nodes.csv", NODES), File("edges.csv", EDGES)],
        [File("edges.csv", EDGES), File("nodes.csv", NODES)],
        [File("g.content", b"a\t1\t0\tx\nb\t0\t1\ty\n"), File("g.cites", b"a\tb\n")],
        [File("labels.npy", npy(np.arange(3))), File("edges.npy", npy(np.array([[0, 1]])))],
        [File("g.gexf", "\n".join(nx.generate_gexf(club)).encode())],
        [File("g.json", json.dumps(nx.node_link_data(club)).encode())],
        [File("list.txt", b"a b c\nb c\nc\n"), File("nodes.csv", NODES)],
        [File("matrix.csv", b",a,b,c\na,0,1,0\nb,1,0,2\nc,0,2,0\n"), File("nodes.csv", NODES)],
        [File("g.parquet", pd.DataFrame({"id": list("abcd"), "label": [1, 2] * 2, "v": [[0.5, 2]] * 4}).to_parquet())],
        [zipped({"nodes.csv": NODES, "edges.csv": EDGES})],
        [File("g.gml", "\n".join(nx.generate_gml(club)).encode())],
        [File("g.graphml", "\n".join(nx.generate_graphml(club)).encode())],
    ]


@pytest.mark.parametrize("files", samples(), ids=lambda files: files[0].name)
@QUICK
@given(
    at=st.floats(0, 1),
    cut=st.integers(0, 9),
    new=st.binary(max_size=4) | st.text(',;"\n#-.e9 ').map(str.encode),
)
def test_damaged_bytes_give_a_sound_graph_or_an_input_error(files, at, cut, new):
    first, *others = files
    start = int(at * len(first.data))
    try:
        graph = load(File(first.name, first.data[:start] + new + first.data[start + cut :]), *others)
    except InputError as error:
        assert not re.search(r"Error|Exception|Traceback|C error|0x[0-9a-f]{6}|NoneType|object at", str(error))
        return
    assert np.isfinite(graph.scaled_features.data).all()
    assert (graph.adjacency != graph.adjacency.T).nnz == 0


@QUICK
@given(st.lists(st.tuples(st.integers(0, 7), st.integers(0, 7), st.integers(1, 9))))
def test_any_edge_list_gives_the_dense_answer(tables, edges):
    expected = np.zeros((8, 8))
    for source, target, weight in edges:
        if source != target:
            expected[source, target] = expected[target, source] = max(expected[source, target], weight)
    nodes = "id,label\n" + "".join(f"{node},{node % 2}\n" for node in range(8))
    graph = tables(nodes, "source,target,weight\n" + "".join("{},{},{}\n".format(*edge) for edge in edges))
    np.testing.assert_array_equal(graph.adjacency.toarray(), expected)


@QUICK
@given(st.lists(st.text('aN0,;|#"=<é. ', min_size=1).map(str.strip).filter(bool), min_size=2, unique=True))
def test_any_quoted_id_comes_back_as_typed(tables, ids):
    cells = ['"' + node_id.replace('"', '""') + '"' for node_id in ids]
    graph = tables("id,label\n" + "".join(f"{cell},x\n" for cell in cells), f"source,target\n{cells[0]},{cells[1]}\n")
    assert (graph.node_ids, graph.neighbours(0).tolist()) == (tuple(ids), [1])
