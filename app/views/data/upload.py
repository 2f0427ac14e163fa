"""Loading the visitor's own files. Only uploads are read, never a path on the server."""

from __future__ import annotations

import secrets
from contextlib import suppress
from dataclasses import replace
from io import BytesIO
from pathlib import PurePosixPath
from zipfile import BadZipFile, ZipFile

import streamlit as st

from gcn_core import Graph, InputError, ModelError, Run, SplitRule, load_run
from gcn_core.data import ASSETS, File, Survey, counted, limits
from gcn_core.own import OwnModel

from ...chart import chart
from ...figures.curves import curves_figure
from ...scripts import load_expression
from ...server import presence
from ...state import own_model
from ...state.registry import REGISTRY
from ...state.upload import Upload
from ...state.visitor import Visitor
from ...text import percent, plain, short
from ...widgets import guarded, open_page
from ...work import apart
from .. import downloads
from . import choices, previews

MAX_SOURCE = 100_000  # characters shown
FORMATS = (
    "Tables, matrices and adjacency lists (CSV, TSV, text, xlsx, Parquet), JSON, GraphML, GEXF, GML, npz, mat, mtx, "
    "LINQS or Planetoid, loose or in a zip or tgz. Or a saved run file."
)


def show(visitor: Visitor) -> None:
    upload = visitor.upload
    apart.prepare()
    _uploader(visitor)
    if upload is None:
        _examples()
    elif upload.is_run:
        _run_file(visitor, upload)
    else:
        with st.container():
            found = upload.found or _read(visitor, upload)
            _outcome(visitor, upload, found)
        choices.show(upload, found)
        previews.show(upload, found)
        if found.graph and found.graph.notes:
            st.markdown("#### Notes from loading")
            st.markdown("\n".join(f"- {choices.in_page_terms(note)}" for note in found.graph.notes))


def reopen(visitor: Visitor, loaded: Upload, graph: Graph) -> None:
    visitor.upload = Upload(loaded.files, loaded.options, replaces=graph)
    visitor.choices["data view"] = "load"


def _uploader(visitor: Visitor) -> None:
    """It hands its files to the visitor and is empty again, so that they outlast this page."""
    key = f"uploader--{st.session_state.setdefault('uploader', secrets.token_hex(4))}"

    def add() -> None:
        files = [File(file.name, file.getvalue()) for file in st.session_state[key]]
        del st.session_state["uploader"]
        presence.take_uploads()
        if files:
            upload = visitor.upload or Upload()
            upload.add(files)
            visitor.upload = upload

    st.file_uploader(
        "Add more files, or replace one with another of its name" if visitor.upload else FORMATS,
        accept_multiple_files=True,
        key=key,
        on_change=guarded(add),
        help=f"Up to {limits.MAX_NODES:,} nodes, {limits.MAX_EDGES:,} edges and "
        f"{limits.MAX_UNPACKED_BYTES // limits.MEGABYTE:,} MB unpacked. No other visitor can see your files.",
    )


def _examples() -> None:
    st.markdown(
        "The simplest form is two tables: one with a row for each node (`id`, `label`, and any features), and one with "
        "a row for each edge (`source`, `target`). Start from this pair if you like."
    )
    with st.container(horizontal=True):
        for path in sorted((ASSETS / "examples").glob("*.csv"), reverse=True):
            downloads.button(path.name, path.name, path.read_bytes, "Edit it in a spreadsheet, and upload it here.")


def _read(visitor: Visitor, upload: Upload) -> Survey:
    """Drawing the bar is where Streamlit stops a script, so a click or a closed tab ends the reading."""
    bar = st.progress(0.0, "Reading")
    with REGISTRY.reserving(visitor, 0, "") as reading:

        def watch(fraction: float, stage: str, size: int) -> None:
            bar.progress(fraction, stage)
            REGISTRY.reserve(visitor, reading, size, "Reading these files")

        try:
            found = upload.read(watch)
        except InputError as error:
            found = Survey(problem=str(error))  # it is not kept, since there may be room later
    bar.empty()
    return found


