"""The app as it is felt: times in a real browser, which shares the machine with the server."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from functools import partial
from statistics import median

from .driver import Tab, browser, serving

FIRST_MAPS = "() => document.querySelector('.st-key-chart-maps [data-draws]')?.scene.frames.every(Boolean)"

# Notes when each chart has drawn something new, and when the mouse last let go.
RECORDER = """() => {
    window.draws = []
    document.addEventListener('pointerup', () => { window.pressed = performance.now() }, true)
    new MutationObserver(changes => changes.forEach(({target: plot}) => {
        const name = plot.closest('[class*=st-key-chart-]').className.match(/st-key-chart-(\\S+)/)[1]
        const draw = {name, first: plot.dataset.draws === '1', frames: plot.scene?.frames.slice(1)}
        Object.assign(draw, {line: plot.querySelector('.js-line')?.getAttribute('d'), glides: plot.scene?.glides})
        requestAnimationFrame(() => window.draws.push({...draw, time: performance.now()}))
    })).observe(document.body, {subtree: true, attributeFilter: ['data-draws']})
}"""


def _answer_time(tab: Tab, act: Callable[[], object], shown: str) -> float:
    """Seconds from letting go of the mouse to the first draw that meets the JavaScript condition `shown`."""
    tab.page.wait_for_timeout(1200)
    tab.page.evaluate("window.draws = []")
    act()
    found = f"window.draws.find(draw => draw.time > window.pressed && ({shown}))"
    tab.page.wait_for_function(f"() => {found}", polling=100)
    return float(tab.page.evaluate(f"({found}.time - window.pressed) / 1000"))


def _live_rates(tab: Tab) -> tuple[float, float, float, int]:
    """In a paced run: new pictures a second on the curves and on the maps, frames a second in which points moved,
    and how often a chart was remounted."""
    tab.page.evaluate("window.draws = []")
    tab.press("Train")
    tab.page.wait_for_timeout(5500)
    tab.wait_for_maps(200)
    draws, pressed = tab.page.evaluate("[window.draws, window.pressed]")
    during = [draw for draw in draws if 500 <= draw["time"] - pressed < 5000]
    curves = len({draw["line"] for draw in during if draw["name"] == "curves"}) / 4.5
    epochs = [[frame["epoch"] for frame in draw["frames"]] for draw in during if draw["name"] == "maps"]
    maps = min(len(set(of_one_map)) for of_one_map in zip(*epochs, strict=True)) / 4.5
    first, *_, last = (draw for draw in during if draw["name"] == "maps")
    glides = 1000 * (last["glides"] - first["glides"]) / (last["time"] - first["time"])
    return curves, maps, glides, sum(draw["first"] for draw in during)


def _max_speed(tab: Tab) -> float:
    tab.press("Reset")
    tab.wait_for_maps(0)
    final = "draw.frames?.every(frame => frame?.epoch === 200 && frame.settled)"
    return _answer_time(tab, lambda: tab.press("Train"), final)


def _slide(tab: Tab, share: float) -> float:
    before = tab.chart("maps").evaluate("plot => plot.scene.frames[1].epoch")
    box = tab.page.locator(".st-key-timeline [data-testid=stSlider]").bounding_box()
    assert box
    x, y = box["x"] + share * box["width"], box["y"] + box["height"] / 2
    return _answer_time(
        tab, lambda: tab.page.mouse.click(x, y), f"draw.frames?.every(frame => frame.epoch !== {before})"
    )


def _click_node(tab: Tab, row: int) -> float:
    tab.go("Train")
    tab.settle()
    tab.chart("maps").wait_for()
    tab.page.wait_for_timeout(1500)
    return _answer_time(tab, lambda: tab.click_at(*tab.place_on_map(row)), "draw.name === 'neighbourhood'")


def _slowest_view(tab: Tab) -> float:
    views = {
        "Why this class": "why-0",
        "What if": "what-if",
        "Learning": "probabilities",
        "Step by step": "step",
    }
    times: dict[str, list[float]] = {view: [] for view in views}
    for _ in range(3):
        for view, chart in views.items():
            times[view].append(_answer_time(tab, partial(tab.press, view), f"draw.name === '{chart}'"))
    return max(map(median, times.values()))


def rows() -> Iterator[tuple[str, str, str]]:
    """(work, target, measured). Times are medians."""
    with browser() as chromium:
        starts = []
        for _ in range(3):
            tab, began = Tab(chromium), time.perf_counter()
            with serving() as server:
                tab.page.goto(server.url)
                tab.page.wait_for_function(
                    FIRST_MAPS,
                    polling=30,
                )
                starts.append(time.perf_counter() - began)
                tab.close()
        yield "Starting the server, until the graph and both maps show", "5 s", f"{median(starts):.1f} s"

        with serving() as server:
            tab = Tab(chromium)
            tab.page.goto(server.url)
            tab.wait_for_maps(0)
            tab.page.evaluate(RECORDER)
            tab.page.wait_for_timeout(3000)
            curves, maps, glides, remounts = _live_rates(tab)
            yield (
                "Updates a second while training: curves, the slower map",
                "10, 8",
                f"{curves:.1f}, {maps:.1f}; {remounts} remounts",
            )
            yield "Frames a second in which the points glide", "24", f"{glides:.0f}"
            tab.choose("Speed", "Max")
            yield (
                "Train at Max speed, until both final maps show",
                "1.5 s",
                f"{median(_max_speed(tab) for _ in range(3)):.2f} s",
            )
            seconds = median(_slide(tab, share) for share in (0.08, 0.6, 0.3, 0.8, 0.45))
            yield "Moving the epoch slider, until both maps show that epoch", "0.3 s", f"{seconds:.2f} s"
            seconds = median(_click_node(tab, row) for row in range(5))
            yield "Clicking a node on a map, until the Inspect page shows it", "0.3 s", f"{seconds:.2f} s"
            seconds = median(
                _answer_time(tab, lambda: tab.press("Random"), "draw.name === 'neighbourhood'") for _ in range(5)
            )
            yield "Going to another node on the Inspect page", "0.3 s", f"{seconds:.2f} s"
            tab.close()

            for graph, title, target in (("cora", "Cora", "0.3 s"), ("pubmed", "PubMed", "1 s")):
                seconds_by_width = []
                for hidden in (16, 256):
                    tab = Tab(chromium)
                    tab.page.goto(f"{server.url}inspect?graph={graph}&hidden={hidden}&epoch=200")
                    tab.page.get_by_text("predicted at epoch 200").wait_for()
                    tab.page.evaluate(RECORDER)
                    seconds_by_width.append(f"{_slowest_view(tab):.2f} s")
                    tab.close()
                yield (
                    f"The slowest Inspect view on {title}: 16, 256 hidden units",
                    target,
                    ", ".join(seconds_by_width),
                )
