"""One random graph, written by other libraries in each layout that people bring, must come back as it was."""

import gzip
import io
import json
import tarfile
import zipfile

import networkx as nx
import numpy as np
import openpyxl
import pandas as pd
import pytest
import scipy.io
import scipy.sparse as sp

from gcn_core.errors import InputError
from gcn_lab.importing import File, limits, load, survey
from gcn_lab.importing.readers import delimited
from gcn_lab.importing.tables import sheet

N = 40
RANDOM = np.random.default_rng(5)
NETWORK = nx.connected_watts_strogatz_graph(N, 4, 0.5, seed=1)
A = nx.to_numpy_array(NETWORK, range(N), int)
X = RANDOM.normal(size=(N, 3)).round(3)
Y = RANDOM.integers(3, size=N)
NAMES = [f"n{row}" for row in range(N)]
PAIRS = np.array(NETWORK.edges)
NAMED = nx.relabel_nodes(NETWORK, dict(enumerate(NAMES)))
EDGES = pd.DataFrame(PAIRS, columns=["source", "target"])
NODES = pd.DataFrame({"id": range(N), "label": Y, "p": X[:, 0], "q": X[:, 1], "r": X[:, 2]})
LABELS = NODES[["id", "label"]]


def csv(table, **options):
    return pd.DataFrame(table).to_csv(**{"index": False} | options)


def bare(values, **options):
    return csv(values, header=False, **options)


def written(write, *values, **options):
    stream = io.BytesIO()
    write(stream, *values, **options)
    return stream.getvalue()


def workbook(**sheets):
    stream = io.BytesIO()
    with pd.ExcelWriter(stream) as book:
        for name, (table, options) in sheets.items():
            table.to_excel(book, sheet_name=name, **options)
    return stream.getvalue()


def attributed(vector=False):
    network = NETWORK.copy()
    for row in range(N):
        values = {"x": X[row].tolist()} if vector else dict(zip("pqr", X[row].tolist(), strict=True))
        network.nodes[row].update({"group": int(Y[row]), **values})
    return network


def files_of(texts):
    return [File(name, text.encode() if isinstance(text, str) else text) for name, text in texts.items()]


