import os

import pytest
from playwright.sync_api import expect

from benchmarks import driver

expect.set_options(timeout=60_000)


@pytest.fixture(scope="package")
def chromium():
    if not driver.find_browser():
        reason = "No Chromium or Chrome was found. Install one, or set GCN_EXPLORER_BROWSER to its path."
        pytest.fail(reason) if os.environ.get("CI") else pytest.skip(reason)
    with driver.browser() as browser:
        yield browser


@pytest.fixture(scope="package")
def server(chromium):
    with driver.serving() as started:
        yield started


@pytest.fixture
def visit(chromium, server):
    """Opens a tab. Afterwards nothing may have failed, and nothing may have been asked of another host."""
    tabs, failures, logged = [], [], len(server.log.read_text())

    def check(request):
        if not request.url.startswith((server.url, "blob:", "data:")):
            failures.append(request.url)

    def open_tab(path="", script="", **options):
        tabs.append(tab := driver.Tab(chromium, **options))
        tab.page.add_init_script(script)
        tab.page.on("request", check)
        tab.page.on("pageerror", lambda error: failures.append(error))
        tab.page.on("console", lambda message: "gcn_parts" in message.text and failures.append(message.text))
        tab.page.goto(server.url + path)
        return tab

    yield open_tab
    for tab in tabs:
        tab.close()
    assert not failures
    assert "Traceback" not in server.log.read_text()[logged:], server.log.read_text()[logged:]
