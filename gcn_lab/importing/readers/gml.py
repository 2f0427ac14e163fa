"""GML: keys, each followed by a value or by a list in brackets. NetworkX's reader takes 1e-05 for 1."""

from __future__ import annotations

import html
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, TextIO

import pyarrow.compute as pc

from ..parts import limits
from ..parts.damage import Damaged, reading
from ..parts.files import Source
from ..parts.options import Options
from ..tables.sheet import Sheet
from ..tables.table import Table, all_differ, is_filled
from .records import Network

_TOKEN = re.compile(r'\s*+(?:#.*|(\])|([A-Za-z_][^\s"\[\]]*+)\s*+(\[|"[^"]*"|[^\s"\[\]]+)|(\S))')


def read_gml(source: Source, options: Options) -> list[Sheet]:
    with reading(source.name, "GML"):
        source.count(re.compile(rb"node\s*\["), limits.MAX_NODES, "nodes")
        source.count(re.compile(rb"edge\s*\["), limits.MAX_EDGE_ROWS, "listed edges")
        with source.text(options.of("encoding", source.name)) as text:
            network = _parse(source.name, text)
        return _named_by_label(*network.sheets(encoding=text.encoding))


def _tokens(text: TextIO) -> Iterator[tuple[re.Match[str], int]]:
    """Each with how many lines came before its piece. What may be cut short at a piece's end waits for the next."""
    rest, lines = "", 0
    while rest := rest + (piece := text.read(limits.MAX_LINE_LENGTH // 4)):
        safe, end = len(rest) - (limits.MEGABYTE if piece else 0), 0
        for token in _TOKEN.finditer(rest if piece else rest.rstrip()):
            if token.start() >= safe:
                break
            yield token, lines
            end = token.end()
        lines, rest = lines + rest.count("\n", 0, end), rest[end:].lstrip(" ") if piece else ""


def _parse(name: str, text: TextIO) -> Network:
    network, graphs = Network(name), 0
    lists: list[tuple[str, dict[str, Any]]] = [("", {})]  # those that are open, outermost first
    for token, lines in _tokens(text):
        closing, key, value, stray = token.groups()
        if stray or (closing and len(lists) == 1):
            raise Damaged(
                f"line {lines + token.string.count(chr(10), 0, token.end()) + 1:,} should hold a key and its value"
            )
        if value == "[":
            lists.append((key, {}))
        elif value:
            _put(lists[-1][1], key, html.unescape(value[1:-1]) if value[0] == '"' else value)
        elif closing:
            key, values = lists.pop()
            if (key, len(lists)) == ("node", 2):
                network.add_node(values.pop("id", None), values)
            elif (key, len(lists)) == ("edge", 2):
                network.add_edge(values.pop("source", None), values.pop("target", None), values)
            elif (key, len(lists)) == ("graph", 1):
                network.directed, graphs = values.get("directed") == "1", graphs + 1
            else:
                lists[-1][1][key] = values
    if len(lists) > 1 or graphs != 1:
        raise Damaged("it is cut short" if len(lists) > 1 else "it should hold exactly one graph")
    return network


def _put(values: dict[str, Any], key: str, value: str) -> None:
    """A repeated key is a list."""
    if value == "_networkx_list_start":
        values[key] = []
    elif isinstance(values.get(key), list):
        values[key].append(value)
    else:
        values[key] = [values[key], value] if key in values else value


def _named_by_label(nodes: Sheet, edges: Sheet) -> list[Sheet]:
    """GML's ids are serial numbers. Its labels are the nodes' names, if they all differ."""
    table = nodes.whole()
    serials, labels = table.columns["id"], table.columns.get("label")
    if labels is None or not (all_differ(labels) and all_differ(serials) and is_filled(labels).all()):
        return [nodes, edges]
    table = replace(
        table, columns={key: cells for key, cells in table.columns.items() if key != "label"} | {"id": labels}
    )

    def named() -> Iterator[Table]:
        for piece in edges.pieces():
            ends = {end: piece.columns[end] for end in ("source", "target")}
            ends = {end: pc.coalesce(labels.take(pc.index_in(cells, serials)), cells) for end, cells in ends.items()}
            yield replace(piece, columns=piece.columns | ends)

    return [nodes.reading(lambda: iter([table])), edges.reading(named)]
