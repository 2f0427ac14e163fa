"""Each uploaded file as it was read, with the controls to read it another way."""

from __future__ import annotations

import html
import re
from collections.abc import Mapping
from typing import Any

import streamlit as st

from gcn_lab.importing import EDGE_ROLES, KEPT, NODE_ROLES, FileSurvey, Survey

from ...state.upload import Upload
from ...text import plain, short, shortened
from ...widgets import bound, choice

MAX_FILES = 10
MAX_COLUMNS = 30

ROLES = {"list": "adjacency list", "graph": "part of the graph"}
SEPARATORS = {
    "comma": "commas",
    "semicolon": "semicolons",
    "tab": "tabs",
    "bar": "bars",
    "space": "spaces",
    "none": "one column",
}
HEADERS = {True: "has a header", False: "has no header"}
ENCODINGS = {
    "utf-8": "UTF-8",
    "cp1252": "Western (cp1252)",
    "gb18030": "Chinese (gbk)",
    "big5": "Chinese (big5)",
    "shift_jis": "Japanese (shift_jis)",
    "cp949": "Korean (cp949)",
    "cp1251": "Cyrillic (cp1251)",
    "cp1250": "Central European",
    "mac_roman": "Western (Mac)",
    "utf-16-le": "UTF-16",
}


def show(upload: Upload, found: Survey) -> None:
    files = sorted(found.files, key=_urgency)
    if len(files) > MAX_FILES:
        others = files[MAX_FILES - 1 :]
        labels = dict(zip((file.name for file in others), shortened([file.name for file in others], 60), strict=True))
        for file in files[: MAX_FILES - 1]:
            _file(upload, found, file)
        name = choice(
            st.selectbox,
            f"One of {len(others):,} more files",
            "previewed",
            others[0].name,
            in_link=False,
            options=list(labels),
            format_func=labels.get,
        )
        files = [file for file in others if file.name == name]
    for file in files:
        _file(upload, found, file)


def _urgency(file: FileSurvey) -> tuple[bool, bool, bool]:
    """A file that cannot be read comes first, and those that are skipped last."""
    return file.role == "skip", not file.reason, file.role not in ("nodes", "features")


def _file(upload: Upload, found: Survey, file: FileSurvey) -> None:
    spoken = re.sub(r"[^\w .,()-]|_", " ", file.name)  # a label is Markdown, but is read aloud as it stands

    def select(option: str, name: str, value: Any, labels: Mapping[Any, str], width: int) -> None:
        labels = {**labels} if value is None or value in labels else {**labels, value: str(value)}
        bound(
            st.selectbox,
            f"{option.capitalize()} of {spoken}",
            f"{option} of {file.name}",
            value,
            lambda new: upload.choose_for(option, name, None if new == "graph" else new),
            in_link=False,
            options=list(labels),
            format_func=labels.get,
            placeholder=f"{option}…",
            label_visibility="collapsed",
            filter_mode=None,
            width=width,
        )

    with st.container(border=True, gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            reason = f" :gray[Skipped: {plain(file.reason)}.]" if file.role == "skip" else ""
            st.markdown(f"**{plain(short(file.name, 44))}**{reason}", width="stretch")
            if file.roles:
                select("role", file.name, file.role or None, {role: ROLES.get(role, role) for role in file.roles}, 160)
            if file.role != "skip":
                if file.separator is not None:
                    select("separator", file.name, file.separator, SEPARATORS, 130)
                if file.encoding is not None:
                    chosen = upload.options.get("encoding", {}).get(file.file)
                    select("encoding", file.file, chosen or file.encoding, ENCODINGS, 180)
                if file.header is not None:
                    select("header", file.name, file.header, HEADERS, 150)
        if file.columns and file.role != "skip":
            st.html(_table(file, found.uses if file.role in ("nodes", "features") else file.uses))


def _table(file: FileSurvey, uses: Mapping[str, str]) -> str:
    def text(value: str) -> str:
        return html.escape(value if len(value) <= 48 else value[:47] + "…")

    def heading(column: str) -> str:
        use = uses.get(column, "")
        kind = (
            "role"
            if f"{use}_column" in (*NODE_ROLES, *EDGE_ROLES)
            else "unused"
            if use.startswith(("left out", KEPT, "not ", "cannot"))
            else ""
        )
        return f'<th scope="col">{text(column)}<small class="{kind}">{html.escape(use)}</small></th>'

    more = len(file.columns) - MAX_COLUMNS
    head = "".join(map(heading, file.columns[:MAX_COLUMNS])) + (
        f"<th>and {more:,} more columns</th>" if more > 0 else ""
    )
    rows = ("".join(f"<td>{text(cell)}</td>" for cell in row[:MAX_COLUMNS]) for row in file.rows)
    body = "".join(f"<tr>{row}</tr>" for row in rows)
    region = f'tabindex="0" role="region" aria-label="The first rows of {html.escape(file.name)}"'
    return f'<div class="gcn-preview" {region}><table><tr>{head}</tr>{body}</table></div>'
