"""What the pages show of a visitor's work: their controls' values, which stand in the address."""

from __future__ import annotations

import difflib
from collections.abc import Collection, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gcn_core import Graph, InputError
from gcn_core.data import Setting
from gcn_core.wording import quoted

from ..text import listed, short

BAD_LINK = "The link has a problem, so a default is used. "
MAX_TEXT = 300  # characters of a text box that a link may give
MAX_NAMED = 12  # options that a refusal lists


@dataclass(frozen=True)
class Control:
    """Something that can be chosen on a page. It is in the address, unless `in_link` says otherwise."""

    name: str  # its last word names it in a link, so each page can have its own "… view"
    default: Any = None
    options: Sequence[Any] | None = None
    low: float = 0
    high: float = 1e30
    numbered: bool = False  # whether a link gives an option's place, from 1, and not its text
    in_link: bool = True

    @property
    def link_name(self) -> str:
        return self.name.rpartition(" ")[2]

    @property
    def is_text(self) -> bool:
        return self.options is None and isinstance(self.default, str)

    def fitted(self, value: Any) -> Any:
        """A value that was chosen earlier may no longer be on offer."""
        if self.options is not None:
            return value if value in self.options else self.default
        return min(value, self.high) if type(self.default) is int else value

    def written(self, value: Any) -> str:
        if self.numbered and self.options:
            return str(self.options.index(value) + 1)
        return str(value) if self.is_text else str(value).lower()

    def read(self, text: str) -> Any:
        if self.options is None:
            return self.as_setting().parse(text)
        offered = {self.written(option): option for option in self.options}
        if text.lower() not in offered:
            names = [*offered] if len(offered) <= MAX_NAMED else [*[*offered][:MAX_NAMED], "another on offer"]
            raise InputError(f"{self.link_name} must be {listed(names, 'or')} here, not {text!r:.40}.")
        return offered[text.lower()]

    def as_setting(self, label: str = "") -> Setting:
        high = MAX_TEXT if self.is_text else self.high
        return Setting(label or self.link_name, self.default, label, "", low=self.low, high=high)


@dataclass(frozen=True, eq=False)
class Highlight:
    rows: np.ndarray
    title: str
    words: str = ""  # that were searched for
    epoch: int | None = None  # whose predictions chose the rows, if any did

    @classmethod
    def of_search(cls, graph: Graph, words: str) -> Highlight:
        if not len(rows := graph.find(words)):
            raise InputError(f"No node mentions {quoted(words)}.")
        return cls(rows, f"with “{short(words.strip(), 40)}”", words)


@dataclass(frozen=True)
class PinnedTask:
    """A lesson's Try text, which stays pinned above the page that it opens."""

    lesson: str
    title: str
    text: str


class View:
    def __init__(self) -> None:
        self.node: str | None = None  # the id of the one on Inspect
        self.highlight: Highlight | None = None
        self.task: PinnedTask | None = None
        self.model_seen: object = None  # the version of the model's file that they have been offered
        self.choices: dict[str, Any] = {}  # by the control's name
        self._unlinked: set[str] = set()  # the controls that a link leaves alone
        self._asked: dict[str, str] = {}  # what a link wants of the controls, until they have taken it
        self._asked_on: str | None = None  # the page that the link opened
        self._page = _DrawnPage()

    def value(self, control: Control) -> Any:
        """Asking for it while a page is drawn puts it in that page's address."""
        if not control.in_link:
            self._unlinked.add(control.name)
            return control.fitted(self.choices.get(control.name, control.default))
        if control.name in self._unlinked:  # what was typed about an upload must not come out on another graph
            self._unlinked.remove(control.name)
            self.choices.pop(control.name, None)
        name = control.link_name
        if name in self._asked:
            try:
                self.choose(control.name, control.read(self._asked[name]))
                del self._asked[name]
            except InputError as error:  # it may yet come on offer
                self._page.refusals[name] = str(error)
        value = control.fitted(self.choices.get(control.name, control.default))
        self._page.texts[name] = None if value == control.default else control.written(value)
        return value

    def unlinked(self, name: str) -> Any:
        """Something that is no part of what a link shows, such as the first click of two. None until it is chosen."""
        return self.value(Control(name, in_link=False))

    def choose(self, name: str, value: Any) -> None:
        self.choices[name] = value

    def tie(self, name: str, node_id: str) -> None:
        """This control's choice is about one node, so it goes back to its default when another is shown."""
        if self.unlinked(f"node of {name}") != node_id:
            self.choices.pop(name, None)
        self.choose(f"node of {name}", node_id)

    def follow(self, texts: Mapping[str, str]) -> None:
        """Every control goes back to its default, and those that a link names take its values when they are drawn."""
        self.choices = {name: value for name, value in self.choices.items() if name in self._unlinked}
        self._asked, self._asked_on = dict(texts), None

    def begin_page(self, page: str) -> None:
        if self._asked_on not in (None, page):
            self._asked = {}
        self._asked_on, self._page = page, _DrawnPage()

    def expect_more(self) -> None:
        """The page will be drawn again when some work has ended, perhaps with more controls."""
        self._page.is_complete = False

    def end_page(self, other_names: Collection[str]) -> list[str]:
        """What the link asked for in vain. `other_names` are those that a link can have besides the controls'."""
        if not self._page.is_complete:
            return []
        asked, self._asked = [*self._asked][:5], {}
        return [self._why_not(name, other_names) for name in asked]

    def _why_not(self, name: str, other_names: Collection[str]) -> str:
        if name in self._page.refusals:
            return BAD_LINK + self._page.refusals[name]
        close = difflib.get_close_matches(name.lower(), [*other_names, *self._page.texts], 1, cutoff=0.7)
        hint = f" Did you mean {close[0]}?" if close else ""
        return f"The link's {name!r:.40} does not apply here, so it was left out.{hint}"

    @property
    def link(self) -> dict[str, str]:
        """Of the page that was drawn last: its controls that are not at their defaults."""
        return {name: text for name, text in self._page.texts.items() if text is not None} | self._asked

    def twin(self) -> View:
        twin = copy(self)
        twin.choices, twin._unlinked, twin._asked = dict(self.choices), set(self._unlinked), dict(self._asked)
        return twin


@dataclass
class _DrawnPage:
    """What one drawing of a page finds out. Both dictionaries are by the controls' names in a link."""

    texts: dict[str, str | None] = field(default_factory=dict)  # None for a default
    refusals: dict[str, str] = field(default_factory=dict)
    is_complete: bool = True
