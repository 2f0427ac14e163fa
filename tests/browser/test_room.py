"""What the back row needs: contrast, panels that fill the screen, pictures to take away, and nothing in the way."""

import io
import re
from xml.etree import ElementTree

import pytest
from PIL import Image
from playwright.sync_api import expect

# WCAG 2's ratio for every piece of text, over the layers of background behind it. Disabled controls are exempt.
FAINT_TEXT = """() => {
    const sheet = document.createElement('canvas').getContext('2d', {willReadFrequently: true})
    const over = (colours, alpha = 1) => {
        colours.forEach((colour, index) => {
            Object.assign(sheet, {fillStyle: colour, globalAlpha: index === colours.length - 1 ? alpha : 1})
            sheet.fillRect(0, 0, 1, 1)
        })
        const linear = [...sheet.getImageData(0, 0, 1, 1).data].map(value => value / 255)
            .map(value => value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4)
        return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2] + 0.05
    }
    const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), faint = []
    let checked = 0
    while (texts.nextNode()) {
        const owner = texts.currentNode.parentElement, text = texts.currentNode.data.trim()
        const exempt = ':disabled, [data-disabled], [aria-disabled=true], [disabled], .gcn-waves, .katex-mathml'
        if (!text || owner.closest(`${exempt}, [data-testid=stIconMaterial]`)) continue
        if (!owner.checkVisibility({opacityProperty: true, visibilityProperty: true})) continue
        let [behind, alpha, own] = [[], 1, owner.getBoundingClientRect()]
        for (let at = owner; at; at = at.parentElement) {
            const box = at.getBoundingClientRect(), middle = own.y + own.height / 2
            const covers = at.scrollHeight > box.height + 200 || (box.top <= middle && middle <= box.bottom)
            if (covers || at.matches('.stApp')) behind.unshift(getComputedStyle(at).backgroundColor)
            alpha *= getComputedStyle(at).opacity
        }
        const ink = getComputedStyle(owner)[owner instanceof SVGElement ? 'fill' : 'color']
        const [back, front] = [over(['#fff', ...behind]), over(['#fff', ...behind, ink], alpha)]
        const ratio = Math.max(back / front, front / back)
        checked++
        if (ratio < 4.5) faint.push(`${text}: ${ratio.toFixed(2)}`)
    }
    return checked > 20 ? faint : ['the page is empty']
}"""


@pytest.mark.parametrize("scheme", ["dark", "light"])
def test_all_text_reaches_a_contrast_of_four_and_a_half(visit, scheme):
    tab = visit("?graph=computing&epoch=30&epochs=30&colur=x", color_scheme=scheme)
    tab.wait_for_maps(30)
    for page, view in (
        ("Train", "More"),
        ("Inspect", "Why this class"),
        ("Compare", "Sweep a setting"),
        ("Answers", "Which labels look wrong?"),
        ("Lessons", ""),
        ("Data", "Load your own"),
    ):
        tab.go(page)
        for button in dict.fromkeys(("", view)):
            if button:
                tab.page.get_by_text(view, exact=True).first.click()
            tab.page.mouse.move(1200, 20)
            tab.page.wait_for_timeout(500)
            tab.settle()
            assert tab.page.evaluate(FAINT_TEXT) == [], (page, button)


@pytest.mark.parametrize(("path", "button"), [("", "Train"), ("inspect", "Random")])
def test_help_stays_off_the_page_links(visit, path, button):
    tab = visit(f"{path}?graph=karate")
    tab.button(button).wait_for()
    tab.settle()
    tab.page.mouse.move(600, 400)
    tab.page.get_by_test_id("stMain").get_by_role("button", name=button).first.hover()
    expect(help := tab.page.get_by_role("tooltip")).to_be_visible()
    tab.page.wait_for_timeout(200)
    link = tab.page.get_by_test_id("stTopNavLink").first.bounding_box()
    assert help.bounding_box()["y"] >= link["y"] + link["height"]


def test_a_panel_fills_the_screen_in_large_type_goes_on_training_and_comes_back(visit):
    tab = visit("?graph=karate")
    tab.wait_for_maps(0)
    titles, before = tab.chart("maps").locator(".title"), tab.chart("maps").bounding_box()
    tab.use_tool("maps", "Fill the screen", 1)
    expect(titles).to_have_text(["Hidden layer · t-SNE · epoch 0"])
    assert tab.chart("maps").bounding_box()["width"] > 1300
    assert titles.evaluate("title => parseFloat(getComputedStyle(title).fontSize)") >= 24
    tab.page.get_by_role("button", name="Train").click()
    expect(titles).to_have_text(["Hidden layer · t-SNE · epoch 200"])
    tab.page.keyboard.press("Escape")
    expect(titles).to_have_count(3)
    assert tab.chart("maps").bounding_box() == before

    tab.use_tool("maps", "Fill the screen")
    expect(titles).to_have_count(1)
    tab.wait_for_maps(200)
    tab.click_at(*tab.place_on_map(16, 0))  # which leaves the page, and so the screen
    expect(tab.page.locator(".gcn-verdict")).to_contain_text("node 16 ")
    expect(tab.page.get_by_role("combobox", name="Graph")).to_be_visible()


def picture(tab, chart, panel, kind, width, height):
    tab.use_tool(chart, "Download as a picture", panel)
    dialog = tab.page.get_by_role("dialog")
    dialog.get_by_label("Width").fill(str(width))
    dialog.get_by_label("Height").fill(str(height))
    with tab.page.expect_download() as started:
        dialog.get_by_role("button", name=kind).click()
    return started.value.path().read_bytes()


def test_one_panel_downloads_at_the_chosen_size_with_its_title(visit):
    tab = visit("?graph=karate&epoch=200")
    tab.wait_for_maps(200)
    tab.settle()
    svg = ElementTree.fromstring(picture(tab, "maps", 0, "SVG", 900, 700))
    words = "".join(svg.itertext())
    assert (svg.get("width"), svg.get("height")) == ("900", "700")
    assert "The graph · predictions · epoch 200" in words and "Officer" in words and "Hidden" not in words
    points = [point for part in svg.iter() if part.get("class") == "points" for point in part]
    lines = [part for part in svg.iter() if part.get("class") == "js-line"]
    assert (len(points), sum(len(re.findall("M", line.get("d"))) for line in lines)) == (34 + 2, 78)
    assert Image.open(io.BytesIO(picture(tab, "curves", 1, "PNG", 2001, 777))).size == (2001, 777)
    words = "".join(ElementTree.fromstring(picture(tab, "curves", 1, "SVG", 800, 450)).itertext())
    assert "Accuracy" in words and "validation" in words and "Loss" not in words

    tab.go("Inspect")
    tab.press("Why this class")
    assert "By source node · why 0 gets Mr. Hi at epoch 200" in "".join(
        ElementTree.fromstring(picture(tab, "why-0", 0, "SVG", 300, 900)).itertext()
    )
