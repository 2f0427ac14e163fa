"""What the commands print and write."""

from __future__ import annotations

import argparse
import json
import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from tqdm import tqdm

from gcn_lab.system import write_file

from .reading_flags import flag, in_flag_terms

if TYPE_CHECKING:
    import pandas as pd

    from gcn_core import Graph
    from gcn_lab.experiments import Sweep


def progress_bar(options: argparse.Namespace, total: int, **more: Any) -> tqdm[Any]:
    return tqdm(total=total, disable=options.json, **more)


def finish(work: Sweep, options: argparse.Namespace, doing: str) -> None:
    with progress_bar(options, len(work.trials), desc=doing, unit=" runs") as bar:

        def advance(completed: int) -> None:
            bar.total = len(work.trials)  # a search adds to them
            bar.update(completed - bar.n)

        work.finish(advance)


def print_json(report: dict[str, Any]) -> None:
    def valid(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: valid(item) for key, item in value.items()}
        if isinstance(value, list):
            return [valid(item) for item in value]
        return None if isinstance(value, float) and not math.isfinite(value) else value

    print(json.dumps(valid(report), indent=2))


def print_graph(graph: Graph) -> None:
    print(
        f"{graph.name}: {graph.num_nodes:,} nodes, {graph.num_edges:,} edges, "
        f"{graph.num_features:,} features, {graph.num_classes:,} classes"
    )
    print(f"Split: {len(graph.split.train):,} train, {len(graph.split.val):,} validate, {len(graph.split.test):,} test")
    for note in graph.notes:
        print(f"Note: {in_flag_terms(note)}")


def as_flags(changes: dict[str, Any]) -> str:
    return " ".join(
        flag(name) if value is True else f"{flag(name)} {str(value).lower()}" for name, value in changes.items()
    )


def write_csv(path: str | None, table: Callable[[], pd.DataFrame]) -> None:
    if path:
        from .exports import to_csv  # imports pandas, which `info` does not need

        write_file(path, to_csv(table()))
