"""Seeded random sequences of what users do. Set GCN_EXPLORER_WALKS for more of them than CI takes.

A seed decides the whole list of moves before the page is opened, and a failure prints that list.
"""

import os
import random
from contextlib import suppress
from urllib.parse import parse_qsl, urlsplit

import pytest
from playwright.sync_api import Error, expect

import gcn_core as gcn
from gcn_core.data import ASSETS
from gcn_lab.experiments.setup import Setup

ENDS = {
    "Hidden size": (1, 1024),
    "Epochs": (1, 10_000),
    "Layers": (1, 16),
    "Weight decay": (0, 1),
    "Early stopping": (0, 1),
}


PAGES = ["Train", "Train", "Inspect", "Inspect", "Compare", "Answers", "Lessons", "Data"]
BUTTONS = {
    "Train": ["Train", "Train", "Pause", "Step", "Reset", "Best", "Replay"],
    "Inspect": [
        "Random",
        "Guided walk",
        "Next",
        "Why this class",
        "What if",
        "Apply",
        "Undo",
        "Learning",
        "Matrices",
        "Similar nodes",
        "Clear",
    ],
    "Compare": ["Sweep a setting", "Run sweep", "Cancel", "Your runs", "Inspect run 1"],
    "Answers": ["How good is it?", "Which labels look wrong?", "Predict the rest", "Set", "Next", "Undo"],
    "Lessons": ["Run the experiment", "Open this set-up on the Inspect page"],
    "Data": [
        "This graph",
        "Load your own",
        "Make one up",
        "Make a synthetic graph",
        "Draw one",
        "Start drawing",
        "Change how it was read",
        "Add a node",
    ],
}
CHOICES = {
    "Graph": ["Karate", "Toy", "Synthetic"],
    "Model": ["GraphSAGE", "GAT", "GCN"],
    "Preset": ["pygcn", "Welling", "2018"],
    "Activation": ["tanh", "none"],
    "Learn from": ["features alone", "graph alone"],
    "Normalisation": ["row", "none"],
    "Feature scaling": ["length", "none"],
}
SWITCHES = ["Bias", "Self-loops", "Residual connections", "Input dropout", "Class balance"]


def plan(seed):
    """Moves as (what, arguments…). They are named by what is on the screen, never by its order or its timing."""
    rng, page, moves = random.Random(seed), "Train", []
    while len(moves) < 40:
        number, choice = rng.choice(list(ENDS)), rng.choice(list(CHOICES))
        move = rng.choice(
            [
                *[("press", rng.choice(BUTTONS[page]))] * 6,
                *[("go", rng.choice(PAGES))] * 3,
                ("choose", choice, rng.choice(CHOICES[choice])),
                ("type", number, rng.choice(ENDS[number])),
                ("switch", rng.choice(SWITCHES)),
                ("slide", rng.choice(["Epoch", "Dropout", "Learning rate"]), rng.choice(["Home", "End"])),
                ("click", rng.randrange(300, 1300), rng.randrange(150, 450)),
                rng.choice([("double click",), ("back",), ("reload",), ("upload during a sweep",)]),
            ]
        )
        page = move[1] if move[0] == "go" else "Data" if move[0].startswith("upload") else page
        moves.append(move)
    return moves


def make(tab, what, *arguments):
    """Waits until the page has answered the move before. A control that is then not on offer is passed over."""
    page = tab.page

    def offered(locator):
        page.wait_for_timeout(150)
        page.locator("[data-test-script-state=notRunning]:has([role=combobox])").wait_for()
        return locator.count() and locator.first.is_enabled()

    def press(name):
        if offered(tab.button(name)):
            with suppress(Error):  # a run that ends just now takes its Pause button away
                tab.button(name).dispatch_event("click", timeout=5000)

    if what in ("choose", "type", "switch"):
        if not offered(page.get_by_role("combobox", name="Graph")):
            return  # a lesson has no sidebar
        for section, inside in (("More", "Weight decay"), ("Rarely needed", "Early stopping")):
            if not offered(box := page.locator(f'input[aria-label="{inside}"]')):
                page.get_by_text(section, exact=True).click()
                box.wait_for()
        if not offered(page.get_by_test_id("stSidebar").locator(f'input[aria-label$="{arguments[0]}"]')):
            return  # it would do nothing here
    if what == "press":
        press(*arguments)
    elif what in ("go", "choose", "type"):
        getattr(tab, what)(*arguments)
    elif what == "switch":
        page.get_by_test_id("stSidebar").get_by_text(arguments[0], exact=True).click()
    elif what == "slide" and offered(slider := page.get_by_role("slider", name=arguments[0])):
        slider.first.focus()
        page.keyboard.press(arguments[1])
    elif what == "click":
        page.mouse.click(*arguments)
    elif what == "double click" and offered(tab.button("Train")) and (box := tab.button("Train").bounding_box()):
        page.mouse.dblclick(box["x"] + 9, box["y"] + 9)
    elif what == "back":
        page.evaluate("navigation.canGoBack && history.back()")
    elif what == "reload":
        page.reload(wait_until="commit")
    elif what == "upload during a sweep":
        tab.go("Compare")
        tab.press("Sweep a setting")
        press("Run sweep")
        tab.go("Data")
        tab.press("Load your own")
        page.locator("input[type=file]").set_input_files(list((ASSETS / "examples").glob("*.csv")))
        tab.press("Load the graph")
    offered(page.locator("body"))


@pytest.mark.parametrize("seed", range(int(os.environ.get("GCN_EXPLORER_WALKS", "2"))))
def test_no_sequence_ends_in_a_traceback_a_stuck_page_or_anothers_result(visit, seed):
    tab = visit("?graph=karate")
    tab.wait_for_maps(0)
    for move in plan(seed):
        print(move)
        make(tab, *move)
        tab.page.keyboard.press("Escape")
        assert not tab.page.get_by_test_id("stException").count()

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
    setup, problems = Setup().with_link(dict(parse_qsl(urlsplit(tab.page.url).query)))
    run = gcn.train(setup.graph(), setup.config)
    assert not problems and (setup.source, setup.config.epochs) == ("karate", 7)
    tab.wait_for_maps(run.epochs, min(setup.config.layers, 2))
    shown = tab.chart("curves").evaluate("plot => Array.from(plot._fullData[0].y ?? [])")
    assert shown == pytest.approx(run.scores.train_loss.tolist(), rel=1e-6)
    expect(tab.page.get_by_text("no longer match")).to_have_count(0)
