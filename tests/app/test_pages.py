"""Every page and view, on awkward graphs and networks, without a browser. Each figure goes through Plotly's checks."""

import json
from dataclasses import replace

import numpy as np
import plotly.graph_objects as go
import pytest
from streamlit.testing.v1 import AppTest

import gcn_core as gcn
from app.exports import predictions, to_csv
from app.figures.grids import matrix_figure
from app.figures.maps import GRAPH, Panel, maps_figure
from app.figures.style import COLOURS
from app.scripts import graph_expression
from app.state import own_graphs
from app.state.view import Highlight
from app.state.visitor import Visitor
from app.text import read_number
from app.views.inspect.words import shares_of_pieces
from gcn_core.data import ASSETS
from gcn_lab.embedding import Frame
from gcn_lab.experiments import Setup, Sweep
from gcn_lab.importing import File
from gcn_lab.inspection.what_if import Isolate, what_if
from gcn_lab.runs.trainer import Trainer
from tests import models
from tests.app.waiting import finish


def own(nodes, classes, edges, **arrays):
    return Setup(gcn.load(edges=np.array(edges, int).reshape(-1, 2), labels=np.arange(nodes) % classes, **arrays))


NAMES = ["<img src=x>" + "long " * 60, "**$\\frac{1}{2}$**", "=1+1", "图神经网络"]
ODD_COLUMNS = "id,<img src=x>,size,name,notes,label\n" + "".join(
    f"{row},<img src={row % 3}>,{row % 7 or ''},<img src=n{row}>,the <img src=x> of 图神经 {row % 4},{row % 3 or ''}\n"
    for row in range(30)
)
OWN_MODELS = {name: gcn.load_model(ASSETS / "examples" / f"{name}.py") for name in ("my_gcn", "my_gin")}
OWN_MODELS |= {model.__name__: model for model in (models.OfPyG, models.Unusual, models.OneLayer)}
SETUPS = {
    "toy": Setup("toy"),
    "two nodes": own(2, 2, [(0, 1)]),
    "no edges": own(9, 3, []),
    "one class": own(9, 1, [(0, 1), (1, 2)]),
    "100 classes": Setup("synthetic").changed({"nodes": 400, "classes": 100}),
    "no validation": Setup("karate").changed({"train_percent": 50, "val_percent": 0}),
    "no test": Setup("karate").changed({"train_percent": 50, "val_percent": 50}),
    "odd names": own(
        4, 4, [(0, 1), (0, 2)], node_ids=NAMES, class_names=NAMES, features=np.eye(4) - 0.5, feature_names=NAMES
    ),
    "drawn": Setup("drawn").changed({"drawing": "features,<img src=x>;node,<img src=x>,1,1,<img src=x>,train,1"}),
    "odd columns": Setup(gcn.load(File("nodes.csv", ODD_COLUMNS.encode()))),
    "one layer": Setup("karate").changed({"layers": 1}),
    "one unit": Setup("karate").changed({"hidden": 1}),
    "deep tanh": Setup("toy").changed({"layers": 16, "residual": True, "activation": "tanh", "preset": "paper"}),
    "mlp": Setup("toy").changed({"inputs": "features", "activation": "none", "hidden": 2}),
    "graph alone": Setup("toy").changed({"inputs": "graph", "self_loops": False, "normalisation": "row"}),
    "sage": Setup("karate").changed({"conv": "sage"}),
    "sage by max, no edges": own(9, 3, []).changed({"conv": "sage", "aggregate": "max"}),
    "gat": Setup("toy").changed({"preset": "gat", "layers": 3}),
    "gat, no edges": own(9, 3, []).changed({"conv": "gat", "self_loops": False, "hidden": 2}),
    **{name: Setup("karate", gcn.Config().with_model(model)) for name, model in OWN_MODELS.items()},
    "diverged": Setup("karate").changed({"layers": 16, "normalisation": "none", "activation": "none", "lr": 100.0}),
}
VIEWS = [
    ("train", {"colour": "errors", "mark": True}),
    ("train", {"colour": "unit", "left": "input", "method": "PCA"}),
    *[
        ("inspect", {"inspect view": tab, "training": True})
        for tab in ("steps", "walk", "why", "similar", "what-if", "learning", "matrices")
    ],
    ("train", {"left": "step-0", "colour": "column-0"}),
    ("train", {"left": "layer-2", "colour": "column-1", "edges": True}),
    ("train", {"left": "input", "hops": 3, "colour": "prediction"}),
    ("data", {"data view": "draw"}),
    ("compare", {}),
    *[("answers", {"answers view": view}) for view in ("quality", "suspects", "rest")],
    ("data", {"data view": "graph"}),
]


