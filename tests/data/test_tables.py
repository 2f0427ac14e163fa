import io

import numpy as np
import openpyxl
import pandas as pd
import pytest

from gcn_core.errors import InputError
from gcn_lab.importing import File, load, survey

NODES = "id,label,size\n007,x,1.5\n7,y,-2\nNA,x,1250.25\nd,,4\n"
EDGES = "source,target,weight\n007,7,0.5\n7,NA,2\n"


def assert_is_the_sample(graph):
    assert graph.node_ids == ("007", "7", "NA", "d")
    assert (graph.class_names, graph.labels.tolist()) == (("x", "y"), [0, 1, 0, -1])
    assert graph.features.toarray().tolist() == [[1.5], [-2], [1250.25], [4]]
    assert graph.adjacency.toarray().tolist() == [[0, 0.5, 0, 0], [0.5, 0, 2, 0], [0, 2, 0, 0], [0, 0, 0, 0]]


SAVED_AS = {
    "clean": lambda text: text,
    "tabs": lambda text: text.replace(",", "\t"),
    "decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "Excel's hint": lambda text: "sep=;\n" + text.replace(",", ";"),
    "Windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "padded": lambda text: text.replace(",", " , "),
    "title": lambda text: "My graph, second try\n\n" + text,
    "empty rows": lambda text: "\n" + text.replace("\n", "\n,,\n\n"),
    "comments": lambda text: '# a "note, with, many, commas\n' + text + "% the end\n",
    "commented header": lambda text: "# " + text,
    "capitals": lambda text: text.split("\n")[0].upper() + text[text.index("\n") :],
    "trailing separator": lambda text: text.replace("\n", ",\n"),
    "pasted into a chat": lambda text: f"```csv\n{text}```\n",
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_tables_load_alike_however_they_were_saved(tables, way):
    assert_is_the_sample(tables(SAVED_AS[way](NODES), SAVED_AS[way](EDGES)))


@pytest.mark.parametrize(
    "edges",
    [
        "007 7 0.5\n7   NA 2\n",
        "007 7 0,5\n7 NA 2,0\n",
        "# Directed graph\n# FromNodeId\tToNodeId\tWeight\n007\t7\t0.5\n7\tNA\t2\n",
        "NA,7,2\n007,7,0.5\n",
        "007 7 {'weight': 0.5}\n7 NA {'weight': 2}\n",
        "weight,author,reader\n0.5,007,7\n2,7,NA\n",
        "Links of our small study\nfrom to weight\n007 7 0.5\n7 NA 2\n",
    ],
)
def test_edge_lists_need_neither_a_header_nor_the_usual_names(tables, edges):
    assert_is_the_sample(tables(NODES, edges))
    assert_is_the_sample(tables(edges, NODES))


def test_a_total_row_is_no_node(tables):
    assert_is_the_sample(tables(NODES + "Total,,1253.75\n", EDGES))


def test_two_tables_without_headers(tables):
    graph = tables("0 1\n1 1\n2 21\n3 3\n", "0 1\n0 2\n2 3\n")
    assert (graph.num_nodes, graph.num_edges, graph.class_names) == (4, 3, ("1", "3", "21"))


def test_a_hashtag_is_an_id_and_a_quoted_line_is_no_comment(tables):
    graph = tables('id,label\n#a,"x\n# y"\n#b,z\n', "source,target\n#a,#b\n")
    assert (graph.node_ids, graph.class_names, graph.num_edges) == (("#a", "#b"), ("x\n# y", "z"), 1)


def test_a_workbook_holds_both_tables():
    book, stream = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Collected in spring"])
    nodes = [["id", "label", "size"], ["007", "x", 1.5], [7, "y", -2], ["NA", "x", 1250.25], ["d", None, 4]]
    for title, rows in {
        "A": [["Survey"], [], *nodes],
        "B": [["from", "to", "weight"], ["007", 7, 0.5], [7.0, "NA", 2]],
    }.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(stream)
    assert_is_the_sample(load(File("graph.xlsx", stream.getvalue())))


def test_data_frames_and_what_pandas_saves_of_them(tables):
    nodes = pd.DataFrame({"id": ["007", "7", "NA", "d"], "label": ["x", "y", "x", None], "size": [1.5, -2, 1250.25, 4]})
    edges = pd.DataFrame({"source": ["007", "7"], "target": ["7", "NA"], "weight": [0.5, 2]})
    assert_is_the_sample(load(edges, nodes))
    assert_is_the_sample(load(nodes.set_index("id"), edges))
    assert_is_the_sample(tables(nodes.to_csv(), edges.to_csv()))


def test_features_and_labels_may_come_in_two_tables():
    files = {
        "a.csv": "id,size\n007,1.5\n7,-2\nNA,1250.25\nd,4\n",
        "b.csv": "id,label\nNA,x\n7,y\n007,x\n",
        "c.csv": EDGES,
    }
    assert_is_the_sample(load(*(File(name, text.encode()) for name, text in files.items())))


def test_another_encoding_is_named_and_then_read():
    file = File("nodes.csv", "id,label\nZoë,x\nb,y\n".encode("cp1252"))
    with pytest.raises(InputError, match=r"nodes\.csv is not UTF-8.*encoding"):
        load(file)
    assert load(file, encoding="cp1252").node_ids == ("Zoë", "b")


def test_the_id_is_the_column_that_the_edges_match_and_the_label_is_asked_for():
    nodes = "id,days,mature,partner,new_id\n900,5,True,False,2\n901,9,False,False,0\n902,7,True,True,1\n"
    files = File("target.csv", nodes.encode()), File("edges.csv", b"from,to\n0,1\n1,2\n")
    found = survey(*files)
    assert (found.roles["id_column"], found.roles["label_column"]) == ("new_id", None)
    assert (found.edge_columns, found.uses["id"]) == (("from", "to"), "not a feature: looks like an id")
    assert found.uses["days"] == "number, standardised"
    with pytest.raises(InputError, match=r'label_column.*"mature"'):
        load(*files)
    graph = load(*files, label_column="Mature", ignore_columns=["partner"])
    assert (graph.node_ids, graph.feature_names) == (("2", "0", "1"), ("days",))
    assert "label_column" in found.problem and survey("cora").graph is load("cora")


@pytest.mark.parametrize(
    ("nodes", "edges", "message"),
    [
        ("id,label\na,x\nb,y\na,y\n", "source,target\na,b\n", 'id "a" is repeated'),
        ("id,label\na,x\n,y\n", "source,target\n", "Line 3 of first.csv has no id"),
        ("id,label\na,\nb,\n", "source,target\na,b\n", "No node has a label"),
        ("id,label,class\na,x,p\nb,x,p\n", "source,target\n", 'label_column to one of "label", "class"'),
        ("id,new_id,label\n0,1,x\n1,0,y\n", "source,target\n0,1\n", 'id_column to one of "id", "new_id"'),
        (NODES, "source,target\np,q\nq,r\n007,7\n", 'unknown nodes.*"p".*"007"'),
        (NODES, "source,target,weight\n007,7,1\n\n7,d,-3\n", "Line 4 of second.csv.*negative"),
        (NODES, "source,target,weight\n007,7,heavy\n", 'Line 2 .*"heavy"'),
        (NODES, "source,target,weight\n007,7,1\n7,d,1,5\n", "Line 3 .*more cells"),
        (NODES, 'source,target\n"007,7\n7,d\n', "second.csv"),
        ("id,label,split\na,x,train\nb,y,later\n", "source,target\n", 'Line 3 .*"later"'),
        ("id,label,split\na,x,test\nb,,train\n", "source,target\n", "no labelled training node"),
        ("id;label;n\na;x;1,234\nb;y;950\n", "source,target\n", "could be 1234 or 1.234"),
        ("id,label,day\na,x,01/02/2024\nb,y,03/04/2024\n", "source,target\n", "day and month"),
        ("id,label,n,n\na,x,1,2\n", "source,target\n", 'two columns named "n"'),
    ],
)
def test_errors_name_their_cause(tables, nodes, edges, message):
    with pytest.raises(InputError, match=message):
        tables(nodes, edges)


def test_edges_are_merged_dropped_and_counted(tables):
    graph = tables(NODES, "source,target,weight\n007,7,1\n7,007,3\n007,7,2\nd,d,1\n7,ghost,1\nNA,7,\n")
    assert graph.adjacency.toarray().tolist() == [[0, 3, 0, 0], [3, 0, 1, 0], [0, 1, 0, 0], [0, 0, 0, 0]]
    for words in (
        "1 edge to unknown",
        "1 self-loop",
        "2 duplicate",
        "undirected",
        "1 isolated",
        "1 missing weight",
    ):
        assert words in " ".join(graph.notes)
    assert tables(NODES, EDGES, weight_column="").adjacency.data.tolist() == [1] * 4


def test_a_given_split_is_kept_unless_declined(tables):
    nodes = "id,label,part\na,x,Train\nb,y,training\nc,x,valid\nd,y,TEST\ne,,test\nf,x,\n"
    graph = tables(nodes)
    assert [rows.tolist() for rows in vars(graph.split).values()] == [[0, 1], [2], [3]]
    drawn = tables(nodes, split_column="")
    assert sorted(np.concatenate(list(vars(drawn.split).values()))) == [0, 1, 2, 3, 5]
    assert drawn.feature_names == drawn.node_ids


def test_gephi_captions_are_not_classes(tables):
    graph = tables(
        "Id,Label,modularity_class\n0,Oak,1\n1,Elm,1\n2,Ash,0\n", "Source,Target,Type,Id\n0,1,Undirected,0\n"
    )
    assert (graph.class_names, graph.num_edges) == (("0", "1"), 1)


@pytest.mark.parametrize(("nodes", "classes"), [(1, 1), (2, 1), (2, 2), (300, 150)])
def test_tiny_graphs_and_many_classes_load(tables, nodes, classes):
    graph = tables("id,label\n" + "".join(f"n{node},{node % classes}\n" for node in range(nodes)))
    assert graph.class_names == tuple(map(str, range(classes)))
    assert set(graph.labels[graph.split.train]) == set(range(classes))


def test_progress_rises_to_one(tables):
    fractions = []
    tables(NODES, EDGES, progress=lambda fraction, text: fractions.append(fraction))
    assert fractions == sorted(fractions) and len(fractions) > 2 and fractions[-1] == 1


def test_a_title_above_a_mostly_unlabelled_table(tables):
    assert tables("My data\npaper,topic\na,x\nb,\nc,\nd,\ne,\nf,x\n").node_ids == tuple("abcdef")


def test_a_very_long_cell(tables):
    graph = tables('id,label,text\na,x,"' + "word, and " * 20_000 + '"\nb,y,other words are here\n')
    assert graph.features.max() == 20_000


def test_edges_in_an_unknown_format_are_not_passed_over():
    with pytest.raises(InputError, match=r"edges\.json"):
        load(File("nodes.csv", NODES.encode()), File("edges.json", b"[]"))


def test_a_thousand_is_not_merged_with_one(tables):
    graph = tables("id;label\na;1\nb;1,000\nc;1,0\n", "source;target\na;b\n")
    assert graph.class_names == ("1", "1,000")


def test_numbers_in_an_edge_array_are_ids_or_rows_and_never_a_silent_guess():
    nodes = {"labels": [0, 1, 0, 1], "node_ids": [1, 2, 3, 4]}
    assert load(edges=[(1, 2), (1, 4), (2, 4)], **nodes).neighbours(0).tolist() == [1, 3]
    assert load(edges=[(0, 1), (0, 3), (1, 3)], **nodes).neighbours(0).tolist() == [1, 3]
    with pytest.raises(InputError, match="rows or node ids"):
        load(edges=[(1, 2), (2, 3), (1, 3)], **nodes)
