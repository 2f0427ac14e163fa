from urllib.parse import parse_qsl, urlencode

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from gcn_core import Config, InputError, Trainer
from gcn_lab.experiments import Setup
from gcn_lab.graphs import Drawing

SLIDE = "features,x,y;node,P,1,1,a,train,1,0;node,Q,5,5,b,train,2,3;node,R,9,1,,test,0,-4;edges,Q,P,R"


def test_a_drawing_trains_on_the_numbers_that_were_typed():
    graph = Drawing.read(SLIDE).graph()
    assert Trainer(graph, Config()).run.task.features.toarray().tolist() == [[1, 0], [2, 3], [0, -4]]
    assert graph.adjacency.toarray().tolist() == [[0, 1, 0], [1, 0, 1], [0, 1, 0]]
    assert (graph.labels.tolist(), graph.split.train.tolist(), graph.split.test.tolist()) == ([0, 1, -1], [0, 1], [])


def test_edges_follow_a_renamed_node_and_go_with_a_removed_one():
    drawing = Drawing.read(SLIDE).changed(1, name="Hub")
    assert drawing.text.endswith("edges,P,Hub;edges,Hub,R")
    assert drawing.without(2).text.endswith("2,3;edges,P,Hub")
    assert drawing.toggled(0, 2).toggled(2, 0) == drawing


@given(st.text(min_size=1, max_size=20), st.floats(-1e6, 1e6))
def test_a_link_carries_any_drawing_exactly(name, value):
    assume(name.isprintable() and name == name.strip() and not {*name} & {*",;"} and name not in "QR")
    drawing = Drawing.read(SLIDE).changed(0, name=name, label=name, values=(value, 1.0))
    link = urlencode(Setup().changed({"graph": "drawn", "drawing": drawing.text}).link())
    setup, problems = Setup().with_link(dict(parse_qsl(link)))
    assert (setup.drawing, problems) == (drawing, [])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("node,R", "node,Q", "name of its own"),
        ("2,3", "2", "for each feature"),
        ("2,3", "2,nan", "for each feature"),
        ("9,1", "13,1", "place"),
        ("Q,P,R", "Q,Z", "two different nodes"),
        ("train", "val", "training set"),
        ("edges", "links", "must be made of"),
    ],
)
def test_a_bad_drawing_is_refused_with_its_cause(old, new, message):
    with pytest.raises(InputError, match=message):
        Drawing.read(SLIDE.replace(old, new))
