"""What is on screen as a link, and back."""

from __future__ import annotations

import difflib
import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import astuple, replace
from typing import Any

from gcn_core import Config, Graph, InputError, ModelError
from gcn_core.data import Setting
from gcn_core.experiments import SETTINGS, Setup
from gcn_core.inspection.what_if import Edit, Isolate, SetEdge, SetFeature, SetWeights, Silence

from ..server import hosting
from ..text import listed
from . import own_model
from .visitor import Visitor

Link = Sequence[tuple[str, str]]
OWN = "own-"  # and then the graph's key
EXPERIMENT = (*SETTINGS, "epoch", "trained", "node", "edit")
CONTROLS = (
    "view",
    "lesson",
    "colour",
    "unit",
    "mark",
    "left",
    "hops",
    "edges",
    "method",
    "perplexity",
    "training",
    "stage",
)
BAD_LINK = "The link has a problem, so a default is used. "
NOT_OURS = ("code", "embed", "embed_options")


def parameters(visitor: Visitor) -> Link:
    """`epoch` is the one on screen; `trained` is given where the run goes further. An upload's data stays out."""
    setup, playback = visitor.experiment.setup, visitor.experiment.playback
    moment, journey = playback.moment, playback.journey
    epoch = moment.epoch if journey is None else journey.goal if journey.then is None else journey.then
    trained = max(
        moment.run.epochs + moment.run.diverged, journey.goal if journey else 0
    )  # with the update that failed
    link = {"code": hosting.join_code()} if hosting.join_code() else {}
    link |= {"graph": ""} | setup.link()  # even the default graph is named, or the link would name no experiment
    link["graph"] = OWN + setup.source.key if isinstance(setup.source, Graph) else setup.source
    link |= {"trained": str(trained)} if trained > epoch else {}
    link |= {"epoch": str(epoch)} if trained else {}
    if isinstance(setup.source, Graph):
        return [*link.items(), *visitor.linked.items()]
    link |= {} if visitor.node is None else {"node": visitor.node}
    return [*link.items(), *visitor.linked.items(), *(("edit", _edit_text(edit)) for edit in visitor.edits)]


def names_an_experiment(link: Link) -> bool:
    return any(name in EXPERIMENT for name, _ in link)


def follow(visitor: Visitor, link: Link) -> None:
    """A link that names no experiment leaves the one on screen alone."""
    texts = dict(link)
    visitor.asked = {name: text for name, text in texts.items() if name not in (*EXPERIMENT, *NOT_OURS)}
    if names_an_experiment(link):
        _follow_experiment(visitor, texts, [text for name, text in link if name == "edit"])
    if texts.keys() - NOT_OURS:
        visitor.choices = {name: value for name, value in visitor.choices.items() if not control(name)}


@contextmanager
def reported(visitor: Visitor) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        blame = "" if isinstance(error, ModelError) else BAD_LINK
        visitor.problems.append(f"{blame}{error}")


