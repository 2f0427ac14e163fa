"""Every visitor that the server remembers, and the one budget of memory that they share."""

from __future__ import annotations

import secrets
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache

from gcn_core import InputError
from gcn_lab.system import CORES, total_memory

from .. import hosting
from ..work.pool import Job

REMEMBERED_SECONDS = 2 * 60 * 60
LIBRARIES = 600 * 2**20  # what the server takes with nobody in it
SWEEP_PROCESS = 400 * 2**20
SMALL = 64 * 2**20  # so much is enough for ordinary work on the built-in graphs
THIS_START = secrets.token_hex(4)

Holdings = Mapping[Hashable, int]  # bytes by thing, so that what is shared counts once


class Guest(ABC):
    def __init__(self) -> None:
        self.key = f"{THIS_START}.{secrets.token_urlsafe(16)}"  # known only to the tab
        self.session = ""  # Streamlit's, which lasts as long as one connection
        self.away = False
        self.seen = time.monotonic()
        self.reserved: dict[Hashable, int] = {}  # bytes for work in hand
        self.problems: list[str] = []  # shown at the top of the page until the next action
        self.losses: list[str] = []  # and these until they are dismissed

    @abstractmethod
    def active_jobs(self) -> list[Job]: ...

    @abstractmethod
    def holdings(self) -> Holdings: ...

    @abstractmethod
    def pack_away(self) -> None:
        """While they are away, let go of what can be made again."""


@cache
def _machine() -> int:
    return total_memory()


def _budget() -> int:
    return hosting.memory_budget() or _machine() * 3 // 4


def sweep_processes() -> int:
    """How many may help with sweeps. They take an eighth of the budget at most."""
    return min(CORES - 1, _budget() // 8 // SWEEP_PROCESS)


def capacity() -> int:
    """The bytes that all visitors together may hold."""
    return max(_budget() - LIBRARIES - sweep_processes() * SWEEP_PROCESS, SMALL)


class Registry:
    def __init__(self) -> None:
        self._guests: dict[str, Guest] = {}
        self.lock = threading.RLock()  # held from finding room until it is taken

    def admit(self, guest: Guest) -> None:
        with self.lock:
            self._guests[guest.key] = guest

    def find(self, key: str) -> Guest | None:
        return self._guests.get(key)

    def forget_the_long_gone(self) -> bool:
        gone = [each for each in self.guests() if each.away and time.monotonic() - each.seen > REMEMBERED_SECONDS]
        for guest in gone:
            self._guests.pop(guest.key, None)
        return bool(gone)

    def guests(self) -> list[Guest]:
        return list(self._guests.copy().values())

    def room(self, guest: Guest, wanted: Holdings) -> int:
        """How many bytes are to spare if this visitor holds these, and those who are away give way."""
        present = [each for each in self.guests() if each is not guest and not each.away]
        whole, reserved = capacity(), sum(guest.reserved.copy().values())
        own, spare = sum(wanted.values()) + reserved, whole - _total(present, wanted) - reserved
        if not hosting.is_shared():
            return spare
        # Nobody gets more than a quarter, and large work leaves the last fifth to everyone's ordinary work.
        return min(spare, max(min(whole // 4 - own, spare - whole // 5), SMALL - own))

    def make_room(self, guest: Guest, wanted: Holdings) -> None:
        """Forget those who have been away longest, as far as is needed."""
        with self.lock:
            others = sorted((each for each in self.guests() if each is not guest), key=lambda each: each.seen)
            for leaver in [each for each in others if each.away]:
                if _total(others, wanted) + sum(guest.reserved.copy().values()) <= capacity():
                    return
                others.remove(leaver)
                self._guests.pop(leaver.key, None)

    def reserve(self, guest: Guest, purpose: Hashable, size: int, what: str) -> None:
        """Set bytes aside, in place of any already set aside for this purpose. `what` begins a refusal."""
        from gcn_lab.runs import size_in_words

        with self.lock:
            available = self.room(guest, guest.holdings()) + guest.reserved.get(purpose, 0)
            if size > max(available, 0):
                raise InputError(
                    f"{what} needs about {size_in_words(size)} of memory, and this server has "
                    f"{size_in_words(available)} for you just now."
                )
            guest.reserved[purpose] = size
            self.make_room(guest, guest.holdings())

    @contextmanager
    def reserving(self, guest: Guest, size: int, what: str) -> Iterator[object]:
        """Gives the purpose, with which `reserve` can ask for more."""
        self.reserve(guest, purpose := object(), size, what)
        try:
            yield purpose
        finally:
            del guest.reserved[purpose]


def _total(guests: list[Guest], more: Holdings) -> int:
    things = {thing: size for each in guests for thing, size in each.holdings().items()} | dict(more)
    return sum(things.values()) + sum(size for each in guests for size in each.reserved.copy().values())


REGISTRY = Registry()
