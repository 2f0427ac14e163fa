"""Nothing is lost or mislabelled by a reload, Back, a cut connection or a restart."""

import re

import pandas as pd
from playwright.sync_api import expect

import gcn_core as gcn
from app.server.presence import GRACE
from benchmarks import driver
from gcn_core.data import ASSETS

EXAMPLES = {f"{name}_csv": (ASSETS / "examples" / f"{name}.csv").read_bytes() for name in ("nodes", "edges")}
SOCKETS = """window.sockets = []
    window.WebSocket = class extends WebSocket { constructor(...all) { super(...all); sockets.push(this) } }"""


def shown(tab, text):
    expect(tab.page.get_by_text(text).first).to_be_visible()


def has_query(tab, query):
    tab.page.wait_for_url(lambda url: url.partition("?")[2] == query)


def train(tab, epochs=200):
    tab.choose("Speed", "Max")
    tab.press("Train")
    tab.wait_for_maps(epochs)
    tab.settle()


def load_examples(tab):
    tab.upload(**EXAMPLES)
    tab.press("Load the graph")
    shown(tab, "14 nodes, 22 edges, 3 classes")


def test_a_reload_keeps_everything_and_the_same_address_in_another_tab_shows_none_of_it(visit):
    tab = visit("compare?graph=karate&view=sweep")
    tab.type("Values", "2")
    tab.settle()
    tab.button("Run sweep").dblclick(delay=80)
    shown(tab, "10 runs on Karate club")
    load_examples(tab)
    tab.go("Train")
    train(tab)
    tab.go("Inspect")
    for button in ("What if", "Isolate", "Apply"):
        tab.press(button)
        tab.settle()
    tab.go("Train")
    tab.choose("Colour by", "errors")
    tab.settle()
    tab.chart("maps").locator(".legendtoggle").first.click()
    shown(tab, "highlighted")
    tab.type("Hidden size", 5)
    shown(tab, "no longer match")
    tab.settle()
    before, address = tab.text(), tab.page.url

    for leave in (tab.page.reload, lambda: (tab.page.goto("about:blank"), tab.page.go_back())):
        leave()
        shown(tab, "Take it away")
        tab.wait_for_maps(200)
        tab.settle()
        assert (tab.text(), tab.page.url) == (before, address)
    expect(tab.page.locator('input[aria-label="Hidden size"]')).to_have_value("5")
    tab.go("Inspect")
    shown(tab, "Isolated")
    tab.go("Compare")
    shown(tab, "10 runs on Karate club")

    other = visit("compare?" + address.partition("?")[2])
    shown(other, "made on an uploaded graph")
    shown(other, "No runs yet")


def test_after_a_long_cut_the_run_and_the_sidebar_are_still_one(visit):
    tab = visit("?graph=karate&epoch=200", SOCKETS)
    tab.wait_for_maps(200)
    tab.type("Hidden size", 32)
    shown(tab, "no longer match")
    train(tab)
    has_query(tab, "graph=karate&hidden=32&epoch=200&speed=max")
    box = tab.page.locator('input[aria-label="Hidden size"]').element_handle()
    tab.page.context.set_offline(True)
    tab.page.evaluate("sockets.at(-1).close()")
    tab.page.wait_for_timeout(1000 * (GRACE + 2))  # until Streamlit's own session is gone
    tab.page.context.set_offline(False)
    tab.page.wait_for_function("box => !box.isConnected", arg=box)  # the page is drawn anew, without a click
    tab.settle()
    tab.press("Train more")
    has_query(tab, "graph=karate&hidden=32&epochs=300&epoch=300&speed=max")
    tab.go("Compare")
    shown(tab, "Run 3")


def test_after_a_restart_the_page_says_what_is_gone(chromium):
    tab = driver.Tab(chromium)
    with driver.serving() as first:
        tab.page.goto(first.url)
        load_examples(tab)
        tab.choose("Graph", "Karate")
        tab.go("Train")
        train(tab)
    with driver.serving(port=first.port):
        shown(tab, re.compile("restarted.*gone: the graph “nodes” and 1 run"))
        tab.wait_for_maps(200)
        has_query(tab, "graph=karate&epoch=200&speed=max")
    tab.close()


