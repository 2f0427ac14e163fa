"""How things show in a notebook."""

from __future__ import annotations

from collections.abc import Iterable
from html import escape


def html_table(title: str, rows: Iterable[Iterable[object]]) -> str:
    """Users' text stays text. A dollar sign would begin a formula."""

    def text(value: object) -> str:
        return escape(str(value)).replace("$", "<span>$</span>")

    cells = ("".join(f'<td style="text-align: left">{text(value)}</td>' for value in row) for row in rows)
    return f"<p><b>{text(title)}</b></p><table>{''.join(f'<tr>{row}</tr>' for row in cells)}</table>"
