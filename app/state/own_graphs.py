"""Making a visitor's own graphs: from their files, from those files read another way, and with corrected labels."""

from __future__ import annotations

from dataclasses import replace
from pathlib import PurePosixPath

import numpy as np

from gcn_core import Graph, InputError, SplitRule
from gcn_lab.experiments import Setup
from gcn_lab.importing import Survey

from ..scripts import graph_expression, load_expression
from ..text import listed, short
from .corrections import Relabelling
from .upload import Upload
from .visitor import Visitor


def relabelling(visitor: Visitor) -> Relabelling:
    """That of the graph on screen."""
    return visitor.corrections.of(visitor.experiment.graph, graph_expression(visitor.experiment.setup))


def show_relabelled(visitor: Visitor) -> None:
    """Put a copy with the corrected labels on screen. It takes the place of an earlier copy."""
    changes, shown, source = relabelling(visitor), visitor.experiment.graph, visitor.setup.source
    graph, own = changes.applied(shown), visitor.saved.own(source)
    earlier = [own.graph] if own and changes.made_a_copy(shown) else []
    name = f"{changes.name}, relabelled" if changes.made_a_copy(graph) else changes.name
    rule = visitor.setup.rule if earlier else SplitRule()  # the first graph's split is part of every copy
    setup = Setup(visitor.recognise(graph, name, earlier), visitor.setup.config, rule, origin=changes.code)
    visitor.start(setup, upload=own.upload if own else None, replacing=earlier)
    visitor.corrections.keep(replace(changes, digests=(*changes.digests, graph.digest)), graph)


def read_again(visitor: Visitor) -> None:
    """Have the files of the graph on screen wait on the Data page again, with what was said of them."""
    own, waiting = visitor.saved.own(visitor.setup.source), visitor.uploads.tables
    if own is None or own.upload is None or (waiting and waiting.replaces is own.graph):
        return
    if waiting:
        raise InputError("Other files are waiting under Load your own. Load them first, or press Start again there.")
    visitor.uploads.tables = replace(own.upload, replaces=own.graph)


def load(visitor: Visitor, upload: Upload, found: Survey) -> None:
    """Put the graph that was found on screen. If these files gave another before, its work comes along."""
    assert found.graph is not None
    loaded = Upload(upload.files, upload.options, label_column=found.roles["label_column"])
    before = upload.replaces
    changes = visitor.corrections.find(before) if before else None
    family = _family(visitor, before, changes)
    steps = changes.steps if changes else ()
    fitting = _steps_that_fit(steps, found.graph) if upload.label_column == loaded.label_column else ()
    replacing = family if fitting == steps else []  # no correction may go with them

    source = visitor.recognise(found.graph, _name(upload, found), replacing)
    setup = visitor.on_graph(source, load_expression(*(file.name for file in upload.files), **upload.options))
    if family and _have_one_split(family[0], found.graph):
        setup = replace(setup, rule=visitor.graph_work(family[0]).setup.rule)
    visitor.start(setup, upload=loaded, replacing=replacing)
    visitor.uploads.tables = None

    if fitting:
        visitor.corrections.keep(replace(relabelling(visitor), steps=fitting), visitor.experiment.graph)
    if before and changes and fitting and changes.made_a_copy(before):
        show_relabelled(visitor)
    _name_columns_still_held(visitor, family, found.graph)
    if before and fitting != steps:
        lost = len(dict(steps).keys() - dict(fitting).keys())
        visitor.losses.append(
            f"{lost or 'Some'} of your changes to labels do not fit this reading. They are still with “{before.name}”."
        )


def _name_columns_still_held(visitor: Visitor, earlier: list[Graph], graph: Graph) -> None:
    """A column that has been left out is still in the runs that were made before."""
    runs = [saved for saved in visitor.saved.runs if saved.setup.source in earlier]
    titles = {title: None for saved in runs for title in saved.run.graph.columns.cells}
    dropped = [f"“{short(title, 40)}”" for title in titles if title not in graph.columns.cells]
    if dropped:
        visitor.losses.append(
            f"The earlier reading, with {listed(dropped)}, is still in {listed([saved.title for saved in runs])}. "
            "You can remove a run on the Compare page."
        )


def _family(visitor: Visitor, graph: Graph | None, changes: Relabelling | None) -> list[Graph]:
    """The graph that the files gave, and after it any copy of it with corrected labels."""
    if graph is None:
        return []
    if changes is None:
        return [graph]
    own = visitor.saved.own(graph)
    of_these_files = [each.graph for each in visitor.saved.graphs if own and each.upload is own.upload]
    return sorted(of_these_files, key=changes.made_a_copy)


def _steps_that_fit(steps: tuple[tuple[str, str], ...], graph: Graph) -> tuple[tuple[str, str], ...]:
    ids, classes = set(graph.node_ids) if steps else set(), {*graph.class_names, ""}
    return tuple((node_id, label) for node_id, label in steps if node_id in ids and label in classes)


def _have_one_split(first: Graph, second: Graph) -> bool:
    return np.array_equal(first.set_of, second.set_of)


def _name(upload: Upload, found: Survey) -> str:
    assert found.graph is not None
    name, label = found.graph.name, upload.options.get("label_column")
    if name == "Your graph":
        first = next((file for file in found.files if file.role in ("nodes", "graph")), found.files[0])
        name = PurePosixPath(first.file).stem
    return f"{name} by {label}" if label else name
