"""A visitor without a browser: it speaks Streamlit's WebSocket protocol, live updates included."""

from __future__ import annotations

import asyncio
import base64
import json
import time
import uuid
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing
from http.client import HTTPConnection
from typing import Any

import numpy as np
from streamlit.proto.Alert_pb2 import Alert
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetState
from websockets.asyncio.client import ClientConnection, connect

TIMEOUT = 60


class Student:
    def __init__(self, socket: ClientConnection, query: str) -> None:
        self.socket, self.query, self.page = socket, query, ""
        self.session = ""
        self.fragment = ""  # the last that asked for live updates
        self.patience: float | None = TIMEOUT
        self.errors: list[str] = []
        self.responses: list[float] = []  # seconds from each action to the end of the page that answers it
        self.widgets: dict[str, str] = {}  # label → id
        self.figures: dict[str, Any] = {}
        self.text = ""  # of the latest whole page
        self._pages_drawn, self._last_page, self._drawing = 0, "", False
        self._timers: list[asyncio.Task[None]] = []

    async def act(self, *states: WidgetState, page: str = "", expect: str = "") -> None:
        """Returns when a whole page has come that holds the text `expect`."""
        if page:
            self.page = page
            self.stop_timers()
        began, drawn = time.perf_counter(), self._pages_drawn
        await self._send(*states)
        await self.until(lambda: self._pages_drawn > drawn and expect in self._last_page)
        self.responses.append(time.perf_counter() - began)

    async def press(self, label: str, expect: str = "") -> None:
        await self.act(WidgetState(id=self.widgets[label], trigger_value=True), expect=expect)

    async def type(self, label: str, text: str, expect: str = "") -> None:
        await self.act(WidgetState(id=self.widgets[label], string_value=text), expect=expect)

    async def choose(self, label: str, option: str, expect: str = "") -> None:
        """One of a row of choices."""
        state = WidgetState(id=self.widgets[label])
        state.string_array_value.data.append(option)
        await self.act(state, expect=expect)

    async def upload(self, name: str, data: bytes) -> None:
        """Returns when the file has been read."""
        file_id, state = uuid.uuid4().hex, WidgetState(id=self.widgets["upload"])
        part = f'--{file_id}\r\nContent-Disposition: form-data; name="file"; filename="{name}"\r\n\r\n'
        body = b"".join([part.encode(), data, f"\r\n--{file_id}--\r\n".encode()])
        headers = {"Content-Type": f"multipart/form-data; boundary={file_id}"}
        with closing(HTTPConnection("127.0.0.1", self.socket.remote_address[1], TIMEOUT)) as server:
            await asyncio.to_thread(
                server.request, "PUT", f"/_stcore/upload_file/{self.session}/{file_id}", body, headers
            )
            if (answer := await asyncio.to_thread(server.getresponse)).status != 204:
                raise RuntimeError(answer.read())
        state.file_uploader_state_value.uploaded_file_info.add(file_id=file_id, name=name, size=len(data))
        await self.act(state, expect="[Load the graph]")

    async def until(self, condition: Callable[[], object]) -> None:
        async with asyncio.timeout(self.patience):
            while not condition():
                await asyncio.sleep(0.02)

    def has_maps(self, epoch: int) -> bool:
        frames = self.figures["maps"]["layout"]["meta"]["frames"] if "maps" in self.figures else []
        return frames == [{"epoch": epoch, "settled": True}] * 3

    def curves(self) -> np.ndarray:
        """Training and validation loss, then training and validation accuracy."""
        return np.array(
            [np.frombuffer(base64.b64decode(line["y"]["bdata"]), "<f4") for line in self.figures["curves"]["data"]]
        )

    async def _send(self, *states: WidgetState, fragment: str = "") -> None:
        message = BackMsg()
        rerun = message.rerun_script
        rerun.query_string, rerun.page_name, rerun.fragment_id, rerun.is_auto_rerun = (
            self.query,
            self.page,
            fragment,
            bool(fragment),
        )
        rerun.widget_states.widgets.extend(states)
        await self.socket.send(message.SerializeToString())

    async def _tick(self, interval: float, fragment: str) -> None:
        while True:
            await asyncio.sleep(interval)
            await self._send(fragment=fragment)

    def stop_timers(self) -> None:
        while self._timers:
            self._timers.pop().cancel()

    async def listen(self) -> None:
        async for data in self.socket:
            message = ForwardMsg.FromString(data)
            kind = message.WhichOneof("type")
            # A page ends with its own message, or where a live update overtakes that.
            ended = kind == "script_finished" and message.script_finished == ForwardMsg.FINISHED_SUCCESSFULLY
            if self._drawing and (ended or (kind == "new_session" and message.metadata.run.fragment_ids)):
                self._pages_drawn, self._last_page, self._drawing = self._pages_drawn + 1, self.text, False
            if kind == "new_session" and not message.metadata.run.fragment_ids:
                self.session, self.text = message.new_session.initialize.session_id or self.session, ""
                self._drawing = True
                self.stop_timers()
            elif kind == "auto_rerun":
                self.fragment = message.auto_rerun.fragment_id
                self._timers.append(
                    asyncio.create_task(self._tick(message.auto_rerun.interval, message.auto_rerun.fragment_id))
                )
            elif kind == "delta" and (name := message.delta.new_element.WhichOneof("type")):
                self._read(name, getattr(message.delta.new_element, name))

    def _read(self, kind: str, element: Any) -> None:
        if kind == "exception" or (kind == "alert" and element.format == Alert.ERROR):
            self.errors.append(str(element))
        elif kind == "bidi_component" and element.bytes:
            options, figure, _ = map(json.loads, element.bytes.split(b"\n"))
            self.figures[options["name"]] = figure
        elif kind in ("button", "text_input", "button_group", "file_uploader"):
            label = "upload" if kind == "file_uploader" else element.label
            self.widgets[label] = element.id
            self.text += f"[{label}]"
        elif kind in ("html", "markdown"):
            self.text += element.body


@asynccontextmanager
async def visiting(
    port: int, code: str, query: str = "", headers: dict[str, str] | None = None
) -> AsyncIterator[Student]:
    """Open the first page."""
    options: dict[str, Any] = {
        "subprotocols": ["streamlit", "PLACEHOLDER_AUTH_TOKEN"],
        "additional_headers": headers,
        "max_size": None,
        "proxy": None,
        "open_timeout": TIMEOUT,
    }
    async with connect(f"ws://127.0.0.1:{port}/_stcore/stream?code={code}", **options) as socket:
        student = Student(socket, query)
        listening = asyncio.create_task(student.listen())
        try:
            await student.act()
            yield student
        finally:
            student.stop_timers()
            listening.cancel()
