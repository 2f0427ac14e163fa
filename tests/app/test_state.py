"""What a visitor keeps, how it is known again, and what it may cost."""

import base64
import json
import os
from dataclasses import replace
from types import SimpleNamespace
from urllib.parse import urlencode

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gcn_core as gcn
from app import hosting
from app.server import downloads
from app.state import link, own_model, registry, saved
from app.state.arrival import Ticket, arrive
from app.state.offers import Offers
from app.state.registry import REGISTRY
from app.state.upload import Upload
from app.state.view import Control, Highlight, View
from app.state.visitor import Visitor
from gcn_core.data import ASSETS
from gcn_lab.experiments import Setup, Sweep
from gcn_lab.importing import File
from gcn_lab.inspection.what_if import Isolate, SetEdge, SetFeature, Silence
from tests.app.waiting import finish, trained, visitor_on
from tests.reference import graphs

MB = 2**20


@pytest.fixture(autouse=True)
def empty_server(monkeypatch):
    monkeypatch.setattr(REGISTRY, "_guests", {})


def kept(visitor):
    visitor.keep()
    return [(each.number, each.run.epochs) for each in visitor.saved.runs]


def stepped(visitor, epochs):
    for _ in range(epochs):
        visitor.experiment.playback.step()
    finish(visitor)


def ring(nodes, name="ring"):
    edges = [(node, (node + 1) % nodes) for node in range(nodes)]
    return replace(gcn.load(edges=edges, labels=np.arange(nodes) % 2), name=name)


def load(visitor, graph):
    visitor.start(replace(visitor.setup, source=visitor.recognise(graph, graph.name)))


def test_runs_of_three_lengths_are_three_runs_and_one_made_twice_is_one():
    visitor = visitor_on("toy", epochs=5)
    for epochs in (5, 10, 20):
        visitor.change({"epochs": epochs})
        trained(visitor)
    visitor.start(visitor.setup)
    trained(visitor)
    assert kept(visitor) == [(1, 5), (2, 10), (3, 20)]


def test_a_paused_run_is_kept_whatever_replaces_it_and_gives_way_only_to_its_own_continuation():
    visitor = visitor_on("toy", epochs=9)
    for _ in range(3):
        stepped(visitor, 1)
        visitor.keep()
    load(visitor, ring(6))
    stepped(visitor, 2)
    visitor.reopen(visitor.saved.runs[0])
    assert kept(visitor) == [(1, 3), (2, 2)]
    assert np.array_equal(trained(visitor).scores, gcn.train(gcn.load("toy"), visitor.setup.config).scores)
    assert kept(visitor) == [(1, 9), (2, 2)]


def test_a_run_in_training_is_kept_as_far_as_it_got():
    visitor = visitor_on("toy")
    stepped(visitor, 4)
    visitor.experiment.playback.play(200)
    visitor.away = True  # so that it gets no further
    visitor.change({"graph": "karate"})
    assert kept(visitor)[0][1] >= 4


def test_past_the_limit_the_oldest_run_goes_and_the_page_says_so(monkeypatch):
    monkeypatch.setattr(saved, "MAX_RUNS", 3)
    visitor = visitor_on("toy", epochs=2)
    for seed in range(4):
        visitor.start(visitor.setup.changed({"seed": seed}))
        trained(visitor)
    assert [number for number, _ in kept(visitor)] == [2, 3, 4]
    assert "run 1 had to go" in visitor.losses[0]


@given(graphs())
def test_a_graph_keeps_its_key_through_a_run_file_and_a_new_name_and_no_other_change(graph):
    stored = gcn.load_run(File("a.gcnrun", gcn.Trainer(graph).run.to_bytes())).graph
    assert replace(stored, name="another").key == graph.key
    split = replace(graph.split, train=graph.split.train[1:])
    assert replace(graph, split=split).key != graph.key and replace(graph, split=split).digest == graph.digest
    changes = {"labels": graph.labels - 1, "node_ids": graph.node_ids[::-1], "class_names": (*graph.class_names, "x")}
    changes |= {
        name: 2 * getattr(graph, name) for name in ("adjacency", "features") if getattr(graph, name).count_nonzero()
    }
    assert all(replace(graph, **{name: value}).digest != graph.digest for name, value in changes.items())


