import re
import sys

from playwright.sync_api import expect

import gcn_core as gcn
from app.teaching.sums import number
from benchmarks import driver
from gcn_core.data import ASSETS
from gcn_lab.inspection import attention
from tests.browser.test_keeping import shown, train

STARTER = (ASSETS / "examples" / "my_gcn.py").read_text("utf-8")


def test_attention_is_chosen_in_the_sidebar_written_out_and_drawn_at_any_epoch(visit):
    tab, run = visit("?graph=karate"), gcn.train(gcn.load("karate"), gcn.Config(conv="gat"))
    tab.wait_for_maps(0)
    heads = tab.page.locator('input[aria-label="Heads"]')
    expect(heads).to_have_count(0)
    tab.choose("Model", "GAT")
    expect(heads).to_have_value("4")
    train(tab)
    tab.go("Inspect")
    tab.type("Node id", "9")
    shown(tab, "9 (row 9)")
    tab.page.get_by_role("option").filter(has_text="edge_softmax").first.locator("code").click()
    shown(tab, "A GCN would give it 1 ÷ √(3 × 3)")
    head = int(re.match(r"head (\d)", tab.page.locator(".gcn-sum").inner_text())[1])
    expect(tab.page.locator(".gcn-sum")).to_contain_text(f"= {number(attention(run)[0].matrix(head)[9, 9])}")
    tab.choose("Edges show", "layer 1, head 2")
    for epoch in (200, 0):
        weight = attention(run, epoch)[0].matrix(2)[9, 33]
        expect(tab.chart("neighbourhood").locator(".annotation").nth(1)).to_have_text(f"{weight:.2g}")
        tab.page.get_by_role("slider", name="Epoch").press("Home")
    tab.press("Why this class")
    shown(tab, "exact with the attention held fixed")


def test_a_student_edits_breaks_and_mends_a_model_and_compares_its_versions(chromium, visit, tmp_path):
    (file := tmp_path / "mine.py").write_text(STARTER, "utf-8")
    with driver.serving([sys.executable, "-m", "app", "--no-browser", "--model", str(file), "--port"]) as server:
        tab = driver.Tab(chromium)
        tab.page.goto(server.url)
        tab.page.wait_for_url(re.compile("conv=own"))
        tab.choose("Graph", "Karate")
        train(tab)
        saved = tab.download("Run file").read_bytes()

        file.write_text(STARTER.replace("F.relu(h)", "F.relu(h"), "utf-8")
        shown(tab, "mine.py, line 30")
        file.write_text(STARTER.replace("(nhid, nclass)", "(nfeat, nclass)"), "utf-8")
        tab.press("Train the new version")
        shown(tab, "self.weight is 34 × 2")
        shown(tab, "Scores at epoch 200")
        file.write_text(STARTER.replace("F.relu(h)", "torch.tanh(h)"), "utf-8")
        shown(tab, "version 3")
        tab.press("Train the new version")
        tab.wait_for_maps(200)
        tab.go("Compare")
        shown(tab, "They disagree on")
        expect(tab.page.get_by_test_id("stCode")).to_contain_text(re.compile(r"- +h = F.relu\(h\)\s\+ +h = torch.tanh"))
        tab.press("Inspect run 1")
        expect(tab.page.locator(".gcn-code")).to_contain_text("h = F.relu(h)")
        tab.close()
        assert "Traceback" not in server.log.read_text()

    elsewhere = visit("?graph=toy&conv=own")
    shown(elsewhere, "started with")
    elsewhere.upload(saved_gcnrun=saved)
    elsewhere.press("Open the run")
    shown(elsewhere, "a run file runs no code")
    assert elsewhere.chart("told").evaluate("plot => plot._fullData[0].y.length") == 200
