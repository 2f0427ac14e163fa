"""NetworkX graphs, and the GraphML, GEXF and GML files that NetworkX reads. Attributes become columns."""

from __future__ import annotations

import io
import re
from collections.abc import Mapping, Sequence
from typing import Any

import networkx as nx
import numpy as np
from defusedxml.ElementTree import iterparse

from .. import limits
from ..files import File
from ..messages import reading
from ..tables.layout import Tables
from ..tables.table import Cells, Table, cells_of


def read_network_file(file: File, encoding: str | None = None) -> Tables:
    with reading(file.name, file.suffix[1:].upper().replace("GRAPH", "Graph")):
        if file.suffix == ".gml":
            return read_network(_parse_gml(file, encoding), file.name)
        declared = _declared_nodes(file)
        network = (nx.read_gexf if file.suffix == ".gexf" else nx.read_graphml)(io.BytesIO(file.data))
        for node, attributes in network.nodes(data=True):
            if file.suffix == ".gexf" and attributes.get("label") == node:
                del attributes["label"]  # GEXF's caption for the node, not a class
        return read_network(network, file.name, declared)


def read_network(network: nx.Graph, name: str, nodes: Sequence[Any] | None = None) -> Tables:
    limits.check_count(name, len(network), limits.MAX_NODES, "nodes")
    limits.check_count(name, network.number_of_edges(), limits.MAX_EDGE_ROWS, "listed edges")
    nodes = list(network) if nodes is None else nodes
    node_columns = _columns([network.nodes[node] for node in nodes], network.graph.get("node_default", {}), name)
    id_column = "id" if "id" not in node_columns else "node id"
    edges = list(network.edges(data=True))
    ends = {"source": cells_of(edge[0] for edge in edges), "target": cells_of(edge[1] for edge in edges)}
    attributes = _columns([edge[2] for edge in edges], network.graph.get("edge_default", {}), name)
    edge_columns = ends | {key: cells for key, cells in attributes.items() if key not in (*ends, "id")}
    return Tables(
        nodes=Table(name, {id_column: cells_of(nodes)} | node_columns, np.arange(len(nodes)) + 1, "Node"),
        edges=Table(name, edge_columns, np.arange(len(edges)) + 1, "Edge"),
        directed=network.is_directed(),
        known={"id_column": id_column, "source_column": "source", "target_column": "target"},
    )


def _columns(records: list[dict[Any, Any]], defaults: Mapping[Any, Any], name: str) -> dict[str, Cells]:
    """A column an attribute. A vector of numbers becomes a column an element; drawing styles are left out."""
    keys = dict.fromkeys([*(key for record in records for key in record), *defaults])
    limits.check_count(name, len(keys) * len(records), limits.MAX_CELLS, "cells")
    columns: dict[str, Cells] = {}
    for key in keys:
        values: list[Any] = [record.get(key, defaults.get(key)) for record in records]
        values = [value.tolist() if hasattr(value, "tolist") else value for value in values]
        vectors = [value for value in values if isinstance(value, list | tuple)]
        if vectors and all(isinstance(element, int | float) for element in vectors[0]):
            width = len(vectors[0])
            limits.check_count(name, len(columns) + width, limits.MAX_COLUMNS, "columns")
            limits.check_count(name, (len(columns) + width) * len(records), limits.MAX_CELLS, "cells")
            with reading(f"The attribute {key} of {name}", "vectors of one length"):
                matrix = np.array([[np.nan] * width if value is None else value for value in values], float)
            columns |= {
                f"{key} {index}" if width > 1 else str(key): cells_of(matrix[:, index]) for index in range(width)
            }
        elif not any(isinstance(value, dict) for value in values):
            columns[str(key)] = cells_of(values)
    return columns


def _declared_nodes(file: File) -> list[str]:
    """NetworkX merges repeated nodes and invents those that only an edge names, so they are listed here.

    This pass also refuses XML entities before NetworkX could expand them.
    """
    for tag, limit in (("node", limits.MAX_NODES), ("edge", limits.MAX_EDGE_ROWS)):
        limits.check_count(file.name, file.data.count(f"<{tag} ".encode()), limit, f"{tag}s")
    nodes = []
    for _, element in iterparse(io.BytesIO(file.data)):
        if element.tag.rpartition("}")[2] == "node":
            nodes.append(element.attrib["id"])
        element.clear()
    return nodes


def _parse_gml(file: File, encoding: str | None) -> nx.Graph:
    text = file.text(encoding)
    if not re.search(r"\bmultigraph\s+1", text):  # published files repeat edges, which NetworkX would refuse
        text = re.sub(r"\bgraph\s*\[", "graph [ multigraph 1 ", re.sub(r"\bmultigraph\s+0", "", text), count=1)
    network = nx.parse_gml(text, label=None)
    captions = nx.get_node_attributes(network, "label")
    if len(set(captions.values())) < len(network):
        return network
    for attributes in network.nodes.values():  # GML ids are serial numbers, and its labels are the names
        del attributes["label"]
    return nx.relabel_nodes(network, captions)