BY_NAME = {"people.csv": csv(NODES.assign(id=NAMES))}
BY_NUMBER = {"people.csv": csv(NODES)}
LINKS = {"ties.csv": csv(EDGES)}
SQUARE = pd.DataFrame(A, NAMES, NAMES)
SHUFFLED = RANDOM.permutation(N)
LAYOUTS = {
    "a bare matrix": lambda: BY_NUMBER | {"m.csv": bare(A)},
    "a matrix of floats from NumPy": lambda: BY_NUMBER | {"m.txt": written(np.savetxt, A)},
    "a bare matrix in the order of named nodes": lambda: BY_NAME | {"m.csv": bare(A)},
    "a matrix with names": lambda: BY_NAME | {"m.csv": csv(SQUARE, index=True)},
    "a matrix with its rows in another order": lambda: BY_NAME | {"m.csv": csv(SQUARE.iloc[SHUFFLED], index=True)},
    "a matrix with blanks for zeros": lambda: BY_NAME | {"m.csv": csv(SQUARE.replace(0, ""), index=True)},
    "a matrix as R writes it": lambda: BY_NAME | {"m.txt": csv(SQUARE, index=True, index_label=False, sep=" ")},
    "a matrix with names above only": lambda: BY_NAME | {"m.csv": csv(SQUARE)},
    "a matrix with names beside only": lambda: BY_NAME | {"adjacency.csv": bare(SQUARE, index=True)},
    "a matrix numbered by pandas": lambda: BY_NUMBER | {"m.csv": csv(A, index=True)},
    "a matrix numbered above by pandas": lambda: BY_NUMBER | {"m.csv": csv(A)},
    "a matrix under a title": lambda: BY_NAME | {"m.csv": "Who knows whom\n\n" + csv(SQUARE, index=True)},
    "a matrix in a workbook": lambda: {
        "g.xlsx": workbook(A=(SQUARE, {"startrow": 2, "startcol": 1}), B=(NODES.assign(id=NAMES), {"index": False}))
    },
    "NetworkX's adjacency list": lambda: BY_NAME | {"g.txt": written(lambda out: nx.write_adjlist(NAMED, out))},
    "a list with colons": lambda: (
        BY_NUMBER | {"g.txt": "".join(f"{n}: {' '.join(map(str, NETWORK[n]))}\n" for n in NETWORK)}
    ),
    "a list padded by Excel": lambda: (
        BY_NAME | {"g.csv": bare([[n, *NAMED[n], *[""] * (N - len(NAMED[n]))] for n in NAMED])}
    ),
    "a list in one cell": lambda: (
        BY_NAME | {"g.csv": csv({"node": NAMES, "neighbors": [list(NAMED[n]) for n in NAMES]})}
    ),
    "a list in JSON": lambda: BY_NAME | {"adjacency.json": json.dumps(nx.to_dict_of_lists(NAMED))},
    "a matrix of booleans": lambda: BY_NUMBER | {"m.csv": csv(A > 0, index=True)},
    "a matrix of crosses": lambda: BY_NAME | {"m.csv": csv(SQUARE.replace({0: "", 1: "x"}), index=True)},
    "a matrix under R's own names": lambda: {
        "people.csv": csv(NODES.assign(id=range(1, N + 1))),
        "adj.csv": csv(pd.DataFrame(A, range(1, N + 1), [f"V{row + 1}" for row in range(N)]), index=True),
    },
    "a matrix from SciPy": lambda: BY_NUMBER | {"m.npz": written(sp.save_npz, sp.csr_matrix(A))},
    "a matrix alone in .mat": lambda: BY_NUMBER | {"m.mat": written(scipy.io.savemat, {"A": A})},
    "dictionaries in JSON": lambda: BY_NAME | {"g.json": json.dumps(nx.to_dict_of_dicts(NAMED))},
    "JSON Lines": lambda: LINKS | {"a.json": NODES.to_json(orient="records", lines=True)},
    "edges as NumPy writes them": lambda: BY_NUMBER | {"edges.txt": written(np.savetxt, PAIRS)},
    "edges as R writes them": lambda: (
        BY_NUMBER
        | {"edges.txt": csv(EDGES.rename(lambda row: str(row + 1)), index=True, index_label=False, sep=" ", quoting=2)}
    ),
    "edges numbered by pandas": lambda: BY_NUMBER | {"edges.csv": csv(PAIRS, index=True)},
    "edges with a start and an end in time": lambda: (
        BY_NUMBER | {"edges.csv": csv(EDGES.set_axis(["person1", "person2"], axis=1).assign(start=1, end=4))}
    ),
    "edges with ids of their own": lambda: (
        BY_NUMBER
        | {"mail.csv": csv([(f"m{row}", *pair) for row, pair in enumerate(PAIRS)], header=["id", "sender", "receiver"])}
    ),
    "ties sorted before the other pairs": lambda: (
        BY_NUMBER
        | {
            "d.csv": csv(
                sorted(((a, b, A[a, b]) for a in range(N) for b in range(a)), key=lambda row: -row[2]),
                header=["source", "target", "tie"],
            )
        }
    ),
    "one-hot labels": lambda: LINKS | {"labels.csv": bare(np.eye(3, dtype=int)[Y]), "features.csv": bare(X)},
    "word2vec's vectors": lambda: (
        LINKS | {"a.csv": csv(LABELS), "embeddings.txt": f"{N} 3\n" + bare(X, index=True, sep=" ")}
    ),
    "edges in JSON": lambda: BY_NUMBER | {"edges.json": json.dumps(PAIRS.tolist())},
    "records in JSON": lambda: {"a.json": NODES.to_json(orient="records"), "b.json": EDGES.to_json(orient="records")},
    "NetworkX's edge list": lambda: BY_NAME | {"g.edgelist": written(lambda out: nx.write_edgelist(NAMED, out))},
    "edges in two files": lambda: BY_NUMBER | {"train.csv": csv(EDGES[:30]), "test.csv": csv(EDGES[30:])},
    "every pair with a tie": lambda: (
        BY_NUMBER
        | {
            "d.csv": csv(
                [(a, b, "yes" if A[a, b] else "no") for a in range(N) for b in range(a)], header=["from", "to", "Tie"]
            )
        }
    ),
    "rows from 0": lambda: {"edge.csv": bare(PAIRS), "node-feat.csv": bare(X), "node-label.csv": bare(Y)},
    "rows from 1": lambda: {
        "G_A.txt": bare(PAIRS + 1).replace(",", ", "),
        "G_node_attributes.txt": bare(X),
        "G_node_labels.txt": bare(Y),
    },
    "features numbered by pandas": lambda: LINKS | {"x.csv": csv(X), "y.csv": csv({"label": Y})},
    "no id column": lambda: LINKS | {"people.csv": csv(NODES.drop(columns="id"))},
    "features by id, in another order": lambda: (
        LINKS | {"a.csv": csv(LABELS), "b.txt": bare(pd.DataFrame(X).iloc[SHUFFLED], index=True, sep=" ")}
    ),
    "features in .npy": lambda: LINKS | {"a.csv": csv(LABELS), "x.npy": written(np.save, np.asfortranarray(X))},
    "labels in .npy": lambda: LINKS | {"labels.npy": written(np.save, Y), "x.npy": written(np.save, X)},
    "features in JSON": lambda: LINKS | {"a.csv": csv(LABELS), "f.json": json.dumps(dict(enumerate(X.tolist())))},
    "a vector as Python prints it": lambda: LINKS | {"a.csv": csv(LABELS.assign(v=X.tolist()))},
    "a vector as NumPy prints it": lambda: LINKS | {"a.csv": csv(LABELS.assign(v=list(X)))},
    "a vector with semicolons": lambda: LINKS | {"a.csv": csv(LABELS.assign(v=[";".join(map(str, x)) for x in X]))},
    "a file a class": lambda: LINKS | {f"{label}.csv": csv(part) for label, part in NODES.groupby("label")},
    "Parquet": lambda: {"a.parquet": LABELS.assign(v=list(X)).to_parquet(), "b.parquet": EDGES.to_parquet()},
    "Parquet with text ids as its index": lambda: {
        "a.parquet": NODES.drop(columns="id").set_axis(NAMES).to_parquet(),
        "b.parquet": ("n" + EDGES.astype(str)).to_parquet(),
    },
    "Matrix Market": lambda: {
        "g.mtx": written(scipy.io.mmwrite, sp.coo_matrix(A)),
        "x.mtx": written(scipy.io.mmwrite, X),
        "labels.txt": bare(Y),
    },
    "Matrix Market beside ids from 0": lambda: BY_NUMBER | {"g.mtx": written(scipy.io.mmwrite, sp.coo_matrix(A))},
    ".mat": lambda: {
        "g.mat": written(
            scipy.io.savemat, {"Network": sp.csc_matrix(A), "Attributes": X, "Label": Y + 1}, do_compression=True
        )
    },
    ".mat with edges from 1": lambda: {"g.mat": written(scipy.io.savemat, {"edges": PAIRS + 1, "X": X, "y": Y})},
    "node-link JSON": lambda: {"g.json": json.dumps(nx.node_link_data(attributed(vector=True)))},
    "adjacency JSON": lambda: {"g.json": json.dumps(nx.adjacency_data(attributed()))},
    "Cytoscape JSON": lambda: {"g.cyjs": json.dumps(nx.cytoscape_data(attributed()))},
    "D3's JSON": lambda: {
        "g.json": json.dumps(
            {"nodes": NODES.drop(columns="id").assign(name=NAMES).to_dict("records"), "links": EDGES.to_dict("records")}
        )
    },
    "GML with vectors": lambda: {"g.gml": "\n".join(nx.generate_gml(attributed(vector=True)))},
    "GraphML with a table of labels": lambda: BY_NUMBER | {"g.graphml": "\n".join(nx.generate_graphml(NETWORK))},
    "Chinese headers": lambda: {
        "一.csv": csv(NODES.set_axis(["节点ID", "標籤", "甲", "乙", "丙"], axis=1)),
        "二.csv": csv(EDGES.set_axis(["源节点", "目标节点"], axis=1)),
    },
    "gzipped files in a zip": lambda: {
        "g.zip": written(zipped, {"raw/a.csv.gz": gzip.compress(csv(NODES).encode()), "raw/b.csv": csv(EDGES)})
    },
    "among paperwork": lambda: (
        BY_NUMBER
        | {
            "citations.csv": csv(EDGES),
            "README.txt": "The data\n\nIt was collected in spring, by asking everyone.\nPlease cite it.\n",
            "notes.txt": "Remember to ask the others too\nand check\nall of the names once more before Monday\n",
            "CITATION.cff": "title: x",
            "metadata.json": '{"name": "x", "nodes": 40}',
            "plot.png": b"\x89PNG",
        }
    ),
}


