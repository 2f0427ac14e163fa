"""The graph on Train, its edges on Inspect, words, and a graph that is drawn."""

import re

import numpy as np
from playwright.sync_api import expect

import gcn_core as gcn
from app.figures.networks import brief
from gcn_lab.inspection.what_if import SetEdge, what_if

NODES = "plot => plot._fullData.filter(trace => trace.customdata && !trace.meta).map(trace => [trace.x, trace.y])"


def test_the_graph_takes_the_colours_of_the_predictions(visit):
    tab, run = visit("?graph=karate&epoch=200"), gcn.train(gcn.load("karate"))
    tab.wait_for_maps(200)
    script = """({scene: {cast, sheet, panels: [{box, now}]}}) => cast.names.map((_, place) => {
        const [red, , blue] = sheet.getImageData(box.left + now[2 * place], box.top + now[2 * place + 1], 1, 1).data
        return +(red > blue)
    })"""
    orange = tab.chart("maps").evaluate(script)
    assert orange == run.activations().predictions.tolist() != run.graph.labels.tolist()
    assert tab.chart("maps").evaluate("plot => plot.scene.panels.map(panel => panel.edges.length / 2)") == [78] * 3


def test_the_data_page_draws_a_graph_whose_layout_comes_late(visit):
    tab = visit("data?graph=synthetic&nodes=30000&graph_seed=5")
    expect(tab.chart("graph").locator(".note")).to_have_text("The 3,500 of 30,000 nodes nearest its hub")
    assert "Error" not in tab.text()


def test_points_glide_unless_motion_is_reduced(visit):
    for motion, glides in (("no-preference", True), ("reduce", False)):
        tab = visit("?graph=karate&epoch=200&method=pca", reduced_motion=motion)
        tab.wait_for_maps(200)
        tab.settle()
        tab.page.get_by_role("slider", name="Epoch").press("Home")
        tab.wait_for_maps(0)
        assert (tab.chart("maps").evaluate("plot => plot.scene.glides") > 0) == glides


def test_the_hops_slider_smooths_the_input_and_a_search_lights_its_nodes(visit):
    tab, graph = visit("?graph=computing"), gcn.load("computing")
    tab.choose("Middle map", "Input")
    tab.page.get_by_role("slider", name="Hops").press("ArrowRight")
    expect(tab.chart("maps").locator(".title").nth(1)).to_have_text("Input features · t-SNE · Â¹X, no training")
    tab.type("Find nodes", "LAZY")
    texts = graph.columns.values("definition", range(graph.num_nodes))
    wanted = [name for name, text in zip(graph.node_ids, texts, strict=True) if "lazy" in f"{name} {text}".lower()]
    expect(tab.page.locator(".gcn-table tbody td:first-child")).to_have_text(wanted)

    tab.go("Inspect")
    tab.type("Node id", "ethernet")
    expect(tab.page.locator(".gcn-verdict")).to_contain_text("Ethernet")
    expect(tab.page.locator(".gcn-text span").filter(has_text="network").first).to_be_visible()
    tab.type("Node id", "lazy")
    tab.page.locator(".gcn-table").get_by_text(wanted[1], exact=True).click()
    expect(tab.page.locator(".gcn-verdict")).to_contain_text(wanted[1])


