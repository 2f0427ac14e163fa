"""Files that are made when they are asked for. Streamlit's own are swept away whenever anyone's page is drawn."""

from __future__ import annotations

import secrets
import threading
from collections.abc import Callable
from dataclasses import dataclass
from weakref import WeakValueDictionary

ROUTE = "/download/{secret}"


@dataclass(frozen=True, eq=False)
class Offer:
    name: str
    make: Callable[[], bytes | str]
    problems: list[str]  # its visitor's
    one_at_a_time: threading.Lock  # likewise


_by_secret: WeakValueDictionary[str, Offer] = WeakValueDictionary()


class Offers:
    """The files on one visitor's page. Each drawing of it has new addresses, so that none ever gives another file."""

    def __init__(self, problems: list[str]) -> None:
        self._problems, self._one_at_a_time = problems, threading.Lock()
        self._on_page: dict[str, Offer] = {}  # by secret
        self._on_last_page: dict[str, Offer] = {}  # for a click that crosses the new page on its way

    def add(self, name: str, make: Callable[[], bytes | str]) -> str:
        """Returns its address. `make` must read nothing that the visitor can change afterwards."""
        secret = secrets.token_urlsafe(16)
        _by_secret[secret] = self._on_page[secret] = Offer(name, make, self._problems, self._one_at_a_time)
        return "." + ROUTE.format(secret=secret)

    def begin_page(self) -> None:
        """An offer holds on to its run, so older ones are withdrawn."""
        for secret in self._on_last_page:
            _by_secret.pop(secret, None)
        self._on_last_page, self._on_page = self._on_page, {}

    def pack_away(self) -> None:
        self.begin_page()
        self.begin_page()


def find(secret: str) -> Offer | None:
    return _by_secret.get(secret)
