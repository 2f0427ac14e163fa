"""An experiment as a link, which is also what lets a reload bring it back."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from gcn_core import InputError
from gcn_core.data import Setting
from gcn_core.experiments import Setup

from . import door
from .visitor import Visitor


def parameters(visitor: Visitor) -> dict[str, str]:
    """`epoch` is the one on screen; `trained` is given where the run goes further. Uploads stay out of links."""
    link = {"code": door.join_code()} if door.join_code() else {}
    if not isinstance(visitor.setup.source, str):
        return link
    moment, journey = visitor.experiment.playback.moment, visitor.experiment.playback.journey
    epoch = moment.epoch if journey is None else journey.goal if journey.then is None else journey.then
    trained = max(moment.run.epochs, journey.goal if journey else 0)
    link |= visitor.experiment.setup.link()
    link |= {"trained": str(trained)} if trained > epoch else {}
    link |= {"epoch": str(epoch)} if trained else {}
    return link | ({} if visitor.node is None else {"node": visitor.node})


def follow(visitor: Visitor, link: Mapping[str, str]) -> None:
    setup, problems = Setup.from_link(link)

    @contextmanager
    def reported() -> Iterator[None]:
        try:
            yield
        except InputError as error:
            problems.append(str(error))

    with reported():
        visitor.start(setup)
    with reported():
        if "node" in link:
            visitor.experiment.graph.row(link["node"])
            visitor.node = link["node"]
    epochs = {}
    for name in sorted({"epoch", "trained"} & link.keys()):
        with reported():
            epochs[name] = int(Setting(name, 0, "", "", high=visitor.setup.config.epochs).parse(link[name]))
    if goal := max(epochs.values(), default=0):
        visitor.experiment.playback.play(goal, then=epochs.get("epoch", goal))
    visitor.problems += [f"The link has a problem, so a default is used. {problem}" for problem in problems]