def show(page):
    from importlib import import_module

    from app.views import frame

    frame.around(page, import_module(f"app.views.{page}").show)


def opened(page, visitor):
    test = AppTest.from_function(show, args=(page,), default_timeout=60)
    test.session_state["visitor"] = visitor
    test.run()
    finish(visitor)
    test.run()
    assert not test.exception
    assert not any(job.error for job in visitor.active_jobs())
    return test


def figures(test):
    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    messages = [element.proto.bytes.split(b"\n") for element in test.get("bidi_component") if element.proto.bytes]
    return {json.loads(options)["name"]: json.loads(figure, parse_constant=refuse) for options, figure, _ in messages}


@pytest.mark.parametrize(
    "name", [name if name == "toy" else pytest.param(name, marks=pytest.mark.slow) for name in SETUPS]
)
def test_every_view_works_or_says_why_not(name):
    visitor, setup = Visitor(), SETUPS[name].changed({"epochs": 12})
    visitor.start(setup, gcn.train(setup.graph(), setup.config))
    for page, choices in VIEWS:
        visitor.view.choices |= choices
        test = opened(page, visitor)
        assert figures(test) or page == "answers" or choices == {"data view": "draw"}, (page, choices)
        assert [
            error.value for error in test.error if "diverged" not in error.value and "folds need" not in error.value
        ] == []
        for figure in figures(test).values():
            go.Figure(figure)
            figure["layout"].get("meta", {}).pop("names", None)  # the browser escapes these as it cuts them
            assert "<img" not in json.dumps(figure)
        assert not any("<img" in element.proto.body for element in test.get("html"))


def test_a_view_that_does_not_apply_says_why():
    visitor, setup = Visitor(), SETUPS["deep tanh"]
    visitor.start(setup, Trainer(setup.graph(), setup.config).run)
    visitor.view.choices["inspect view"] = "why"
    assert "tanh is curved" in opened("inspect", visitor).info[0].value
    visitor.start(SETUPS["one layer"])
    assert "no hidden layer" in json.dumps(figures(opened("train", visitor))["maps"])


def test_the_page_says_when_the_settings_no_longer_match_the_run(cora_run):
    visitor = Visitor()
    visitor.start(Setup(), cora_run)
    test = opened("train", visitor)
    assert not test.warning
    next(box for box in test.number_input if box.label == "Hidden size").set_value(8).run()
    assert "hidden size 16" in test.warning[0].value
    assert visitor.setup.config == replace(cora_run.config, hidden=8)


def test_a_run_that_only_guesses_is_called_so_and_a_button_trains_the_remedy():
    ring = [(node, (node + 1) % 25) for node in range(25)]
    visitor, setup = Visitor(), Setup(gcn.load(edges=ring, features=np.ones(25), labels=list("baaaa") * 5))
    visitor.start(setup, gcn.train(setup.graph()))
    test = opened("train", visitor)
    assert "no better than always guessing" in test.warning[0].value
    assert any("macro-F1 44.4% · majority 80.0%" in element.proto.body for element in test.get("html"))
    visitor.view.choose("speed", "Max")
    next(button for button in test.button if button.label == "Class balance: on").click().run()
    finish(visitor)
    assert visitor.experiment.playback.run.config.balance and visitor.experiment.playback.complete