def test_graphs_are_told_apart_by_content_whatever_their_names():
    visitor, karate = Visitor(), gcn.load("karate")
    assert visitor.recognise(replace(karate), karate.name) == "karate"
    for graph in (ring(6), ring(8), ring(6, "a copy"), gcn.resplit(karate, gcn.SplitRule("percent"))):
        load(visitor, graph)
    names = {own.graph.name: own.graph.num_nodes for own in visitor.saved.graphs}
    assert names == {"ring": 6, "ring (2)": 8, "Karate club (2)": 34}


def reopened(visitor):
    other = Visitor()
    link.follow(other, link.parameters(visitor))
    finish(other)
    assert not other.problems
    return other


def test_a_link_brings_back_the_whole_run_wound_to_the_same_epoch_with_its_edits():
    visitor = visitor_on(seed=2)
    trained(visitor)
    visitor.experiment.playback.seek(12)
    a, b, *_, z = visitor.experiment.graph.node_ids
    visitor.editor.add(SetEdge(a, b, 0.0), SetEdge(a, z), SetFeature(a, 3, 1 / 3), Isolate(b), Silence(2))
    other = reopened(visitor)
    moment = other.experiment.playback.moment
    assert moment.epoch == 12 and np.array_equal(moment.run.scores, visitor.experiment.playback.run.scores)
    assert other.editor.made == visitor.editor.made and link.parameters(other) == link.parameters(visitor)


def test_a_link_to_a_diverged_run_diverges():
    visitor = visitor_on(layers=16, normalisation="none", activation="none", lr=100.0)
    assert trained(visitor).diverged
    assert reopened(visitor).experiment.playback.run.note == visitor.experiment.playback.run.note


def test_a_link_to_an_upload_holds_none_of_its_data_and_tells_a_stranger_why_it_shows_another_graph():
    visitor, stranger = Visitor(), Visitor()
    load(visitor, gcn.load(edges=[("ann", "bob")], labels=["x", "y"], node_ids=["ann", "bob"]))
    visitor.view.node, visitor.view.highlight = "ann", Highlight.of_search(visitor.experiment.graph, "ann")
    visitor.editor.add(Isolate("ann"))
    assert "ann" not in (address := urlencode(link.parameters(visitor))) and visitor.key not in address
    link.follow(stranger, link.parameters(visitor))
    assert "uploaded graph" in stranger.problems[0]


@given(
    st.lists(st.tuples(st.sampled_from(["edit", "node", "epoch", "graph", "x"]), st.text() | st.just("set 0 1 nan")))
)
def test_no_link_raises_or_leaves_a_visitor_in_two_minds(pairs):
    visitor = visitor_on("toy")
    link.follow(visitor, [("graph", "karate"), *pairs])
    assert visitor.setup == visitor.experiment.setup


@given(
    st.text()
    | st.recursive(st.none() | st.text(), lambda inner: st.lists(inner) | st.dictionaries(st.just("key"), inner))
)
def test_a_ticket_is_read_or_passed_over(value):
    texts = [base64.urlsafe_b64encode(json.dumps(value).encode()).decode().rstrip("="), str(value)]
    ticket = Ticket.among(f"gcn.{text}" for text in texts)
    assert (ticket is not None) == isinstance(value, dict)


def come(ticket, connected=False):
    REGISTRY.admit(visitor := arrive(ticket, lambda session: connected))
    return visitor


def test_a_duplicated_tab_starts_alike_and_then_goes_its_own_way():
    first = come(Ticket("graph=toy&epochs=5&epoch=5"))
    finish(first)
    first.view.highlight = Highlight(np.array([1]), "in the lasso")
    first.change({"hidden": 3})
    assert come(Ticket("", first.key, moved=False)) is first
    second = come(Ticket("", first.key, moved=False), connected=True)
    assert (second.setup, second.view.highlight, kept(second)) == (first.setup, first.view.highlight, kept(first))
    second.change({"graph": "karate"})
    assert second.key != first.key and first.experiment.graph.name == "Toy"


def test_a_link_pasted_into_a_tab_is_followed_and_the_run_that_was_there_is_kept():
    visitor = come(Ticket("graph=toy&epochs=5&epoch=5"))
    finish(visitor)
    come(Ticket("code=abcd", visitor.key))
    assert visitor.experiment.playback.run.epochs == 5
    come(Ticket("graph=karate", visitor.key))
    assert visitor.experiment.graph.name == "Karate club" and kept(visitor) == [(1, 5)]


