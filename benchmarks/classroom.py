"""A class on one server, on loopback: everyone trains Cora at the same moment, then inspects nodes.

python benchmarks/classroom.py --visitors 30 --heavy 2 --json
"""

from __future__ import annotations

import argparse
import asyncio
import json
import random
import sys
import time
import traceback
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import numpy as np
import psutil

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

import gcn_core as gcn
from benchmarks import heavy
from benchmarks.driver import CLASSROOM, CODE, Server, serving
from benchmarks.student import visiting

NODES_INSPECTED = 5


@dataclass
class Record:
    errors: list[str] = field(default_factory=list)
    finished: list[float] = field(default_factory=list)
    responses: list[float] = field(default_factory=list)
    peak_bytes: int = 0
    heavy_deeds: list[str] = field(default_factory=list)


async def _attend(server: Server, alone: gcn.Run, everyone: asyncio.Barrier, record: Record) -> None:
    seed, rng = alone.config.seed, random.Random(alone.config.seed)
    await asyncio.sleep(rng.uniform(0, 5))  # people do not open a link in the same instant
    async with visiting(server.port, CODE, f"seed={seed}") as student:
        await everyone.wait()
        began = time.perf_counter()
        await student.press("Train", expect="[Pause]")
        await student.until(lambda: student.has_maps(200) and "Scores at epoch 200" in student.text)
        record.finished.append(time.perf_counter() - began)
        scores = alone.scores
        drawn = scores.train_loss, scores.val_loss, scores.train_accuracy, scores.val_accuracy
        same = np.array_equal(student.curves(), np.array(drawn, np.float32))
        same &= f"test <b>{alone.test_accuracy:.1%}" in student.text
        await student.act(page="inspect", expect="predicted at epoch 200")
        for node in rng.sample(alone.graph.node_ids, NODES_INSPECTED):
            await asyncio.sleep(rng.uniform(0.5, 2))
            await student.type("Node id", node, expect=f"<b>{node}</b>")
            trace = alone.trace(node)
            verdict = f"{alone.graph.class_names[trace.prediction]}, {trace.probabilities.max():.0%}"
            same &= verdict in student.text
        record.errors += student.errors + [f"Seed {seed} differs from the same run made alone."] * (not same)
        record.responses += student.responses[1:]  # the first is the arrival


async def _hold_class(server: Server, runs: list[gcn.Run], heavies: int) -> Record:
    record, everyone, process = Record(), asyncio.Barrier(len(runs)), psutil.Process(server.pid)

    async def attend(run: gcn.Run) -> None:
        try:
            await _attend(server, run, everyone, record)
        except Exception:
            record.errors.append(f"Seed {run.config.seed}: {traceback.format_exc(limit=2)}")
            await everyone.abort()

    loads = []
    for habit in islice(cycle([heavy.sweep_and_upload, heavy.train_and_inspect]), heavies):
        loads.append(asyncio.create_task(habit(server, begun := asyncio.Event(), record.heavy_deeds)))
        await asyncio.wait([loads[-1], asyncio.create_task(begun.wait())], timeout=300, return_when="FIRST_COMPLETED")
    visits = asyncio.gather(*map(attend, runs))
    while not visits.done():
        with suppress(psutil.NoSuchProcess):  # one that was reading an upload
            held = sum(each.memory_info().rss for each in [process, *process.children(True)])
            record.peak_bytes = max(record.peak_bytes, held)
        await asyncio.sleep(0.25)
    record.errors += [f"A heavy visitor stopped early: {load.exception()!r}" for load in loads if not load.cancel()]
    record.errors += ["A heavy visitor never began."] * (heavies - len(record.heavy_deeds))
    return record


def measure(visitors: int, classes: int, heavies: int = 0) -> dict[str, Any]:
    runs = [gcn.train(gcn.load("cora"), gcn.Config(seed=seed)) for seed in range(visitors)]
    with serving(CLASSROOM) as server:
        records = [asyncio.run(_hold_class(server, runs, heavies)) for _ in range(classes)]
        errors = [error for record in records for error in record.errors]
        errors += ["The server logged a traceback."] * server.log.read_text().count("Traceback")
    responses = [seconds for record in records for seconds in record.responses]
    return {
        "visitors": visitors,
        "heavy": records[0].heavy_deeds,
        "errors": len(errors),
        "all_finished_s": round(max((seconds for record in records for seconds in record.finished), default=-1), 1),
        "p95_response_s": round(float(np.quantile(responses or [-1], 0.95)), 2),
        "peak_rss_mb": max(record.peak_bytes for record in records) // 2**20,
        "peak_rss_mb_by_class": [record.peak_bytes // 2**20 for record in records],
        "first_errors": errors[:5],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--visitors", type=int, default=30, choices=range(1, 101), metavar="1..100")
    parser.add_argument(
        "--classes", type=int, default=1, choices=range(1, 11), metavar="1..10", help="held one after another"
    )
    parser.add_argument(
        "--heavy",
        type=int,
        default=0,
        choices=range(5),
        metavar="0..4",
        help="more, who do the heaviest things allowed",
    )
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    report = measure(options.visitors, options.classes, options.heavy)
    print(json.dumps(report) if options.json else "\n".join(f"{name}: {value}" for name, value in report.items()))
    sys.exit(bool(report["errors"]))


if __name__ == "__main__":
    main()