def test_a_bad_link_is_reported_and_its_good_values_are_kept():
    test = AppTest.from_file("../../app/main.py", default_timeout=120)
    test.query_params.update(graph="karate", hidden="lots", seed="5", node="nobody", epoch="-1")
    test.query_params.update(hiden="8", colour="mauve", view="why", nodes="50", edit="burn 1")
    test.run()
    finish(test.session_state["visitor"])
    test.run()
    assert test.session_state["visitor"].setup == Setup("karate").changed({"seed": 5})
    assert all(words in test.error[0].value for words in ("hidden must be", "nobody", "epoch must be", "mean hidden"))
    assert all(
        words in test.error[0].value for words in ("colour must be", "not apply", "nodes has no", "edit must be")
    )


def visitor_with(run, **choices):
    visitor = Visitor()
    visitor.start(Setup("cora"), run)
    visitor.view.choices |= choices
    return visitor


def test_the_headline_is_of_the_pass_that_the_view_shows(cora_run):
    def headline(view="steps", edits=()):
        visitor = visitor_with(cora_run, training=True, **{"inspect view": view})
        visitor.view.node = "334153"
        visitor.editor.add(*edits)
        return next(html.proto.body for html in opened("inspect", visitor).get("html") if "true:" in html.proto.body)

    def said(probabilities):
        return f"<b>{cora_run.graph.class_names[probabilities.argmax()]}, {probabilities.max():.0%}"

    row = cora_run.graph.row("334153")
    assert f"in training pass 200: {said(cora_run.trace('334153', training=True).probabilities)}" in headline()
    assert f"predicted at epoch 200: {said(cora_run.trace('334153').probabilities)}" in headline("why")
    isolated = what_if(cora_run, [Isolate("334153")]).probabilities[row]
    for view in ("what-if", "why", "learning"):
        assert f"with your edits: {said(isolated)}" in headline(view, [Isolate("334153")])


def test_a_sweep_says_when_it_failed_and_which_settings_it_had():
    visitor = Visitor()
    visitor.change({"graph": "toy", "lr": 0.05})
    visitor.jobs.start_sweep(
        "sweep", Sweep.grid(visitor.setup, {"hidden": [16, 2]}, 1), "Toy", visitor.experiment.graph
    )
    job = visitor.jobs.sweeps()["sweep"]
    finish(visitor)
    visitor.change({"lr": 0.2})
    visitor.view.choices["compare view"] = "sweep"
    test = opened("compare", visitor)
    assert "which had learning rate 0" in test.info[0].value and "05" in test.info[0].value
    assert sorted(test.dataframe[0].value["Hidden size"]) == [2, 16]
    job.error, job.sweep.cancelled = "Too large.", True
    assert any(caption.value.startswith("Failed after") for caption in test.run().caption)


def test_a_mostly_unlabelled_graph_is_coloured_by_prediction_and_numbered_classes_say_so():
    visitor, labels = Visitor(), np.where(np.arange(40) < 12, np.arange(40) % 2 * 8 + 2, -1)
    setup = Setup(gcn.load(edges=np.column_stack([np.arange(39), np.arange(1, 40)]), labels=labels))
    visitor.start(setup, gcn.train(setup.graph()))
    page = opened("train", visitor)
    assert {trace.get("name") for trace in figures(page)["maps"]["data"]} == {
        None,
        "class 2",
        "class 10",
        "training node",
    }
    assert page.dataframe[0].value["class"].tolist() == [2, 10]
    visitor.view.choices["colour"] = "class"
    marks = {trace.get("name"): trace.get("marker") for trace in figures(opened("train", visitor))["maps"]["data"]}
    assert marks["unlabelled"]["opacity"] < marks["class 2"]["opacity"] / 2


def test_a_training_node_is_filled_by_its_prediction_and_ringed_by_its_label():
    run = Trainer(karate := gcn.load("karate")).run
    rows, found = np.arange(34), run.activations()
    *classes, rings = maps_figure(karate, [Panel("", rows, Frame(0, GRAPH, np.ones((34, 2))), found)])["data"][1:]
    assert (found.predictions != karate.labels)[karate.split.train].any()
    assert all((found.predictions[trace["customdata"]] == trace["meta"]["group"]).all() for trace in classes)
    assert rings["marker"]["color"] == [COLOURS[label] for label in karate.labels[karate.split.train]]


