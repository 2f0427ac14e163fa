"""What is on screen as a link, and back."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace

from gcn_core import Config, Graph, InputError, ModelError
from gcn_core.data import Setting
from gcn_lab.experiments import SETTINGS, Setup, no_effect
from gcn_lab.inspection.what_if import read_edit, write_edit
from gcn_lab.models import OwnModel

from .. import hosting
from . import own_model
from .edits import Edits
from .saved import RunWork
from .view import BAD_LINK, Highlight
from .visitor import Visitor

Link = Sequence[tuple[str, str]]
OWN = "own-"  # and then the graph's key
NEXT = "next-"  # and then a setting's name: the sidebar has it, and the run on screen does not yet
OF_A_CONFIG = (*Config.declared(), "model")
# The names of the run and its work. Any other is that of a page's own control.
EXPERIMENT = (*SETTINGS, "model", "epoch", "trained", "node", "find", "edit", *(NEXT + name for name in OF_A_CONFIG))
NOT_OURS = ("code", "embed", "embed_options")


def parameters(visitor: Visitor) -> Link:
    """An upload's data stays out."""
    setup, view = visitor.experiment.setup, visitor.view
    link = {"code": hosting.join_code()} if hosting.join_code() else {}
    link |= of_setup(setup) | _of_epochs(visitor) | _of_next_settings(visitor)
    if not visitor.has_public_graph:
        return [*link.items(), *view.link.items()]
    if view.node is not None:
        link["node"] = view.node
    if view.highlight and view.highlight.words:
        link["find"] = view.highlight.words
    return [*link.items(), *view.link.items(), *(("edit", write_edit(edit)) for edit in visitor.editor.made)]


def of_setup(setup: Setup) -> dict[str, str]:
    """Even the default graph is named, or the link would name no experiment."""
    graph = OWN + setup.source.key if isinstance(setup.source, Graph) else setup.source
    link = {"graph": graph} | {name: text for name, text in setup.link().items() if name != "graph"}
    if setup.config.model:
        link["model"] = setup.config.model.digest
    return link


def _of_epochs(visitor: Visitor) -> dict[str, str]:
    """`epoch` is the one on screen; `trained` is given where the run goes further."""
    moment, journey = visitor.experiment.playback.moment, visitor.experiment.playback.journey
    epoch, trained = moment.epoch, moment.run.epochs + moment.run.diverged  # with the update that failed
    if journey:
        epoch = journey.goal if journey.then is None else journey.then
        trained = max(trained, journey.goal)
    link = {"trained": str(trained)} if trained > epoch else {}
    return link | ({"epoch": str(epoch)} if trained else {})


def _of_next_settings(visitor: Visitor) -> dict[str, str]:
    wanted, shown = visitor.setup.config, visitor.experiment.setup.config
    differing = {name: value for name, value in wanted.in_effect().items() if value != getattr(shown, name)}
    link = {name: SETTINGS[name].written(value) for name, value in differing.items()}
    if wanted.model and wanted.model != shown.model:
        link |= {"conv": wanted.conv, "model": wanted.model.digest}
    return {NEXT + name: text for name, text in link.items()}


def names_an_experiment(link: Link) -> bool:
    return any(name in EXPERIMENT for name, _ in link)


def follow(visitor: Visitor, link: Link) -> None:
    """It resets what it does not name. But one that names no experiment leaves the run on screen alone."""
    texts = {name: text for name, text in link if name not in NOT_OURS}
    visitor.problems.clear()
    if texts:
        visitor.view.follow({name: text for name, text in texts.items() if name not in EXPERIMENT})
    if names_an_experiment(link):
        with reported(visitor):  # if the run is refused, its node and edits are not for the one that stays
            _follow_experiment(visitor, texts, [text for name, text in link if name == "edit"])


@contextmanager
def reported(visitor: Visitor) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        blame = "" if isinstance(error, ModelError) else BAD_LINK
        visitor.problems.append(f"{blame}{error}")


