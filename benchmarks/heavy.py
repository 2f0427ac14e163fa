"""Visitors who do the heaviest things that a classroom server allows, for as long as they are left to."""

from __future__ import annotations

import asyncio
from contextlib import AsyncExitStack
from itertools import count

from benchmarks.driver import CODE, Server
from benchmarks.student import Student, visiting


async def _heaviest(server: Server, tabs: AsyncExitStack, links: list[str]) -> Student:
    """A tab at the first of these links that is not refused."""
    for link in links:
        async with AsyncExitStack() as attempt:
            student = await attempt.enter_async_context(visiting(server.port, CODE, link))
            if not student.errors:
                student.patience = None
                await tabs.enter_async_context(attempt.pop_all())
                return student
    raise RuntimeError("Every link was refused.")


def _slow_file(nodes: int = 300_000) -> bytes:
    """GML is among the slowest formats to read."""
    lines = [f'node [ id {node} kind "{"ab"[node % 2]}" ]' for node in range(nodes)]
    lines += [
        f"edge [ source {node} target {(node * step + 1) % nodes} ]" for step in (3, 5, 7) for node in range(nodes)
    ]
    return "\n".join(["graph [", *lines, "]"]).encode()


async def sweep_and_upload(server: Server, begun: asyncio.Event, deeds: list[str]) -> None:
    """Sweeps the widest and deepest network, trains it too, and has a large file read again and again."""
    data = _slow_file()
    async with AsyncExitStack() as tabs:
        student = await _heaviest(server, tabs, [f"hidden=1024&layers={layers}" for layers in (16, 10, 6, 3)])
        await student.press("Train", expect="[Pause]")
        await student.act(page="compare")
        await student.choose("View", "Sweep a setting", expect="[Run sweep]")
        for width in (1024, 768, 512, 256):
            await student.type("Values", str(width))
            await student.press("Run sweep")
            if "[Cancel]" in student.text:
                break
        else:
            raise RuntimeError("Every sweep was refused.")
        deeds.append(f"{student.query}: training, a sweep at hidden {width}, and reading {len(data) >> 20} MB of GML")
        await student.act(page="data")
        await student.choose("View", "Load your own", expect="[upload]")
        begun.set()
        while True:
            await student.upload("graph.gml", data)


async def train_and_inspect(server: Server, begun: asyncio.Event, deeds: list[str]) -> None:
    """Trains the largest graph with the widest network, maps and all, and keeps opening its nodes."""
    links = [f"graph=synthetic&nodes=200000&hidden={width}&epoch=200" for width in (1024, 512, 384, 256, 128, 64, 16)]
    async with AsyncExitStack() as tabs:
        student = await _heaviest(server, tabs, links)
        deeds.append(f"{student.query}: training, and inspecting one node after another")
        begun.set()
        await student.act(page="inspect", expect="predicted at epoch")
        for row in count(1):
            await student.type("Node id", f"row {row}", expect=f"(row {row})")
