"""Numbers, dates and categories as people spell them."""

from __future__ import annotations

import re
import warnings

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.tseries.api import guess_datetime_format

from gcn_core.errors import InputError
from gcn_core.wording import listed, quoted

from ..parts.labels import Classes, plain_spelling
from .table import Cells, Table, distinct, is_among, matches

MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "?", "-", "–", "—", "."}
YES, NO = {"true", "yes", "是"}, {"false", "no", "否"}

_EXPONENT = r"(?:[eE][-+]?[0-9]+)?"
PLAIN_NUMBER = rf"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+){_EXPONENT}"
_DECIMAL_POINT = rf"{PLAIN_NUMBER}|[-+]?[1-9]\d{{0,2}}(?:,\d\d)*(?:,\d{{3}})+(?:\.\d*)?|[-+]?(?i:inf|infinity)"
_DECIMAL_COMMA = rf"[-+]?(?:\d+|[1-9]\d{{0,2}}(?:\.\d{{3}})+)(?:,\d+)?{_EXPONENT}|[-+]?,\d+"
_DATE_IN_WORDS = r"\d{1,2}[-. ]+\pL{3,9}[-., ]+\d{2,4}|\pL{3,9}\.? \d{1,2},? \d{4}"
_DATE = rf"(?:\d{{1,4}}[-/.]\d{{1,2}}[-/.]\d{{1,4}}|{_DATE_IN_WORDS})(?:[T ,].*)?"


def read_numbers(table: Table, column: str) -> np.ndarray:
    """float64, with NaN for each cell that is not a number."""
    cells = table.columns[column]
    top = cells[:200]
    if table.decimal_marks != {","} and not (
        matches(top, r".*\..*").any() and matches(top, r"(?:-?[1-9]\d{0,2}(?:\.\d{3})*|0)?").all()
    ):
        # No point here could be a thousands separator, so most columns need only a cast.
        try:
            return pc.if_else(pc.equal(cells, ""), None, cells).cast(pa.float64()).to_numpy(zero_copy_only=False)
        except pa.ArrowInvalid:
            pass
    cells = _bare(cells)
    point = _cast(cells, _DECIMAL_POINT, pc.replace_substring(cells, ",", ""))
    comma = _cast(cells, _DECIMAL_COMMA, pc.replace_substring(pc.replace_substring(cells, ".", ""), ",", "."))
    only_point, only_comma = (np.isnan(b) & ~np.isnan(a) for a, b in ((point, comma), (comma, point)))
    either_way = np.flatnonzero(np.abs(np.nan_to_num(point) - comma) > 0)
    either_way = either_way[~only_comma[either_way]]
    if not either_way.size:
        return np.where(np.isnan(point), comma, point)
    shown = {mark for mark, only in ((".", only_point), (",", only_comma)) if only.any()}
    marks = shown or _decimal_marks(table, cells)
    if len(marks) != 1:
        raise InputError(
            f"{table.place(either_way[0])} has {quoted(cells[either_way[0]])} under {quoted(column)}, which "
            f"could be {point[either_way[0]]:g} or {comma[either_way[0]]:g}. Save the column with a decimal "
            "point and no thousands separator, in a file separated by commas."
        )
    return point if marks == {"."} else comma


def _bare(cells: Cells) -> Cells:
    """Without currency and percent signs, or spaces and apostrophes between thousands."""
    cells = pc.replace_substring(pc.utf8_normalize(cells, "NFKC"), "−", "-")
    cells = pc.replace_substring_regex(cells, r"^'|\pZ?[$€£¥%]\pZ?", "")
    grouped = pa.array(matches(cells, r"[-+]?\d{1,3}(?:[\pZ'’]\d{3})+(?:[.,]\d+)?"))
    cells = pc.if_else(grouped, pc.replace_substring_regex(cells, r"[\pZ'’]", ""), cells)
    return pc.replace_substring_regex(cells, r"^\(([\d.,]+)\)$|^([\d.,]+)-$", r"-\1\2")  # as accountants write


