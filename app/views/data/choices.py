"""The controls for each column's role and type."""

from __future__ import annotations

from functools import partial

import streamlit as st

from gcn_lab.importing import COLUMN_TYPES, KEPT, NODE_ROLES, Survey

from ...state.upload import Upload
from ...text import in_terms_of, listed, plain, short
from ...widgets import bound, choice

ROLES = {
    "id_column": ("Id", "row numbers", "The column of the node table that the edges refer to."),
    "label_column": ("Label", "", "The class to predict. Empty cells are unlabelled nodes."),
    "split_column": ("Split", "none", "Says which nodes train, validate and test. With none, a split is drawn."),
    "source_column": ("Source", "", "One end of each edge."),
    "target_column": ("Target", "", "The other end of each edge."),
    "weight_column": ("Weight", "none", "How strong each edge is. 0 means no edge."),
}
ROWS_FROM = {0: "0", 1: "1", "table": "the table's order"}
GUESSED = "as recognised"
unlinked = partial(bound, in_link=False)  # no link carries an upload, or what was said of it


def in_page_terms(message: str) -> str:
    """The library names its options; the page names its controls."""
    controls = {option: title for option, (title, _, _) in ROLES.items()}
    controls |= {"ignore_columns": "Leave out", "unlabelled=": "Means no label", "rows_from": "Rows count from"}
    terms = {option: f"“{title}”" for option, title in controls.items()}
    return plain(in_terms_of(message, terms | {'to ""': "to none", "to table": "to the table's order"}))


def show(upload: Upload, found: Survey) -> None:
    if found.node_columns:
        for place, option in zip(st.columns(6, gap="xsmall"), ROLES, strict=True):
            with place:
                _role(upload, found, option)
    with st.container(horizontal=True, gap="xsmall", vertical_alignment="bottom"):
        if found.labels:
            unlinked(
                st.multiselect,
                "Means no label",
                "unlabelled",
                list(found.unlabelled),
                partial(upload.choose, "unlabelled"),
                options=found.labels[:2000],
                placeholder="only empty cells",
                help="Nodes with these labels are unlabelled. At first: unknown, unlabelled, ?, NA, N/A, and −1.",
            )
        if found.node_columns:
            _features(upload, found)
        if found.counts_rows:
            unlinked(
                st.selectbox,
                "Rows count from",
                "rows from",
                found.rows_from,
                partial(upload.choose, "rows_from"),
                options=list(ROWS_FROM),
                format_func=ROWS_FROM.get,
                placeholder="choose…",
                width=160,
                help="Which node the first row of a file without ids describes.",
            )


def kept_columns(upload: Upload, found: Survey) -> None:
    """Name those that stay with the graph though the network does not use them, with a way to drop them."""
    kept = [name for name in found.node_columns if found.uses.get(name, "").startswith(KEPT)]
    if not kept:
        return
    names = listed([f"“{short(name, 40)}”" for name in kept])
    ignored = [*upload.options.get("ignore_columns", ()), *kept]
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", wrap=False, key="sentence"):
        sentence = f"Kept, not a feature: {names}. You can search by these, and run files and downloads hold them."
        st.markdown(plain(sentence), width="stretch")
        help = "Drop them from the graph. Leave out, below, takes any column."
        st.button("Leave these out", on_click=upload.choose, args=("ignore_columns", ignored), help=help)


def _role(upload: Upload, found: Survey, option: str) -> None:
    title, empty, help = ROLES[option]
    columns = found.node_columns if option in NODE_ROLES else found.edge_columns
    value = upload.options.get(option, found.roles[option])
    unlinked(
        st.selectbox,
        title,
        f"role {option}",
        "" if value is None and empty == "none" and found.graph else value,
        partial(upload.choose, option),
        options=list(dict.fromkeys([*([""] if empty else []), *columns, *filter(None, [value])])),
        format_func=lambda name: name or f"({empty})",
        placeholder="choose…" if columns and empty != "none" else "(none)",
        disabled=not columns,
        help=help,
    )


def _features(upload: Upload, found: Survey) -> None:
    taken = {found.roles[role] for role in NODE_ROLES}
    columns, ignored = (
        [name for name in found.node_columns if name not in taken],
        upload.options.get("ignore_columns", []),
    )
    unlinked(
        st.multiselect,
        "Leave out",
        "ignored",
        ignored,
        partial(upload.choose, "ignore_columns"),
        options=list(dict.fromkeys([*columns, *ignored])),
        placeholder="no column",
        help="These columns are dropped: the network does not see them, and no run file or download holds them.",
    )
    if columns := [name for name in columns if name not in ignored]:
        help = "Choose a column, and then how to read it."
        column = choice(
            st.selectbox, "Read the column", "typed column", columns[0], in_link=False, options=columns, help=help
        )
        unlinked(
            st.selectbox,
            "As the type",
            f"type of {column}",
            upload.options.get("column_types", {}).get(column, GUESSED),
            lambda kind: upload.choose_for("column_types", column, None if kind == GUESSED else kind),
            options=[GUESSED, *COLUMN_TYPES],
            width=160,
            help="A column that is given a type is used, even if it looked like an id or a copy of the label.",
        )
