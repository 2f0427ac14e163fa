"""The pages, and what stands around each of them."""

from __future__ import annotations

from importlib import import_module
from pathlib import Path

import streamlit as st

from .server import internals
from .server.internals.clicks import note_click_handled
from .server.warm_up import WARM_UP

BROWSER = Path(__file__).parent / "browser"
SHEETS = (internals.FOLDER / "streamlit.css", BROWSER / "style.css")
STYLE = f"<style>{''.join(sheet.read_text('utf-8') for sheet in SHEETS)}</style>"
ABOUT = "**GCN Explorer** trains a graph convolutional network live, and opens up every number behind a prediction."
PAGES = {
    "train": "Train the network and watch its embeddings form.",
    "inspect": "Every number behind one node's prediction.",
    "compare": "Set runs side by side, and sweep settings over many seeds.",
    "answers": "Good settings, an honest score, doubtful labels, and predictions for the rest.",
    "lessons": "Short experiments to predict, run and explain.",
    "data": "See what the graph is like, load your own, or make one up.",
}


def page(name: str) -> st.Page:
    def show() -> None:
        import_module(f".views.{name}", __package__).show()

    return st.Page(show, title=name.title(), url_path=name, default=name == "train", help=PAGES[name])


def navigate() -> None:
    note_click_handled()
    # Without an item of ours Streamlit hides its menu, and the choice of theme with it.
    st.set_page_config("GCN Explorer", BROWSER / "icon.svg", "wide", 250, menu_items={"About": ABOUT})
    st.html(STYLE)
    st.session_state["pages"] = {name: page(name) for name in PAGES}
    pages = list(st.session_state["pages"].values())
    chosen = st.navigation(pages, position="top")
    with st.container(horizontal=True, gap=None, key="phone-pages"):  # on a phone, Streamlit hides its own
        for each in pages:
            st.page_link(each, help="")
    if not WARM_UP.ready:
        bar = st.empty()
        for fraction, stage in WARM_UP.progress():
            bar.progress(fraction, stage)
        bar.empty()

    from .views import frame  # imports torch and Numba, which the progress bar must not wait for

    frame.around(chosen.url_path or "train", chosen.run)