def test_a_run_comes_back_with_its_edits_and_the_settings_that_were_waiting():
    visitor = visitor_on(epochs=3)
    load(visitor, ring(6))
    trained(visitor)
    visitor.editor.add(Isolate("1"))
    visitor.change({"hidden": 5})
    address = link.parameters(visitor)
    for elsewhere in ([("graph", "toy")], link.parameters(Visitor())):
        link.follow(visitor, elsewhere)
        assert visitor.setup == Setup(elsewhere[0][1]) and not visitor.editor.made
        link.follow(visitor, address)
        finish(visitor)
        assert (visitor.editor.made, visitor.mismatch) == ((Isolate("1"),), ["hidden"])
    visitor.start(visitor.setup)
    visitor.reopen(visitor.saved.runs[0])
    assert (visitor.editor.made, visitor.mismatch) == ((Isolate("1"),), [])


def test_a_link_whose_run_is_refused_leaves_its_edits_off_the_run_that_stays(monkeypatch):
    with_room(monkeypatch, 400)
    visitor = come(Ticket("graph=citeseer&hidden=512&node=9&edit=silence+3"))
    assert len(visitor.problems) == 1 and not visitor.editor.made


def test_other_files_under_the_same_names_do_not_replace_a_graph():
    upload = Upload([File("nodes.csv", b"a")], replaces=(graph := ring(4)))
    upload.add([File("nodes.csv", b"a"), File("edges.csv", b"b")])
    assert upload.replaces is graph
    upload.add([File("nodes.csv", b"c")])
    assert upload.replaces is None


def test_a_tab_is_remembered_for_hours_and_then_told_what_is_gone(monkeypatch):
    visitor = come(Ticket(""))
    load(visitor, ring(6))
    stepped(visitor, 1)
    visitor.keep()
    ticket, visitor.away = Ticket("", visitor.key, visitor.described(), moved=False), True
    visitor.seen -= 31 * 60
    REGISTRY.forget_the_long_gone()
    assert come(ticket) is visitor
    visitor.seen -= registry.REMEMBERED_SECONDS
    REGISTRY.forget_the_long_gone()
    (loss,) = come(ticket).losses
    assert "away for over 2 hours" in loss and "the graph “ring” and 1 run on Compare" in loss
    assert "restarted" in come(replace(ticket, key="an.other")).losses[0]


def test_a_visitor_who_is_away_takes_less_room_and_comes_back_to_the_same_numbers(cora_run):
    visitor = visitor_on("cora")
    trained(visitor)
    playback, _ = visitor.experiment.playback, visitor.keep()
    playback.seek(57)
    visitor.away = True
    visitor.pack_away()
    visitor.away = False
    assert len(playback.run.checkpoints) == len(visitor.saved.runs[0].run.checkpoints) == 2
    assert np.array_equal(playback.moment.activations.logits, cora_run.activations(57).logits)
    visitor.change({"epochs": 210})
    assert np.array_equal(trained(visitor).scores, gcn.train(cora_run.graph, visitor.setup.config).scores)
    assert kept(visitor) == [(1, 200), (2, 210)]


