"""A link is the screen: every control on every page is in the address, unless it is declared not to be."""

import re
from functools import partial

import pytest
from playwright.sync_api import expect

from app.widgets import UNLINKED

KINDS = ("Selectbox", "ButtonGroup", "Checkbox", "NumberInput", "TextInput", "Slider", "MultiSelect", "Radio")
# Each control that can be used, by the name in its key. The row of views is left alone: each view has a case.
CONTROLS = f"""scope => [...document.querySelectorAll({[f"[data-testid=st{kind}]" for kind in KINDS]})]
    .filter(control => control.offsetParent && control.closest(scope) && !control.closest('.st-key-views'))
    .filter(control => !control.querySelector('input:disabled'))
    .filter(control => !control.closest('[class*=st-key-{UNLINKED}]'))
    .map(control => {{
        const {{ className }} = control.closest('[data-testid=stElementContainer]')
        const key = className.match(/st-key-(\\S+?--)/)?.[1]
        const inputs = [...control.querySelectorAll('input')]
        const boxes = inputs.map(box => box.type === 'checkbox' ? box.checked : box.value)
        const chosen = [...control.querySelectorAll('[aria-checked=true]')].map(button => button.textContent)
        const kind = control.dataset.testid.slice(2)
        return {{ key: key ?? control.textContent, kind, value: [...boxes, ...chosen] }}
    }})"""
MAIN, SIDEBAR = "[data-testid=stMain], [data-testid=stPopoverBody]", "[data-testid=stSidebar]"
TYPED = {"node--": "5", "find--": "3", "other--": "7", "weight_decay--": "0.002"}
TRAINED = "graph=karate&epochs=6&epoch=6"


@pytest.fixture
def visit(visit):
    """Nothing moves, so that two tabs can be compared."""
    return partial(visit, reduced_motion="reduce")


def arrived(tab):
    tab.page.locator(".st-key-unseen-address").wait_for(state="attached")
    expect(tab.page.get_by_text("still training")).to_have_count(0)
    tab.settle()
    return tab


def controls(tab, scope):
    return tab.page.evaluate(CONTROLS, scope)


def change(tab, key, kind):
    control = tab.page.locator(f'[class*="st-key-{key}"]').first
    if kind == "Selectbox":
        control.scroll_into_view_if_needed()
        tab.settle()  # a list closes if the page is still scrolling
        control.get_by_role("combobox").click()
        tab.page.locator("[role=listbox]:not(.gcn-code) [role=option]:not([aria-selected=true])").first.click()
    elif kind == "ButtonGroup":
        control.locator("button:not([aria-checked=true])").last.click()
    elif kind == "Checkbox":
        control.locator("label").first.click()
    elif kind == "Slider":
        control.get_by_role("slider").press("ArrowLeft" if key == "epoch--" else "ArrowRight")
    else:
        box = control.locator("input")
        more = str(int(float(box.input_value())) + 1) if kind == "NumberInput" else f"{box.input_value()}, 1"
        box.fill(TYPED.get(key, more))
        box.press("Enter")


def change_all(tab, scope, but=()):
    """Also those that only a change brings. Each must show in the address."""
    changed = list(but)
    while waiting := [each for each in controls(tab, scope) if each["key"] not in changed]:
        key, address = waiting[-1]["key"], tab.page.url  # from the last, as one above may take another away
        print(key)
        change(tab, key, waiting[-1]["kind"])
        expect(tab.page).not_to_have_url(address, timeout=15_000)
        tab.settle()
        changed.append(key)
    return changed


def assert_link_shows_the_same(visit, tab, prepare=lambda tab: None, scope=f"{MAIN}, {SIDEBAR}"):
    tab.page.mouse.move(0, 0)
    other = arrived(visit(tab.page.url.split("/", 3)[3]))
    prepare(other)
    expect(other.page.get_by_test_id("stMain")).to_have_text(tab.text(), use_inner_text=True, timeout=20_000)
    assert controls(other, scope) == controls(tab, scope) and other.page.url == tab.page.url
    assert not other.page.locator(".st-key-problems").count()


