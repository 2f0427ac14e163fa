"""The command line's spelling of `gcn.load`'s options."""

from __future__ import annotations

import argparse
from typing import Any

from gcn_core import InputError
from gcn_lab.importing import COLUMN_TYPES, EDGE_ROLES, FILE_ROLES, NODE_ROLES, SEPARATORS

from .text import in_terms_of

_BY_FILE = {
    "role": ("FILE=ROLE", f"what a file or sheet holds: {', '.join(FILE_ROLES)}"),
    "separator": ("[FILE=]NAME", ", ".join(SEPARATORS)),
    "encoding": ("[FILE=]NAME", "such as cp1252 or gbk"),
    "header": ("[FILE=]yes|no", "whether the first row names the columns"),
}


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def declare(group: argparse._ArgumentGroup) -> None:
    for name in (*NODE_ROLES, *EDGE_ROLES):
        group.add_argument(flag(name), metavar="NAME")
    repeated: dict[str, Any] = {"action": "append", "default": []}
    group.add_argument("--ignore-column", metavar="NAME", help="keep it out of the features", **repeated)
    group.add_argument("--column-type", metavar="NAME=TYPE", help=", ".join(COLUMN_TYPES), **repeated)
    group.add_argument("--unlabelled", metavar="LABELS", help="those that mean no label, with commas between")
    group.add_argument(
        "--rows-from", choices=("0", "1", "table"), help="which nodes the rows of a file with no ids are"
    )
    for name, (metavar, help) in _BY_FILE.items():
        group.add_argument(flag(name), metavar=metavar, help=help, **repeated)


def keywords(options: argparse.Namespace) -> dict[str, Any]:
    given = vars(options)
    found = {name: given[name] for name in (*NODE_ROLES, *EDGE_ROLES)}
    found["ignore_columns"] = options.ignore_column
    found["column_types"] = _pairs("--column-type", options.column_type)
    found["unlabelled"] = None if options.unlabelled is None else options.unlabelled.split(",")
    found["rows_from"] = {"0": 0, "1": 1}.get(options.rows_from, options.rows_from)
    truth = {"yes": True, "true": True, "no": False, "false": False}
    for name in _BY_FILE:
        words = truth if name == "header" else {}
        if len(given[name]) == 1 and "=" not in given[name][0] and name != "role":
            found[name] = words.get(given[name][0], given[name][0])
        else:
            found[name] = {file: words.get(value, value) for file, value in _pairs(flag(name), given[name]).items()}
    return found


def _pairs(name: str, texts: list[str]) -> dict[str, str]:
    if not all("=" in text for text in texts):
        raise InputError(f"Write {name} as NAME=VALUE, once for each name.")
    return dict(text.rsplit("=", 1) for text in texts)


def in_flag_terms(message: str) -> str:
    terms = {name: flag(name) for name in (*NODE_ROLES, *EDGE_ROLES, "rows_from")}
    terms |= {"ignore_columns": "--ignore-column", "column_types": "--column-type", "unlabelled=": "--unlabelled"}
    return in_terms_of(
        message, terms | {"the role": "the --role", "its role": "its --role", "its encoding": "its --encoding"}
    )
