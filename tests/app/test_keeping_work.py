"""What a visitor makes belongs to its run or its graph, and is kept until they remove it."""

from urllib.parse import urlencode

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gcn_core as gcn
from app.state import link, own_graphs
from app.state.view import Control, Highlight
from app.state.visitor import Visitor
from gcn_lab.importing import File, survey
from gcn_lab.inspection.what_if import Isolate, SetWeights, edited_run
from tests.app.waiting import finish, trained, visitor_on

NODES = "id,kind,email,part,label\n" + "".join(
    f"n{row},{'xy'[row % 3 > 0]},n{row}@example.org,{('train', 'val', 'test')[row // 2 % 3]},{'ab'[row % 2]}\n"
    for row in range(30)
)
EDGES = "source,target\n" + "".join(f"n{row},n{(row + 2) % 30}\n" for row in range(30))
FILES = [File("nodes.csv", NODES.encode()), File("edges.csv", EDGES.encode())]


def runs(visitor):
    visitor.keep()
    return [(each.run.epochs, each.run.config.epochs) for each in visitor.saved.runs]


def pause_at(visitor, epoch):
    visitor.experiment.playback.play(epoch)
    finish(visitor)
    visitor.keep()


def follow(visitor, address):
    link.follow(visitor, address)
    finish(visitor)
    visitor.keep()


@pytest.mark.parametrize("order", [[(20, 20), (8, 30)], [(8, 30), (20, 20)]])
def test_a_paused_run_stands_beside_a_finished_one_on_its_path_and_comes_back_with_its_work(order):
    visitor, lasso = visitor_on("toy"), Highlight(np.array([1, 2]), "in the lasso")
    for epoch, epochs in order:
        visitor.restart(visitor.setup.changed({"epochs": epochs, "hidden": 16}))
        pause_at(visitor, epoch)
        if epoch < epochs:
            visitor.editor.add(Isolate("C"))
            visitor.view.highlight = lasso
            visitor.change({"hidden": 5})
            address = link.parameters(visitor)
    for come_back in (
        lambda: follow(visitor, address),
        lambda: visitor.reopen(visitor.saved.runs[order.index((8, 30))]),
    ):
        follow(visitor, [("graph", "karate")])
        assert runs(visitor) == order and not visitor.editor.made
        come_back()
        assert visitor.experiment.playback.run.epochs == 8 and visitor.setup.config.hidden == 5
        assert (visitor.editor.made, visitor.view.highlight) == ((Isolate("C"),), lasso)


def test_a_link_or_a_second_training_of_a_run_leaves_its_edits_with_it():
    visitor = visitor_on("toy", epochs=5)
    trained(visitor)
    plain = link.parameters(visitor)
    visitor.editor.add(Isolate("C"))
    follow(visitor, [*plain, ("edit", "isolate A")])
    visitor.restart(visitor.setup)
    trained(visitor)
    follow(visitor, plain)
    assert not visitor.editor.made
    assert [each.work.edits.made for each in visitor.saved.runs] == [(Isolate("C"),), (Isolate("A"),)]


MOVES = st.sampled_from(["step", "finish", "edit", "reset", "hidden", "epochs", "graph", "link", "reopen"])


@settings(max_examples=25)
@given(st.lists(st.tuples(MOVES, st.integers(0, 5)), max_size=14))
def test_no_sequence_of_moves_loses_a_typed_weight(moves):
    visitor, typed = visitor_on("toy", epochs=3), set()
    for move, number in moves:
        playback = visitor.experiment.playback
        if move in ("step", "finish"):
            playback.play(playback.moment.epoch + 1 if move == "step" else playback.run.config.epochs)
        elif move == "edit":
            cell = len(typed) % 4, len(typed) // 4 % visitor.experiment.setup.config.hidden, float(len(typed))
            if cell[:2] not in visitor.editor.edits.typed("layers.0.weight"):
                visitor.editor.type_weights("layers.0.weight", {cell[:2]: cell[2]})
                typed.add(cell)
        elif move == "reset":
            visitor.restart(visitor.setup)
        elif move in ("hidden", "epochs"):
            visitor.change({move: number + 1})
        elif move == "graph":
            visitor.change({"graph": ("toy", "karate")[number % 2]})
        elif move == "link":
            link.follow(visitor, [("graph", "toy"), ("epochs", "3"), ("epoch", str(number % 4))])
        elif visitor.saved.runs:
            visitor.reopen(visitor.saved.runs[number % len(visitor.saved.runs)])
        finish(visitor)
        visitor.keep()
    kept = {cell for each in visitor.saved.runs for edit in each.work.edits.made for cell in edit.cells}
    assert kept == typed


