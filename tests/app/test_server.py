"""A real classroom server, on loopback."""

import asyncio
import http.client
import os

import psutil
import pytest
from websockets.exceptions import InvalidStatus

from app.server.door import Door
from benchmarks import classroom
from benchmarks.driver import CLASSROOM, CODE, STREAMLIT, serving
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


def refused(port, code="", **headers):
    async def enter():
        async with visiting(port, code, "graph=toy", headers=headers) as student:
            return student.errors

    try:
        return asyncio.run(enter())
    except InvalidStatus as error:
        return error.response.status_code


def test_without_the_code_a_visitor_can_start_nothing(server):
    form = request(server, "/inspect?hidden=32&edit=%22%3E%3Cb").read().decode()
    assert 'name="hidden" value="32"' in form and 'value="&quot;&gt;&lt;b"' in form
    for path in ("/?code=wrong", "/_stcore/metrics", "/_stcore/agent/openapi.json", "/static"):
        assert request(server, path).status == 403
    assert request(server, "/_stcore/upload_file/a/b", "PUT").status == 400
    assert request(server, "/download/guess").status == 403
    assert request(server, f"/download/guess?code={CODE}").status == 404
    cookie = request(server, f"/?code={CODE.upper()}").getheader("set-cookie").split(";")[0]
    assert request(server, "/", Cookie=cookie).status == 200
    assert refused(server.port, "wrong") == 403


@pytest.mark.parametrize(
    ("client", "headers", "status"),
    [
        ("127.0.0.1", {"host": "localhost:8501", "origin": "http://localhost:8501"}, 200),
        ("::1", {"host": "[::1]:8501"}, 200),
        ("192.0.2.1", {"host": "localhost"}, 403),
        ("unknown", {"host": "localhost"}, 403),
        ("127.0.0.1", {"host": "course.example"}, 403),
        ("127.0.0.1", {"host": "localhost", "origin": "http://localhost.example"}, 403),
    ],
)
def test_by_default_only_this_computer_is_let_in_and_others_are_told_how(client, headers, status):
    async def send(message):
        sent.append(message)

    async def inside(scope, receive, send):
        await send({"status": 200})

    sent, encoded = [], [(name.encode(), value.encode()) for name, value in headers.items()]
    scope = {"type": "http", "path": "/", "query_string": b"", "headers": encoded, "client": (client, 1)}
    asyncio.run(Door(inside)(scope, None, send))
    assert sent[0]["status"] == status and (status == 200 or b"--classroom" in sent[1]["body"])


@pytest.mark.skipif(os.name != "posix", reason="There, the address has to be given too.")
def test_one_variable_makes_a_public_demo_with_a_classrooms_limits():
    async def too_large(port):
        async with visiting(port, "", "hidden=1024&layers=10") as student:
            return student.errors

    with serving(GCN_EXPLORER_PUBLIC="1", GCN_EXPLORER_MEMORY_MB="3000") as demo:
        wait_until(lambda: "Anyone who can reach" in demo.log.read_text())
        assert {each.laddr.ip for each in psutil.Process(demo.pid).net_connections() if each.status == "LISTEN"} == {
            "0.0.0.0"
        }
        assert refused(demo.port, **{"Origin": "https://demo.example", "X-Forwarded-For": "192.0.2.1"}) == []
        assert "MB is available" in asyncio.run(too_large(demo.port))[0]


def test_uploads_that_break_off_hold_no_memory():
    async def visit(port):
        async with visiting(port, CODE, "graph=toy") as student:
            for size in [150] * 4 + [900]:
                connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
                headers = {"Content-Length": str(size * 2**20), "Content-Type": "text/plain"}
                connection.request("PUT", f"/_stcore/upload_file/{student.session}/a", b"x", headers)
                yield connection.getresponse().status
                connection.close()

    async def statuses(port):
        return [status async for status in visit(port)]

    with serving(CLASSROOM, GCN_EXPLORER_MEMORY_MB="2000") as small:
        assert asyncio.run(statuses(small.port)) == [400] * 4 + [413]


def test_a_code_with_a_capital_lets_in_however_it_is_typed(monkeypatch):
    monkeypatch.setenv("GCN_EXPLORER_JOIN_CODE", "Graphs101")
    with serving([*STREAMLIT[:-1], "--server.address=127.0.0.1", STREAMLIT[-1]]) as class_server:
        assert [refused(class_server.port, code) for code in ("Graphs101", "graphs101", "graphs")] == [[], [], 403]


def test_a_small_class_each_get_their_own_run(monkeypatch):
    monkeypatch.setattr(classroom, "NODES_INSPECTED", 1)
    assert classroom.measure(visitors=4, classes=1)["first_errors"] == []
