"""JSON: a node-link graph, a list of records, or a value for each node such as its features."""

from __future__ import annotations

import json
import re
from typing import Any

from gcn_core.errors import InputError

from ..parts import limits
from ..parts.damage import reading
from ..parts.files import Source
from ..parts.labels import as_text
from ..parts.options import Options
from ..tables.names import file_says
from ..tables.sheet import Sheet
from ..tables.table import stacked
from .records import Network, Records

_WRAPPERS = ("data", "attributes", "properties")  # where Cytoscape, Gephi and Neo4j put a record's attributes
_ENDS = (("source", "target"), ("from", "to"), ("src", "dst"))


def read_json(source: Source, options: Options) -> list[Sheet]:
    limits.check_count(source.name, source.size, limits.MAX_JSON_BYTES, "bytes of JSON")
    source.count(re.compile(rb"[{\[]"), limits.MAX_JSON_RECORDS, "JSON lists and objects")
    source.count(b",", limits.MAX_JSON_VALUES, "JSON values")
    with reading(source.name, "JSON"):
        with source.text(options.of("encoding", source.name)) as text:
            whole = text.read()
        a_record_a_line = re.match(r"\s*\{.*\}[ \t]*\n\s*\{", whole)
        found = (
            [json.loads(line) for line in whole.split("\n") if line.strip()] if a_record_a_line else json.loads(whole)
        )
        del whole
        for wrapper in ("elements", "graph"):
            if isinstance(found, dict) and isinstance(found.get(wrapper), dict) and "nodes" in found[wrapper]:
                found = found[wrapper]
        if isinstance(found, dict) and isinstance(found.get("nodes"), list):
            return _node_link(source.name, found).sheets(encoding=text.encoding)
        if not (found and isinstance(found, dict | list)):
            return [Sheet(source.name, reason="it is empty")]
        return [_table(source, found, text.encoding)]


def _flat(record: Any) -> dict[str, Any]:
    if not isinstance(record, dict):
        return {"id": record}
    wrapped = {key: record[key] for key in _WRAPPERS if isinstance(record.get(key), dict)}
    inner = {key: value for attributes in wrapped.values() for key, value in attributes.items()}
    return inner | {key: value for key, value in record.items() if key not in wrapped}


def _node_link(name: str, found: dict[str, Any]) -> Network:
    network, nodes = Network(name), list(map(_flat, found["nodes"]))
    network.directed = bool(found.get("directed", True))
    key = next((key for key in ("id", "key", "name") if nodes and all(key in node for node in nodes)), "")
    ids = [node.pop(key, row) for row, node in enumerate(nodes)]
    links = found.get("links", found.get("edges"))
    if "adjacency" in found:  # NetworkX's other layout
        rows = zip(ids, found["adjacency"], strict=True)
        links = [{"source": node, "target": link.pop("id")} | link for node, row in rows for link in row]
    if links is None:
        raise InputError(f'{name} has nodes, but no list named "links" or "edges".')
    records = [
        _flat(link) if isinstance(link, dict) else dict(zip(("source", "target", "weight"), link, strict=False))
        for link in links
    ]
    ends = next((pair for pair in _ENDS if all(set(pair) <= record.keys() for record in records)), None)
    if ends is None:
        raise InputError(f'Each link in {name} needs a "source" and a "target".')
    # D3 and older NetworkX refer to nodes by their place in the list.
    for record in records:  # once D3 has drawn a graph, a link holds its nodes
        record |= {end: record[end].get(key or "index") for end in ends if isinstance(record[end], dict)}
    mentioned = [record[end] for record in records for end in ends]
    known = set() if key == "name" and all(isinstance(name, str) for name in ids) else set(map(as_text, ids))
    by_place = not all(as_text(end) in known for end in mentioned) and all(end in range(len(ids)) for end in mentioned)
    for node_id, node in zip(ids, nodes, strict=True):
        network.add_node(node_id, node)
    for record in records:
        source, target = (ids[record.pop(end)] if by_place else record.pop(end) for end in ends)
        network.add_edge(source, target, record)
    return network


def _table(source: Source, found: dict[str, Any] | list[Any], encoding: str) -> Sheet:
    """A value that is no record gets a column named after the file."""
    records = Records(source.name, "Entry", limits.MAX_EDGE_ROWS)
    are_neighbours = (
        isinstance(found, dict)
        and file_says(source.name) != "nodes"
        and all(isinstance(value, dict) and value.keys() <= found.keys() for value in found.values())
    )
    for key, value in found.items() if isinstance(found, dict) else enumerate(found):
        if are_neighbours:
            for other, link in value.items():
                records.add({"source": key, "target": other} | (link if isinstance(link, dict) else {"weight": link}))
            continue
        record = _flat(value) if isinstance(value, dict) else {source.path.stem: value}
        if isinstance(found, list) and isinstance(value, list) and file_says(source.name) == "edges":
            record = dict(zip(("source", "target", "weight"), value, strict=False))
        records.add({"id": key} | record if isinstance(found, dict) else record)
    reason = "it holds no table" if _is_description(source, found) else ""
    return Sheet.of(stacked(records.pieces()), encoding=encoding, reason=reason, harmless=True)


def _is_description(source: Source, found: dict[str, Any] | list[Any]) -> bool:
    """Settings and credits come as JSON too, with a few keys whose values are of mixed kinds."""
    if file_says(source.name) or not isinstance(found, dict) or len(found) > 30:
        return False
    called = re.search("meta|config|info|setting|schema|package", source.path.stem.lower())
    return bool(called) or len({type(value) for value in found.values() if value is not None}) > 1
