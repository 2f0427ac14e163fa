"""Record the README's animation from the real app: python -m scripts.record_demo"""

from __future__ import annotations

import io
import time

from PIL import Image

from benchmarks.driver import ROOT, Tab, browser, serving

HOLD = """time => document.querySelector(".gcn-waves").getAnimations({subtree: true}).forEach(animation => {
    animation.pause()
    animation.currentTime = Math.min(time, animation.effect.getComputedTiming().endTime - 1)
})"""


def main() -> None:
    frames: list[Image.Image] = []
    durations: list[int] = []

    def capture(milliseconds: int) -> None:
        picture = Image.open(io.BytesIO(tab.page.screenshot())).convert("RGB")
        frames.append(picture.resize((1024, 576), Image.Resampling.LANCZOS).quantize(64, Image.Quantize.FASTOCTREE))
        durations.append(milliseconds)

    with browser() as chromium, serving() as server:
        tab = Tab(chromium)
        tab.page.goto(server.url)
        tab.wait_for_maps(0)
        tab.settle()
        capture(1200)
        tab.choose("Speed", "Slow")  # screenshots are slow, so it is filmed slowly and played at the usual pace
        tab.press("Train")
        tab.page.mouse.move(900, 20)
        while not tab.button("Train more").is_visible():
            time.sleep(0.45)
            capture(130)
        tab.wait_for_maps(200)
        tab.settle()
        capture(1500)
        tab.page.goto(f"{server.url}inspect?graph=computing&epoch=200&node=Ethernet")
        tab.chart("step").wait_for()
        tab.page.wait_for_timeout(3000)
        tab.settle()
        capture(1500)
        tab.use_tool("neighbourhood", "Play the messages again")
        tab.page.mouse.move(900, 20)
        for milliseconds in range(100, 2600, 130):  # held at each moment, since a screenshot takes longer than a frame
            tab.page.evaluate(HOLD, milliseconds)
            capture(130)
        tab.press("Why this class")
        tab.chart("why-0").wait_for()
        tab.page.mouse.move(900, 20)
        tab.settle()
        capture(3500)
    frames[0].save(ROOT / "assets" / "demo.gif", save_all=True, append_images=frames[1:], duration=durations, loop=0)


if __name__ == "__main__":
    main()