def test_typed_weights_outlast_a_change_to_the_drawing_as_far_as_they_fit():
    visitor = Visitor()
    visitor.change({"graph": "drawn", "hidden": 2})
    visitor.editor.type_weights("layers.0.weight", {(0, 1): 3.0, (1, 0): 4.0})
    visitor.restart(visitor.setup)
    visitor.change({"drawing": visitor.setup.drawing.with_features(1).text})
    assert [edit.cells for edit in visitor.editor.made] == [((0, 1, 3.0),)] and "no place for 1 of" in visitor.problems[
        0
    ]


def test_a_nodes_own_columns_are_exported_as_text_under_titles_of_their_own():
    graph = gcn.load(File("nodes.csv", b"id,prediction,=A1,label\na,=1+1,x,p\nb,2,y,q\nc,3,x,p\nd,4,z,q\n"))
    header, first, *_ = to_csv(predictions(graph, gcn.train(graph).activations())).decode("utf-8-sig").splitlines()
    assert header.endswith('"prediction (given)","\'=A1"') and first.endswith('"\'=1+1","x"')


def test_retraining_on_changed_labels_keeps_a_split_that_was_chosen_since():
    def relabel_and_retrain(row):
        opened("answers", visitor)
        graph = visitor.experiment.graph
        visitor.view.choices |= {"suspects judged": row, "offered label": ((graph.digest, row), 1 - graph.labels[row])}
        for label in ("Set", "Retrain"):
            next(button for button in opened("answers", visitor).button if button.label == label).click().run()

    visitor = Visitor()
    visitor.change({"graph": "karate", "epochs": 3})
    visitor.view.choices["answers view"] = "suspects"
    relabel_and_retrain(5)
    visitor.change({"train_percent": 60})
    relabel_and_retrain(20)
    assert (visitor.experiment.graph.labels != gcn.load("karate").labels).sum() == 2
    assert visitor.setup.rule.split == "percent" and len(visitor.saved.graphs) == 1
    assert eval(graph_expression(visitor.setup)).key == visitor.experiment.graph.key


def test_a_pair_of_characters_shares_its_tint_between_them():
    assert shares_of_pieces("Net 网络", {"net": 1.0, "网": 2.0, "网络": 8.0}) == [
        ("Net", 1),
        (" ", 0),
        ("网", 6),
        ("络", 4),
    ]


def labelled(elements, label):
    return next(element for element in elements if element.label == label)


def texts(test):
    return " ".join(element.value for element in (*test.markdown, *test.caption, *test.warning, *test.error))


@pytest.mark.parametrize(("label", "typed", "mended"), [("Hidden size", 5000, 8), ("Weight decay", "lots", "0.01")])
def test_a_value_that_is_refused_stays_in_its_box_and_nothing_trains_until_it_is_mended(label, typed, mended):
    def box():
        return labelled([*test.number_input, *test.text_input], label)

    visitor = Visitor()
    visitor.change({"graph": "toy", "epochs": 2})
    visitor.view.choose("more", True)
    test = opened("train", visitor)
    box().set_value(typed).run()
    assert box().value == typed and test.sidebar.error[0].value.startswith(f"{label} must be")
    for button in ("Train", "Step"):
        labelled(test.button, button).click().run()
        assert visitor.experiment.untouched and "Nothing was started" in test.main.error[0].value
    box().set_value(mended).run()
    labelled(test.button, "Train").click().run()
    assert not visitor.experiment.untouched and not test.error


def test_the_sidebars_preset_is_the_whole_recipe_and_an_idle_setting_is_greyed_out():
    visitor = Visitor()
    visitor.change({"graph": "toy", "preset": "gat", "layers": 3, "seed": 4})
    visitor.view.choices |= {"more": True, "rarely-needed": True}
    test = opened("train", visitor)
    assert not labelled(test.toggle, "Residual connections").disabled
    labelled(test.selectbox, "Preset").set_value("paper").run()
    assert visitor.setup.config == gcn.Config.preset("paper", seed=4)
    assert labelled(test.toggle, "Residual connections").disabled


