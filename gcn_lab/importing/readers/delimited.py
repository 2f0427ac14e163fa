"""CSV, TSV and whitespace-separated text, read a piece at a time."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from gcn_core.cached import cached_property
from gcn_core.errors import InputError
from gcn_core.wording import counted

from ..parts import limits
from ..parts.damage import reading
from ..parts.files import Source
from ..parts.options import SEPARATORS, Options
from ..tables import names
from ..tables.sheet import Block, Grid, Row, blocks_of

_SAMPLE_LINES = 200
_NO_SEPARATOR = "\x1f"
_END = "\0"  # a line that follows the last, and ends up in a cell only if its quote is never closed

csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_LINE_LENGTH))


class Delimited(Grid):
    row_word = "Line"

    def __init__(self, source: Source, options: Options) -> None:
        self.name, self._source, self._comments = source.name, source, 0
        self.encoding = options.of("encoding", source.name)
        with self._text() as text:
            self.encoding, sample = text.encoding, self._piece(text, 2**18).split("\n")[:_SAMPLE_LINES]
        if any("\0" in line for line in sample):
            raise InputError(f"{source.name} is not plain text. If it is in UTF-16, choose the encoding utf-16-le.")
        chosen, hint = options.of("separator", source.name), re.match(r'(?i)"?sep=(.)', sample[0])
        self.separator = SEPARATORS.get(chosen, chosen) if chosen is not None else _separator(sample[bool(hint) :])
        self._delimiter = self.separator or _NO_SEPARATOR
        # A comment starts with # or %. An id such as #python does too, but is followed by more cells.
        gap = " \t" if self.separator == " " else re.escape(self._delimiter)
        self._comment = re.compile(rf"""(?:[#%](?:[ #%/=*-].*|[^\n{gap}]*)|```\w*|(?i:"?sep=.{{1,2}}))\s*$""")
        width = _usual(_widths([line for line in sample if not self._comment.match(line)], self._delimiter))[1]
        self._commented_headers = {  # as NumPy writes them
            line + "\n"
            for line in sample[:10]
            if self._comment.match(line) and _is_header(line.lstrip("#% "), self._delimiter, width)
        }
        self.top  # noqa: B018  (what is wrong with the file's start belongs to this file alone)

    @cached_property
    def length(self) -> int:
        return self._source.count(b"\n", limits.MAX_EDGE_ROWS + 1, "rows")

    @property
    def notes(self) -> list[str]:
        return [f"Skipped {counted(self._comments, 'comment line')} in {self.name}."] if self._comments else []

    def check_cells(self, limit: int) -> None:
        padded = self.separator != " "  # a spreadsheet fills short rows with separators
        self._source.count(self._delimiter.encode(), max(limit, limits.MAX_CELLS) if padded else limit, "cells")

    def is_regular(self) -> bool:
        """Whether it is a short-celled table, and not prose."""
        rows, width = _usual([len(cells) for _, cells in self.top])
        return 2 <= width <= 4 and rows >= max(2, 0.9 * len(self.top))

    def rows(self) -> Iterator[Row]:
        self._comments = 0
        with self._text() as text:
            yield from self._records(self._lines(text), 1)

    def blocks(self, start: int, width: int) -> Iterator[Block]:
        with self._text() as text:
            self._comments = sum(map(self._is_comment, islice(self._lines(text), start - 1)))
            while piece := self._piece(text, _piece_size(width)):
                count = piece.count("\n")
                if columns := self._parse_regular(piece, count):
                    yield np.arange(start, start + count), columns
                    start += count
                else:  # a quoted cell may run on past the piece's end
                    lines = chain(io.StringIO(piece), self._lines(text))
                    yield from blocks_of(self._records(lines, start, start + count), width)
                    start = self._next_line

    @contextmanager
    def _text(self) -> Iterator[io.TextIOWrapper]:
        with reading(self.name, "a table"), self._source.text(self.encoding) as text:
            yield text

    def _lines(self, text: io.TextIOWrapper) -> Iterator[str]:
        while line := text.readline(limits.MAX_LINE_LENGTH + 1):
            limits.check_count(self.name, len(line), limits.MAX_LINE_LENGTH, "or more characters in one line")
            yield line

    def _piece(self, text: io.TextIOWrapper, size: int) -> str:
        """Whole lines."""
        piece = text.read(size) + next(self._lines(text), "")
        return piece + "\n" if piece and not piece.endswith("\n") else piece

    def _is_comment(self, line: str) -> bool:
        return bool(self._comment.match(line)) and line not in self._commented_headers

    def _records(self, lines: Iterator[str], start: int, stop: float = np.inf) -> Iterator[Row]:
        """The rows that begin before line `stop`. Python's reader takes any file, if slowly."""
        taken: list[str] = []  # the lines of the row being read

        def cleaned() -> Iterator[str]:
            for line in chain(lines, [_END]):
                if not taken and line[0] in '#%`sS"' and self._comment.match(line):
                    self._comments += line[0] in "#%" and line not in self._commented_headers
                    line = line.lstrip("#% ") if line in self._commented_headers else ""
                taken.append(_tidy_spaced(line) if self.separator == " " and not taken else line)
                yield taken[-1]

        for cells in csv.reader(cleaned(), delimiter=self._delimiter, skipinitialspace=True):
            if taken == [_END]:
                break
            if len(taken) > 1 and not self._closes_properly(taken):
                raise InputError(
                    f"Line {start} of {self.name} opens a quote that is not closed where its cell ends. "
                    'Close it, or put the whole cell in quotes and write the quote inside as "".'
                )
            cells = [cell.strip() for cell in cells]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield start, cells
            start += len(taken)
            taken.clear()
            if start >= stop:
                break
        self._next_line = start

    def _closes_properly(self, lines: list[str]) -> bool:
        """Two stray quotes would otherwise make one cell of all the rows between them."""
        gap = re.escape(self._delimiter)
        cell = rf' *+(?:"(?:[^"]++|"")*+" *?|(?!")[^\n{gap}]*+)'
        return lines[-1] != _END and bool(re.fullmatch(rf"{cell}(?:{gap}{cell})*\n?", "".join(lines)))

    def _parse_regular(self, piece: str, lines: int) -> list[pa.Array] | None:
        """Arrow is ten times faster, but reads only unpadded rows of one width. None if these are not."""
        padding = ("  ", "\t", "\n ", "{", "\xa0") if self.separator == " " else (f'{self._delimiter} "', '\n "')
        if piece.count('"') % 2 or piece.startswith(" ") or any(pad in piece for pad in padding):
            return None
        if any(mark in piece and re.search(f"(?m)^{self._comment.pattern}", piece) for mark in "#%`"):
            return None
        width = len(next(csv.reader([piece[: piece.index("\n")]], delimiter=self._delimiter)))
        columns = [str(number) for number in range(min(width, limits.MAX_COLUMNS + 1) or 1)]
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(data := piece.encode()),
                pyarrow.csv.ReadOptions(column_names=columns, use_threads=False, block_size=len(data) + 1),
                pyarrow.csv.ParseOptions(delimiter=self._delimiter, newlines_in_values=True, ignore_empty_lines=False),
                pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(columns, pa.string())),
            )
        except pa.ArrowInvalid:
            return None
        return (
            [pc.utf8_trim_whitespace(column.combine_chunks()) for column in table.columns]
            if len(table) == lines
            else None
        )