def _follow_experiment(visitor: Visitor, texts: dict[str, str], edit_texts: list[str]) -> None:
    setup: Setup | None = Setup()
    if texts.get("graph", "").startswith(OWN):
        setup = _on_own_graph(visitor, texts.pop("graph").removeprefix(OWN))
    if setup is None:
        return
    setup = _with_settings(visitor, setup, texts)
    waiting = {name: texts[NEXT + name] for name in OF_A_CONFIG if NEXT + name in texts}
    work = RunWork(next_config=_with_settings(visitor, setup, waiting).config if waiting else None)
    with reported(visitor):
        work = replace(work, edits=Edits.of([read_edit(text) for text in edit_texts]))
    epochs = {}
    for name in sorted({"epoch", "trained"} & texts.keys()):
        with reported(visitor):
            epochs[name] = int(Setting(name, 0, "", "", high=setup.config.epochs).parse(texts[name]))
    goal = max(epochs.values(), default=0)

    _show_run(visitor, setup, goal, work, finds="find" in texts)
    if goal:
        visitor.experiment.playback.play(goal, then=epochs.get("epoch", goal))
    if work.next_config:
        visitor.setup = replace(visitor.setup, config=work.next_config)
    with reported(visitor):
        _show_nodes(visitor, texts)
    if work.edits.made and work.edits != visitor.editor.edits:
        visitor.editor.take(work.edits)


def _on_own_graph(visitor: Visitor, key: str) -> Setup | None:
    source = next((graph for graph in visitor.saved.sources() if graph.key == key), None)
    if source is None:
        visitor.problems.append(
            "This link was made on an uploaded graph, which no link carries. Load its files on the Data page."
        )
        return None
    own = visitor.saved.own(source)
    return Setup(source, origin=own.origin if own else "")


def _with_settings(visitor: Visitor, start: Setup, texts: Mapping[str, str]) -> Setup:
    """A setting that is wrong, or that this set-up does not have, is reported and left out."""
    if texts.get("conv", "").lower() == "own":
        texts = {name: text for name, text in texts.items() if name != "conv"}
        with reported(visitor):
            start = replace(start, config=start.config.with_model(_model(visitor, texts.get("model"))))
    setup, problems = start.with_link(texts)
    absent = sorted(texts.keys() & SETTINGS.keys() - {"preset", *setup.values()})
    problems += [str(no_effect(name, setup)) for name in absent]
    visitor.problems.extend(BAD_LINK + problem for problem in problems)
    setup, _ = start.with_link({name: text for name, text in texts.items() if name not in absent})
    return setup


def _model(visitor: Visitor, digest: str | None) -> OwnModel:
    """Which file that is was settled when the app was started. A link can only choose among its versions."""
    if digest and (version := own_model.version(digest)):
        return version
    latest = own_model.latest()
    if digest:
        visitor.problems.append(
            f"This link was made with another version of the model, which this server does not have. "
            f"This is {latest.title}, so the numbers may differ."
        )
    return latest


def _show_run(visitor: Visitor, setup: Setup, epochs: int, wanted: RunWork, finds: bool) -> None:
    """A run that has been made already is not trained again. If it has other work than the link's, it keeps that."""
    visitor.keep()
    made = [saved for saved in visitor.saved.runs if saved.run.epochs + saved.run.diverged == epochs]
    made = [saved for saved in made if saved.is_of(setup)]
    says_edits = not isinstance(setup.source, Graph)
    for saved in reversed(made):
        edits_agree = not says_edits or saved.work.edits in (Edits(), wanted.edits)
        has_lasso = saved.work.highlight and not saved.work.highlight.words
        if edits_agree and saved.work.next_config in (None, wanted.next_config) and not (finds and has_lasso):
            visitor.reopen(saved)
            return
    visitor.start(setup, made[0].run if made else None)


def _show_nodes(visitor: Visitor, texts: Mapping[str, str]) -> None:
    graph, view = visitor.experiment.graph, visitor.view
    if visitor.has_public_graph:  # otherwise the link could not say
        view.node = None
        if view.highlight and view.highlight.words:
            view.highlight = None
    if words := texts.get("find"):
        view.highlight = Highlight.of_search(graph, words)
    if "node" in texts:
        view.node = graph.node_ids[graph.row(texts["node"])]