def test_the_address_follows_the_screen_through_back_and_on_a_phone_and_opens_the_same_screen(visit):
    tab = visit("?graph=karate&epoch=200")
    tab.choose("Colour by", "errors")
    has_query(tab, "graph=karate&epoch=200&colour=errors")
    tab.go("Lessons")
    tab.choose("Lesson", "6.")
    tab.page.wait_for_url(re.compile("lesson=6-"))
    tab.go("Inspect")
    tab.choose("Graph", "Toy")
    for button in ("What if", "Isolate", "Apply"):
        tab.settle()
        tab.press(button)
    has_query(tab, edited := "graph=toy&view=what-if&change=isolate&edit=isolate+A")
    tab.page.evaluate("history.go(-2)")
    tab.wait_for_maps(0)
    has_query(tab, "graph=toy&colour=errors&edit=isolate+A")

    phone = visit(f"inspect?{edited}", viewport={"width": 390, "height": 800}, has_touch=True)
    shown(phone, "Isolated A")
    for _ in range(2):
        phone.page.get_by_test_id("stPageLink").get_by_text("Train").tap()
        phone.wait_for_maps(0)
        phone.settle()
        has_query(phone, "graph=toy&edit=isolate+A")


def test_run_files_of_one_graph_are_on_one_graph(visit):
    tab, karate = visit("?graph=karate&epoch=200"), gcn.load("karate")
    tab.wait_for_maps(200)
    for graph, epochs in ((karate, 20), (gcn.resplit(karate, gcn.SplitRule("percent")), 30)):
        tab.upload(saved_gcnrun=gcn.train(graph, gcn.Config(epochs=epochs, seed=1)).to_bytes())
        tab.press("Open the run")
        tab.wait_for_maps(epochs)
        tab.choose("Colour by", "prediction")
        tab.settle()
        shown(tab, f"Scores at epoch {epochs}")
    tab.go("Compare")
    shown(tab, "They disagree on")
    tab.page.get_by_role("combobox", name="Graph").click()
    expect(tab.page.get_by_role("option", name="Karate")).to_have_text(["Karate club", "Karate club (2)"])


def test_downloads_arrive_whole_while_others_train_and_before_the_maps_have_settled(visit, cora):
    others = [visit("?graph=karate&epochs=2000") for _ in range(2)]
    tab = visit("?epoch=200")
    for other in others:
        other.choose("Speed", "Slow")
        other.press("Train")
    for epoch in (199, 198, 197):
        tab.page.get_by_role("slider", name="Epoch").press("ArrowLeft")
        shown(tab, f"Scores at epoch {epoch}")
        places = pd.read_csv(tab.download("Embeddings")).filter(like="_map_")
        assert places.shape == (2708, 4) and places.notna().all(axis=None)
        assert gcn.load_run(tab.download("Run file")).epochs == 200
    assert pd.read_excel(tab.download("Predictions (workbook)"), dtype=str)["id"].tolist() == list(cora.node_ids)


def test_the_address_of_a_download_does_not_give_a_later_uploads_data_and_the_page_names_what_a_file_holds(visit):
    tab = visit("?graph=karate&epochs=3&epoch=3")
    address = tab.button("Predictions").evaluate("link => link.href")
    nodes = "id,email,label\n" + "".join(f"n{row},person{row}@example.org,{'ab'[row % 2]}\n" for row in range(30))
    tab.upload(nodes_csv=nodes.encode(), edges_csv=b"source,target\nn0,n2\nn1,n3\n")
    shown(tab, "Kept, not a feature: “email”")
    for holds_email in (True, False):
        tab.press("Load the graph")
        tab.button("Change how it was read").wait_for()
        tab.go("Train")
        tab.press("Step")
        shown(tab, "the column “email”" if holds_email else "hold the nodes' ids and labels.")
        assert ("email" in gcn.load_run(tab.download("Run file")).graph.columns.cells) == holds_email
        assert tab.page.request.get(address).status == 404
        tab.go("Data")
        if holds_email:
            tab.press("Change how it was read")
            tab.press("Leave these out")
            shown(tab, "left out: as chosen")