def on_drawing():
    visitor = Visitor()
    visitor.change({"graph": "drawn", "hidden": 2})
    return visitor


def test_typed_weights_are_there_again_after_another_graph_and_undo_takes_back_one_cell():
    visitor = on_drawing()
    for place, value in (((0, 0), 1.0), ((1, 1), 2.0), ((0, 0), 99.0)):
        visitor.editor.type_weights("layers.0.weight", {place: value})
    for graph in ("toy", "drawn"):
        visitor.change({"graph": graph})
        assert bool(visitor.editor.made) == (graph == "drawn")
    visitor.editor.undo()
    assert visitor.editor.made == (SetWeights("layers.0.weight", ((0, 0, 1.0), (1, 1, 2.0))),)
    visitor.editor.clear()
    visitor.editor.undo()
    assert visitor.editor.edits.typed("layers.0.weight") == {(0, 0): 1.0, (1, 1): 2.0}


@pytest.mark.parametrize("conv", ["gcn", "sage", "gat"])
def test_typed_weights_follow_a_class_that_is_renamed_a_node_at_a_time(conv):
    def probabilities():
        shown = visitor.editor.applied(visitor.experiment.playback.moment)
        return dict(zip(shown.run.graph.class_names, shown.activations.probabilities.T.round(5).tolist(), strict=True))

    visitor, rng = on_drawing(), np.random.default_rng(0)
    visitor.change({"conv": conv})
    for name, weight in visitor.experiment.playback.run.weights(0).items():
        cells = np.ndindex(np.atleast_2d(weight).shape)
        visitor.editor.type_weights(name, {cell: float(rng.integers(1, 9)) / 4 for cell in cells})
    before = probabilities()
    for row in (0, 1):
        visitor.change({"drawing": visitor.setup.drawing.changed(row, label="zebra").text})
    assert probabilities() == {"dog": before["dog"], "zebra": before["cat"]} and not visitor.problems


def load(visitor, **options):
    upload = visitor.uploads.tables
    for option, value in options.items():
        upload.choose(option, value)
    own_graphs.load(visitor, upload, survey(*upload.files, **upload.options))


def with_corrections():
    visitor = visitor_on(epochs=2)
    visitor.uploads.add(FILES)
    load(visitor)
    changes = own_graphs.relabelling(visitor)
    steps = ("n0", "b"), ("n4", "b"), ("n5", "")
    visitor.corrections.keep(type(changes)(**vars(changes) | {"steps": steps}), visitor.experiment.graph)
    return visitor, steps


@pytest.mark.parametrize("retrained", [False, True])
def test_corrected_labels_outlast_another_reading_of_the_files(retrained):
    visitor, steps = with_corrections()
    if retrained:
        own_graphs.show_relabelled(visitor)
    for ignored in (["kind"], ["kind", "email"]):
        own_graphs.read_again(visitor)
        load(visitor, ignore_columns=ignored)
        graph = visitor.experiment.graph
        assert own_graphs.relabelling(visitor).steps == steps and not graph.has_features and not visitor.losses
        assert graph.labels[[0, 4, 5]].tolist() == ([1, 1, -1] if retrained else [0, 0, 1])
        assert visitor.corrections.changed_in(graph, graph.split.test) == retrained
    assert [own.graph.name for own in visitor.saved.graphs] == ["nodes", "nodes, relabelled"][: 1 + retrained]
    assert not any(own.graph.columns.cells for own in visitor.saved.graphs)


def test_corrections_stay_with_their_graph_when_another_column_is_predicted():
    visitor, steps = with_corrections()
    first = visitor.setup.source
    own_graphs.read_again(visitor)
    load(visitor, label_column="kind")
    assert not own_graphs.relabelling(visitor).steps and "still with “nodes”" in visitor.losses[0]
    assert visitor.saved.own(first) and visitor.corrections.find(first).steps == steps


def test_waiting_tables_keep_their_choices_beside_a_run_file_and_another_graphs_files():
    visitor, _ = with_corrections()
    visitor.uploads.add([File("other.csv", NODES.encode())])
    visitor.uploads.tables.choose("label_column", "kind")
    visitor.uploads.add([File("a.gcnrun", b"")])
    with pytest.raises(gcn.InputError, match="Other files are waiting"):
        own_graphs.read_again(visitor)
    assert visitor.uploads.tables.options == {"label_column": "kind"} and list(visitor.uploads.run_files) == [
        "a.gcnrun"
    ]
    assert [file.name for file in visitor.uploads.tables.files] == ["other.csv"]


