import re

from playwright.sync_api import expect


def tab_to(tab, locator, presses=150):
    """Press Tab until the focus is there."""
    for _ in range(presses):
        tab.page.keyboard.press("Tab")
        if locator.evaluate("element => element === document.activeElement"):
            return
    raise AssertionError(f"Tab never reached {locator}")


def keys(tab, *names):
    for name in names:
        tab.page.keyboard.press(name)


def test_training_map_options_charts_and_tables_are_worked_by_keyboard(visit, cora, cora_run):
    tab = visit()
    tab.wait_for_maps(0)
    tab_to(tab, tab.button("Train"))
    keys(tab, "Enter")
    expect(tab.button("Pause")).to_be_focused()
    expect(tab.button("Train more")).to_be_focused()
    tab.wait_for_maps(200)

    tab_to(tab, tab.chart("maps"))
    keys(tab, "ArrowRight", "Enter")
    expect(tab.page.get_by_text(f"{(cora.labels == 1).sum()} nodes labelled Genetic")).to_be_visible()
    tab_to(tab, tab.button("Options"))
    keys(tab, "Enter")
    tab.page.get_by_text("Mark the training nodes").wait_for()
    tab_to(tab, tab.button("t-SNE"), 6)
    keys(tab, "ArrowRight", "Space")
    tab.page.wait_for_url(re.compile("method=pca"))
    keys(tab, "Escape")
    expect(tab.button("Options")).to_be_focused()
    tab.settle()

    tab_to(tab, tab.chart("confusion"))
    keys(tab, "ArrowDown", "ArrowRight", "Enter")
    right = (cora.labels == 1) & (cora_run.activations().predictions == 1) & (cora.set_of == 2)
    expect(tab.page.get_by_text(f"{right.sum()} nodes of Genetic")).to_be_visible()

    errors = tab.page.locator(".st-key-nodes-errors")
    tab_to(tab, errors.get_by_role("button", name="id", exact=True))
    keys(tab, "Enter")
    ids = errors.locator("td:first-child").all_text_contents()
    assert ids == sorted(ids, key=int)
    tab_to(tab, errors.locator("tbody tr").first)
    keys(tab, "ArrowDown")
    tab.settle()
    assert "inspect" not in tab.page.url
    keys(tab, "Enter")
    tab.page.wait_for_url(re.compile(f"inspect.*node={ids[1]}"))

    tab.settle()
    tab_to(tab, tab.chart("neighbourhood"))
    keys(tab, "Enter")
    tab.page.wait_for_url(re.compile(f"node=(?!{ids[1]}\\b)"))


def test_a_dark_laptop_can_project_in_light(visit):
    tab = visit("?graph=karate", color_scheme="dark")
    tab.wait_for_maps(0)
    tab.page.get_by_role("button", name="Main menu").click()
    tab.page.get_by_role("menuitemradio", name="Light").click()
    for _ in range(2):
        tab.page.wait_for_function("document.querySelector('.gcn-chart')?.scene?.paper === '#FFFFFF'")
        tab.page.reload()