def _piece_size(width: int) -> int:
    """In characters. Each column of each piece has a fixed cost, so a wide table needs larger ones."""
    return max(2**21, 1000 * width)


def _tidy_spaced(line: str) -> str:
    if "{" in line:  # NetworkX ends each edge with a dictionary of its attributes, and takes a missing weight as 1
        line = re.sub(r"\{(?:[^{}]*'weight': ([^,}]+))?[^{}]*\}\s*$", lambda found: found[1] or "1", line)
    return line.replace("\t", " ").replace("\xa0", " ")


def _widths(lines: list[str], separator: str) -> list[int]:
    lines = [_tidy_spaced(line).strip() for line in lines] if separator == " " else lines
    return [len(cells) for cells in csv.reader(lines, delimiter=separator, skipinitialspace=True) if cells]


def _usual(widths: list[int]) -> tuple[int, int]:
    """How many rows have the commonest width, and that width."""
    return max(((rows, width) for width, rows in Counter(widths).items()), default=(0, 0))


def _is_header(line: str, separator: str, width: int) -> bool:
    cells = line.split(None if separator == " " else separator)
    return len(cells) == width and names.usual_names(cells) > 1


def _separator(sample: list[str]) -> str:
    """The one that cuts most lines into the same number of cells. Spaces are the last resort."""
    sample = [line for line in sample if line.strip()]
    lines = [line for line in sample if not line.startswith(("#", "%", "```"))] or sample
    if all(re.fullmatch(r"[^\s,;|]+ +[^\s,;|]+ +[^\s,;|]+(,\d+)?", line) for line in lines):
        return " "  # an edge list whose weights have decimal commas
    if sum(line.rstrip().endswith("}") and " {" in line.partition(",")[0] for line in lines) > len(lines) / 2:
        return " "  # NetworkX's edge list
    agreement = {}
    for separator in "\t;,|":
        widths = _widths(lines, separator)
        split = [width for width in widths if width > 1]
        if split and (2 * len(split) >= len(widths) or len(split) > 1 < widths[-1]):
            agreement[separator] = _usual(split)[0] / len(widths)
    widths, firsts = _widths(lines, " "), {line.split()[0] for line in lines}
    if not agreement and widths.count(1) > 1 and len(set(widths)) > 1 and 2 * len(firsts) <= len(lines):
        return ""  # one column of labels, some of which are several words
    return max(agreement, key=agreement.__getitem__, default=" ")