def test_compare_gives_the_settings_in_effect_as_numbers_that_sort():
    visitor = Visitor()
    for changes in ({"hidden": 128}, {"hidden": 4, "conv": "gat", "split": "same_sizes"}):
        setup = Setup().changed(changes | {"epochs": 1})
        visitor.start(setup, gcn.train(setup.graph(), setup.config))
    table = opened("compare", visitor).dataframe[0].value
    assert table.sort_values("Hidden size")["Hidden size"].tolist() == [4, 128]
    assert table["Feature scaling"].tolist() == ["sum", "length"] and table["Heads"].tolist()[1] == 4
    assert table["test"].tolist() == [float(f"{saved.run.test_accuracy:.1%}"[:-1]) for saved in visitor.saved.runs]


def test_a_list_of_nodes_that_predictions_chose_keeps_those_predictions_at_another_epoch(cora_run):
    rows = np.flatnonzero(cora_run.activations().predictions != cora_run.activations(12).predictions)[:20]
    visitor = visitor_with(cora_run)
    visitor.view.highlight = Highlight(rows, "at epoch 200", epoch=200)
    visitor.experiment.playback.seek(12)
    listed = next(each for each in opened("train", visitor).get("bidi_component") if "prediction" in each.proto.json)
    columns = {column["name"]: column["values"] for column in json.loads(listed.proto.json)["columns"]}
    assert columns["prediction"] == [cora_run.graph.class_names[c] for c in cora_run.activations().predictions[rows]]


def test_with_edits_no_view_says_that_adam_moved_a_weight(cora_run):
    visitor = visitor_with(cora_run, **{"inspect view": "learning"})
    assert "Adam moved" in texts(opened("inspect", visitor))
    visitor.editor.type_weights("layers.0.weight", {(0, 0): 1.0})
    assert "Adam would move" in texts(opened("inspect", visitor))
    visitor.view.choices |= {"inspect view": "walk", "stop": 10}
    assert "Adam would move" in texts(opened("inspect", visitor))


def test_after_a_test_label_is_corrected_no_page_calls_the_test_score_fair():
    visitor = Visitor()
    visitor.change({"graph": "karate", "epochs": 2})
    graph = visitor.experiment.graph
    step = graph.node_ids[graph.split.test[0]], graph.class_names[1 - graph.labels[graph.split.test[0]]]
    visitor.corrections.keep(replace(own_graphs.relabelling(visitor), steps=(step,)), graph)
    own_graphs.show_relabelled(visitor)
    labelled(opened("answers", visitor).button, "Search").click().run()
    for page in ("answers", "train"):
        said = texts(opened(page, visitor))
        assert "changed 1 test label" in said and "is the fair one" not in said


@pytest.mark.parametrize(
    ("value", "text"), [(12.25, "12.25"), (-1234.5, "−1234.5"), (100, "100"), (1 / 3, "0.3333"), (100 / 3, "33.333")]
)
def test_a_matrix_writes_a_round_number_in_full(value, text):
    assert matrix_figure(np.float32([[value]]), ["a"], ["b"])["data"][0]["text"] == [[text]]


@pytest.mark.parametrize(
    ("text", "value"), [("1/2", 0.5), ("0,5", 0.5), ("−3", -3), (" 0,125 ", 0.125), ("1e-2", 0.01)]
)
def test_a_typed_number_is_read_as_it_is_written_on_a_slide(text, value):
    assert read_number(text, "A weight") == value


@pytest.mark.parametrize("text", ["one", "1/0", "1/", "1,234", "1,2,3"])
def test_a_typed_number_that_is_unclear_is_refused_by_name(text):
    with pytest.raises(gcn.InputError, match=text):
        read_number(text, "A weight")


def test_undo_brings_back_a_drawings_feature_that_was_taken_away():
    visitor = Visitor()
    visitor.change({"graph": "drawn"})
    visitor.view.choose("data view", "draw")
    before, test = visitor.setup.drawing, opened("data", visitor)
    for count in (1, 2):
        labelled(test.number_input, "Features").set_value(count).run()
    assert visitor.setup.drawing != before
    for _ in range(2):
        labelled(test.button, "Undo").click().run()
    assert visitor.setup.drawing == before and labelled(test.button, "Undo").disabled
