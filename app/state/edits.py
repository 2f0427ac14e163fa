"""The edits that Inspect shows a run with, and the way back through them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from gcn_core import InputError, Run
from gcn_lab.inspection.what_if import Edit, Isolate, SetEdge, SetWeights, edited_run

from ..work.playback import Moment, Playback

MAX_EDITS, MAX_TYPED = 50, 150  # so that an address stays short enough for any proxy
Cells = Mapping[tuple[int, int], float]  # values by row and column


@dataclass(frozen=True)
class Edits:
    made: tuple[Edit, ...] = ()
    before: Edits | None = field(default=None, compare=False, repr=False)  # what Undo goes back to

    @classmethod
    def of(cls, made: Sequence[Edit]) -> Edits:
        """As if they had been made one at a time, and each weight typed by itself."""
        edits = cls()
        for edit in made:
            if isinstance(edit, SetWeights):
                for row, column, value in edit.cells:
                    edits = edits.with_typed(edit.parameter, {(row, column): value})
            else:
                edits = edits.then([*edits.made, edit])
        return edits

    def then(self, made: Sequence[Edit]) -> Edits:
        if len(made) > MAX_EDITS:
            raise InputError(f"At most {MAX_EDITS} edits can be stacked.")
        if sum(len(edit.cells) for edit in made if isinstance(edit, SetWeights)) > MAX_TYPED:
            raise InputError(f"At most {MAX_TYPED} weights can be typed.")
        return self if tuple(made) == self.made else Edits(tuple(made), self)

    def typed(self, parameter: str) -> dict[tuple[int, int], float]:
        own = (edit for edit in self.made if isinstance(edit, SetWeights) and edit.parameter == parameter)
        return {(row, column): value for edit in own for row, column, value in edit.cells}

    def with_typed(self, parameter: str, cells: Cells) -> Edits:
        """One edit holds all that is typed into one parameter."""
        earlier = self.typed(parameter)
        if cells.items() <= earlier.items():
            return self
        others = [edit for edit in self.made if not isinstance(edit, SetWeights) or edit.parameter != parameter]
        merged = tuple((row, column, value) for (row, column), value in {**earlier, **cells}.items())
        return self.then([*others, SetWeights(parameter, merged)])


class Editor:
    """Makes edits to the run on screen. One that is refused changes nothing."""

    def __init__(self, playback: Playback) -> None:
        self._playback = playback
        self.edits = Edits()
        self._copy: Run | None = None  # the last that was made

    @property
    def made(self) -> tuple[Edit, ...]:
        return self.edits.made

    def take(self, edits: Edits) -> None:
        self._edited(self._playback.run, edits)
        self.edits = edits

    def add(self, *new: Edit) -> None:
        self.take(self.edits.then([*self.made, *new]))

    def undo(self) -> None:
        self.take(self.edits.before or self.edits)

    def clear(self) -> None:
        self.take(self.edits.then([]))

    def type_weights(self, parameter: str, cells: Cells) -> None:
        self.take(self.edits.with_typed(parameter, cells))

    def toggle_edge(self, first: int, second: int) -> None:
        """Cut it or add it. If that only takes back an earlier edit, that edit goes."""
        graph = self._edited(self._playback.run, self.edits).graph
        ends = graph.node_ids[first], graph.node_ids[second]
        isolated = [edit for edit in self.made if isinstance(edit, Isolate) and edit.node in ends]
        same = [edit for edit in self.made if isinstance(edit, SetEdge) and {edit.source, edit.target} == {*ends}]
        if len(same) == 1 and not isolated:
            self.take(self.edits.then([edit for edit in self.made if edit is not same[0]]))
        else:
            self.add(SetEdge(*ends, 0.0 if second in graph.neighbours(first) else None))

    def applied(self, moment: Moment) -> Moment:
        """What the Inspect page opens up."""
        return Moment(self._edited(moment.run, self.edits), moment.epoch) if self.made else moment

    def _edited(self, run: Run, edits: Edits) -> Run:
        if not edits.made:
            self._copy = None
            return run
        copy = self._copy
        if copy is None or copy.unedited is not run or copy.edits != edits.made:
            copy = self._copy = edited_run(run, edits.made)
        return copy

    def pack_away(self) -> None:
        self._copy = None
