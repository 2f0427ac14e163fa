"""A real server on loopback and a real browser on it, for the benchmarks and the browser tests."""

from __future__ import annotations

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser, Error, Locator, Page, sync_playwright

ROOT = Path(__file__).resolve().parent.parent
STREAMLIT = (
    sys.executable,
    "-m",
    "streamlit",
    "run",
    "app/main.py",
    "--server.headless=true",
    "--server.port",
)
CODE = "test42"
CLASSROOM = (
    sys.executable,
    "-m",
    "app",
    "--classroom",
    "--address",
    "127.0.0.1",
    "--code",
    "test42",
    "--port",
)
BROWSERS = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "chrome",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    r"C:\Program Files\Google\Chrome\Application\chrome.exe",
)

ON_SCREEN = """(plot, x, y) => {
    const {xaxis, yaxis} = plot._fullLayout, box = plot.getBoundingClientRect()
    return [box.x + xaxis._offset + xaxis.l2p(x), box.y + yaxis._offset + yaxis.l2p(y)]
}"""


@dataclass(frozen=True)
class Server:
    port: int
    pid: int
    log: Path

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}/"


@contextmanager
def serving(
    command: Sequence[str] = STREAMLIT, cwd: Path = ROOT, port: int = 0, **environment: str
) -> Iterator[Server]:
    """Run a command that ends in a port flag, until the block ends."""
    port = port or free_port()
    with tempfile.TemporaryDirectory() as folder, (log := Path(folder, "log")).open("w") as output:
        process = subprocess.Popen(
            [*command, str(port)],
            cwd=cwd,
            env=os.environ | environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
        try:
            deadline = time.monotonic() + 60
            while not listening(port):
                if process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"The server did not start:\n{log.read_text()}")
                time.sleep(0.02)
            yield Server(port, process.pid, log)
        finally:
            process.terminate()
            try:
                process.wait(15)
            except subprocess.TimeoutExpired:
                process.kill()


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def find_browser() -> str | None:
    return next(filter(None, map(shutil.which, (os.environ.get("GCN_EXPLORER_BROWSER", ""), *BROWSERS))), None)


@contextmanager
def browser() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
        yield playwright.chromium.launch(executable_path=find_browser(), args=flags)


class Tab:
    """The app, in a user's terms."""

    def __init__(self, chromium: Browser, **options: Any) -> None:
        options.setdefault("viewport", {"width": 1366, "height": 768})
        self.page: Page = chromium.new_context(**options).new_page()
        self.page.set_default_timeout(60_000)

    def close(self) -> None:
        self.page.context.close()

    def upload(self, **contents: bytes) -> None:
        """Files such as nodes_csv=b"…"."""
        self.go("Data")
        self.press("Load your own")
        files: Any = [
            {"name": name.replace("_", "."), "mimeType": "text/plain", "buffer": data}
            for name, data in contents.items()
        ]
        self.page.locator("input[type=file]").set_input_files(files)

    def download(self, button: str) -> Path:
        with self.page.expect_download() as started:
            self.press(button)
        return started.value.path()

    def button(self, name: str) -> Locator:
        return (
            self.page.locator("button:visible, a[href*=download]:visible")
            .filter(has=self.page.get_by_text(name, exact=True))
            .first
        )

    def press(self, name: str) -> None:
        """A button, or one of a row of choices."""
        self.button(name).click()

    def go(self, page: str) -> None:
        self.page.locator("[data-testid=stTopNavLink]:visible").filter(has_text=page).first.click()

    def choose(self, label: str, option: str) -> None:
        box, options = self.page.get_by_role("combobox", name=label), self.page.locator("[role=listbox]:not(.gcn-code)")
        wanted = options.get_by_role("option", name=option).first
        for _ in range(30):  # a scroll closes an open list, and a panel that is still unfolding scrolls
            box.click()
            with suppress(Error):
                wanted.click(timeout=2000)
                return
        wanted.click()

    def type(self, label: str, text: object) -> None:
        box = self.page.locator(f'input[aria-label="{label}"]').first
        box.fill(str(text))
        box.press("Enter")

    def chart(self, name: str) -> Locator:
        return self.page.locator(f".st-key-chart-{name} .gcn-chart[data-draws]")

    def wait_for_maps(self, epoch: int, count: int = 2) -> None:
        """Until both maps, or only the output layer's, show their last frame of this epoch."""
        self.page.wait_for_function(
            """([epoch, count]) => {
                const plot = document.querySelector('.st-key-chart-maps .gcn-chart')
                const frames = plot?.scene?.frames.slice(-count)
                const still = plot?.scene?.frames[0] && !plot.scene.panels.some(panel => panel.from)
                return still && frames.every(frame => frame?.epoch === epoch && frame.settled)
            }""",
            arg=[epoch, count],
            polling=15,
        )

    def place_on_map(self, row: int = 0, panel: int = 1) -> tuple[float, float]:
        """Where on the screen a node is. Panel 0 is the graph."""
        script = """(plot, [row, panel]) => {
            const {cast, panels} = plot.scene, {box, goal} = panels[panel], corner = plot.getBoundingClientRect()
            const [x, y] = goal.slice(2 * cast.places[row])
            return [corner.x + box.left + x, corner.y + box.top + y]
        }"""
        x, y = self.chart("maps").evaluate(script, [row, panel])
        return x, y

    def place_of(self, name: str, value: object) -> tuple[float, float]:
        """Of the node, edge or dot in a neighbourhood or a drawing that a click on it reports as this value."""
        self.settle()
        script = f"""(plot, wanted) => plot._fullData.flatMap(trace => (trace.customdata ?? []).flatMap((value, i) =>
            String(value) === String(wanted) ? [({ON_SCREEN})(plot, trace.x[i], trace.y[i])] : []))[0]"""
        x, y = self.chart(name).evaluate(script, value)
        return x, y

    def use_tool(self, name: str, title: str, panel: int = 0) -> None:
        self.chart(name).get_by_role("button", name=title).nth(panel).click()

    def place_in_grid(self, name: str, row: int, column: int) -> tuple[float, float]:
        self.settle()
        self.chart(name).scroll_into_view_if_needed()
        x, y = self.chart(name).evaluate(f"(plot, [y, x]) => ({ON_SCREEN})(plot, x, y)", [row, column])
        return x, y

    def drag(self, path: Sequence[tuple[float, float]]) -> None:
        self.point_at(*path[0])
        self.page.mouse.down()
        for place in path[1:]:
            self.page.mouse.move(*place, steps=5)
        self.page.mouse.up()

    def point_at(self, x: float, y: float) -> None:
        self.page.mouse.move(x, y, steps=3)
        self.page.wait_for_timeout(200)  # Plotly throttles hovering

    def click_at(self, x: float, y: float) -> None:
        self.point_at(x, y)
        self.page.mouse.click(x, y)

    def settle(self) -> None:
        """Until the script has stopped running and nothing on the page is stale or in progress."""
        self.page.wait_for_timeout(150)
        self.page.wait_for_function(
            """() => document.querySelector('[data-test-script-state=notRunning]')
                && !document.querySelector('[data-stale=true], [role=progressbar], [data-testid=stSpinner]')
                && !document.querySelector('[data-testid*=Skeleton]')
                && [...document.querySelectorAll('.gcn-chart')].every(plot => plot.dataset.draws)"""
        )

    def text(self) -> str:
        return self.page.get_by_test_id("stMain").inner_text()