def zipped(stream, members):
    with zipfile.ZipFile(stream, "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)


@pytest.fixture(params=["at once", "in small pieces"])
def pieces(request, monkeypatch):
    """As a large file is read."""
    if request.param != "at once":
        monkeypatch.setattr(limits, "BATCH", 16)
        monkeypatch.setattr(sheet, "HEAD_ROWS", 25)
        monkeypatch.setattr(delimited, "_piece_size", lambda width: 50)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_graph_comes_back(layout, pieces):
    graph = load(*files_of(LAYOUTS[layout]()))
    order = np.argsort([int(node_id.removeprefix("n")) for node_id in graph.node_ids])
    np.testing.assert_array_equal(graph.adjacency.toarray()[np.ix_(order, order)], A)
    np.testing.assert_array_equal(graph.labels[order], Y)
    np.testing.assert_allclose(graph.features.toarray()[order], X, atol=1e-6)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_file_and_column_is_used_or_named(layout):
    texts = LAYOUTS[layout]()
    found = survey(*files_of(texts))
    notes = " ".join(found.graph.notes)
    assert len(found.files) >= len(texts) and all(file.name in notes for file in found.files if file.role == "skip")
    assert all(column in notes for column in found.node_columns if found.uses[column].startswith(("left out", "kept")))


def test_the_first_edge_of_a_long_list_of_names_is_no_header(monkeypatch):
    monkeypatch.setattr(sheet, "HEAD_ROWS", 3)
    edges = "n38 n39\n" + "".join(f"n{row} n{row + 1}\n" for row in range(30))
    assert load(*files_of(BY_NAME | {"e.txt": edges})).num_edges == 31


def test_a_tar_is_read_in_any_order():
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w:gz") as archive:
        for name, text in (LINKS | BY_NUMBER).items():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    assert load(File("g.tgz", stream.getvalue())).num_edges == len(PAIRS)


@pytest.mark.parametrize(
    ("texts", "message", "options", "first_edge"),
    [
        (
            {"e.csv": "source,target\n1,2\n", "n.csv": "label\na\nb\na\nb\n"},
            "0 to 3 or 1 to 4",
            {"rows_from": 1},
            (0, 1),
        ),
        (
            {"m.csv": "0,1,0,0\n1,0,0,0\n0,0,0,0\n0,0,0,0\n", "n.csv": "id,label\n3,a\n2,b\n1,a\n0,b\n"},
            "numbers or the order of n.csv",
            {"rows_from": 0},
            (2, 3),
        ),
        (
            {"e.csv": "from,to,knows\n0,1,0\n0,2,0\n1,2,1\n", "n.csv": "id,label\n0,a\n1,a\n2,b\n"},
            '"knows" .* whether each pair is linked',
            {"weight_column": "knows"},
            (1, 2),
        ),
        (
            {
                "pos.csv": "source,target\n1,2\n",
                "neg.csv": "source,target\n0,1\n",
                "n.csv": "id,label\n0,a\n1,a\n2,b\n",
            },
            "unclear which .* hold the edges",
            {"role": {"neg.csv": "skip"}},
            (1, 2),
        ),
        (
            {"e.rel": "1 2\n", "n.csv": "id,label\n0,a\n1,a\n2,b\n"},
            "Found no edges. e.rel was skipped: its format is not known",
            {"role": {"e.rel": "edges"}},
            (1, 2),
        ),
        (
            {"e.csv": "source:target\n1:2\n", "n.csv": "id,label\n0,a\n1,a\n2,b\n"},
            "e.csv",
            {"separator": {"e.csv": ":"}},
            (1, 2),
        ),
    ],
)
def test_what_is_ambiguous_is_asked_and_the_answer_settles_it(texts, message, options, first_edge):
    with pytest.raises(InputError, match=message):
        load(*files_of(texts))
    assert tuple(np.transpose(load(*files_of(texts), **options).adjacency.nonzero())[0]) == first_edge


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        ({"n.csv": "id,label,friends\na,x,b;c\nb,y,a\nc,x,a\n"}, '"friends" of n.csv names other nodes'),
        (BY_NUMBER | {"e.csv": "source,target,weight\n0,1,0\n"}, "Every edge has the weight 0"),
        (BY_NUMBER | {"e.xls": b"\xd0\xcf"}, "e.xls was skipped.*Save it as .xlsx"),
        (LINKS | {"a.csv": csv(LABELS), "features.csv": bare(X[:-1])}, "39 rows cannot stand for the nodes"),
        (LINKS | {"a.csv": csv(LABELS), "features.csv": bare(np.vstack([X, X[:1]]))}, "41 rows cannot stand"),
        (LINKS | {"a.csv": csv(LABELS.assign(v=["[0.5 0.1 ... 0.2]"] * N))}, "Line 2 .*shortened for display"),
        (LINKS | {"a.csv": csv(LABELS.assign(v=["0.5 0.1"] + ["0.5 0.1 0.2"] * (N - 1)))}, "Line 3 .*3 numbers"),
        ({"n.tsv": 'id\tlabel\ttext\na\tx\t"So it began\nb\ty\tand "so" on\nc\tx\tend\n'}, "Line 2 .*opens a quote"),
        (BY_NAME | {"m.csv": csv(SQUARE, index=True).replace("n0,0,", "n0,oops,")}, 'Line 2 .*"oops"'),
        (BY_NAME | {"adjacency.csv": bare(A[:-1])}, "39 rows and 40 columns"),
        (BY_NUMBER | {"m.csv": bare(A[:-3])}, "40 columns and no header.*Choose its role"),
        ({"g.mat": b"MATLAB 7.3 MAT-file"}, "version 7.3.*-v7"),
    ],
)
def test_what_would_load_wrongly_is_refused(texts, message):
    with pytest.raises(InputError, match=message):
        load(*files_of(texts))


