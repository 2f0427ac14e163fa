"""What a student has answered in the lessons, and how the class has answered."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from time import monotonic
from weakref import WeakValueDictionary

from ..work.jobs import SweepJob

TALLIED_SECONDS = 60 * 60  # so that the next class starts afresh


@dataclass(frozen=True)
class Page:
    """Of one version of one lesson."""

    version: str
    choice: str = ""
    chosen_at: float = 0.0
    experiment: SweepJob | None = None  # once it has been run, the choice stands
    note: str = ""


@dataclass(eq=False)
class Workbook:
    """All the tabs of one browser have the same, and so one vote and one sheet."""

    pages: dict[str, Page] = field(default_factory=dict)  # by the lesson's name
    owner: str = ""  # for the sheet that is handed in, and nothing else

    def page(self, name: str, version: str) -> Page:
        """An edited lesson asks anew, but what was written for it stays."""
        page = self.pages.get(name, Page(version))
        return page if page.version == version else Page(version, note=page.note)

    def write(self, name: str, page: Page) -> None:
        self.pages = self.pages | {name: page}  # a new dictionary, because others' tallies may be reading the old one

    def clear(self) -> None:
        self.pages, self.owner = {}, ""


_by_browser: WeakValueDictionary[str, Workbook] = WeakValueDictionary()


def workbook_of(browser: str) -> Workbook:
    """`browser` is a secret that a browser has made up for itself, or "" if it may store none."""
    return _by_browser.setdefault(browser, Workbook()) if browser else Workbook()


def tally(workbooks: Iterable[Workbook], name: str, version: str) -> Counter[str]:
    pages = (book.page(name, version) for book in set(workbooks))
    return Counter(page.choice for page in pages if page.choice and monotonic() - page.chosen_at < TALLIED_SECONDS)
