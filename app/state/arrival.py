"""A new connection: to the visitor who had this tab before, or to a new one."""

from __future__ import annotations

import base64
import json
import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import parse_qsl

from gcn_core import Config, InputError, load_run
from gcn_lab.experiments import Setup

from .. import hosting
from . import link, own_model
from .registry import REGISTRY, REMEMBERED_SECONDS, THIS_START
from .visitor import Visitor
from .workbook import workbook_of


@dataclass(frozen=True)
class Ticket:
    """What server/internals/tab.js sends with each connection."""

    address: str  # its query
    key: str = ""
    held: str = ""  # what the tab had, in words
    moved: bool = True  # whether the address is another than the page last gave it
    browser: str = ""  # a secret that all the tabs of one browser share

    @classmethod
    def among(cls, protocols: Iterable[str]) -> Ticket | None:
        for text in (word.removeprefix("gcn.") for word in protocols if word.startswith("gcn.")):
            with suppress(ValueError, AttributeError, RecursionError):
                given = json.loads(base64.urlsafe_b64decode(text + "=="))
                address, key, held, browser = (
                    str(given.get(name, "")) for name in ("address", "key", "held", "browser")
                )
                return cls(address.removeprefix("?"), key, held, bool(given.get("moved", True)), browser)
        return None


def arrive(ticket: Ticket, is_connected: Callable[[str], bool]) -> Visitor:
    known = REGISTRY.find(ticket.key)
    if isinstance(known, Visitor) and not is_connected(known.session):
        visitor = known
    elif isinstance(known, Visitor):
        visitor = known.twin()
    else:
        visitor = _newcomer(ticket)
    address = parse_qsl(ticket.address, keep_blank_values=True)
    if ticket.moved or not known:
        link.follow(visitor, address)
    if not known and not link.names_an_experiment(address):
        with link.reported(visitor):
            _begin(visitor)
    return visitor


def _newcomer(ticket: Ticket) -> Visitor:
    visitor = Visitor(workbook_of(ticket.browser))
    with REGISTRY.lock:
        if REGISTRY.room(visitor, visitor.holdings()) < 0:
            raise InputError("This server is full. Try again in a few minutes.")
        REGISTRY.make_room(visitor, visitor.holdings())
    found = own_model.reading()
    visitor.view.model_seen = found and found.latest
    if ticket.key and ticket.held:
        cause = "The server has been restarted"
        if ticket.key.startswith(THIS_START):
            cause = f"This tab was away for over {REMEMBERED_SECONDS // 3600} hours, or the server needed the memory"
        visitor.losses.append(f"{cause}. What the address describes is made again, but this is gone: {ticket.held}.")
    return visitor


def _begin(visitor: Visitor) -> None:
    """With the run or the model that the app was started with."""
    model = own_model.latest() if own_model.reading() else None
    if path := os.environ.get(hosting.RUN_VARIABLE):
        visitor.open(load_run(path, model=model), f"gcn.load_run({Path(path).name!r}).graph")
    elif model:
        visitor.start(Setup(config=Config().with_model(model)))