def test_quoted_text_may_run_over_lines_and_pieces(pieces):
    texts = [f'first, line\n\n# second "line" of {"odd" if row % 2 else "even"}; rows\n{row}' for row in range(N)]
    graph = load(*files_of(LINKS | {"a.csv": csv(LABELS.assign(text=texts))}))
    assert graph.features[:, graph.feature_names.index("text: odd")].toarray().ravel().tolist() == [0, 1] * (N // 2)


def test_a_decimal_comma_holds_for_the_whole_of_a_long_file(pieces):
    edges = "from;to;weight\n0;1;0,5\n" + "".join(f"{row};{row + 1};1.250\n" for row in range(1, N - 1))
    assert set(load(*files_of(BY_NUMBER | {"e.csv": edges})).adjacency.data) == {0.5, 1250}


def test_a_workbook_keeps_the_zeros_that_it_shows_and_names_its_other_sheets():
    book = openpyxl.Workbook()
    book.active.append(["Collected in spring"])
    rows = {
        "People": [["id", "label"], [7, "a"], [120, "b"]],
        "Links": [["from", "to"], [7, 120]],
        "Old": [["id", "x"]],
    }
    for title, cells in rows.items():
        page = book.create_sheet(title)
        for row in cells:
            page.append(row)
    book["People"]["A2"].number_format = book["People"]["A3"].number_format = "00000"
    book["Old"].sheet_state = "hidden"
    file = File("g.xlsx", written(book.save))
    graph = load(file)
    assert (graph.node_ids, graph.num_edges) == (("00007", "00120"), 1)
    assert all(
        words in " ".join(graph.notes) for words in ('(sheet Old)": it is hidden', "(sheet Sheet)", 'Took "7" as')
    )
    assert load(file, role={"Links": "skip", "Old": "skip"}).num_edges == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"role": {"nowhere.csv": "skip"}}, "not among the files"),
        ({"role": {"ties.csv": "links"}}, "role must be one of"),
        ({"column_types": {"p": "date"}}, '"p" .*cannot be read as the type date'),
        ({"column_types": {"s": "number"}}, "not among the columns"),
        ({"encoding": "klingon"}, "klingon is unknown"),
        ({"encoding": "zlib"}, "zlib is unknown"),
    ],
)
def test_a_bad_choice_is_named(options, message):
    with pytest.raises(InputError, match=message):
        load(*files_of(LINKS | BY_NUMBER), **options)


