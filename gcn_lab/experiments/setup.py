"""A whole experiment as flat names and values: what a link, a sweep and a lesson hold."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

from gcn_core.data.builtin import BUILT_IN
from gcn_core.data.graph import Graph, automatic_scaling
from gcn_core.data.settings import AUTO, Setting, Settings
from gcn_core.data.splits import SplitRule, resplit
from gcn_core.errors import InputError

from ..graphs.drawn import Drawing, Drawn
from ..graphs.synthetic import Synthetic, generate
from ..importing.loading import load
from ..replay.config import PRESETS, Config

if TYPE_CHECKING:
    from ..replay.recipe import Recipe

SYNTHETIC, DRAWN = "synthetic", "drawn"
GROUPS: dict[str, Any] = {"config": Config, "rule": SplitRule, "synthetic": Synthetic, "drawn": Drawn}
SETTINGS: dict[str, Setting] = {
    "graph": Setting("graph", "cora", "Graph", "The graph to learn on.", choices=(*BUILT_IN, SYNTHETIC, DRAWN)),
    "preset": Setting(
        "preset",
        "tutorial",
        "Preset",
        "Whose recipe to follow: the usual GCN (tutorial), Kipf's PyTorch code, which normalises by row (pygcn), "
        "Kipf & Welling 2017 (paper), or the attention network of Veličković et al. 2018 (gat).",
        choices=tuple(PRESETS),
    ),
    **{name: declared for group in GROUPS.values() for name, declared in group.declared().items()},
}
# The settings in which the GCN's presets differ.
PRESET_SETTINGS = sorted({*PRESETS["pygcn"], *PRESETS["paper"]})


def declared(name: str) -> Setting:
    if name not in SETTINGS:
        raise InputError(f"There is no setting called {name!r:.40}. The settings are {', '.join(SETTINGS)}.")
    return SETTINGS[name]


def parse_values(name: str, text: str) -> list[Any]:
    """A list as a person types it: "4, 8, 16", or with decimal commas, "0,001; 0,01"."""
    if declared(name).is_text:
        raise InputError(f"{name} cannot be swept.")
    if ";" in text and declared(name).kind is float:
        text = ";".join(re.sub(r"^\s*(\d+),(\d+)\s*$", r"\1.\2", item) for item in text.split(";"))
    if doubtful := re.search(r"\d+,0\d+", text):
        raise InputError(
            f"{doubtful[0]} could be one value or two. Write decimals with a point, and no thousands separator."
        )
    return [declared(name).parse(word) for word in re.findall(r"[^\s,;]+", text)]


def shared_values(runs: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """The settings that each of these runs has, with the same value."""
    first, *others = runs or [{}]
    return {name: value for name, value in first.items() if all(other.get(name) == value for other in others)}


@dataclass(frozen=True)
class Setup:
    source: str | Graph = "cora"  # a built-in name, "synthetic", "drawn", or the user's own graph
    config: Config = field(default_factory=Config)
    rule: SplitRule = field(default_factory=SplitRule)
    synthetic: Synthetic = field(default_factory=Synthetic)
    drawn: Drawn = field(default_factory=Drawn)
    origin: str = field(default="", compare=False)  # Python that reads the user's own graph again

    def changed(self, changes: Mapping[str, Any]) -> Setup:
        """A copy with some of SETTINGS changed. Giving a split's sizes chooses that kind of split."""
        values = {name: declared(name).check(value) for name, value in changes.items()}
        if "preset" in values:
            values = self._changes_for_preset(str(values["preset"])) | values
        if "labels_per_class" in values:
            values.setdefault("split", "per_class")
        if values.keys() & {"train_percent", "val_percent"}:
            values.setdefault("split", "percent")
        groups: dict[str, Any] = {
            group: replace(getattr(self, group), **{name: values[name] for name in values.keys() & kind.declared()})
            for group, kind in GROUPS.items()
        }
        return replace(self, source=str(values["graph"]) if "graph" in values else self.source, **groups)

    def _changes_for_preset(self, name: str) -> dict[str, Any]:
        """It leaves alone what the user has set and it does not name, and keeps nothing of another preset's."""
        settings, current = {*PRESET_SETTINGS, *PRESETS[name]}, self.config.values()
        if not self.config.model:
            settings.add("conv")
        if self.config.conv == "gat" or self.config.attention_dropout:  # it may have come from the gat preset
            settings |= {setting for setting, value in PRESETS["gat"].items() if current[setting] == value}
        preset = Config.preset(name).values()
        return {setting: preset[setting] for setting in settings}

    def varied(self, changes: Mapping[str, Any]) -> Setup:
        """As `changed`, for one side of a comparison: another split does not bring another automatic scaling."""
        setup = self.changed(changes)
        held = replace(setup, rule=self.rule)._automatic_scaling
        if setup.config.scaling == AUTO and setup._automatic_scaling != held:
            return setup.changed({"scaling": held})
        return setup

    @property
    def _automatic_scaling(self) -> str:
        """That of `self.graph()`, which can be slow to make."""
        is_textbook = self.source.textbook if isinstance(self.source, Graph) else self.source in BUILT_IN
        return automatic_scaling(is_textbook and self.rule.split == "given")

    def in_effect(self, recipe: Recipe) -> dict[str, Any]:
        """As `values`, with what "auto" came to in a run that had this recipe."""
        values = self.values() | recipe.settings()
        return values | {"scaling": "none"} if self.source == DRAWN else values

    def values(self) -> dict[str, Any]:
        """Every setting that this kind of model, graph and split has."""
        name = self.source if isinstance(self.source, str) else self.source.name
        unused = {"given": SplitRule.declared(), "per_class": ("train_percent", "val_percent")}
        unused["same_sizes"] = ("labels_per_class", "train_percent", "val_percent")
        ignored = set(unused.get(self.rule.split, ("labels_per_class",))) - {"split"}
        rule = {key: value for key, value in self.rule.values().items() if key not in ignored}
        own = {"conv": self.config.model.title} if self.config.model else {}
        made = self.unsplit.values() if isinstance(self.unsplit, Settings) else {}
        return {"graph": name} | self.config.in_effect() | own | rule | made

    def link(self) -> dict[str, str]:
        """The settings that are not defaults, as text."""
        values = (self.values() | {"conv": self.config.conv}).items()
        return {name: SETTINGS[name].written(value) for name, value in values if value != SETTINGS[name].default}

    def with_link(self, texts: Mapping[str, str]) -> tuple[Setup, list[str]]:
        """The set-up, and a sentence for each value that had to give way to its default."""
        values, problems = {}, []
        for name in SETTINGS.keys() & texts.keys():
            try:
                values[name] = SETTINGS[name].parse(texts[name])
            except InputError as error:
                problems.append(str(error))
        for kind in GROUPS.values():
            try:
                kind(**{name: values[name] for name in values.keys() & kind.declared()})
            except InputError as error:  # values that are fine alone but not together
                problems.append(str(error))
                values = {name: value for name, value in values.items() if name not in kind.declared()}
        return self.changed(values), sorted(problems)

    @property
    def is_synthetic(self) -> bool:
        return self.source == SYNTHETIC

    @property
    def drawing(self) -> Drawing | None:
        return Drawing.read(self.drawn.drawing) if self.source == DRAWN else None

    @property
    def preset(self) -> str | None:
        """The preset that the config follows in all but its seed and its epochs, if any."""
        for name in PRESETS:
            preset = Config.preset(name, seed=self.config.seed, epochs=self.config.epochs)
            if preset.in_effect() == self.config.in_effect():
                return name
        return None

    @property
    def unsplit(self) -> object:
        """Equal for two set-ups that have the same graph, under any split."""
        return self.synthetic if self.is_synthetic else self.drawn if self.source == DRAWN else self.source

    @property
    def data(self) -> object:
        """Equal for two set-ups that have the same graph and split."""
        return self.unsplit, self.rule.split != "given" and self.rule

    def graph(self) -> Graph:
        if isinstance(self.source, Graph):
            return resplit(self.source, self.rule)
        if drawing := self.drawing:
            return resplit(drawing.graph(), self.rule)
        return resplit(_generated(self.synthetic) if self.is_synthetic else load(self.source), self.rule)


_in_use: WeakValueDictionary[Synthetic, Graph] = WeakValueDictionary()


@lru_cache(maxsize=2)
def _generated(synthetic: Synthetic) -> Graph:
    """Made once, however many hold it."""
    graph = _in_use[synthetic] = _in_use.get(synthetic) or generate(synthetic)
    return graph
