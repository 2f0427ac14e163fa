"""Loading the visitor's own files. Only uploads are read, never a path on the server."""

from __future__ import annotations

import threading
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count
from typing import Any

import streamlit as st

from gcn_core import runfile
from gcn_core.data import BUILT_IN, File, Survey, limits, load, survey
from gcn_core.data.graph import Graph
from gcn_core.data.splits import SplitRule
from gcn_core.errors import InputError
from gcn_core.experiments.setup import Setup
from gcn_core.exports import load_expression
from gcn_core.paths import ASSETS

from ...text import plain
from ...visitor import Visitor
from ...widgets import bound, open_page
from .. import downloads

ROLES = {
    "id_column": ("Id", "The column of the node table that the edges refer to."),
    "label_column": ("Label", "The class to predict. Empty cells are unlabelled nodes."),
    "split_column": ("Split", "Says which nodes train, validate and test."),
    "source_column": ("Source", "One end of each edge."),
    "target_column": ("Target", "The other end of each edge."),
    "weight_column": ("Weight", "How strong each edge is."),
}
ENCODINGS = {
    "utf-8-sig": "UTF-8",
    "cp1252": "Western (Windows)",
    "utf-16": "UTF-16",
    "gb18030": "Chinese",
    "shift_jis": "Japanese",
}

_reading = threading.Lock()  # one upload at a time, which bounds the memory that parsing takes


@dataclass
class Upload:
    """One set of files, what the visitor has said about them, and what was last found in them."""

    ids: list[str]
    options: dict[str, Any] = field(default_factory=dict)
    surveyed: dict[str, Any] | None = None  # the options that `found` and `problem` are for
    found: Survey | None = None
    problem: str = ""


def show(visitor: Visitor) -> None:
    uploads = st.file_uploader(
        "Node and edge tables (CSV, TSV, text, xlsx), LINQS, Planetoid, npz, GraphML, GEXF or GML, loose or in a zip "
        "or tgz. Or a saved run file.",
        accept_multiple_files=True,
        help=f"Up to {limits.MAX_NODES:,} nodes, {limits.MAX_EDGES:,} edges and "
        f"{limits.MAX_UNPACKED_BYTES // limits.MEGABYTE:,} MB unpacked. No other visitor can see your files.",
    )
    if not uploads:
        _examples()
        return
    ids = [upload.file_id for upload in uploads]
    if "upload" not in visitor.choices or visitor.choices["upload"].ids != ids:
        visitor.choices["upload"] = Upload(ids)
    upload: Upload = visitor.choices["upload"]
    files = [File(file.name, file.getvalue()) for file in uploads]
    if any(file.name.lower().endswith(runfile.SUFFIX) for file in files):
        _open_run(visitor, files)
        return

    if upload.surveyed != upload.options:
        with st.spinner("Reading the files…"), _reading:
            try:
                upload.found, upload.problem = survey(*files, **upload.options), ""
            except InputError as error:
                upload.problem = str(error)
        upload.surveyed = dict(upload.options)
    if upload.problem:
        st.error(in_page_terms(upload.problem))
    if upload.found:
        _roles(upload, upload.found)
        if upload.found.node_columns and not upload.found.roles["label_column"]:
            st.info("Which column holds the class to predict? Choose it under Label.")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if upload.problem or "encoding" in upload.options:
            bound(
                st.selectbox,
                "Text encoding",
                "encoding",
                upload.options.get("encoding", "utf-8-sig"),
                lambda name: upload.options.update(encoding=name),
                options=list(ENCODINGS),
                format_func=ENCODINGS.get,
                width=200,
                help="How the file's letters were saved.",
            )
        wanted = st.button(
            "Load the graph",
            type="primary",
            disabled=bool(upload.problem),
            help="If it fails, your graph and run stay.",
        )
    if wanted:
        _load(visitor, files, upload.options)
    if upload.found:
        uses = upload.found.uses
        st.dataframe({"node column": list(uses)[:500], "used as": list(uses.values())[:500]}, hide_index=True)


def in_page_terms(message: str) -> str:
    """The library names its options; the page names its controls."""
    controls = {option: title for option, (title, _) in ROLES.items()} | {"ignore_columns": "Leave out of the features"}
    for option, title in controls.items():
        message = message.replace(option, f"“{title}”")
    return plain(message)


def _examples() -> None:
    st.markdown(
        "The simplest form is two tables: one with a row for each node (`id`, `label`, and any features), and one with "
        "a row for each edge (`source`, `target`). Start from this pair if you like."
    )
    with st.container(horizontal=True):
        for path in sorted((ASSETS / "examples").glob("*.csv"), reverse=True):
            downloads.button(path.name, path.name, path.read_bytes, "Edit it in a spreadsheet, and upload it here.")


def _roles(upload: Upload, found: Survey) -> None:
    for place, (option, (title, help)) in zip(st.columns(6), ROLES.items(), strict=True):
        columns = found.node_columns if option in list(ROLES)[:3] else found.edge_columns
        optional = option in ("split_column", "weight_column")
        value = upload.options.get(option, found.roles[option])
        with place:
            bound(
                st.selectbox,
                title,
                f"role {option}",
                value,
                partial(upload.options.__setitem__, option),
                options=[""] * optional + list(columns),
                format_func=lambda name: name or "none",
                placeholder="none" if optional or not columns else "choose…",
                disabled=not columns,
                help=help,
            )
    bound(
        st.multiselect,
        "Leave out of the features",
        "ignored",
        upload.options.get("ignore_columns", []),
        lambda names: upload.options.update(ignore_columns=names),
        options=found.node_columns,
        help="Columns that the network should not see.",
    )


def _load(visitor: Visitor, files: list[File], options: dict[str, Any]) -> None:
    bar = st.progress(0.0, "Waiting for another upload to finish…" if _reading.locked() else "Reading")
    try:
        with _reading:
            graph = load(*files, **options, progress=bar.progress)
    except InputError as error:
        st.error(in_page_terms(str(error)))
        return
    finally:
        bar.empty()
    origin = load_expression(*(file.name for file in files), **options)
    name = files[0].path.stem if graph.name == "Your graph" else graph.name
    label = options.get("label_column")
    graph = _named_apart(visitor, graph, f"{name} by {label}" if label else name)
    visitor.start(replace(visitor.setup, source=graph, rule=SplitRule(), origin=origin))
    visitor.choices["data"] = "This graph"
    st.toast(f"Loaded {plain(graph.name)}. Read any notes at the foot of this page, then go to Train.", duration="long")
    st.rerun()


def _open_run(visitor: Visitor, files: list[File]) -> None:
    if len(files) > 1:
        raise InputError("A run file holds its own graph. Upload it alone.")
    if st.button("Open the run", type="primary", help="It takes the place of the run on screen."):
        with st.spinner("Opening the run…"), _reading:
            run = runfile.load_run(files[0])
        run = replace(run, task=replace(run.task, graph=_named_apart(visitor, run.graph, run.graph.name)))
        visitor.start(Setup(run.graph, run.config, origin=load_expression(files[0].name)), run)
        open_page("train")


def _named_apart(visitor: Visitor, graph: Graph, name: str) -> Graph:
    """So that the sidebar and the Compare page can tell it from every other graph."""
    taken = {setup.values()["graph"] for setup in (*visitor.own, *(kept.setup for kept in visitor.kept))}
    names = (f"{name} ({number})" if number > 1 else name for number in count(1))
    return replace(graph, name=next(name for name in names if name not in taken and name.lower() not in BUILT_IN))
