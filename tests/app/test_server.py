"""A real classroom server, on loopback."""

import asyncio
import http.client

import pytest
from websockets.exceptions import InvalidStatus

from app.door import Door
from benchmarks import classroom
from benchmarks.driver import CLASSROOM, CODE, serving
from benchmarks.student import visiting
from tests.app.waiting import wait_until

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def server():
    with serving(CLASSROOM) as started:
        yield started
        assert "Traceback" not in started.log.read_text()


def request(server, path, method="GET", **headers):
    connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=60)
    connection.request(method, path, headers=headers)
    return connection.getresponse()


def test_it_prints_the_address_with_the_code(server):
    wait_until(lambda: f"http://127.0.0.1:{server.port}/?code={CODE}" in server.log.read_text())


def test_without_the_code_a_visitor_can_start_nothing(server):
    assert b"join code" in request(server, "/").read()
    assert request(server, "/?code=wrong").status == request(server, "/_stcore/upload_file/a/b", "PUT").status == 403
    cookie = request(server, f"/?code={CODE.upper()}").getheader("set-cookie").split(";")[0]
    assert request(server, "/", Cookie=cookie).status == 200

    async def enter():
        async with visiting(server.port, "wrong"):
            pass

    with pytest.raises(InvalidStatus, match="403"):
        asyncio.run(enter())


def test_outside_a_classroom_only_this_computer_is_let_in():
    async def status(host):
        sent = []

        async def send(message):
            sent.append(message)

        async def inside(scope, receive, send):
            await send({"status": 200})

        await Door(inside)(
            {"type": "http", "path": "/", "query_string": b"", "headers": [], "client": (host, 1)}, None, send
        )
        return sent[0]["status"]

    assert [asyncio.run(status(host)) for host in ("127.0.0.1", "::1", "192.0.2.1")] == [200, 200, 403]


@pytest.mark.parametrize("dropped", [True, False])
def test_a_dropped_connection_keeps_the_run_and_a_closed_tab_frees_it(server, dropped):
    async def visit():
        async with visiting(server.port, CODE, "graph=toy") as student:
            await student.until(lambda: student.has_maps(0))
            await student.press("Step", expect="Scores at epoch 1")
            if dropped:
                student.socket.transport.abort()
        await asyncio.sleep(5)
        async with visiting(server.port, CODE, "graph=toy", student.session) as again:
            return "Scores at epoch 1" in again.text

    assert asyncio.run(visit()) == dropped


def test_a_small_class_each_get_their_own_run(monkeypatch):
    monkeypatch.setattr(classroom, "NODES_INSPECTED", 1)
    assert classroom.measure(visitors=4, classes=1)["first_errors"] == []
