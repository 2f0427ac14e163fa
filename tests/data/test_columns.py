"""Nodes keep their names, text and other columns."""

import io
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gcn_core import InputError
from gcn_core.data.columns import Column, NodeColumns
from gcn_core.data.storage import graph_to_arrays, stored_columns
from gcn_lab.graphs import categories
from gcn_lab.importing import File, load, pieces_of
from gcn_lab.importing.parts.kept_columns import from_arrow
from gcn_lab.importing.parts.stored_graph import graph_from_arrays

TRIALS = """id;title;summary;dose;site;label
n1;Stent trial;a coated stent in the narrow artery;1,5;Oslo;heart
n2;Beta study;a drug for the failing heart;2,25;Lima;heart
n3;Airway test;an inhaled drug or a STENT for the lung;;Oslo;lung
n4;Étude 丁;a scan of the lung and the artery;10;;lung
"""


def test_columns_are_kept_as_typed_and_one_names_the_nodes(tables):
    graph = tables(TRIALS)
    assert list(graph.columns.table([0])) == ["title", "dose", "site", "summary"]
    assert graph.names([3, 0]) == ["Étude 丁", "Stent trial"]
    assert graph.columns.values("dose", [0, 2]) == ["1,5", ""]
    np.testing.assert_array_equal(graph.columns.numbers["dose"], [1.5, 2.25, np.nan, 10])
    names, places = categories(graph.columns.cells["site"])
    assert (names, places.tolist()) == (["Oslo", "Lima"], [0, 1, 0, -1])


@pytest.mark.parametrize(
    ("words", "rows"), [("stent", [0, 2]), ("STENT lung", [2]), ("n2", [1]), ("étude", [3]), (".*", []), (" ", [])]
)
def test_a_search_finds_the_nodes_that_have_every_word(tables, words, rows):
    assert tables(TRIALS).find(words).tolist() == rows


def test_an_ignored_column_is_gone_and_a_shown_one_gives_no_features(tables):
    graph = tables(TRIALS, ignore_columns=["site"], column_types={"dose": "shown only"})
    assert "site" not in graph.columns.cells and "dose" in graph.columns.numbers
    assert not [name for name in graph.feature_names if name.startswith(("site", "dose"))]


@pytest.mark.parametrize("types", [{}, {"dose": "shown only"}])
def test_a_column_with_a_missing_mark_is_still_numbers(tables, types):
    graph = tables(TRIALS.replace("lung;;", "lung;n/a;"), column_types=types)
    np.testing.assert_array_equal(graph.columns.numbers["dose"], [1.5, 2.25, np.nan, 10])


def test_graphml_keeps_its_attributes():
    keys = "".join(f'<key id="{key}" for="node" attr.name="{key}" attr.type="string"/>' for key in ("name", "class"))
    nodes = "".join(
        f'<node id="{at}"><data key="name">{name}</data><data key="class">{"ab"[at % 2]}</data></node>'
        for at, name in enumerate(["Lyon", "Oslo", "Lima", "Pune"])
    )
    text = f'<graphml>{keys}<graph edgedefault="undirected">{nodes}<edge source="0" target="1"/></graph></graphml>'
    assert load(File("g.graphml", text.encode())).names([2]) == ["Lima"]


def test_the_same_numbers_under_other_names_are_another_graph(tables):
    one, other = (tables(text, column_types={"title": "shown only"}) for text in (TRIALS, TRIALS.replace("Beta", "B")))
    assert one.digest == other.digest and one.key != other.key


@given(st.lists(st.text(max_size=8), min_size=1, max_size=8), st.integers(0, 2))
def test_any_text_survives_being_stored(cells, skipped):
    columns = NodeColumns({"a": from_arrow(pa.array(["x"] * skipped + cells, pa.string())[skipped:])}, "a")
    np.savez(file := io.BytesIO(), **columns.arrays())
    restored = stored_columns(np.load(io.BytesIO(file.getvalue())), {"columns": columns.described()})
    assert restored.values("a", range(len(cells))) == cells


@given(st.lists(st.text("abC. ", max_size=6), min_size=1, max_size=6), st.text("aBc.", min_size=1, max_size=2))
def test_a_search_is_pythons_own_in(cells, word):
    graph = replace(load(edges=[], labels=[0] * len(cells)), columns=NodeColumns({"a": Column.of(cells)}))
    assert graph.find(word).tolist() == [at for at, cell in enumerate(cells) if word.lower() in cell.lower()]


@given(st.text())
def test_a_texts_pieces_make_it_up(text):
    assert "".join(pieces_of(text)) == text


@pytest.mark.parametrize(
    ("part", "damage"),
    [
        ("offsets", lambda offsets: offsets + 1000),
        ("offsets", lambda offsets: offsets[::-1].copy()),
        ("offsets", lambda offsets: offsets[1:]),
        ("bytes", lambda data: np.full_like(data, 255)),
    ],
)
def test_a_damaged_column_is_refused(tables, part, damage):
    arrays = graph_to_arrays(tables(TRIALS))
    with pytest.raises(InputError, match="could not be read"):
        graph_from_arrays(arrays | {f"column_0_{part}": damage(arrays[f"column_0_{part}"])})