@pytest.mark.parametrize(
    "address",
    [
        f"inspect?{TRAINED}&conv=gat",
        f"inspect?{TRAINED}&view=why",
        f"inspect?{TRAINED}&view=learning",
        f"inspect?{TRAINED}&view=matrices",
        f"inspect?{TRAINED}&view=what-if",
        f"inspect?{TRAINED}&view=what-if&change=set",
        f"inspect?{TRAINED}&view=what-if&change=join",
        f"inspect?{TRAINED}&view=what-if&change=silence",
        f"compare?{TRAINED}",
        "compare?graph=karate&view=sweep",
        "answers?graph=karate&epochs=6&view=quality",
        "answers?graph=drawn&epochs=6&view=rest&drawing=features,f;node,A,1,1,a,train,1;node,B,5,5,,test,2",
        "lessons?lesson=6-depth",
        "data?graph=karate",
        "data?graph=synthetic&nodes=30&view=synthetic",
        "data?graph=drawn&view=draw",
    ],
)
def test_every_control_of_a_view_comes_back_from_its_link(visit, address):
    tab = arrived(visit(address))
    top_row = ["node--", "epoch--", "inspect-hops--", "joining--", "training--"] if "view=" in address else []
    assert len(change_all(tab, MAIN, top_row)) > len(top_row)
    assert_link_shows_the_same(visit, tab)


def test_every_control_of_train_and_of_the_sidebar_comes_back_from_its_link_though_untrained(visit):
    def open_options(tab):
        tab.press("Options")
        expect(tab.page.get_by_text("Perplexity")).to_be_visible()

    def open_sections(tab):
        for section, inside in (("More", "Rarely needed"), ("Rarely needed", "Early stopping")):
            tab.page.get_by_text(section, exact=True).click()
            expect(tab.page.get_by_text(inside, exact=True)).to_be_visible()
        tab.settle()

    def open_both(tab):
        open_sections(tab)
        open_options(tab)

    tab = visit(f"?{TRAINED}&colour=unit&left=input", viewport={"width": 1366, "height": 1800})
    tab.wait_for_maps(6, 1)
    tab.settle()
    changed = change_all(tab, MAIN)
    open_sections(tab)
    assert len(change_all(tab, SIDEBAR, ["graph--"])) > 15 and "next-hidden=" in tab.page.url
    open_options(tab)
    assert len(change_all(tab, MAIN, changed)) == len(changed) + 4
    assert_link_shows_the_same(visit, tab, open_both)


def test_the_chosen_line_and_cell_and_the_walks_stop_come_back_from_the_link(visit):
    tab = visit(f"inspect?{TRAINED}")
    expect(tab.page.locator(".gcn-verdict")).to_contain_text("epoch 6")
    tab.page.get_by_role("option").filter(has_text="relu").locator("code").click()
    tab.page.wait_for_url(re.compile("line=5"))
    tab.click_at(*tab.place_in_grid("step", 0, 3))
    tab.page.wait_for_url(re.compile("column=3"))
    tab.settle()
    assert_link_shows_the_same(visit, tab)
    tab.press("Guided walk")
    tab.press("Next")
    tab.page.wait_for_url(re.compile("stop=2"))
    tab.settle()
    assert_link_shows_the_same(visit, tab)


def test_a_lessons_set_up_and_a_good_link_reset_what_they_do_not_name(visit):
    tab = visit("?graph=karate&left=input&colour=errors&hidden=lots")
    expect(tab.page.get_by_text("The link has a problem")).to_be_visible()
    tab.page.goto(tab.page.url.partition("?")[0] + "?graph=toy&left=input&colour=errors")
    tab.page.wait_for_url(re.compile("colour=errors"))
    tab.settle()
    expect(tab.page.get_by_text("The link has a problem")).to_have_count(0)
    tab.go("Lessons")
    tab.choose("Lesson", "3.")
    tab.settle()
    tab.press("Run the experiment")
    tab.press("Open this set-up on the Train page")
    expect(tab.page.get_by_role("combobox", name="Middle map")).to_have_value("Map: Hidden layer 2")
    expect(tab.page.get_by_role("combobox", name="Colour by")).to_have_value("Colour by true class")
