"""Many trials, shared among whichever threads call `work`."""

from __future__ import annotations

import itertools
import math
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from gcn_core.data.graph import Graph
from gcn_core.data.settings import AUTO
from gcn_core.errors import InputError

from ..replay.config import Config
from ..system.threads import CORES, side_by_side
from . import helpers as processes
from .effects import require_effect
from .setup import SETTINGS, Setup, shared_values
from .trial import Measures, Trial, epoch_cost

if TYPE_CHECKING:
    import pandas as pd

MAX_TRIALS = 2000
SPLIT_SIZES = {"labels_per_class", "train_percent", "val_percent"}
FOLLOWED = {"scaling": "the graph", "weight_decay": "the number of training nodes"}  # by an automatic setting
SHORT_TRIAL = 1e10  # multiplications: about a second, which is as long as a worker may be kept from other work


def trial_memory(graph: Graph, config: Config) -> int:
    from ..replay.memory import memory_needed  # and with it torch, which worker processes should not have to wait for

    return memory_needed(graph, replace(config, epochs=1))  # a trial keeps no checkpoints


class Sweep:
    def __init__(self, trials: Sequence[tuple[dict[str, Any], Trial]], setup: Setup | None = None) -> None:
        """Each trial comes with the values that tell it from the others, `seed` among them."""
        self.setup = setup  # that a grid began from
        self.trials: list[tuple[dict[str, Any], Trial]] = []
        self.processes = CORES - 1  # that may help with short trials
        self.error = ""
        self.cancelled = False
        self.results: dict[int, Measures] = {}  # by the trial's index
        self._waiting: deque[tuple[int, Generator[None, None, Measures]]] = deque()
        self._lock, self._finished = threading.Lock(), not trials
        self._add(trials)

    def _add(self, trials: Sequence[tuple[dict[str, Any], Trial]]) -> None:
        first = len(self.trials)
        self.trials = [*self.trials, *trials]
        self._waiting.extend((index, self._carry_out(trial)) for index, (_, trial) in enumerate(trials, first))

    def _next_round(self) -> Sequence[tuple[dict[str, Any], Trial]]:
        """Called when every trial so far is completed. A search goes on with more."""
        return ()

    def afresh(self) -> Sweep:
        """The same work, not yet begun."""
        return Sweep(self.trials, self.setup)

    def memory(self, graph: Graph) -> int:
        """The bytes that its largest trial needs, on this graph."""
        return max((trial_memory(graph, trial.setup.config) for _, trial in self.first_seed), default=0)

    @classmethod
    def grid(cls, setup: Setup, vary: Mapping[str, Sequence[Any]], seeds: int, vary_split: bool = False) -> Sweep:
        """Every combination of the values, with the set-up's seed and those after it.

        With `vary_split`, each seed is the split's seed too.
        """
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
        if vary_split and vary.keys() & {"split", "split_seed"}:
            raise InputError("Vary the split with the seed or as a setting, but not both ways.")
        redrawn = {"split": "same_sizes"} if vary_split and setup.rule.split == "given" else {}
        redrawn = {} if vary.keys() & SPLIT_SIZES else redrawn  # those choose a kind of split themselves
        trials = []
        for change in changes:
            split_seed = {"split_seed": change["seed"]} if vary_split else {}
            trials.append((change, Trial(setup.varied(redrawn | change | split_seed))))
        require_effect(vary, [trial for _, trial in trials])
        return cls(trials, setup)

    @property
    def varied(self) -> list[str]:
        return [name for name in self.trials[0][0] if name != "seed"]

    @property
    def first_seed(self) -> list[tuple[dict[str, Any], Trial]]:
        """One trial of each combination."""
        return [(labels, trial) for labels, trial in self.trials if labels["seed"] == self.trials[0][0]["seed"]]

    @property
    def completed(self) -> int:
        return len(self.results)

    @property
    def done(self) -> bool:
        return self.cancelled or self._finished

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
            return None
        try:
            try:
                next(slices)
            except StopIteration as end:
                return self._complete(index, end.value)
        except InputError as error:
            self.error = str(error)
            self.cancel()
        except Exception:
            self.cancel()  # it could never be completed
            raise
        else:
            if not self.cancelled:
                self._waiting.appendleft((index, slices))

    def _complete(self, index: int, measures: Measures) -> None:
        with self._lock:
            self.results[index] = measures
            if self.completed == len(self.trials) and not self.cancelled:
                self._add(self._next_round())
                self._finished = self.completed == len(self.trials)

    def _carry_out(self, trial: Trial) -> Generator[None, None, Measures]:
        config = trial.setup.config
        if not config.model and config.epochs * epoch_cost(trial.setup.graph(), config) < SHORT_TRIAL:
            if len(self._waiting) >= 15:
                processes.start(self.processes)
            if measures := processes.measure_elsewhere(trial):
                return measures
        return (yield from trial.in_slices())

    def finish(self, progress: Callable[[int], object] = lambda completed: None) -> Self:
        """Work on every core until it is done. `progress` is called with the number of trials completed."""

        def keep_working() -> None:
            try:
                while not self.done:
                    if not self.has_work:  # another thread has the last trial, which may bring more
                        time.sleep(0.002)
                        continue
                    self.work()
                    progress(self.completed)
            except BaseException:  # Ctrl+C must not wait for the remaining trials
                self.cancel()
                raise

        side_by_side([keep_working] * CORES)
        if self.error:
            raise InputError(self.error)
        return self

    def _tables(self) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
        """Of the completed trials: what tells them apart, their measures, and their settings in effect."""
        import pandas as pd

        labels, measures, settings = [], [], []
        for index, found in sorted(self.results.copy().items()):
            labels.append(self.trials[index][0])
            measures.append({name: value for name, value in found.items() if np.isscalar(value)})
            settings.append(found.get("settings", {}))
        # As objects, so that a whole number stays one where another model lacks that setting.
        return pd.DataFrame(labels), pd.DataFrame(measures), pd.DataFrame(settings, dtype=object)

    @property
    def runs(self) -> pd.DataFrame:
        """A row for each completed trial: its scores at its last epoch, and then every setting as it was in effect."""
        labels, measures, settings = self._tables()
        return labels.join(measures).join(_beyond(labels, settings))

    @property
    def summary(self) -> pd.DataFrame:
        """A row for each combination, best validation accuracy first: means, their `_sd`, and its settings."""
        labels, measures, settings = self._tables()
        if labels.empty:
            return labels
        combinations = [labels[name] for name in self.varied]
        scores, shared = (table.groupby(combinations, sort=False) for table in (measures, _beyond(labels, settings)))
        table = scores.size().to_frame("runs").join(scores.mean()).join(scores.std().add_suffix("_sd"))
        if len(settings.columns):
            first = shared.first().loc[:, (shared.nunique() <= 1).all()]
            table = table.join(first.where(first.notna(), np.nan))
        return table.reset_index().sort_values("val_accuracy", ascending=False, kind="stable", ignore_index=True)

    @property
    def shared(self) -> dict[str, Any]:
        """The settings that are in effect alike in all its completed networks."""
        return shared_values([found["settings"] for found in self.results.copy().values() if "settings" in found])

    @property
    def differing(self) -> list[str]:
        """The summary's other settings: those that differ between its rows because of what is varied."""
        given = {*self.shared, *self.varied}
        return [name for name in self.summary if name.removesuffix("_in_effect") in SETTINGS and name not in given]

    @property
    def followers(self) -> list[str]:
        """A sentence for each automatic setting that came to different values, because of what was varied."""
        sentences = []
        for name in FOLLOWED:
            values = {
                found["settings"][name]
                for index, found in self.results.copy().items()
                if "settings" in found and self.trials[index][1].setup.config.values()[name] == AUTO
            }
            if len(values) > 1:
                span = "from {:g} to {:g}" if name == "weight_decay" else "{} or {}"
                sentences.append(follows(name, span.format(min(values), max(values))))
        return sentences


def follows(name: str, values: str) -> str:
    return f"{SETTINGS[name].label} is auto, so it follows {FOLLOWED[name]}: {values}."


def _beyond(labels: pd.DataFrame, settings: pd.DataFrame) -> pd.DataFrame:
    """The settings that the labels do not give. One that is labelled "auto" gets a second column."""
    varied = [name for name in settings if name in labels]
    automatic = {name: f"{name}_in_effect" for name in varied if (labels[name] == AUTO).any()}
    settings = settings.rename(columns=automatic).drop(columns=varied, errors="ignore")
    complete = settings.dropna(axis="columns").infer_objects()
    return settings.assign(**complete)


def sweep(
    graph: Graph,
    config: Config | None = None,
    *,
    seeds: int = 10,
    vary_split: bool = False,
    model: object = None,
    **vary: Sequence[Any],
) -> Sweep:
    """Train on every core with each value of one setting or two: `sweep(graph, hidden=[4, 16, 64]).summary`."""
    return Sweep.grid(Setup(graph, (config or Config()).with_model(model)), vary, seeds, vary_split).finish()
