"""A click or a tap does what was asked, once, and a refusal can be seen."""

import re

import numpy as np
from playwright.sync_api import expect

from benchmarks.driver import ON_SCREEN

# Each edge of the neighbourhood: its ends' rows, their places on the screen, and its width.
EDGES = f"""plot => {{
    const {{ customdata, meta: {{ edges }} }} = plot._fullData.find(trace => trace.meta?.edges)
    return customdata.map((rows, i) => [rows, edges.ends[i].map(end => ({ON_SCREEN})(plot, ...end)), edges.widths[i]])
}}"""


def test_a_tap_cuts_an_edge_once_and_a_second_tap_mends_it(visit):
    tab = visit("inspect?graph=toy&node=C", viewport={"width": 390, "height": 800}, has_touch=True, is_mobile=True)
    tab.chart("neighbourhood").scroll_into_view_if_needed()
    for edits in ("1 edit", "0 edits"):
        tab.page.touchscreen.tap(*tab.place_of("neighbourhood", [2, 3]))
        expect(tab.page.get_by_text(edits, exact=True)).to_be_attached()
        tab.settle()
        assert ("edit=cut+C+D" in tab.page.url) == (edits == "1 edit")


def crossing(first, second):
    """Of two segments, away from their ends."""
    (a, b), (c, d) = np.array(first), np.array(second)
    directions = np.column_stack([b - a, c - d])
    if abs(np.linalg.det(directions)) > 1:
        shares = np.linalg.solve(directions, c - a)
        if (abs(shares - 0.5) < 0.25).all():
            return a + shares[0] * (b - a)
    return None


def test_a_click_where_a_faint_edge_crosses_a_bold_one_cuts_the_bold_one(visit):
    tab = visit("inspect?graph=karate&node=0&hops=1")
    tab.chart("neighbourhood").wait_for()
    tab.settle()
    edges = tab.chart("neighbourhood").evaluate(EDGES)
    bold, faint = ([edge for edge in edges if bool(edge[2]) == is_bold] for is_bold in (True, False))
    spots = {
        tuple(rows): crossing(ends, other)
        for rows, ends, _ in bold
        for _, other, _ in faint
        if crossing(ends, other) is not None
    }
    assert len(spots) >= 3
    for (first, second), spot in list(spots.items())[:3]:
        tab.point_at(*spot)
        expect(tab.page.locator(".gcn-tip")).to_contain_text(f"{first} – {second}")
        tab.click_at(*spot)
        tab.page.wait_for_url(re.compile(rf"edit=cut\+{first}\+{second}$"))
        tab.settle()


def test_a_refused_weight_is_named_in_sight_and_undo_takes_back_one_cell(visit):
    tab = visit("inspect?graph=drawn&hidden=2&view=matrices&stage=layer+2")
    tab.chart("matrix-4").scroll_into_view_if_needed()
    tab.click_at(*tab.place_in_grid("matrix-1", 0, 0))
    for text in ("12.25", "7", "seven"):
        tab.page.keyboard.type(text)
        tab.page.keyboard.press("Enter")
    expect(tab.page.get_by_text('not "seven"')).to_be_in_viewport(ratio=1)
    expect(tab.chart("matrix-1")).to_contain_text("12.25")
    tab.press("Undo")
    tab.page.wait_for_url(re.compile(r"layers.1.weight\+0\+0\+12.25$"))


def test_a_class_with_the_name_of_a_template_is_in_the_legend(visit):
    tab = visit("?graph=drawn&drawing=features,f;node,A,1,1,%25{y},train,1;node,B,5,5,b,test,2")
    expect(tab.chart("maps").locator(".legendtext").first).to_have_text("%{y}")
