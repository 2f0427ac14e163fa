"""The time and memory that loading takes, or refusing: python -m benchmarks.loading [--largest]

Each load runs in a new process, so its figures include the imports that its reader needs.
"""

from __future__ import annotations

import argparse
import gzip
import tempfile
import zipfile
from collections.abc import Callable, Iterable
from itertools import chain, repeat
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
import scipy.sparse as sp

from gcn_lab.importing import limits, load

from .scale import watched

TIMED = """
import sys, time
from gcn_core.data import load
from gcn_core.errors import InputError
start = time.perf_counter()
try:
    graph = load(sys.argv[1])
except InputError as error:
    assert "limit" in str(error), error
    print(f"{time.perf_counter() - start:.2f} s|refused")
else:
    seconds = time.perf_counter() - start
    arrays = [part for m in (graph.features, graph.adjacency) for part in (m.data, m.indices, m.indptr)]
    size = sum(part.nbytes for part in arrays) + sum(sys.getsizeof(name) + 24 for name in graph.node_ids)
    print(f"{seconds:.2f} s|{size / 2**20:,.0f} MB")
"""
LABELS = "id,label\n0,a\n1,b\n2,a\n3,b\n"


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


def write_gzip(path: Path, *texts: Iterable[str]) -> Path:
    path.parent.mkdir(exist_ok=True)
    with gzip.open(path, "wt", 3) as file:
        file.writelines(chain(*texts))
    return path


def write_repeated_edges(folder: Path, rows: int) -> Path:
    write_gzip(folder / "edges.csv.gz", ["source,target\n"], repeat("0,1\n" * 10_000, rows // 10_000))
    (folder / "nodes.csv").write_text(LABELS)
    return folder


def write_network(path: Path, nodes: int, edges: int) -> Path:
    forms = {
        "gml": ("graph [\n", 'node [ id {} group "{}" ]\n', "edge [ source {} target {} ]\n", "]"),
        "graphml": (
            '<graphml><key id="k" for="node" attr.name="group"/><graph>\n',
            '<node id="{}"><data key="k">{}</data></node>\n',
            '<edge source="{}" target="{}"/>\n',
            "</graph></graphml>",
        ),
    }
    opening, node, edge, closing = forms[path.name.split(".")[1]]
    pairs = np.random.default_rng(0).integers(nodes, size=(edges, 2)).tolist()
    return write_gzip(
        path, [opening], (node.format(n, n % 5) for n in range(nodes)), (edge.format(*p) for p in pairs), [closing]
    )


def write_ones(path: Path, name: str, rows: int, columns: int) -> Path:
    arrays: dict[str, Any] = {name: np.ones((rows, columns), np.int8), "labels": np.arange(rows) % 2}
    np.savez_compressed(
        path, allow_pickle=False, **arrays | ({"edges": np.array([[0, 1]])} if name == "features" else {})
    )
    return path


def write_embeddings(folder: Path) -> Path:
    values = np.random.default_rng(0).normal(size=20_000 * 768).astype(np.float32)
    columns = {"id": range(20_000), "label": np.arange(20_000) % 5, "v": pa.FixedSizeListArray.from_arrays(values, 768)}
    folder.mkdir()
    pyarrow.parquet.write_table(pa.table(columns), folder / "nodes.parquet")
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--largest", action="store_true", help="also load 1M nodes with 20M edges, and with more")
    nodes = limits.MAX_NODES + 1000
    inputs: dict[str, Callable[[Path], Path | str]] = {
        "Built-in Cora": lambda path: "cora",
        "Cora as a LINQS zip": lambda path: write_cora_zip(path.with_suffix(".zip")),
        "CSV: 200,000 nodes with 19 columns, 1M edges": lambda path: write_tables(path, 200_000, 1_000_000),
        "GraphML of that many": lambda path: write_network(path.with_suffix(".graphml.gz"), 200_000, 1_000_000),
        "GML of that many": lambda path: write_network(path.with_suffix(".gml.gz"), 200_000, 1_000_000),
        "Parquet: 20,000 vectors of 768": write_embeddings,
        ".csv.gz: one edge 39M times": lambda path: write_repeated_edges(path, 39_000_000),
        ".npz: 96M features that are not zero": lambda path: write_ones(
            path.with_suffix(".npz"), "features", 96_000, 1000
        ),
        "Past the limit: a .csv.gz of 250M edges": lambda path: write_repeated_edges(path, 250_000_000),
        "Past the limit: a .csv.gz of nodes": lambda path: write_gzip(
            path.with_suffix(".csv.gz"), [LABELS], (f"n{node},a\n" for node in range(nodes))
        ),
        "Past the limit: a .gml.gz of nodes": lambda path: write_network(path.with_suffix(".gml.gz"), nodes, 0),
        "Past the limit: a .graphml.gz of nodes": lambda path: write_network(path.with_suffix(".graphml.gz"), nodes, 0),
        "Past the limit: an .npz of edges": lambda path: write_ones(path.with_suffix(".npz"), "adjacency", 9800, 9800),
        "Past the limit: an .npz of features": lambda path: write_ones(
            path.with_suffix(".npz"), "features", 10**6, 1000
        ),
    }
    if parser.parse_args().largest:
        inputs["CSV: 1M nodes with 19 columns, 20M edges"] = lambda path: write_tables(path, 1_000_000, 20_000_000)
        inputs["Past the limit: the same with 21M edges"] = lambda path: write_tables(path, 1_000_000, 21_000_000)
    print("| Data | Time | Peak memory | The graph's own |\n|---|---|---|---|")
    for name, write in inputs.items():
        with tempfile.TemporaryDirectory() as scratch:
            printed, _, peak = watched("-c", TIMED, str(write(Path(scratch, "graph"))))
            print("| {} | {} | {peak} | {} |".format(name, *printed.split("|"), peak=peak), flush=True)


if __name__ == "__main__":
    main()
