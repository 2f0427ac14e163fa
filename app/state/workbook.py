"""What a visitor has answered in the lessons, and how the class has answered."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from time import monotonic

TALLIED_SECONDS = 60 * 60  # so that the next class starts afresh


@dataclass(frozen=True)
class Page:
    """Of one version of one lesson."""

    version: str
    choice: str = ""
    chosen_at: float = 0.0
    seen: bool = False  # whether the experiment has been run, after which the choice stands
    note: str = ""


@dataclass
class Workbook:
    pages: dict[str, Page] = field(default_factory=dict)  # by the lesson's name
    owner: str = ""  # for the sheet that is handed in, and nothing else
    task: tuple[str, str, str] | None = None  # pinned: the lesson's name, its title and its Try text
    voter: object = field(default_factory=object)  # a duplicated tab has the same, and so no second vote

    def page(self, name: str, version: str) -> Page:
        """An edited lesson asks anew, but what was written for it stays."""
        page = self.pages.get(name, Page(version))
        return page if page.version == version else Page(version, note=page.note)

    def write(self, name: str, page: Page) -> None:
        self.pages = self.pages | {name: page}  # a new dictionary, because others' tallies may be reading the old one

    def twin(self) -> Workbook:
        return replace(self)


def tally(workbooks: Iterable[Workbook], name: str, version: str) -> Counter[str]:
    pages = sorted(((book.page(name, version), book.voter) for book in workbooks), key=lambda pair: pair[0].chosen_at)
    recent = {
        voter: page.choice for page, voter in pages if page.choice and monotonic() - page.chosen_at < TALLIED_SECONDS
    }
    return Counter(recent.values())
