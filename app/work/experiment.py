"""A set-up with its run and its maps. Starting afresh makes a new one, so results of two runs cannot mix."""

from __future__ import annotations

from dataclasses import replace
from itertools import count

from gcn_core import Trainer
from gcn_lab.experiments import Setup

from .mapping import DEEP, LAYERS, STEP, MapJob
from .playback import Playback
from .pool import Job

_serials = count(1)


class Experiment:
    def __init__(self, setup: Setup, trainer: Trainer) -> None:
        self.serial = next(_serials)
        self.number = 0  # among the visitor's saved runs, once it is one of them
        self._setup, self.playback = setup, Playback(trainer)
        self.graph = self.playback.run.graph
        self._maps: dict[tuple[str, str, int], MapJob] = {}
        self._steps: dict[str, str] | None = None
        self._watched: list[MapJob] = []

    @property
    def setup(self) -> Setup:
        return replace(self._setup, config=self.playback.trainer.config)

    @property
    def untouched(self) -> bool:
        return self.playback.run.epochs == 0 and not self.playback.busy and not self.playback.run.stop

    def layers(self) -> dict[str, str]:
        """What the middle map can show, with its title. In a user's own model, that is any step."""
        if self._steps is None:
            run, self._steps = self.playback.run, {}
            for index, step in enumerate(run.trace(self.graph.node_ids[0], 0).steps if run.config.model else []):
                if not step.on_edges:
                    self._steps[f"{STEP}{index}"] = (
                        f"{index + 1}. {step.module}{': ' if step.module else ''}{step.code}"
                    )
        config = self.playback.run.config
        earlier = {
            f"{DEEP}{layer}": f"Hidden layer {layer}" for layer in range(1, 0 if config.model else config.layers - 1)
        }
        last = f"Hidden layer {config.layers - 1}" if earlier else LAYERS["hidden"]
        return {"input": LAYERS["input"], **earlier, "hidden": last, **self._steps}

    def watch(self, layers: list[str], method: str = "t-SNE", perplexity: int = 30) -> dict[str, MapJob]:
        """The maps of these layers. No other map is worked on until it is asked for again."""
        self._maps = {key: job for key, job in self._maps.items() if key[2] == perplexity}
        self._maps = {key: job for key, job in self._maps.items() if key[0] in (*layers, *LAYERS)}
        for layer in layers:
            if (layer, method, perplexity) not in self._maps:
                self._maps[layer, method, perplexity] = MapJob(self.playback, layer, method, perplexity)
        jobs = {layer: self._maps[layer, method, perplexity] for layer in layers}
        self._watched = list(jobs.values())
        return jobs

    def jobs(self) -> list[Job]:
        return [self.playback, *self._watched]
