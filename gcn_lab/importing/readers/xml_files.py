"""GraphML and GEXF, under any namespace. Expat parses, and no tree is built."""

from __future__ import annotations

import re
from functools import partial
from typing import Any, NoReturn
from xml.parsers import expat

from gcn_core.errors import InputError

from ..parts import limits
from ..parts.damage import Damaged, reading
from ..parts.files import Source
from ..parts.options import Options
from ..tables.sheet import Sheet
from .records import Network

_TIMES = {"start", "end", "startopen", "endopen", "timestamp", "timestamps", "intervals", "datefrom", "dateto"}
_DRAWING = "The colours, shapes and positions in {} are for drawing, and are not used."


def read_xml(source: Source, options: Options) -> list[Sheet]:
    encoding = options.of("encoding", source.name)
    with reading(source.name, {".gexf": "GEXF", ".graphml": "GraphML"}.get(source.suffix, "XML")):
        if source.suffix == ".xml" and not re.search(rb"<(graphml|gexf)", next(source.pieces(), b"")):
            return [Sheet(source.name, reason="it is neither GraphML nor GEXF")]
        source.count(re.compile(rb"<node\s"), limits.MAX_NODES, "nodes")
        source.count(b"<edge ", limits.MAX_EDGE_ROWS, "listed edges")
        reader, parser = _Reader(source.name), expat.ParserCreate()
        parser.StartElementHandler, parser.EndElementHandler = reader.start, reader.end
        parser.CharacterDataHandler, parser.EntityDeclHandler, parser.buffer_text = (
            reader.text.append,
            _refuse_entity,
            True,
        )
        if encoding:
            with source.text(encoding) as text:
                for piece in iter(partial(text.read, limits.MEGABYTE), ""):
                    parser.Parse(piece)
        else:  # the file's own declaration decides
            for data in source.pieces():
                parser.Parse(data)
        parser.Parse(b"", True)
        return reader.network.sheets(encoding=encoding)


def _refuse_entity(*declaration: object) -> NoReturn:
    raise Damaged("it declares XML entities, which could expand without bound or read other files")


class _Reader:
    """The two formats share `graph`, `node`, `edge` and `default`, and differ in how attributes are written."""

    def __init__(self, name: str) -> None:
        self.network, self.text = Network(name), list[str]()
        self._records = {"node": self.network.nodes, "edge": self.network.edges}
        self._titles: dict[tuple[str, str], str] = {}  # by kind of owner and key; empty for a drawing
        self._open: list[tuple[str, dict[str, str], dict[str, Any]]] = []  # nodes and edges: kind, tag's, attributes
        self._declared: list[tuple[str, str]] = []  # what a `default` is for
        self._owner, self._key, self._graphs = "node", "", 0

    def start(self, tag: str, given: dict[str, str]) -> None:
        self.text.clear()
        tag, name = tag.rpartition(":")[2], self.network.name
        if tag in ("node", "edge"):
            self._open.append((tag, given, {key: given[key] for key in ("label", "weight") if key in given}))
            self.network.directed |= given.get("directed") == "true" or given.get("type") == "directed"
        elif tag == "data":
            self._key = given.get("key", "")
        elif tag == "attvalue" and self._open:
            value = given.get("value", "")
            timed = f"<[{given.get('start', '')}, {given.get('end', '')}, {value}]>"  # as Gephi writes it in tables
            self._set(given.get("for", given.get("id", "")), timed if _TIMES & given.keys() else value)
        elif tag in ("key", "attribute"):
            self._declare(given, given.get("for", "all") if tag == "key" else self._owner)
        elif tag == "attributes":
            self._owner = given.get("class", "node")
        elif tag == "graph":
            self._graphs += not self._open  # a graph inside a node is a group, whose nodes join the others
            self.network.directed |= given.get("edgedefault", given.get("defaultedgetype")) == "directed"
            if self._graphs > 1:
                raise InputError(f"{name} holds more than one graph, which is not supported. Save one on its own.")
        elif tag == "hyperedge":
            raise InputError(f"{name} has hyperedges, which are not supported. An edge must join two nodes.")
        elif tag in ("color", "position", "size", "shape", "Geometry"):
            self.network.notes[_DRAWING.format(name)] = None
        if tag in ("spell", "slice") or (tag in ("node", "edge") and _TIMES & given.keys()):
            self.network.notes[f"{name} changes over time. All its nodes and edges are taken together."] = None

    def end(self, tag: str) -> None:
        tag = tag.rpartition(":")[2]
        if tag == "node":
            _, given, attributes = self._open.pop()
            if attributes.get("label") == given.get("id") and "label" in given:
                del attributes["label"]  # a caption that only repeats the id
            self.network.add_node(given.get("id"), attributes)
        elif tag == "edge":
            _, given, attributes = self._open.pop()
            self.network.add_edge(given.get("source"), given.get("target"), attributes)
        elif tag == "data" and self._open:
            self._set(self._key, "".join(self.text))
        elif tag == "NodeLabel" and self._open:  # yEd's caption
            self._open[-1][2].setdefault("caption", "".join(self.text))
        elif tag == "default":
            self._default("".join(self.text))
        self.text.clear()

    def _declare(self, given: dict[str, str], owner: str) -> None:
        key = given.get("id", "")
        title = "" if "yfiles.type" in given else given.get("attr.name", given.get("title", key))
        self._declared = [(kind, key) for kind in self._records if owner in (kind, "all")]
        self._titles |= dict.fromkeys(self._declared, title)
        if "default" in given:
            self._default(given["default"])

    def _default(self, value: str) -> None:
        for kind, key in self._declared:
            if title := self._titles[kind, key]:
                self._records[kind].defaults[title] = value

    def _set(self, key: str, value: str) -> None:
        kind, _, attributes = self._open[-1]
        if title := self._titles.get((kind, key), key):
            attributes["weight" if title == "Weight" and kind == "edge" else title] = value
