"""Loading the visitor's own files. Only uploads are read, never a path on the server."""

from __future__ import annotations

import secrets
from contextlib import suppress
from io import BytesIO
from zipfile import BadZipFile, ZipFile

import streamlit as st

from gcn_core import InputError, ModelError, Run, load_run
from gcn_core.data import ASSETS
from gcn_core.wording import counted
from gcn_lab.importing import File, Survey, limits
from gcn_lab.models import OwnModel

from ...chart import chart
from ...figures.curves import curves_figure
from ...scripts import load_expression
from ...server import presence
from ...state import own_graphs, own_model
from ...state.registry import REGISTRY
from ...state.upload import Upload
from ...state.visitor import Visitor
from ...text import percent, plain, short
from ...widgets import guarded, open_page
from ...work import subprocesses as apart
from .. import downloads
from . import choices, previews

MAX_SOURCE = 100_000  # characters shown
FORMATS = (
    "Tables, matrices and adjacency lists (CSV, TSV, text, xlsx, Parquet), JSON, GraphML, GEXF, GML, npz, mat, mtx, "
    "LINQS or Planetoid, loose or in a zip or tgz. Or a saved run file."
)


def show(visitor: Visitor) -> None:
    uploads = visitor.uploads
    apart.prepare()
    _uploader(visitor)
    with st.container():
        _run_files(visitor)
    if uploads.is_empty:
        _examples()
    elif upload := uploads.tables:
        with st.container():
            found = upload.found or _read(visitor, upload)
            _outcome(visitor, upload, found)
        with st.container():
            choices.kept_columns(upload, found)
        choices.show(upload, found)
        previews.show(upload, found)
        if found.graph and found.graph.notes:
            st.markdown("#### Notes from loading")
            st.markdown("\n".join(f"- {choices.in_page_terms(note)}" for note in found.graph.notes))


def _uploader(visitor: Visitor) -> None:
    """It hands its files to the visitor and is empty again, so that they outlast this page."""
    key = f"uploader--{st.session_state.setdefault('uploader', secrets.token_hex(4))}"

    def add() -> None:
        files = [File(file.name, file.getvalue()) for file in st.session_state[key]]
        del st.session_state["uploader"]
        presence.take_uploads()
        visitor.uploads.add(files)

    st.file_uploader(
        FORMATS if visitor.uploads.is_empty else "Add more files, or replace one with another of its name",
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
        st.button("Start again", on_click=setattr, args=(visitor.uploads, "tables", None), help="Put these files away.")


def _load(visitor: Visitor, upload: Upload) -> None:
    if visitor.uploads.tables is not upload:  # a double click
        return
    found = upload.found or _read(visitor, upload)  # a choice may have arrived together with the click
    if found.graph:
        own_graphs.load(visitor, upload, found)
        visitor.view.choose("data view", "graph")


def _run_files(visitor: Visitor) -> None:
    uploads = visitor.uploads
    for name, file in uploads.run_files.items():
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            st.markdown(f"**{plain(short(name, 60))}**", width="content")
            help = "It holds its own graph. The run on screen moves to Compare, and any other files go on waiting here."
            st.button("Open the run", f"open {name}", help, guarded(_open), (visitor, file), type="primary")
            st.button("Put it away", f"remove {name}", "Without opening it.", uploads.remove, (file,))
    if (run := uploads.without_model) and run.config.model:
        _history_alone(run, run.config.model)


def _open(visitor: Visitor, file: File) -> None:
    with REGISTRY.reserving(visitor, _unpacked(file), "This run file"):
        run = _with_its_model(file)
    if run.config.model and not run.config.model.build:
        visitor.uploads.without_model = run
        return
    visitor.open(run, load_expression(file.name))
    visitor.uploads.remove(file)
    open_page("train")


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
