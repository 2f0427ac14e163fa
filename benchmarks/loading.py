"""How long loading takes: python -m benchmarks.loading [--largest]

Each load runs in a new process, so its time includes the imports that its reader needs.
"""

from __future__ import annotations

import argparse
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import scipy.sparse as sp

from gcn_core.data import load

TIMED = """
import sys, time
from gcn_core.data import load
start = time.perf_counter()
graph = load(sys.argv[1])
print(f"{time.perf_counter() - start:6.2f} s  {graph}")
"""


def write_cora_zip(path: Path) -> Path:
    cora = load("cora")
    rows = zip(cora.node_ids, cora.features.toarray().astype(int).tolist(), cora.labels, strict=True)
    content = ["\t".join([paper, *map(str, words), cora.class_names[label]]) for paper, words, label in rows]
    cites = [f"{cora.node_ids[a]}\t{cora.node_ids[b]}" for a, b in np.transpose(sp.triu(cora.adjacency).nonzero())]
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("cora/cora.content", "\n".join(content))
        archive.writestr("cora/cora.cites", "\n".join(cites))
    return path


def write_tables(folder: Path, nodes: int, edges: int) -> Path:
    """Text ids, a label, a category and 16 measurements."""
    random = np.random.default_rng(0)
    ids = pa.array([f"n{node}" for node in range(nodes)])
    columns = {
        "id": ids,
        "label": random.integers(10, size=nodes),
        "region": random.choice(list("NSEW"), nodes),
    }
    columns |= {f"f{index}": random.normal(size=nodes).round(4) for index in range(16)}
    ends = {end: ids.take(random.integers(nodes, size=edges)) for end in ("source", "target")}
    folder.mkdir()
    pyarrow.csv.write_csv(pa.table(columns), folder / "nodes.csv")
    pyarrow.csv.write_csv(pa.table(ends), folder / "edges.csv")
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--largest", action="store_true", help="also load 1M nodes and 20M edges")
    largest = parser.parse_args().largest
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        sources: list[str | Path] = ["cora", "pubmed", write_cora_zip(folder / "cora.zip")]
        sources.append(write_tables(folder / "tables", 200_000, 1_000_000))
        if largest:
            sources.append(write_tables(folder / "largest", 1_000_000, 20_000_000))
        for source in sources:
            subprocess.run([sys.executable, "-c", TIMED, source], check=True)


if __name__ == "__main__":
    main()
