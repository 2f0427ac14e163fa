"""A researcher's questions, and a class's answers."""

import re

import numpy as np
import openpyxl
import pandas as pd
from playwright.sync_api import expect

import gcn_core as gcn
from benchmarks import driver
from gcn_lab.importing import File

WORDS = {"heart": "stent artery valve", "lung": "airway cough breath"}


def trials():
    """Sixty trials in two rings. t4 has the wrong label, and every fifth has none."""
    classes = ["heart"] * 30 + ["lung"] * 30
    labels = ["lung" if row == 4 else "" if row % 5 == 0 else name for row, name in enumerate(classes)]
    nodes = "".join(
        f"t{row},a trial of the {WORDS[name]} {row % 7},{labels[row]}\n" for row, name in enumerate(classes)
    )
    edges = "".join(f"t{row},t{row // 30 * 30 + (row + step) % 30}\n" for row in range(60) for step in (1, 2))
    return {"nodes_csv": f"id,summary,label\n{nodes}".encode(), "edges_csv": f"source,target\n{edges}".encode()}


def test_a_wrong_label_is_found_corrected_undone_retrained_and_exported(visit):
    tab, files = visit(), trials()
    graph = gcn.load(*(File(name.replace("_", "."), data) for name, data in files.items()))
    tab.upload(**files)
    tab.press("Load the graph")
    expect(tab.page.get_by_text("60 nodes, 120 edges").first).to_be_visible()
    tab.go("Answers")
    tab.press("How good is it?")
    expect(tab.page.get_by_text(f"accuracy is {gcn.cross_validate(graph).accuracy:.1%}")).to_be_visible()
    tab.press("Which labels look wrong?")
    expect(tab.page.locator(".gcn-table [aria-current] td").first).to_have_text("t4")
    expect(tab.page.locator(".gcn-details")).to_contain_text("stent artery")
    for button, said in (("Set", "1 label changed"), ("Undo", "No label is changed"), ("Set", "1 label changed")):
        tab.press(button)
        expect(tab.page.get_by_text(said)).to_be_visible()
        tab.settle()
    tab.press("Retrain")
    expect(tab.page.get_by_role("combobox", name="Graph")).to_have_value(re.compile("relabelled"))
    tab.press("How good is it?")
    expect(tab.page.get_by_text("accuracy is 100.0%")).to_be_visible()

    tab.press("Predict the rest")
    tab.press("Label these next")
    tab.settle()
    least = tab.page.locator(".gcn-table [aria-current] td").first.inner_text()
    predicted = pd.read_csv(tab.download("All 12, ranked"))
    assert predicted["id"].iloc[-1] == least and np.array_equal(
        predicted["prediction"] == "heart", predicted["summary"].str.contains("stent")
    )
    tab.press("Set")
    expect(tab.page.get_by_text("2 labels changed")).to_be_visible()
    tab.page.reload()
    changes = pd.read_csv(tab.download("Changes"), keep_default_na=False).set_index("id")
    assert changes.loc["t4"].tolist() == ["lung", "heart"] and changes.loc[least, "old_label"] == ""
    tab.press("Predict the rest")
    tab.press("Watch it train")
    expect(tab.page.locator(".gcn-scores")).to_contain_text("no test score")
    tab.wait_for_maps(200)
    assert not re.search(r"\d", tab.page.locator(".gcn-scores").inner_text())


def test_a_search_can_be_cancelled_and_its_winner_trained(visit):
    tab = visit("answers?graph=pubmed")
    tab.press("Search")
    expect(tab.page.get_by_text("round 1 of at most 3")).to_be_visible()
    tab.page.wait_for_timeout(600)  # sooner would be a double click
    tab.press("Cancel")
    expect(tab.page.get_by_text("Cancelled.")).to_be_visible()

    tab = visit("answers?graph=synthetic&nodes=300&homophily=0.25&noise=0.5&epochs=40")
    graph = gcn.generate(gcn.Synthetic(nodes=300, homophily=0.25, noise=0.5))
    tab.press("Search")
    best = gcn.train(graph, gcn.tune(graph, gcn.Config(epochs=40)))
    tab.page.get_by_role("button", name="Train with").first.click()
    expect(tab.page.locator(".gcn-scores")).to_contain_text(f"test {best.test_accuracy:.1%}")


def test_a_class_votes_sees_the_tally_before_the_result_and_hands_in_a_sheet(chromium):
    with driver.serving(driver.CLASSROOM) as server:
        first, second = tabs = [driver.Tab(chromium, has_touch=True) for _ in range(2)]
        for tab in tabs:
            tab.page.goto(f"{server.url}lessons?code={driver.CODE}&lesson=1-one-convolution")
        first.press("D")
        expect(first.page.locator(".gcn-tally")).to_have_text("1 answer A 0D 1They count the same 0")
        expect(second.page.locator(".gcn-tally")).to_have_count(0)
        second.press("A")
        expect(first.page.locator(".gcn-tally")).to_have_text("2 answers A 1D 1They count the same 0")
        assert (
            "counts for more than" not in first.text() and not first.page.get_by_role("combobox", name="Graph").count()
        )

        first.press("Run the experiment")
        expect(first.page.get_by_text("You said: D ✗")).to_be_visible()
        expect(first.chart("matrix-4")).to_contain_text("?")
        expect(first.chart("lesson-graph")).to_be_visible()
        second.press("They count the same")
        expect(first.page.locator(".gcn-tally")).to_have_text("2 answers A 0D 1They count the same 1")
        first.press("Open this set-up on the Inspect page")
        expect(first.page.locator(".st-key-task")).to_contain_text("Work out C's second unit")
        first.press("Train")
        expect(first.page.get_by_text("predicted at epoch 200")).to_be_visible()
        first.press("Back to the lesson")
        first.page.get_by_label("What did you find?").fill("=1+1 is not it")
        first.page.reload()  # while the note is still being typed
        expect(first.page.get_by_label("What did you find?")).to_have_value("=1+1 is not it")

        earlier_tab, first.page = first.page, first.page.context.new_page()  # of the same browser
        first.page.goto(f"{server.url}lessons?code={driver.CODE}&lesson=1-one-convolution")
        expect(first.page.get_by_text("You said: D ✗")).to_be_visible()
        first.page.get_by_label("What did you find?").fill("=1+1 is not it!")
        expect(earlier_tab.get_by_label("What did you find?")).to_have_value("=1+1 is not it!")
        first.press("Hand in")
        first.page.get_by_label("Your name").fill("A. Student")
        with first.page.expect_download() as started:
            first.button("Download my sheet").tap()
        with started.value.path().open("rb") as file:
            (sheet,) = openpyxl.load_workbook(file).worksheets
        _, name, lesson, run = sheet.values
        assert name[1] == "A. Student" and (lesson[2], lesson[3], lesson[5]) == ("D", "no", "=1+1 is not it!")
        assert "0.35 for A" in lesson[4] and run[1] == "Toy: hidden size 2"
        for tab in tabs:
            tab.close()
        assert "Traceback" not in server.log.read_text()
