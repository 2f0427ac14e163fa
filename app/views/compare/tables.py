"""Tables of settings and scores. Numbers stay numbers, so that they sort as numbers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import pandas as pd
import streamlit as st

from gcn_lab.experiments import SETTINGS

from ...text import short
from ...widgets import named_value, settings_in_words


class Table:
    def __init__(self) -> None:
        self._columns: dict[str, list[Any]] = {}
        self._formats: dict[str, Any] = {}

    def add_texts(self, title: str, values: Sequence[str | None]) -> None:
        self._columns[title] = list(values)

    def add_numbers(self, title: str, values: Sequence[float | None], format: str = "%g", help: str = "") -> None:
        self._columns[title] = list(values)
        self._formats[title] = st.column_config.NumberColumn(format=format, alignment="left", help=help or None)

    def add_shares(self, title: str, shares: Sequence[float], format: str = "%.1f%%", help: str = "") -> None:
        """Rounded here, since the browser would round a half another way than the other pages do."""
        self.add_numbers(title, [round(100 * float(share), 1) for share in shares], format, help)

    def add_setting(self, column: str, values: Sequence[Any]) -> None:
        """A run whose model or split does not have it has None or NaN."""
        name = column.removesuffix("_in_effect")
        title = SETTINGS[name].label if name == column else f"{SETTINGS[name].label} in effect"
        values = [None if pd.isna(value) else value for value in values]
        if all(isinstance(value, Real | None) and not isinstance(value, bool) for value in values):
            self.add_numbers(title, values, "%d" if SETTINGS[name].kind is int else "%g")
        else:
            self.add_texts(title, [None if value is None else short(named_value(name, value), 24) for value in values])

    def show(self) -> None:
        table = pd.DataFrame(self._columns)
        height: Any = "content" if len(table) <= 12 else "auto"
        st.dataframe(
            table, hide_index=True, column_config=self._formats, height=height, width="content", placeholder="–"
        )


def shared_in_words(settings: Mapping[str, Any]) -> str:
    """A drawing is too long to be written out."""
    return settings_in_words({name: value for name, value in settings.items() if name != "drawing"})