def _outcome(visitor: Visitor, upload: Upload, found: Survey) -> None:
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", wrap=False, key="outcome"):
        if graph := found.graph:
            unlabelled = int((graph.labels < 0).sum())
            features = (
                "no features" if graph.feature_names == graph.node_ids else counted(graph.num_features, "feature")
            )
            (st.success if graph.num_edges else st.warning)(
                f"**{counted(graph.num_nodes, 'node')}, {counted(graph.num_edges, 'edge')}, {features}, "
                f"{graph.num_classes:,} {'class' if graph.num_classes == 1 else 'classes'}**"
                + (f"; {unlabelled:,} with no label" if unlabelled else "")
            )
        else:
            st.error(choices.in_page_terms(found.problem))
        st.button(
            "Load the graph",
            type="primary",
            disabled=graph is None,
            on_click=guarded(_load),
            args=(visitor, upload),
            help="It takes the place of the graph on screen, whose run moves to Compare.",
        )
        _start_again(visitor)


def _start_again(visitor: Visitor) -> None:
    st.button("Start again", on_click=setattr, args=(visitor, "upload", None), help="Put these files away.")


def _load(visitor: Visitor, upload: Upload) -> None:
    if visitor.upload is not upload:  # a double click
        return
    found = upload.found or _read(visitor, upload)  # a choice may have arrived together with the click
    if found.graph is None:
        return
    name, label = found.graph.name, upload.options.get("label_column")
    if name == "Your graph":
        first = next((file for file in found.files if file.role in ("nodes", "graph")), found.files[0])
        name = PurePosixPath(first.file).stem
    source = visitor.recognise(found.graph, f"{name} by {label}" if label else name, upload.replaces)
    rule = visitor.setup.rule if visitor.setup.source is upload.replaces else SplitRule()
    origin = load_expression(*(file.name for file in upload.files), **upload.options)
    setup = replace(visitor.setup, source=source, rule=rule, origin=origin)
    visitor.start(setup, upload=Upload(upload.files, upload.options), replacing=upload.replaces)
    visitor.upload, visitor.choices["data view"] = None, "graph"


def _run_file(visitor: Visitor, upload: Upload) -> None:
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.markdown(", ".join(f"**{plain(short(file.name, 60))}**" for file in upload.files), width="content")
        wanted = st.button("Open the run", type="primary", help="The run on screen moves to Compare.")
        _start_again(visitor)
    if len(upload.files) > 1:
        raise InputError("A run file holds its own graph. Upload it alone.")
    if wanted:
        with st.spinner("Opening the run…"), REGISTRY.reserving(visitor, _unpacked(upload.files[0]), "This run file"):
            run = _with_its_model(upload.files[0])
        if not run.config.model or run.config.model.build:
            visitor.open(run, load_expression(upload.files[0].name))
            visitor.upload = None
            open_page("train")
        upload.told = run
    if upload.told and (own := upload.told.config.model):
        _history_alone(upload.told, own)


def _with_its_model(file: File) -> Run:
    """If it was made with a user's model, and some version of the one that the app was started with is that."""
    run, found = load_run(file), own_model.reading()
    if told := run.config.model:
        for version in sorted(reversed(found.versions) if found else [], key=lambda version: version != told):
            with suppress(ModelError):
                return load_run(file, model=version)
    return run


def _history_alone(run: Run, own: OwnModel) -> None:
    st.info(
        f"This run was made with the model **{plain(own.name)}**, and a run file runs no code. To open it in full, "
        "read the source below, save it if you trust it, and start the app with `--model` and that file."
    )
    st.markdown(
        f"{plain(short(run.graph.name, 60))}, {run.epochs:,} epochs: test accuracy **{percent(run.test_accuracy)}**"
    )
    chart("told", curves_figure(run, run.epochs, max(run.epochs, 1)), "The stored loss and accuracy by epoch")
    st.code(own.source[:MAX_SOURCE], "python", line_numbers=True)


def _unpacked(file: File) -> int:
    try:
        return min(sum(part.file_size for part in ZipFile(BytesIO(file.data)).infolist()), limits.MAX_UNPACKED_BYTES)
    except (BadZipFile, NotImplementedError, ValueError):  # `load_run` says what is wrong with it
        return 0
