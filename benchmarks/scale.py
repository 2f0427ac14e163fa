"""Large graphs, long runs, sweeps and lessons. Each is measured in a new process."""

from __future__ import annotations

import sys
import tempfile
import time
from collections.abc import Callable, Iterator

import psutil

import gcn_core as gcn
from app.teaching.lesson_files import course

from .driver import ROOT, Tab, browser, serving

LARGE = {"nodes": 200_000, "degree": 10, "classes": 10}  # a million edges; a tenth of the nodes train


def _large_graph() -> str:
    graph, began = gcn.generate(gcn.Synthetic(**LARGE)), time.perf_counter()
    gcn.train(graph)
    return f"{time.perf_counter() - began:.1f} s"


def _long_run() -> str:
    gcn.Trainer(gcn.load("citeseer")).step()
    before = psutil.Process().memory_info().rss
    run = gcn.train(gcn.load("citeseer"), gcn.Config(hidden=256, epochs=1000))
    return f"{(psutil.Process().memory_info().rss - before) / 2**20:.0f} MB for {len(run.checkpoints)} checkpoints"


def _slowest_lesson() -> str:
    times = {}
    for lesson in course().lessons.values():
        began = time.perf_counter()
        list(lesson.examples(lesson.experiment().finish()))
        times[lesson.title] = time.perf_counter() - began
    return f"{max(times.values()):.1f} s"


def watched(*arguments: str) -> tuple[str, float, str]:
    """What Python prints for these arguments, how long it takes, and its peak memory."""
    began, peak = time.perf_counter(), 0
    output = tempfile.TemporaryFile("w+")  # noqa: SIM115
    process = psutil.Popen([sys.executable, *arguments], cwd=ROOT, stdout=output)
    while process.poll() is None:
        peak = max(peak, process.memory_info().rss)
        time.sleep(0.02)
    if process.returncode:
        raise RuntimeError(f"{arguments} failed")
    output.seek(0)
    return output.read().strip(), time.perf_counter() - began, f"{peak / 2**20:,.0f} MB"


def _apart(work: Callable[[], str]) -> tuple[str, float, str]:
    return watched("-c", f"from {__name__} import {work.__name__} as work; print(work())")


def rows() -> Iterator[tuple[str, str, str]]:
    seconds, _, memory = _apart(_large_graph)
    yield "200,000 nodes and 1M edges: `gcn.train`", "15 s, 2 GB", f"{seconds}, {memory}"
    with browser() as chromium, serving() as server:
        tab = Tab(chromium)
        tab.page.goto(f"{server.url}?graph=synthetic&" + "&".join(f"{name}={value}" for name, value in LARGE.items()))
        tab.wait_for_maps(0)
        tab.choose("Speed", "Max")
        tab.press("Train")
        began = time.perf_counter()
        tab.button("Train more").wait_for()
        trained = time.perf_counter()
        tab.wait_for_maps(200)
        measured = f"{trained - began:.1f} s with live maps, then {time.perf_counter() - trained:.1f} s"
        yield "The same in the app, then its final maps", "15 s, then 10 s", measured
    kept, _, memory = _apart(_long_run)
    yield "CiteSeer, 256 hidden units, 1,000 epochs: memory added", "300 MB", kept
    for vary in ("dropout=0,0.1,0.3,0.5,0.7,0.9", "hidden=4,8,16,32,64,128"):
        _, seconds_taken, _ = watched("-m", "app", "sweep", "cora", "--vary", vary, "--json")
        yield f"`gcn-explorer sweep cora --vary {vary}`, ten seeds", "6 s", f"{seconds_taken:.1f} s"
    yield (
        "`gcn-explorer train cora`, from start to end",
        "",
        f"{watched('-m', 'app', 'train', 'cora', '--json')[1]:.1f} s",
    )
    yield "The slowest lesson", "10 s", _apart(_slowest_lesson)[0]