def _cast(cells: Cells, pattern: str, rewritten: Cells) -> np.ndarray:
    valid = pa.array(matches(cells, pattern))
    return pc.if_else(valid, rewritten, None).cast(pa.float64()).to_numpy(zero_copy_only=False)


def shown_marks(table: Table) -> frozenset[str]:
    """The decimal marks that the first rows leave no doubt of."""
    top = pa.concat_arrays([cells[:200] for cells in table.leading(200)])
    return frozenset(mark for mark in ".," if matches(top, rf"-?(?:0[{mark}]\d+|\d+[{mark}](?:\d\d?|\d{{4,}}))").any())


def _decimal_marks(table: Table, doubtful: Cells) -> set[str]:
    """What the other columns show the decimal mark to be. Failing that, a point, if that is likelier."""
    shown = set(table.decimal_marks or shown_marks(table))
    commas_likely = table.separator == ";" or (table.separator not in (",", "") and matches(doubtful, ".*,.*").any())
    return shown or (set() if commas_likely else {"."})


def read_dates(table: Table, column: str) -> np.ndarray | None:
    """Days since 1970, or None if the column is not one of dates."""
    cells = table.columns[column]
    given = ~is_among(cells, MISSING)
    if not all(matches(part, _DATE).all() for part in (cells[:20].filter(given[:20]), cells.filter(given))):
        return None
    texts = pd.Series(cells.filter(pa.array(given)).to_pylist())
    with warnings.catch_warnings(action="ignore"):
        guesses = [guess_datetime_format(texts[0], dayfirst=first) for first in (False, True)]
    short_years = [mark.join([*order, "%y"]) for mark in "/.-" for order in (["%d", "%m"], ["%m", "%d"])]
    forms = [
        "ISO8601",
        *(form for form in guesses if (form and not form.startswith("%Y")) or form == guesses[0]),
    ]
    readings = []
    for form in filter(None, [*forms, *short_years, "%d-%b-%y", "%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y"]):
        try:
            dates = pd.to_datetime(texts, format=form, utc=True)
        except (ValueError, re.error):
            continue
        readings.append((dates - pd.Timestamp(0, unit="s", tz="UTC")).dt.total_seconds().to_numpy() / 86_400)
    if not readings:
        return None
    if (differ := np.flatnonzero(np.ptp(readings, axis=0))).size:
        raise InputError(
            f"{table.place(np.flatnonzero(given)[differ[0]])} has the date {quoted(texts[differ[0]])} under "
            f"{quoted(column)}, where day and month could be either way round. Write dates as 2024-12-31, or "
            "name the column in ignore_columns."
        )
    days = np.full(len(cells), np.nan)
    days[given] = readings[0]
    return days


def refuse_dynamic(table: Table, column: str) -> None:
    """Gephi writes a value that changes over time as <[2000, 2005, 3.5]>."""
    if pc.any(pc.starts_with(table.columns[column], "<[")).as_py():
        raise InputError(
            f"{quoted(column)} of {table.name} changes over time, and dynamic attributes are not supported. "
            "Export one moment of the graph, or name the column in ignore_columns."
        )


def read_categories(table: Table, column: str, notes: list[str]) -> Classes:
    """Physics and physics are one category, under its commonest spelling, and so are 1 and 1.0, but not 1,000."""
    codes, values = distinct(pc.replace_substring_regex(table.columns[column], r"^(-?\d+)[.,](00?|0{4,})$", r"\1"))
    keys = [plain_spelling(value) for value in values]
    spelling: dict[str, str] = {}
    for index in np.argsort(-np.bincount(codes), kind="stable"):
        spelling.setdefault(keys[index], values[index])
    if merged := [value for key, value in zip(keys, values, strict=True) if spelling[key] != value]:
        notes.append(f"Under {quoted(column)}, merged {listed(merged, 3)} with another spelling of the same.")
    classes = Classes.from_text([spelling[key] for key in keys])
    return Classes(classes.labels[codes], classes.names)
