"""Many trials, shared among whichever threads call `work`."""

from __future__ import annotations

import itertools
import math
from collections import deque
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from numbers import Integral
from typing import TYPE_CHECKING, Any

from ..config import Config
from ..data.graph import Graph
from ..errors import InputError
from ..fast.threads import CORES, side_by_side
from . import processes
from .setup import Setup
from .trial import Measures, Trial, epoch_cost

if TYPE_CHECKING:
    import pandas as pd

MAX_TRIALS = 2000
SHORT_TRIAL = 1e10  # multiplications: about a second, which is as long as a worker may be kept from other work


class Sweep:
    def __init__(self, trials: Sequence[tuple[dict[str, Any], Trial]]) -> None:
        """Each trial comes with the values that tell it from the others, `seed` among them."""
        self.trials = trials
        self.processes = CORES - 1  # that may help with short trials
        self.error = ""
        self.cancelled = False
        self._results: dict[int, Measures] = {}
        self._waiting = deque((index, self._carry_out(trial)) for index, (_, trial) in enumerate(trials))

    @classmethod
    def grid(cls, setup: Setup, vary: Mapping[str, Sequence[Any]], seeds: int) -> Sweep:
        """Every combination of the values, with the set-up's seed and those after it."""
        if not isinstance(seeds, Integral) or not all(
            isinstance(v, Iterable) and not isinstance(v, str) for v in vary.values()
        ):
            raise InputError(
                "A sweep takes a whole number of seeds and a list for each setting, such as hidden=[4, 16]."
            )
        vary = {name: list(dict.fromkeys(values)) for name, values in vary.items()}
        if not 1 <= len(vary) <= 2 or not all(vary.values()) or "seed" in vary:
            raise InputError("A sweep varies one setting or two, other than seed, each with at least one value.")
        count = seeds * math.prod(map(len, vary.values()))
        if not 1 <= count <= MAX_TRIALS:
            raise InputError(f"A sweep holds from 1 to {MAX_TRIALS:,} runs, not {count:,}. Change its values or seeds.")
        # Seed by seed, so that the whole picture appears early and then sharpens.
        combinations = itertools.product(range(setup.config.seed, setup.config.seed + seeds), *vary.values())
        changes = [dict(zip(vary, values, strict=True)) | {"seed": seed} for seed, *values in combinations]
        trials = [(change, Trial(setup.changed(change))) for change in changes]
        max((trial.setup for _, trial in trials), key=lambda each: len(each.values().keys() & vary)).require_effect(
            vary
        )
        return cls(trials)

    @property
    def varied(self) -> list[str]:
        return [name for name in self.trials[0][0] if name != "seed"]

    @property
    def first_seed(self) -> list[tuple[dict[str, Any], Trial]]:
        """One trial of each combination."""
        return [(labels, trial) for labels, trial in self.trials if labels["seed"] == self.trials[0][0]["seed"]]

    @property
    def completed(self) -> int:
        return len(self._results)

    @property
    def done(self) -> bool:
        return self.cancelled or self.completed == len(self.trials)

    @property
    def has_work(self) -> bool:
        return bool(self._waiting) and not self.cancelled

    def cancel(self) -> None:
        self.cancelled = True
        self._waiting.clear()

    def work(self) -> None:
        """Do a short trial, or a slice of a long one. Any number of threads may call this at once."""
        try:
            index, slices = self._waiting.popleft()
        except IndexError:
            return
        try:
            next(slices)
        except StopIteration as end:
            self._results[index] = end.value
        except InputError as error:
            self.error = str(error)
            self.cancel()
        except Exception:
            self.cancel()  # it could never be completed
            raise
        else:
            if not self.cancelled:
                self._waiting.appendleft((index, slices))

    def _carry_out(self, trial: Trial) -> Generator[None, None, Measures]:
        config = trial.setup.config
        if not config.model and config.epochs * epoch_cost(trial.setup.graph(), config) < SHORT_TRIAL:
            if len(self._waiting) >= 15:
                processes.start(self.processes)
            if measures := processes.measure_elsewhere(trial):
                return measures
        return (yield from trial.in_slices())

    def finish(self, progress: Callable[[int], object] = lambda completed: None) -> Sweep:
        """Work on every core until it is done. `progress` is called with the number of trials completed."""

        def keep_working() -> None:
            try:
                while self.has_work:
                    self.work()
                    progress(self.completed)
            except BaseException:  # Ctrl+C must not wait for the remaining trials
                self.cancel()
                raise

        side_by_side([keep_working] * CORES)
        if self.error:
            raise InputError(self.error)
        return self

    @property
    def runs(self) -> pd.DataFrame:
        """A row for each completed trial, scored at its last epoch."""
        import pandas as pd

        return pd.DataFrame(
            [self.trials[index][0] | measures for index, measures in sorted(self._results.copy().items())]
        )

    @property
    def summary(self) -> pd.DataFrame:
        """A row for each combination, best validation accuracy first: each measure's mean, and its `_sd`."""
        runs = self.runs
        if runs.empty:
            return runs
        groups = runs.drop(columns="seed").groupby(self.varied, sort=False)
        table = groups.size().to_frame("runs").join(groups.mean()).join(groups.std().add_suffix("_sd"))
        return table.reset_index().sort_values("val_accuracy", ascending=False, kind="stable", ignore_index=True)


def sweep(
    graph: Graph, config: Config | None = None, *, seeds: int = 10, model: object = None, **vary: Sequence[Any]
) -> Sweep:
    """Train on every core with each value of one setting or two: `sweep(graph, hidden=[4, 16, 64]).summary`."""
    return Sweep.grid(Setup(graph, (config or Config()).with_model(model)), vary, seeds).finish()
