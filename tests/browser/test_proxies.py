"""A real nginx on loopback, in front of a classroom."""

import os
import re
import shutil
import subprocess
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from benchmarks import driver
from tests.app.waiting import wait_until
from tests.browser.test_keeping import EXAMPLES, train

NGINX = shutil.which("nginx", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
(MANUAL,) = re.findall(r"```nginx\n(.*?)```", (driver.ROOT / "docs/classroom.md").read_text("utf-8"), re.DOTALL)
FORWARDED = "proxy_set_header X-Forwarded-For 192.0.2.7; proxy_set_header Host course.example;\n proxy_pass"
PLACES = {
    "/": MANUAL,
    "/user/ada/proxy/8501/": MANUAL.replace("location /", "location /user/ada/proxy/8501/").replace(
        "proxy_pass", FORWARDED
    ),
}


@contextmanager
def proxying(server, folder):
    if not NGINX:
        pytest.fail("No nginx was found.") if os.environ.get("CI") else pytest.skip("No nginx was found.")
    port = driver.free_port()
    places = "".join(PLACES.values()).replace("127.0.0.1:8501", f"127.0.0.1:{server.port}")
    frame = f'<iframe src="http://127.0.0.1:{port}/?graph=toy&code={driver.CODE}" width=1300 height=740></iframe>'
    course = f"location = /course {{ default_type text/html; return 200 '{frame}'; }}"
    spools = "".join(f"{kind}_temp_path {folder};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (settings := folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder}/pid; events {{}}"
        f"http {{ access_log off; {spools} server {{ listen 127.0.0.1:{port}; {places} {course} }} }}"
    )
    with subprocess.Popen([NGINX, "-e", "stderr", "-c", settings]) as nginx:
        try:
            wait_until(lambda: driver.listening(port), 20)
            yield port
        finally:
            nginx.terminate()


@pytest.fixture(scope="module")
def proxy(tmp_path_factory):
    with driver.serving(driver.CLASSROOM) as server, proxying(server, tmp_path_factory.mktemp("nginx")) as port:
        yield port
        assert "Traceback" not in server.log.read_text()


@pytest.mark.parametrize("place", PLACES)
def test_behind_a_proxy_the_code_keeps_the_link_and_files_go_both_ways(chromium, proxy, place):
    tab = driver.Tab(chromium)
    tab.page.goto(f"http://127.0.0.1:{proxy}{place}inspect?graph=karate&epoch=7")
    tab.page.get_by_label("join code").fill(driver.CODE.upper())
    tab.press("Join")
    expect(tab.page.get_by_text("predicted at epoch 7")).to_be_visible()
    tab.upload(**EXAMPLES)
    tab.press("Load the graph")
    tab.go("Train")
    train(tab)
    tab.page.reload()
    assert tab.download("Predictions").read_text().count("\n") == 1 + 14
    tab.close()


def test_it_works_in_another_sites_frame_which_is_sent_no_cookies(chromium, proxy):
    page = chromium.new_page(viewport={"width": 1366, "height": 768})
    page.goto(f"http://localhost:{proxy}/course")
    frame = page.frame_locator("iframe")
    frame.locator(".st-key-chart-maps .gcn-chart[data-draws]").wait_for()
    frame.locator("[data-testid=stTopNavLink]:visible").filter(has_text="Data").first.click()
    frame.get_by_role("radio", name="Load your own").click()
    frame.locator("input[type=file]").set_input_files(list((driver.ROOT / "assets/examples").glob("*.csv")))
    frame.get_by_role("button", name="Load the graph").first.click()
    expect(frame.get_by_text("14 nodes, 22 edges, 3 classes")).to_be_visible()
    assert not page.context.cookies()
    page.close()


def test_a_server_for_its_own_computer_tells_a_proxys_visitor_what_to_do(chromium, server, tmp_path):
    with proxying(server, tmp_path) as port:
        page = chromium.new_page()
        assert page.goto(f"http://127.0.0.1:{port}/user/ada/proxy/8501/").status == 403
        expect(page.get_by_text("--classroom")).to_be_visible()
        page.close()
