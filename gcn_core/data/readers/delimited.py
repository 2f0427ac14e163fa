"""CSV, TSV and whitespace-separated text."""

from __future__ import annotations

import io
import re
from collections import Counter
from itertools import islice

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ...errors import InputError
from .. import limits
from ..files import File
from ..messages import counted, reading
from ..tables import names
from ..tables.table import Table

_SAMPLE_LINES = 100
_CELLS_AT_ONCE = 2_000_000


def read_delimited(file: File, encoding: str | None = None) -> Table:
    text = file.text(encoding)
    limits.check_count(file.name, text.count("\n") - 1, limits.MAX_EDGE_ROWS, "rows")
    if "\0" in text:
        raise InputError(f"{file.name} is not plain text. If it is in UTF-16, set encoding to utf-16-le.")
    # Lines are blanked, never removed, so that messages give the line numbers that an editor shows.
    text = re.sub(r"\A```\w*(.*)```\s*\Z", r"\1", text, flags=re.DOTALL) if text.startswith("```") else text
    text = re.sub(r'^"?sep=.*', "", text[:20], flags=re.IGNORECASE) + text[20:]
    with reading(file.name, "a table"):
        separator = _separator(_sample(text))
        text, comments = _blank_comments(text, separator)
        if separator == " ":
            text = _tidy_spaced(text)
        if not (sample := _sample(text)):
            return Table.grid(file.name, [])
        width = max(_widths(sample, separator))
        limits.check_count(file.name, width, limits.MAX_COLUMNS, "columns")
        limits.check_count(file.name, width * text.count("\n"), limits.MAX_CELLS, "cells")
        columns = _parse_regular(text, separator, width) or _parse_ragged(text, separator, width + 1)
        table = Table.grid(file.name, map(pc.utf8_trim_whitespace, columns), "Line", separator)
    return table.noting(f"Skipped {counted(comments, 'comment line')} in {file.name}.") if comments else table


def _sample(text: str) -> list[str]:
    return [line[0] for line in islice(re.finditer(r"(?m)^[ \t]*\S.*", text), _SAMPLE_LINES)]


def _widths(lines: list[str], separator: str) -> list[int]:
    """How many cells each line has. A separator inside quotes does not count."""
    gap = r"\s" if separator == " " else separator
    unquoted = (re.sub(rf'(?<![^{gap} ])"(?:[^"]++|"")*+"?', "x", line) for line in lines)
    return [len(line.split(None if separator == " " else separator)) for line in unquoted]


def _usual(widths: list[int]) -> tuple[int, int]:
    """How many rows have the commonest width, and that width."""
    return max(((rows, width) for width, rows in Counter(widths).items()), default=(0, 0))


def _separator(sample: list[str]) -> str:
    """The one that cuts most lines into the same number of cells. Spaces are the last resort."""
    lines = [line for line in sample if not line.startswith(("#", "%"))] or sample
    if all(re.fullmatch(r"[^\s,;|]+ +[^\s,;|]+ +[^\s,;|]+(,\d+)?", line) for line in lines):
        return " "  # an edge list whose weights have decimal commas
    agreement = {}
    for separator in "\t;,|":
        widths = _widths(lines, separator)
        split = [width for width in widths if width > 1]
        if split and (2 * len(split) >= len(widths) or len(split) > 1 < widths[-1]):
            agreement[separator] = _usual(split)[0] / len(widths)
    return max(agreement, key=agreement.__getitem__, default=" ")


def _blank_comments(text: str, separator: str) -> tuple[str, int]:
    """A comment starts with # or %. An id such as #python does too, but is followed by more cells."""
    if not text.startswith(("#", "%")) and "\n#" not in text and "\n%" not in text:
        return text, 0
    gap = " \t" if separator == " " else separator
    sample = _sample(text)
    width = _usual(_widths([line for line in sample if line[0] not in "#%"], separator))[1]
    comments = 0

    def blank(found: re.Match[str]) -> str:
        nonlocal comments
        line = found[0]
        if line.startswith('"'):
            return line
        bare = line.lstrip("#% ")
        cells = bare.split(None if separator == " " else separator)
        if line in sample[:10] and len(cells) == width and names.usual_names(cells) > 1:
            return bare  # a header, as NumPy writes it
        comments += 1
        return ""

    quoted_cell = rf'(?<![^\n{gap}])"[^"]*+(?:""[^"]*+)*+"'
    return re.sub(rf"(?m){quoted_cell}|^[#%](?:[ #%].*|[^\n{gap}]*)$", blank, text), comments


def _tidy_spaced(text: str) -> str:
    text = text.replace("\xa0", " ")
    if "{" in text:  # NetworkX ends each edge with a dictionary of its attributes
        text = re.sub(r"(?m)\{(?:[^{}\n]*'weight': ([^,}\n]+))?[^{}\n]*\}$", lambda found: found[1] or "", text)
    sample = _sample(text)
    width = _usual(_widths(sample, " "))[1]
    for line in sample[:10]:  # a title would be cut into cells like any other line, so it is quoted as one
        if _widths([line], " ") == [width] or re.fullmatch(r"[\d\s.]+", line) or names.usual_names(line.split()) > 1:
            break
        text = text.replace(line, '"' + line.replace('"', "") + '"', 1)
    return text


def _parse_regular(text: str, separator: str, width: int) -> list[pa.Array] | None:
    """Arrow is several times faster than pandas, but only reads unpadded rows of one width."""
    padding = ("  ", "\t", "\n ", " \n") if separator == " " else (f'{separator} "', '\n "')
    if text.count('"') % 2 or text.startswith(" ") or any(pad in text for pad in padding):
        return None
    columns = [str(number) for number in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(text.encode()),
            pyarrow.csv.ReadOptions(column_names=columns, use_threads=False, block_size=16 * limits.MEGABYTE),
            pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=True, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(columns, pa.large_string())),
        )
    except pa.ArrowInvalid:
        return None
    return [column.combine_chunks() for column in table.columns]


def _parse_ragged(text: str, separator: str, width: int) -> list[pa.Array]:
    """`width` has a column to spare, so that a row with a cell too many is seen and not cut short."""
    pieces: list[list[pa.Array]] = [[] for _ in range(width)]
    with pd.read_csv(
        io.BytesIO(text.encode()),
        sep=r"\s+" if separator == " " else separator,
        header=None,
        names=range(width),
        dtype=object,
        na_filter=False,
        skip_blank_lines=False,
        skipinitialspace=True,
        low_memory=False,
        chunksize=max(_CELLS_AT_ONCE // width, 1_000),
    ) as chunks:
        for chunk in chunks:
            for column, cells in zip(pieces, chunk.to_numpy().T, strict=True):
                column.append(pa.array(cells, pa.large_string()))
    return [pa.concat_arrays(column) for column in pieces]
