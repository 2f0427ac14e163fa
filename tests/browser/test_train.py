import re

import numpy as np
import pytest
from playwright.sync_api import expect

import gcn_core as gcn
from app.teaching.sums import number

CURVE = "document.querySelector('.st-key-chart-curves .gcn-chart')?.querySelector('.js-line')?.getBBox().width"


def lit(tab):
    """The highlighted nodes' rows in the graph and in each map."""
    script = """({scene}) => scene.panels.map(({marks}) => marks.filter(mark => mark.isLit && !mark.isRing)
        .map(mark => scene.cast.rows[mark.place]).sort((a, b) => a - b))"""
    tab.settle()
    return tab.chart("maps").evaluate(script)


def test_change_the_settings_train_watch_click_a_point_and_read_its_activations(visit, cora):
    tab = visit()
    tab.wait_for_maps(0)
    tab.type("Hidden size", 24)
    tab.page.wait_for_url(re.compile("hidden=24"))
    for label, changed in (("Dropout", "dropout=0.55"), ("Learning rate", "lr=0.02")):
        tab.wait_for_maps(0)
        tab.settle()
        tab.page.get_by_role("slider", name=label).press("ArrowRight")
        tab.page.wait_for_url(re.compile(changed))
    tab.type("Epochs", 150)
    tab.page.wait_for_url(re.compile("epochs=150"))
    tab.chart("maps").evaluate("plot => { window.mounted = plot }")
    tab.choose("Speed", "Slow")
    tab.press("Train")
    early = tab.page.wait_for_function(f"() => {CURVE}").json_value()
    expect(tab.page.locator(".gcn-scores")).to_contain_text("The test score comes at the end")
    tab.page.wait_for_function(f"() => {CURVE} > Math.min({early}, 400)")
    tab.choose("Speed", "Max")
    tab.wait_for_maps(150)
    assert tab.chart("maps").evaluate("plot => window.mounted === plot")
    assert tab.chart("maps").evaluate("plot => plot.scene.panels.map(panel => panel.marks.length)")[1:] == [2708] * 2
    run = gcn.train(cora, gcn.Config(hidden=24, dropout=0.55, lr=0.02, epochs=150))
    expect(tab.page.locator(".gcn-scores")).to_contain_text(f"test {run.test_accuracy:.1%}")

    tab.settle()
    tab.point_at(*(place := tab.place_on_map()))
    node, true, guess = tab.page.locator(".gcn-tip div").all_text_contents()
    trace = run.trace(node)
    assert true == f"true: {cora.class_names[cora.labels[trace.node]]}"
    assert guess == f"predicted: {cora.class_names[trace.prediction]}, {trace.probabilities.max():.0%} sure"
    tab.click_at(*place)
    tab.page.wait_for_url(re.compile(f"inspect.*node={node}"))
    tab.page.get_by_role("option").filter(has_text="F.relu").locator("code").click()
    hidden = run.activations().hidden[trace.node]
    expect(tab.page.locator(".gcn-sum")).to_contain_text(f"max(0, {number(hidden.max())}) = {number(hidden.max())}")
    tab.settle()
    np.testing.assert_allclose(
        tab.chart("step").evaluate("plot => Array.from(plot._fullData[0].z[1])"), hidden, atol=1e-6
    )


def test_zoom_lasts_through_training_and_the_slider_moves_everything(visit, cora_run):
    tab = visit()
    tab.wait_for_maps(0)
    tab.use_tool("maps", "Zoom")
    tab.drag([(400, 240), (550, 340)])
    zoomed = tab.chart("maps").evaluate("plot => plot._fullLayout.yaxis.range")
    assert zoomed[1] - zoomed[0] < 1.5
    tab.press("Train")
    tab.wait_for_maps(200)
    assert tab.chart("maps").evaluate("plot => plot._fullLayout.yaxis.range") == pytest.approx(zoomed, abs=0.02)
    tab.choose("Colour by", "prediction")
    tab.settle()
    assert tab.chart("maps").evaluate("plot => plot._fullLayout.yaxis.range") == pytest.approx(zoomed, abs=0.02)
    tab.press("Best")
    tab.wait_for_maps(cora_run.best_epoch)
    tab.page.get_by_role("slider", name="Epoch").press("ArrowLeft")
    tab.wait_for_maps(epoch := cora_run.best_epoch - 1)
    expect(tab.page.get_by_text(f"Scores at epoch {epoch}")).to_be_visible()
    expect(tab.page.locator(".gcn-scores")).to_contain_text(f"validation {cora_run.scores.val_accuracy[epoch - 1]:.1%}")
    assert tab.chart("curves").evaluate("plot => plot.layout.shapes[0].x0") == epoch
    tab.go("Inspect")
    expect(tab.page.get_by_text(f"predicted at epoch {epoch}")).to_be_visible()


def test_a_legend_click_a_lasso_and_a_confusion_cell_light_the_same_nodes_in_all_three_panels(visit, cora, cora_run):
    tab = visit("?epoch=200")
    tab.wait_for_maps(200)
    tab.chart("maps").locator(".legendtoggle").first.click()
    expect(tab.page.get_by_text("298 nodes labelled Case_Based")).to_be_visible()
    assert lit(tab) == [np.flatnonzero(cora.labels == 0).tolist()] * 3

    places = np.array(tab.chart("maps").evaluate("plot => Array.from(plot.scene.panels[1].goal)")).reshape(-1, 2)
    x, y = (places + tab.place_on_map(0) - places[0]).T
    tab.drag([(700, 220), (840, 220), (840, 380), (700, 380)])
    expect(tab.page.get_by_text("nodes in the lasso")).to_be_visible()
    assert lit(tab) == [np.flatnonzero((abs(x - 770) < 70) & (abs(y - 300) < 80)).tolist()] * 3

    tab.click_at(*tab.place_in_grid("confusion", 5, 6))
    expect(tab.page.get_by_text("predicted as Theory")).to_be_visible()
    mistaken = (cora.labels == 5) & (cora_run.activations().predictions == 6) & (cora.set_of == 2)
    assert lit(tab) == [np.flatnonzero(mistaken).tolist()] * 3


def test_a_chart_whose_first_figure_is_overtaken_while_its_script_loads_still_draws(visit):
    held_back = """const Original = Blob
        window.loading = new Promise(resolve => { window.finishLoading = resolve })
        window.Blob = class extends Original {
            constructor(parts, options) {
                super(String(parts?.[0]).includes('gcn_chart') ? ['await window.loading\\n', ...parts] : parts, options)
            }
        }"""
    tab = visit("?graph=karate", held_back)
    tab.press("Step")
    expect(tab.page.get_by_text("Scores at epoch 1")).to_be_visible()
    tab.page.wait_for_timeout(1500)  # a later figure would hide the fault
    tab.page.evaluate("finishLoading()")
    tab.wait_for_maps(1)