def test_clicks_cut_mend_and_join_while_nothing_moves_and_the_whole_page_follows(visit):
    tab, run = visit("inspect?graph=toy&epoch=200&node=A"), gcn.train(gcn.load("toy"))
    verdict, (a, b, c) = tab.page.locator(".gcn-verdict"), map(run.graph.row, "ABC")
    expect(verdict).to_contain_text("epoch 200")
    place, before = tab.place_of("neighbourhood", [a, c]), tab.chart("neighbourhood").evaluate(NODES)
    tab.click_at(*place)
    tab.page.wait_for_url(re.compile("edit=cut"))
    expect(verdict).to_contain_text(f"{what_if(run, [SetEdge('A', 'C', 0)]).confidence[a]:.0%}")
    expect(tab.page.locator(".gcn-sum")).to_contain_text(re.compile(r": 1 × \S+ = "))  # itself alone, at full weight
    assert tab.place_of("neighbourhood", [a, c]) == place and tab.chart("neighbourhood").evaluate(NODES) == before
    assert tab.chart("neighbourhood").evaluate("plot => plot._fullData.some(trace => trace.line?.dash?.includes(','))")
    tab.click_at(*place)
    tab.page.wait_for_url(lambda url: "edit" not in url)

    tab.page.get_by_text("Join nodes").click()
    tab.click_at(*tab.place_of("neighbourhood", a))
    expect(tab.page.get_by_text("Now click the other node")).to_be_visible()
    tab.click_at(*tab.place_of("neighbourhood", b))
    tab.page.wait_for_url(re.compile(r"edit=join\+A\+B"))
    tab.page.reload()
    expect(verdict).to_contain_text(f"{what_if(run, [SetEdge('A', 'B')]).confidence[a]:.0%}")
    tab.press("Undo")
    expect(verdict).not_to_contain_text("edits")


def test_choosing_the_second_layers_step_plays_both_hops_with_the_real_messages(visit):
    tab, run = visit("inspect?graph=toy&epoch=200&node=C"), gcn.train(gcn.load("toy"))
    expect(tab.page.locator(".gcn-verdict")).to_contain_text("epoch 200")
    tab.settle()
    tab.page.evaluate("""() => new MutationObserver(() => {
        const [title, ...pills] = [...document.querySelectorAll('.gcn-waves > *')].map(each => each.textContent)
        if (title) (window.waves ??= {})[title.slice(0, 5)] = pills
    }).observe(document.body, {childList: true, subtree: true})""")
    tab.page.get_by_role("option").filter(has_text="spmm").last.locator("code").click()
    waves = tab.page.wait_for_function("() => window.waves?.['Hop 2'] && window.waves").json_value()
    layer = run.trace("C").layers[1]
    sent = layer.messages[1:, np.abs(layer.aggregate).argmax()]
    assert sorted(waves["Hop 2"]) == sorted(map(brief, sent)) and len(waves["Hop 1"]) > len(sent)


def test_a_lecturer_draws_her_slide_types_its_weights_and_sends_the_link(visit):
    tab = visit("data?view=draw")
    tab.press("Start drawing")
    tab.click_at(*tab.place_of("drawing", "8 7"))
    tab.page.wait_for_url(re.compile("node%2CE%2C8%2C7"))
    tab.click_at(*tab.place_of("drawing", 4))
    expect(tab.page.get_by_text("to join E to it")).to_be_visible()
    tab.click_at(*tab.place_of("drawing", 3))
    tab.page.wait_for_url(re.compile("edges%2CD%2CE"))
    tab.settle()
    grid = tab.page.get_by_test_id("stDataFrame").bounding_box()
    tab.click_at(grid["x"] + grid["width"] - 30, grid["y"] + 50)  # A's second feature
    for typed, row in (("7/2", "A%2C3%2C6%2Ccat%2Ctrain%2C1%2C3.5"), ("0,5", "B%2C3%2C2%2Ccat%2Cval%2C2%2C0.5")):
        tab.page.wait_for_timeout(300)
        tab.page.keyboard.press(typed[0])
        (box := tab.page.locator(".gdg-clip-region textarea")).fill(typed)
        box.press("Enter")
        tab.page.wait_for_url(re.compile(row))
        tab.settle()

    tab.press("See its matrices")
    tab.chart("matrix-1").wait_for()
    tab.click_at(*tab.place_in_grid("matrix-1", 0, 0))
    for text in ("1", "-1", "1/2", "0,25"):
        tab.page.keyboard.type(text)
        tab.page.keyboard.press("Enter")
    tab.page.wait_for_url(re.compile(r"1\+1\+0\.25"))
    other = visit(tab.page.url.split("/", 3)[3])
    other.press("Layer 1")
    expect(other.chart("matrix-2")).to_contain_text("X W₁")
    product = other.chart("matrix-2").evaluate("plot => Array.from(plot._fullData[0].z, row => [...row])")
    assert product == (np.array([[1, 3.5], [2, 0.5], [1, 1], [0, 2], [0, 0]]) @ [[1, -1], [0.5, 0.25]]).tolist()