def _follow_experiment(visitor: Visitor, texts: dict[str, str], edits: list[str]) -> None:
    source = None
    if texts.get("graph", "").startswith(OWN):
        key = texts.pop("graph").removeprefix(OWN)
        if not (source := next((graph for graph in visitor.shelf.sources() if graph.key == key), None)):
            visitor.problems.append(
                "This link was made on an uploaded graph, which no link carries. Load its files on the Data page."
            )
            return
    start = Setup()
    if texts.get("conv", "").lower() == "own":  # which model that is was settled when the app was started
        del texts["conv"]
        with reported(visitor):
            start = Setup(config=Config().with_model(own_model.latest()))
    setup, problems = start.with_link(texts)
    visitor.problems.extend(BAD_LINK + problem for problem in problems)
    idle = texts.keys() & SETTINGS.keys() - {"preset", *setup.values()}
    with reported(visitor):
        setup.require_effect(idle)
    setup = start.with_link({name: text for name, text in texts.items() if name not in idle})[0] if idle else setup
    if source:
        own = visitor.shelf.own(source)
        setup = replace(setup, source=source, origin=own.origin if own else "")
    epochs = {}
    for name in sorted({"epoch", "trained"} & texts.keys()):
        with reported(visitor):
            epochs[name] = int(Setting(name, 0, "", "", high=setup.config.epochs).parse(texts[name]))
    with reported(visitor):  # if the run is refused, its node and edits are not for the one that stays
        goal = max(epochs.values(), default=0)
        visitor.keep()
        made = (kept for kept in visitor.shelf.runs if kept.setup == setup and kept.run.epochs == goal)
        visitor.start(setup, next((kept.run for kept in made), None))
        if goal:
            visitor.experiment.playback.play(goal, then=epochs.get("epoch", goal))
        if not source:  # otherwise the link could not say
            visitor.node, visitor.edits = None, []
        with reported(visitor):
            graph = visitor.experiment.graph
            visitor.node = graph.node_ids[graph.row(texts["node"])] if "node" in texts else visitor.node
        visitor.add_edits([_read_edit(text) for text in edits])


def _edit_text(edit: Edit) -> str:
    if isinstance(edit, SetEdge):
        return shlex.join(["cut" if edit.weight == 0 else "join", edit.source, edit.target])
    if isinstance(edit, SetWeights):
        return shlex.join(
            ["weights", edit.parameter, *(str(part).removesuffix(".0") for cell in edit.cells for part in cell)]
        )
    return shlex.join(
        [{SetFeature: "set", Isolate: "isolate", Silence: "silence"}[type(edit)], *map(str, astuple(edit))]
    )


def _read_edit(text: str) -> Edit:
    try:
        match shlex.split(text):
            case ["cut" | "join" as verb, source, target]:
                return SetEdge(source, target, 0.0 if verb == "cut" else None)
            case ["set", node, feature, value]:
                return SetFeature(node, int(feature), float(value))
            case ["isolate", node]:
                return Isolate(node)
            case ["silence", unit]:
                return Silence(int(unit))
            case ["weights", parameter, *parts] if parts:
                cells = zip(map(int, parts[::3]), map(int, parts[1::3]), map(float, parts[2::3]), strict=True)
                return SetWeights(parameter, tuple(cells))
    except ValueError:
        pass
    raise InputError(
        "edit must be cut A B, join A B, set NODE FEATURE VALUE, isolate NODE, silence UNIT or "
        f"weights PARAMETER ROW COLUMN VALUE…, not {text!r:.40}."
    )


def control(name: str) -> str:
    """What a page's control is called in a link, if it stands there: "inspect view" is that page's `view`."""
    return "view" if name.endswith(" view") else name if name in CONTROLS else ""


def read_choice(name: str, text: str, default: Any, options: dict[str, Any]) -> Any:
    """The value that a link's text gives a page's control, which has this default and these options."""
    if "options" not in options:
        return Setting(name, default, "", "", low=options.get("min_value", 0), high=options.get("max_value", 1)).parse(
            text
        )
    offered = {choice_text(option): option for option in options["options"]}
    if text.lower() not in offered:
        raise InputError(f"{name} must be {listed(list(offered), 'or')} here, not {text!r:.40}.")
    return offered[text.lower()]


def choice_text(value: object) -> str:
    return str(value).lower()


def report_unanswered(visitor: Visitor) -> None:
    """Call when a page has been drawn, and its controls have taken what the link asked of them."""
    for name in list(visitor.asked)[:5]:
        close = difflib.get_close_matches(name.lower(), [*EXPERIMENT, *CONTROLS], 1)
        why = "does not apply here" if name in CONTROLS else "is not a name that links can have"
        hint = f" Did you mean {close[0]}?" if close and name not in CONTROLS else ""
        visitor.problems.append(f"The link's {name!r:.40} {why}, so it was left out.{hint}")
    visitor.asked = {}