def test_each_graph_has_its_own_split_rule_and_a_new_split_column_is_obeyed():
    visitor, _ = with_corrections()
    own = visitor.saved.graphs[0]
    visitor.change({"graph": "karate"})
    visitor.change({"labels_per_class": 3})
    visitor.adopt(visitor.on_graph(own.graph, own.origin))
    assert visitor.experiment.graph.set_of.tolist() == [row // 2 % 3 for row in range(30)]
    visitor.change({"graph": "karate"})
    assert len(visitor.experiment.graph.split.train) == 6

    visitor.adopt(visitor.on_graph(own.graph, own.origin))
    visitor.change({"labels_per_class": 2})
    for options, rule in (({"ignore_columns": ["email"]}, "per_class"), ({"split_column": ""}, "given")):
        own_graphs.read_again(visitor)
        load(visitor, **options)
        assert visitor.setup.rule.split == rule


def test_a_run_or_a_graph_that_is_removed_stays_away():
    visitor, _ = with_corrections()
    for seed in (0, 1):
        visitor.restart(visitor.setup.changed({"seed": seed}))
        trained(visitor)
    visitor.keep()
    visitor.remove_run(2)
    assert runs(visitor) == [(2, 2)] and visitor.experiment.untouched
    visitor.remove_graphs([visitor.setup.source])
    assert (runs(visitor), visitor.saved.graphs, visitor.setup.source) == ([], (), "cora")
    assert visitor.described() == "" and "own-" not in urlencode(link.parameters(visitor))


def test_a_drawing_is_there_again_after_a_link_and_another_drawing_does_not_overwrite_it():
    visitor = on_drawing()
    visitor.change({"drawing": (mine := visitor.setup.drawing.with_node().text)})
    follow(visitor, [("graph", "karate")])
    visitor.change({"graph": "drawn"})
    assert visitor.setup.drawing.text == mine
    follow(visitor, [("graph", "drawn")])
    assert [each.setup.drawing.text for each in visitor.saved.runs] == [mine] != [visitor.setup.drawing.text]


def test_typed_weights_follow_their_node_when_another_is_removed():
    visitor = on_drawing()
    visitor.change({"inputs": "graph"})
    visitor.editor.type_weights("layers.0.weight", {(1, 0): 5.0})
    visitor.change({"drawing": visitor.setup.drawing.without(0).text})
    assert visitor.editor.edits.typed("layers.0.weight") == {(0, 0): 5.0}


def test_a_run_that_steps_past_a_paused_one_and_a_links_search_overwrite_nothing():
    visitor, lasso = visitor_on("toy", epochs=30), Highlight(np.array([1]), "in the lasso")
    pause_at(visitor, 2)
    visitor.restart(visitor.setup)
    for epoch in (1, 2, 3, 4):
        pause_at(visitor, epoch)
    visitor.view.highlight = lasso
    follow(visitor, [*link.parameters(visitor), ("find", "A")])
    assert runs(visitor)[:2] == [(2, 30), (4, 30)] and visitor.saved.runs[1].work.highlight is lasso


def test_what_is_typed_about_an_upload_does_not_reach_the_address_of_another_graph():
    view = Visitor().view
    view.choose("other", "patient-4711")
    view.value(Control("other", "", in_link=False))
    assert view.value(Control("other", "")) == "" and view.link == {}


def test_corrections_stay_while_a_graph_needs_them_and_all_readings_of_an_upload_can_go_at_once():
    visitor, _ = with_corrections()
    trained(visitor)
    own_graphs.read_again(visitor)
    load(visitor, ignore_columns=["email"])
    assert "with “email”, is still in run 1" in visitor.losses[0]
    second = visitor.setup.source
    own_graphs.show_relabelled(visitor)
    visitor.remove_graphs([second])
    graph = visitor.experiment.graph
    assert visitor.corrections.changed_in(graph, graph.split.test) == 1
    visitor.reopen(visitor.saved.runs[0])
    own = visitor.saved.own(visitor.setup.source)
    assert own.upload and "email" in own.graph.columns.cells
    visitor.remove_graphs(visitor.saved.from_the_same_files(own))
    assert not visitor.saved.items() and visitor.corrections.is_empty


def test_a_run_file_opens_with_its_edits_or_says_that_they_are_too_many():
    run = gcn.train(gcn.load("karate"), gcn.Config(epochs=1))
    for rows, opened in ((3, 1), (34, 0)):
        cells = tuple((row, column, 1.0) for row in range(rows) for column in range(16))
        (visitor := Visitor()).open(edited_run(run, [SetWeights("layers.0.weight", cells)]), "")
        assert (len(visitor.editor.made), len(visitor.losses), visitor.setup.source) == (opened, 1 - opened, "karate")