@pytest.mark.parametrize("first_weighted", [5, 35])
def test_a_path_from_networkx_with_a_few_weights_is_no_adjacency_list(first_weighted, pieces):
    path = nx.path_graph(N)
    nx.set_edge_attributes(path, {(node, node + 1): 3 for node in range(first_weighted, N - 1)}, "weight")
    graph = load(*files_of(BY_NUMBER | {"g.edgelist": written(lambda out: nx.write_edgelist(path, out))}))
    np.testing.assert_array_equal(graph.adjacency.toarray(), nx.to_numpy_array(path))


def test_labels_that_begin_far_down_a_file_are_read(pieces):
    rows = "".join(f"{node}\t{Y[node]}\n" if node >= 28 else f"{node}\n" for node in range(N))
    graph = load(*files_of(LINKS | {"labels.txt": rows}))
    assert graph.labels.tolist() == [-1] * 28 + Y[28:].tolist()


def test_a_column_of_words_with_no_header_labels_every_node():
    words = np.array(["cat", "dog", "eel"])[Y]
    graph = load(*files_of(LINKS | {"labels.txt": bare(words)}))
    assert [graph.class_names[label] for label in graph.labels] == words.tolist()


def test_labels_without_ids_beside_shuffled_ids_are_not_guessed_at():
    with pytest.raises(InputError, match=r"labels.txt has no ids.*rows_from"):
        load(*files_of(LINKS | {"nodes.txt": bare(SHUFFLED), "labels.txt": bare(Y)}))


def test_first_names_that_repeat_are_no_classes():
    nodes = pd.DataFrame({"Id": range(300), "Label": [f"Name{row % 60}" for row in range(300)]})
    nodes["dept"] = ["abc"[row % 7 % 3] for row in range(300)]
    assert load(*files_of(LINKS | {"nodes.csv": csv(nodes)})).class_names == ("a", "b", "c")


def test_a_price_named_target_is_no_class():
    nodes = {"id": range(2600), "target": np.random.default_rng(0).integers(100, 700, 2600)}
    with pytest.raises(InputError, match="no class column"):
        load(*files_of(LINKS | {"nodes.csv": csv(nodes)}))