def with_room(monkeypatch, megabytes, shared=True):
    monkeypatch.setenv(hosting.MEMORY_VARIABLE, str(registry.LIBRARIES // MB + megabytes))
    monkeypatch.setenv(hosting.CODE_VARIABLE, "abcd" if shared else "")


LARGE = {"hidden": 256, "layers": 3}  # about 170 MB on Cora


def test_in_a_class_nobody_gets_more_than_a_quarter_and_a_refusal_changes_nothing(monkeypatch):
    with_room(monkeypatch, 400, shared=False)
    assert visitor_on("cora", **LARGE).setup.config.hidden == 256
    with_room(monkeypatch, 400)
    visitor = visitor_on("cora", epochs=2)
    trained(visitor)
    before = visitor.experiment, visitor.setup, kept(visitor)
    with pytest.raises(gcn.InputError, match="Lower the hidden size"):
        visitor.start(visitor.setup.changed(LARGE | {"epochs": 200}))
    with pytest.raises(gcn.InputError, match="This sweep needs"):
        visitor.jobs.start_sweep("sweep", Sweep.grid(Setup(), {"hidden": [1024]}, 2), "", visitor.experiment.graph)
    assert (visitor.experiment, visitor.setup, kept(visitor)) == before and not list(visitor.jobs)


def test_all_visitors_share_one_budget_in_which_those_away_give_way_and_ordinary_work_still_fits(monkeypatch):
    with_room(monkeypatch, 1000)
    heavy = [come(Ticket(urlencode(LARGE))) for _ in range(8)]
    served = [visitor for visitor in heavy if not visitor.problems]
    assert 2 <= len(served) < 8 and "of memory" in heavy[-1].problems[0]
    assert not come(Ticket("hidden=32")).problems
    for visitor in served:
        visitor.away = True
    for _ in served[1:]:
        assert not come(Ticket(urlencode(LARGE))).problems
    assert not REGISTRY.find(served[0].key)
    assert sum(sum(visitor.holdings().values()) for visitor in REGISTRY._guests.values()) <= 1000 * MB
    with pytest.raises(gcn.InputError, match="server is full"):
        for _ in range(100):
            come(Ticket(""))


def test_when_memory_is_short_old_runs_give_way_and_are_named(monkeypatch):
    with_room(monkeypatch, 64, shared=False)
    visitor = visitor_on("cora", epochs=100, hidden=64)
    for seed in range(5):
        visitor.start(visitor.setup.changed({"seed": seed}))
        trained(visitor)
    assert "To free memory, run" in visitor.losses[0] and kept(visitor)[-1] == (5, 100)
    assert sum(visitor.holdings().values()) < 80 * MB


def test_a_link_resets_the_controls_and_the_errors_that_it_does_not_name():
    visitor, colour = visitor_on("toy"), Control("colour", "class", ["class", "errors"])
    visitor.view.choose("colour", "errors")
    link.follow(visitor, [("graph", "toy"), ("hidden", "lots")])
    assert visitor.view.value(colour) == "class" and visitor.problems
    link.follow(visitor, [("graph", "toy"), ("colour", "errors")])
    assert visitor.view.value(colour) == "errors" and not visitor.problems


def test_a_link_keeps_asking_for_a_control_that_comes_only_when_the_training_ends():
    view = View()
    view.follow({"scored": "train", "scorde": "val"})
    view.begin_page("train")
    view.expect_more()
    assert view.end_page([]) == [] and view.link == {"scored": "train", "scorde": "val"}
    view.begin_page("train")
    assert view.value(Control("scored", "test", ["test", "train"])) == "train"
    (problem,) = view.end_page([])
    assert "Did you mean scored?" in problem and view.link == {"scored": "train"}


def test_a_link_opens_the_version_of_a_model_that_it_was_made_with_or_says_that_it_cannot(tmp_path, monkeypatch):
    def save(rate):
        path.write_text((ASSETS / "examples" / "my_gcn.py").read_text() + f"# {rate}\n")
        os.utime(path, (rate, rate))
        return own_model.latest()

    monkeypatch.setenv(hosting.MODEL_VARIABLE, str(path := tmp_path / "mine.py"))
    visitor, first = visitor_on("toy"), save(1)
    visitor.start(Setup("toy", gcn.Config().with_model(first)))
    second = save(2)
    assert first != second and reopened(visitor).setup.config.model == first
    monkeypatch.setattr(own_model, "_readings", {})  # as after a restart
    link.follow(other := Visitor(), link.parameters(visitor))
    assert other.setup.config.model == second and "another version of the model" in other.problems[0]


def test_a_downloads_address_never_gives_a_later_pages_file():
    def get(address):
        return downloads.serve(SimpleNamespace(path_params={"secret": address.rpartition("/")[2]}))

    offers, answers = Offers([]), []
    cora = offers.add("predictions.csv", lambda: b"Cora")
    for _ in range(2):
        offers.begin_page()
        assert get(offers.add("predictions.csv", lambda: b"private")).body == b"private"
        answers.append(get(cora))
    assert (answers[0].body, answers[1].status_code) == (b"Cora", 404)


def test_the_tabs_of_one_browser_share_a_workbook_and_no_other_does():
    first, second, stranger, unknown, other = (come(Ticket("", browser=name)) for name in ("a", "a", "b", "", ""))
    assert (
        first.workbook is second.workbook
        and len({first.workbook, stranger.workbook, unknown.workbook, other.workbook}) == 4
    )
