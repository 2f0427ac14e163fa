import re

import pandas as pd
import torch
from playwright.sync_api import expect

import gcn_core as gcn
from app.teaching.sums import number
from gcn_lab.inspection.what_if import Isolate, what_if


def test_the_inspector_writes_out_a_cell_explains_edits_and_walks(visit, cora, cora_run):
    tab, layer = visit("inspect?epoch=200&node=31336"), cora_run.trace("31336").layers[0]
    expect(tab.page.get_by_text("predicted at epoch 200")).to_be_visible()
    tab.click_at(*tab.place_in_grid("step", 0, 2))
    expect(tab.page.locator(".gcn-sum")).to_contain_text(f"= {number(layer.aggregate[2])}")
    expect(tab.page.get_by_text("0.1667 for 31336 (self) is 1 ÷ √(6 × 6)")).to_be_visible()
    tab.press("Why this class")
    expect(tab.page.get_by_text(f"The logit is {number(cora_run.explain('31336').logit)}")).to_be_visible()
    tab.press("What if")
    tab.press("Isolate")
    tab.settle()
    tab.press("Apply")
    expect(tab.chart("what-if")).to_contain_text(f"{what_if(cora_run, [Isolate('31336')]).probabilities[0].max():.1%}")
    tab.press("Undo")
    expect(tab.page.get_by_text("No edits yet")).to_be_visible()
    tab.press("Learning")
    expect(tab.page.get_by_text("The update of epoch 200")).to_be_visible()
    tab.settle()
    tab.chart("neighbourhood").scroll_into_view_if_needed()
    box = tab.chart("neighbourhood").locator(".scatterlayer .trace").last.locator(".point").last.bounding_box()
    tab.click_at(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    tab.page.wait_for_url(re.compile(r"node=(?!31336)"))
    tab.type("Node id", "nobody")
    expect(tab.page.get_by_text("has no node with the id or the words")).to_be_visible()


def test_an_edit_applies_to_what_is_on_screen_however_often_and_wherever_it_is_made(visit, cora):
    def apply():
        tab.settle()
        tab.press("Apply")
        tab.settle()

    tab = visit("inspect?epoch=200&node=31336")
    expect(tab.page.get_by_text("predicted at epoch 200")).to_be_visible()
    edits, word = tab.page.locator("ol.gcn-line li"), cora.feature_names[cora.features[0].indices[2]]
    tab.press("What if")
    tab.press("Change a feature")
    tab.choose("Feature", word)
    apply()
    apply()
    expect(tab.page.get_by_text(f"{word} of 31336 is already 0")).to_be_visible()
    tab.type("Node id", "35")
    expect(tab.page.get_by_text("35 (row 163)")).to_be_visible()
    apply()
    tab.press("Cut an edge")
    tab.settle()
    tab.type("Node id", "31336")
    expect(tab.page.get_by_text("31336 (row 0)")).to_be_visible()
    apply()
    apply()
    own_word = cora.feature_names[cora.features[163].indices[0]]
    cuts = [f"Cut the edge between 31336 and {cora.node_ids[row]}" for row in cora.neighbours(0)[:2]]
    expect(edits).to_have_text([f"Set {word} of 31336 to 0", f"Set {own_word} of 35 to 0", *cuts])


def test_the_code_is_worked_by_keyboard_prints_a_row_and_keeps_its_sum_above_the_fold(visit, cora_run):
    tab, trace = visit("inspect?epoch=200&node=35"), cora_run.trace("31336")
    expect(tab.page.get_by_text("predicted at epoch 200")).to_be_visible()
    tab.type("Node id", "output[0]")
    expect(tab.page.get_by_text("31336 (row 0)")).to_be_visible()
    tab.settle()
    code, written = tab.page.locator(".gcn-code"), tab.page.locator(".gcn-sum")
    expect(code.get_by_role("option").nth(1)).to_contain_text("support = torch.mm(input, self.weight)2708 × 16")
    code.focus()
    tab.page.keyboard.press("ArrowDown")
    expect(written).to_contain_text(f"= {number(max(trace.steps[2].value, key=abs))}")
    tab.settle()
    tab.page.keyboard.press("ArrowUp")
    expect(tab.page.get_by_text("is 1 ÷ √(6 × 6)")).to_be_visible()
    assert written.bounding_box()["y"] + written.bounding_box()["height"] < 768
    tab.page.get_by_text("Print the row").click()
    expect(tab.page.get_by_test_id("stCode")).to_contain_text(f">>> output[0]\n{torch.tensor(trace.steps[1].value)!r}")

    tab.press("Guided walk")
    for stop in range(1, 10):
        expect(tab.page.get_by_text(f"{stop} of 10.")).to_be_visible()
        tab.press("Next")
    expect(code.get_by_role("option", selected=True)).to_contain_text("optimizer.step()")
    assert written.bounding_box()["y"] + written.bounding_box()["height"] < 768


def test_an_upload_asks_for_its_label_shows_names_as_typed_and_comes_back_from_a_run_file(visit):
    names = ["![x](http://127.0.0.1:9/x.png) <b>b</b>", "$x^2$ :smile: a->b **c**"]
    rows = [f"=n{i},{names[i % 2]},{'ab'[i // 6]},{i * 1.5}" for i in range(12)]
    edges = "from,to\n" + "\n".join(f"=n{i},=n{(i + 2) % 12}" for i in range(12))
    tab = visit("?graph=toy")
    tab.upload(nodes_csv="\n".join(["id,kind,team,size", *rows]).encode(), edges_csv=edges.encode())
    expect(tab.page.get_by_text("has no class column")).to_be_visible()
    tab.choose("Label", "kind")
    tab.settle()
    tab.press("Load the graph")
    expect(tab.page.get_by_text("12 nodes, 12 edges, 2 classes")).to_be_visible()
    tab.go("Train")
    tab.choose("Speed", "Max")
    tab.press("Train")
    tab.wait_for_maps(200)
    tab.chart("maps").locator(".legendtoggle").nth(1).click()
    tab.page.wait_for_function(
        "name => document.body.innerText.replaceAll('\\u2060', '').includes('labelled ' + name)", arg=names[1]
    )
    assert pd.read_csv(tab.download("Predictions"))["id"][0] == "'=n0"
    saved, scores = tab.download("Run file"), tab.page.locator(".gcn-scores").inner_text()
    assert gcn.load_run(saved).graph.class_names == tuple(names)

    tab.upload(broken_gcnrun=saved.read_bytes()[:500])
    tab.press("Open the run")
    expect(tab.page.get_by_text("is damaged")).to_be_visible()
    tab.go("Inspect")
    expect(tab.page.get_by_text("predicted at epoch 200")).to_contain_text(names[0])

    in_class = visit()
    in_class.upload(saved_gcnrun=saved.read_bytes())
    in_class.press("Open the run")
    in_class.wait_for_maps(200)
    expect(in_class.page.locator(".gcn-scores")).to_have_text(scores, use_inner_text=True)


def test_a_misread_file_is_put_right_before_loading_and_again_after_it_without_another_upload(visit):
    nodes = "id,label,zip\n" + "".join(f"{n},{'红蓝?'[n % 3]},{n % 2}0\n" for n in range(12))
    tab = visit("?graph=toy")
    tab.upload(nodes_csv=nodes.encode("gbk"), links_rel=b"0 1\n1 2\n")
    expect(tab.page.get_by_text("nodes.csv is not UTF-8")).to_be_visible()
    tab.choose("Encoding of nodes", "Chinese (gbk)")
    expect(tab.page.locator(".gcn-preview").first).to_contain_text("红")
    expect(tab.page.get_by_text("Found no edges")).to_be_visible()
    tab.choose("Role of links", "edges")
    expect(tab.page.get_by_text("12 nodes, 2 edges, 1 feature, 2 classes; 4 with no label")).to_be_visible()
    tab.press("Load the graph")
    tab.go("Train")
    tab.wait_for_maps(0)
    tab.go("Data")
    tab.press("Change how it was read")
    tab.choose("As the type", "category")
    tab.settle()
    tab.page.get_by_role("combobox", name="Means no label").press("Backspace")
    expect(tab.page.get_by_text("12 nodes, 2 edges, 2 features, 3 classes")).to_be_visible()
    tab.page.keyboard.press("Escape")
    tab.press("Load the graph")
    expect(tab.page.get_by_text("12 nodes, 2 edges, 3 classes")).to_be_visible()
    tab.page.get_by_role("combobox", name="Graph").click()
    expect(tab.page.get_by_role("option", name="nodes")).to_have_count(1)


def test_a_sweep_downloads_and_a_lesson_opens_its_setup(visit):
    tab = visit("compare?graph=karate")
    tab.press("Sweep a setting")
    tab.type("Values", "2, 8")
    tab.press("Run sweep")
    assert pd.read_csv(tab.download("Every run as CSV"))["hidden"].tolist() == [2, 8] * 10
    tab.go("Lessons")
    tab.press("Run the experiment")
    expect(tab.page.get_by_text("0.35 for A")).to_be_visible()
    tab.press("Open this set-up on the Inspect page")
    tab.page.wait_for_url(re.compile(r"/inspect\?graph=toy&hidden=2&node=C"))


def test_a_kept_run_opens_in_the_inspector_with_its_own_graph_and_settings(visit):
    tab = visit("?graph=karate&hidden=3&epoch=200")
    tab.wait_for_maps(200)
    tab.choose("Graph", "Toy")
    tab.settle()
    tab.type("Hidden size", 5)
    tab.go("Compare")
    tab.press("Inspect run 1")
    tab.press("Random")
    tab.page.wait_for_url(re.compile(r"inspect\?graph=karate&hidden=3&epoch=200&node="))
    tab.settle()
    assert "predicted at epoch 200" in tab.text() and "no longer match" not in tab.text()
