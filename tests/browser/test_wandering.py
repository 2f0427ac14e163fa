"""Seeded random sequences of what users do. Set GCN_EXPLORER_WALKS for more of them than CI takes."""

import os
import random
from contextlib import suppress
from urllib.parse import parse_qsl, urlsplit

import pytest
from playwright.sync_api import Error, expect

import gcn_core as gcn
from gcn_core.experiments.setup import Setup
from gcn_core.paths import ASSETS

ENDS = {
    "Hidden size": (1, 1024),
    "Epochs": (1, 10_000),
    "Layers": (1, 16),
    "Weight decay": (0, 1),
    "Early stopping": (0, 1),
}


def moves(tab, rng):
    """Each is given little time: if what it needs is not on this page, it is passed over."""
    page = tab.page

    def any_of(selector):
        return rng.choice(page.locator(selector).all() or [page.locator("nothing")])

    def open_more():
        if not page.get_by_role("combobox", name="Preset").count():
            page.get_by_text("More", exact=True).click()

    def number_to_an_end():
        open_more()
        label = rng.choice(list(ENDS))
        tab.type(label, rng.choice(ENDS[label]))

    def any_option():
        any_of("[role=combobox]:visible:not([aria-label*=Graph])").click()
        page.get_by_role("option").first.wait_for()
        any_of("[role=option]").click()

    def upload_during_a_sweep():
        tab.go("Compare")
        tab.press("Sweep a setting")
        tab.press("Run sweep")
        tab.go("Data")
        tab.press("Load your own")
        page.locator("input[type=file]").set_input_files(list((ASSETS / "examples").glob("*.csv")))
        tab.press("Load the graph")

    def press_anything():
        any_of("[data-testid=stMain] :is([role=radio], [data-testid=stButton] button):visible:enabled").click()

    return [
        *[press_anything] * 5,
        *[lambda: tab.go(rng.choice(["Train", "Train", "Inspect", "Inspect", "Compare", "Lessons", "Data"]))] * 3,
        lambda: tab.choose("Graph", rng.choice(["Karate", "Toy", "Synthetic"])),
        lambda: tab.press("Train"),
        lambda: tab.button("Train").dblclick(),
        lambda: tab.press("Reset"),
        lambda: any_of("[data-testid=stSlider] input:enabled").press(rng.choice(["Home", "End"])),
        lambda: any_of("[data-testid=stCheckbox] label:visible").click(),
        lambda: page.mouse.click(rng.uniform(300, 1300), rng.uniform(150, 450)),
        lambda: page.evaluate("navigation.canGoBack && history.back()"),
        lambda: page.reload(wait_until="commit"),
        number_to_an_end,
        any_option,
        upload_during_a_sweep,
    ]


@pytest.mark.parametrize("seed", range(int(os.environ.get("GCN_EXPLORER_WALKS", "2"))))
def test_no_sequence_ends_in_a_traceback_a_stuck_page_or_anothers_result(visit, seed):
    tab, rng = visit("?graph=karate"), random.Random(seed)
    tab.wait_for_maps(0)
    tab.page.set_default_timeout(1500)
    made = 0
    for _ in range(40):
        with suppress(Error):
            rng.choice(moves(tab, rng))()
            made += 1
        tab.page.wait_for_timeout(rng.choice([0, 50, 400]))
        tab.page.keyboard.press("Escape")
        assert not tab.page.get_by_test_id("stException").count()
    assert made >= 15

    # From wherever that ended, the app still trains, and shows the run that its address describes.
    tab.page.set_default_timeout(120_000)
    tab.go("Train")
    tab.button("Reset").wait_for()
    for step in (lambda: tab.choose("Graph", "Karate"), lambda: tab.press("Reset"), lambda: tab.type("Epochs", 7)):
        step()
        tab.settle()
    tab.press("Train")
    tab.button("Train more").or_(tab.button("Train again")).wait_for()
    tab.settle()
    setup, problems = Setup.from_link(dict(parse_qsl(urlsplit(tab.page.url).query)))
    run = gcn.train(setup.graph(), setup.config)
    assert not problems and (setup.source, setup.config.epochs) == ("karate", 7)
    tab.wait_for_maps(run.epochs)
    shown = tab.chart("curves").evaluate("plot => Array.from(plot._fullData[0].y ?? [])")
    assert shown == pytest.approx(run.scores[:, 0].tolist(), rel=1e-6)
    expect(tab.page.get_by_text("no longer match")).to_have_count(0)
