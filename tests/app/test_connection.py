"""What passes between a browser and a real server, in the orders that are rare by chance."""

import asyncio
import sys

import pytest
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetState
from websockets.asyncio.client import connect

from benchmarks.driver import serving
from benchmarks.student import visiting

pytestmark = pytest.mark.slow

SLOW_TO_SEND = (
    "import streamlit.runtime.runtime as runtime, app.cli; runtime.MESSAGE_FLUSH_INTERVAL_SECS = 0.2; app.cli.main()"
)


@pytest.fixture(scope="module")
def server():
    with serving([sys.executable, "-c", SLOW_TO_SEND, "--no-browser", "--port"]) as started:
        yield started
        assert "Traceback" not in started.log.read_text()


def request(query="", *states, fragment=""):
    message = BackMsg()
    rerun = message.rerun_script
    rerun.query_string, rerun.fragment_id, rerun.is_auto_rerun = query, fragment, bool(fragment)
    rerun.widget_states.widgets.extend(states)
    return message.SerializeToString()


def test_ten_clicks_on_step_are_ten_epochs_however_fast_and_though_live_updates_carry_them_too(server):
    async def click(port):
        async with visiting(port, "", "graph=toy") as student:
            step = WidgetState(id=student.widgets["Step"], trigger_value=True)
            for _ in range(10):
                await student.socket.send(request("", step, fragment=student.fragment))
                await student.socket.send(request("", step))
            student.patience = 20
            await student.until(lambda: student.has_maps(10))
            await student.act()  # by then any further click has been handled
            return student.curves().shape[1]

    assert asyncio.run(click(server.port)) == 10


def test_a_live_update_that_is_waiting_when_a_page_ends_leaves_no_gap_in_it(server):
    async def gaps(port, query, fragment):
        """The browser fails on a part whose place is beyond the end of its container."""
        sizes, found, fragments = {}, [], []
        async with connect(f"ws://127.0.0.1:{port}/_stcore/stream", subprotocols=["streamlit"], proxy=None) as socket:

            async def hurry():
                while True:
                    await socket.send(request(query, fragment=fragment))
                    await asyncio.sleep(0.002)

            await socket.send(request(query))
            hurrying = asyncio.create_task(hurry() if fragment else asyncio.sleep(0))
            async for data in socket:
                message = ForwardMsg.FromString(data)
                if message.HasField("delta"):
                    *container, place = message.metadata.delta_path
                    size = sizes.get(tuple(container), 0)
                    found += [(*container, place)] if place > size else []
                    sizes[tuple(container)] = max(size, place + 1)
                if message.HasField("auto_rerun"):
                    fragments.append(message.auto_rerun.fragment_id)
                if fragments and message.HasField("script_finished"):
                    break
            hurrying.cancel()
            await asyncio.sleep(0.3)  # for the server to take in the last of them
        return found, fragments[0]

    _, fragment = asyncio.run(gaps(server.port, "graph=cora&seed=1", ""))
    for seed in (2, 3, 4):
        assert asyncio.run(gaps(server.port, f"graph=cora&seed={seed}", fragment))[0] == []
